import { describe, expect, test } from 'vitest'
import { declaring, podsOf, rowsOf, simpleHerd, template } from '../../../test/fixtures/declared.js'
import { nodes, settled, simulated } from '../../../test/fixtures/objects.js'

const apart = { labelSelector: { matchLabels: { app: 'herd' } }, topologyKey: 'kubernetes.io/hostname' }
const DRAIN = { drain: { node: 'n1' } }

function cluster(written, running = {}) {
  const owner = simpleHerd(2, written)
  return [...nodes(2), owner, ...podsOf(owner, template(running), ['n1', 'n2'])]
}

describe.each([
  ['a larger request', { cpu: 9 }],
  ['a node selector', { nodeSelector: { disk: 'fast' } }],
  ['an anti-affinity', { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [apart] } } }],
])('a stored object with %s that its pods lack', (_, written) => {
  test('leaves them running', () => {
    expect(settled(cluster(written), declaring()).events).toEqual([])
  })

  test.each(['anywhere', 'same-name'])('makes a lost pod with it: %s', (lostPods) => {
    expect(rowsOf(simulated(cluster(written), DRAIN, declaring({ lostPods })))).toEqual(['Herd 1/2 short'])
  })

  test('makes a lost pod as it was under a partition', () => {
    expect(rowsOf(simulated(cluster(written), DRAIN, declaring({ update: { partition: 2 } })))).toEqual(['Herd 2/2 ok'])
  })
})

test('a pod that asks for more than its template keeps its requests', () => {
  expect(rowsOf(simulated(cluster({ cpu: 1 }, { cpu: 3 }), DRAIN, declaring()))).toEqual(['Herd 1/2 short'])
})
