import { expect, test } from 'vitest'
import { node, simulated, timeline, ZONE } from '../../test/fixtures/objects.js'

const cluster = [node('n1'), node('worker-1'), node('n2', { zone: 'b' }), node('n3', { zone: 'b' })]

test.each([
  ['text', `${ZONE}=b`],
  ['a set in text', `${ZONE} notin (a)`],
  ['a map', { [ZONE]: 'b' }],
  ['a label selector', { matchExpressions: [{ key: ZONE, operator: 'In', values: ['b'] }] }],
])('a step chooses its nodes by %s', (_, selector) => {
  expect(timeline(simulated(cluster, { cordon: { selector } }))).toEqual(['0 Cordoned n2', '0 Cordoned n3'])
})

test('steps happen in order of time, and at one time in the order written', () => {
  const steps = [
    { at: '1m30s', uncordon: { node: 'n1' } },
    { at: 90, cordon: { node: 'n2' } },
    { cordon: { node: 'n1' }, drain: undefined },
  ]
  expect(timeline(simulated(cluster, steps))).toEqual(['0 Cordoned n1', '90 Uncordoned n1', '90 Cordoned n2'])
})

test.each([
  ['delete: there is nothing to delete', { delete: [] }],
  ['apply: there is nothing to apply', { apply: [] }],
  ['untaint.key: there is no taint gpu on n1', { untaint: { node: 'n1', key: 'gpu' } }],
  ['drain.node: the cluster has no node worker-l; did you mean worker-1?', { drain: { node: 'worker-l' } }],
  ['fail.selector: no node has the labels pool=gpu', { fail: { selector: 'pool=gpu' } }],
  ['fail.selector: expected a label selector', { fail: { selector: 'a in b' } }],
  ['drain: expected either node or selector', { drain: {} }],
  ['cordon: expected either node or selector', { cordon: { node: 'n1', selector: 'a=b' } }],
  ['found drain and fail', { drain: { node: 'n1' }, fail: { node: 'n1' } }],
  ['found none', { at: 5 }],
  ['at: expected seconds or a duration such as 5m, found "soon"', { at: 'soon', drain: { node: 'n1' } }],
  ['at: expected seconds or a duration such as 5m, found the number -1', { at: -1, drain: { node: 'n1' } }],
  ['taint.effect', { taint: { node: 'n1', key: 'gpu', effect: 'Never' } }],
  ['taint.key: must be made of letters', { taint: { node: 'n1', key: 'gpu=yes', effect: 'NoExecute' } }],
  ['metadata.name: expected a string', { delete: [{ kind: 'Pod' }] }],
  ['10001 steps are past the limit of 10000', Array(10_001).fill({ cordon: { node: 'n1' } })],
])('a mistake is an error: %s', (message, steps) => {
  expect(() => simulated(cluster, steps)).toThrow(message)
})
