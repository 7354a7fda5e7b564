import { expect, test } from 'vitest'
import { strong } from '../document/model.js'
import { asText } from '../document/text.js'
import { GIST, WHOLE } from '../document/views.js'
import { describeMessage, describeOtherPools, mainCause } from '../sentences/problems.js'
import { causeTable } from './causes.js'

const group = (count, causes, more = {}) => ({ nodes: ['n1'], moreNodes: count - 1, causes, details: causes, ...more })
const full = group(5, ['less than 2 cpu free'])
const picked = group(20, ['nodeSelector needs pool=a'], { otherPool: ['nodeSelector'] })
const tainted = group(3, ['taint db:NoSchedule'], { otherPool: ['taints'] })
const both = group(7, [...tainted.causes, ...picked.causes], { otherPool: ['taints', 'nodeSelector'] })
const textOf = (groups, view) => asText({ verdict: strong('.'), blocks: causeTable(groups, 12) }, undefined, view)

test.each([
  [[], undefined],
  [[full, picked], 'less than 2 cpu free'],
  [[full, group(2, ['cordoned', ...full.causes])], 'less than 2 cpu free'],
  [[group(2, ['cordoned']), full], 'less than 2 cpu free, or cordoned'],
  [[group(2, ['taint node.kubernetes.io/unreachable:NoSchedule']), full], 'less than 2 cpu free'],
  [[group(2, ["another pod's anti-affinity to app=a", 'anti-affinity to app=a'])], 'anti-affinity to app=a'],
])('the main cause of %j is %s', (groups, expected) => {
  expect(mainCause(groups)).toBe(expected)
})

test.each([
  [[full], undefined],
  [[full, tainted], '3 nodes of other pools are ruled out: taint db:NoSchedule.'],
  [[full, picked, both], '27 nodes of other pools are ruled out by nodeSelector or taints.'],
  [
    [picked, tainted],
    '23 nodes of other pools are ruled out by nodeSelector or taints (3 only by taint db:NoSchedule).',
  ],
])('other pools take one line (%#)', (groups, expected) => {
  expect(describeOtherPools(groups)).toBe(expected)
})

test('only the wide table has rows for other pools', () => {
  expect(textOf([full, picked, both], GIST)).not.toContain('pool=a')
  expect(textOf([full, picked, both], WHOLE)).toMatch(/20 nodes +n1 and 19 more +nodeSelector needs pool=a/)
})

test('plain text counts the nodes of the groups that it has no room for', () => {
  const groups = Array.from({ length: 9 }, (_, position) => group(2, [`cause ${position}`]))
  expect(textOf(groups, GIST)).toContain('... and 6 more nodes; -o wide shows why.')
})

test("a table of causes replaces the scheduler's count of nodes by reason", () => {
  const message = '0/25 nodes are available: 20 node(s) were unschedulable, 5 Insufficient cpu.'
  expect(describeMessage(message, [full, picked])).toBe('It fits none of 25 nodes.')
  expect(describeMessage(message)).toBe(message)
})
