import { expect, test } from 'vitest'
import { node, pod, REQUIRED } from '../../test/fixtures/fixes.js'
import { why } from '../index.js'

const nodes = [node('a'), node('b')]
const answerFor = (...objects) => why({ cluster: [...nodes, ...objects], names: ['web'] })
const ownedBy = (kind) => ({ ownerReferences: [{ kind, name: 'owner', controller: true }] })

test('a static pod belongs to its node, whatever the taints', () => {
  const tainted = node('c', { taints: [{ key: 'team', effect: 'NoSchedule' }] })
  const { pods, notes } = answerFor(tainted, pod('web', { nodeName: 'c' }, ownedBy('Node')))
  expect(pods).toMatchObject([{ verdict: 'fits', feasible: ['c'] }])
  expect(notes.map(({ code }) => code)).toContain('static-pod')
})

test.each([
  [
    'names its node',
    {
      nodeAffinity: {
        [REQUIRED]: { nodeSelectorTerms: [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: ['b'] }] }] },
      },
    },
  ],
  ['has no affinity', undefined],
])("a daemon's pod that %s has no other node held against it", (_, affinity) => {
  const { pods } = answerFor(pod('web', { nodeName: 'b', affinity }, ownedBy('DaemonSet')))
  expect(pods).toMatchObject([{ verdict: 'fits', feasible: ['b'], causes: [] }])
})

test('a running pod gives up its devices only if no other pod shares them', () => {
  const typed = (kind, name, rest) => ({ apiVersion: 'resource.k8s.io/v1', kind, metadata: { name }, ...rest })
  const slices = ['a', 'b'].map((name) =>
    typed('ResourceSlice', name, {
      spec: {
        driver: 'gpu',
        nodeName: name,
        pool: { name, generation: 1, resourceSliceCount: 1 },
        devices: [{ name: 'card' }],
      },
    }),
  )
  const allocation = {
    devices: { results: [{ request: 'gpu', driver: 'gpu', pool: 'a', device: 'card' }] },
    nodeSelector: { nodeSelectorTerms: [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: ['a'] }] }] },
  }
  const claim = typed('ResourceClaim', 'card', {
    spec: { devices: { requests: [{ name: 'gpu', exactly: { deviceClassName: 'gpu' } }] } },
    status: { allocation },
  })
  const user = (name) => pod(name, { nodeName: 'a', resourceClaims: [{ name: 'gpu', resourceClaimName: 'card' }] })
  const objects = [typed('DeviceClass', 'gpu', {}), ...slices, claim, user('web')]
  expect(answerFor(...objects).pods[0].feasible).toEqual(['a', 'b'])
  expect(answerFor(...objects, user('other')).pods[0].feasible).toEqual(['a'])
})
