import { expect, test } from 'vitest'
import { assignNodeIds } from './node-ids.js'

const pool = (name, replicas, nodeIds = [], annotations = {}) => ({
  metadata: { name, annotations },
  spec: { replicas },
  status: { nodeIds },
})
const next = (ids) => ({ 'strimzi.io/next-node-ids': ids })
const remove = (ids) => ({ 'strimzi.io/remove-node-ids': ids })

test.each([
  ['new pools count up in order of name', [pool('b', 1), pool('a', 2)], { a: [0, 1], b: [2] }],
  ['a pool fills the gaps that others leave', [pool('a', 3, [0]), pool('b', 2, [1, 3])], { a: [0, 2, 4], b: [1, 3] }],
  ['the highest go first', [pool('a', 1, [4, 0, 9])], { a: [0] }],
  ['asked ids come first', [pool('a', 4, [], next('[7, 21-20]'))], { a: [0, 7, 20, 21] }],
  ['named ids go first, in their order', [pool('a', 2, [0, 1, 2, 3], remove('[0-2]'))], { a: [2, 3] }],
  ['an annotation that is no list is ignored', [pool('a', 1, [], next('7'))], { a: [0] }],
])('%s', (_, pools, expected) => {
  expect(Object.fromEntries(assignNodeIds(pools, ({ status }) => status.nodeIds))).toEqual(expected)
})
