import { expect, test } from 'vitest'
import { deployment, node, nodes, placed, pod, quota, stored } from '../../test/fixtures/objects.js'
import { diff } from '../index.js'
import { diffReport } from './diff.js'
import { asText } from './document/text.js'

const TAINT = { taints: [{ key: 'repair', effect: 'NoSchedule' }] }
const web = (on, spec = {}) => stored(deployment('web', 1, { cpu: 3, ...spec }), on)
const textOf = (before, after) =>
  asText(diffReport({ result: diff({ before: before.flat(2), after: after.flat(2) }) })).replace(/\s+/g, ' ')

test.each([
  [
    [nodes(1, TAINT), web('n1')],
    [nodes(1, TAINT), web(undefined)],
    /^1 pod of deployment default\/web became Pending. No change explains it./,
  ],
  [[nodes(1), web('n1')], [nodes(1), web(undefined)], /There is room now. Tried: it would run as things are/],
  [
    [nodes(1)],
    [nodes(1), placed(pod('big', { cpu: 9 }))],
    /^Pod default\/big became Pending. Cause: Pod default\/big added/,
  ],
  [
    [nodes(1), web('n1')],
    [nodes(1), quota({ pods: 0 }), stored(deployment('web', 1, { cpu: 3 }))],
    /cannot be made. Cause: ResourceQuota default\/quota added. Tried: undoing this change lets it be made/,
  ],
  [
    [nodes(1), web('n1')],
    [nodes(1, { ...TAINT, cpu: 2 }), web(undefined)],
    /Cause: taint .*; and allocatable cpu fell from 4 to 2 on node n1 .*undoing both places it, and no fewer do/,
  ],
  [[nodes(2), web('n1')], [node('n1', TAINT), web(undefined)], /Cause: taint .* It took this as well: node n2 removed/],
])('the text says what the trials have shown (%#)', (before, after, expected) => {
  expect(textOf(before, after)).toMatch(expected)
})

test('like changes to many workloads are one line', () => {
  const scaled = (replicas) => Array.from({ length: 30 }, (_, at) => deployment(`app-${at}`, replicas))
  expect(textOf([nodes(1), scaled(2)], [nodes(1), scaled(1)])).toMatch(
    /Changes \(30\) - 30 Deployments scaled: default\/app-0/,
  )
})
