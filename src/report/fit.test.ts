import { expect, test } from 'vitest'
import { fit as askFit } from '../../test/fixtures/engine.js'
import { deployment, nodes } from '../../test/fixtures/objects.js'
import { applied, node, object, podSpec, stored } from '../../test/fixtures/running.js'
import { fit as fitInLibrary } from '../index.js'
import { asText } from './document/text.js'
import { fitReport } from './fit.js'

const textOf = (change, options = {}) =>
  asText(fitReport(askFit({ cluster: stored(nodes(2)), changes: applied([change]), ...options })))

const gang = object('batch.volcano.sh/v1alpha1', 'Job', 'train', {
  spec: { tasks: [{ name: 'worker', replicas: 2, template: { spec: podSpec() } }] },
})

test('the count comes first, and then what stops the next', () => {
  expect(textOf(deployment('web', 1, { cpu: 2 }))).toMatchInlineSnapshot(`
    "4 more pods of deployment default/web fit.

    What stops the next
      The next pod fits none of 2 nodes.
        2 nodes  n1, n2  less than 2 cpu free
                           on n1: needs 2 cpu; 0 of 4 is free

    Where they land
      On 2 nodes: n1 (2), n2 (2).
    "
  `)
})

test.each([
  ['No more pods of deployment default/web fit.', deployment('web', 1, { cpu: 9 }), {}],
  ['At least 3 more pods of deployment default/web fit.', deployment('web', 1), { max: 3 }],
  ['Add 1 node for deployment default/web to run.', deployment('web', 9), { addNode: 'n1' }],
  ['No new node is needed for deployment default/web.', deployment('web', 8), { addNode: 'n1' }],
  ['Adding such nodes does not let deployment default/web run.', deployment('web', 1, { cpu: 9 }), { addNode: 'n1' }],
  [
    'Every finding is allowed: pending.',
    deployment('web', 1, { cpu: 9 }),
    { addNode: 'n1', policy: { allow: ['pending'] } },
  ],
  ['The largest gang of volcano job default/train that would start has 8 pods.', gang, {}],
])('%s', (verdict, change, options) => {
  expect(textOf(change, options).split('\n')[0]).toBe(verdict)
})

test('a doubt about no workload in particular still has the question in its headline', () => {
  const dumped = nodes(2).map((each) => ({ ...each, metadata: { ...each.metadata, resourceVersion: '1' } }))
  const text = asText(fitReport({ result: fitInLibrary({ cluster: dumped, addNode: 'n1' }), copies: [] }))
  expect(text).toMatch(/^Cannot tell how many nodes the Pending pods would need\. The dump has no pods/)
})

test('new nodes of another pool are named as such, in place of the count of nodes by reason', () => {
  const cluster = stored([node('n1'), node('db', { labels: { pool: 'db' } })])
  const text = textOf(deployment('web', 2, { cpu: 3, nodeSelector: { pool: 'db' } }), { cluster, addNode: 'n1' })
  expect(text.split('\n')[3]).toBe(
    '  A pod of deployment default/web fits none of 3 nodes. On the new nodes: nodeSelector needs pool=db.',
  )
})
