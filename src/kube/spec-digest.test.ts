import fc from 'fast-check'
import { expect, test } from 'vitest'
import { specDigest } from './spec-digest.js'

const spec = (container = {}, fields = {}) => ({
  containers: [{ name: 'app', image: 'app:1', ...container }],
  ...fields,
})

test.each([
  [
    'defaults',
    spec(),
    spec({ imagePullPolicy: 'IfNotPresent', resources: {} }, { dnsPolicy: 'ClusterFirst', restartPolicy: 'Always' }),
  ],
  [
    'the pull policy of an untagged image',
    spec({ image: 'host:5000/app' }),
    spec({ image: 'host:5000/app', imagePullPolicy: 'Always' }),
  ],
  [
    'respelled quantities',
    spec({ resources: { limits: { cpu: 0.5, memory: '1024Mi' } } }),
    spec({ resources: { limits: { cpu: '500m', memory: '1Gi' } } }),
  ],
  ['nulls, zeros and empty lists', spec({ env: null, args: [] }, { hostNetwork: false }), spec()],
  [
    'the old name of the service account',
    spec({}, { serviceAccountName: 'a' }),
    spec({}, { serviceAccountName: 'a', serviceAccount: 'a' }),
  ],
  [
    'a volume with no source',
    spec({}, { volumes: [{ name: 'v' }] }),
    spec({}, { volumes: [{ name: 'v', emptyDir: {} }] }),
  ],
  [
    'the zeros of old volume sources',
    spec({}, { volumes: [{ gcePersistentDisk: { pdName: 'a', partition: 0 } }] }),
    spec({}, { volumes: [{ gcePersistentDisk: { pdName: 'a' } }] }),
  ],
  [
    'the service of a gRPC probe',
    spec({ livenessProbe: { grpc: { port: 1 } } }),
    spec({ livenessProbe: { grpc: { port: 1, service: '' }, periodSeconds: 10 } }),
  ],
])('what the API server does to a spec is no change: %s', (_, written, stored) => {
  expect(specDigest(written)).toBe(specDigest(stored))
})

test.each([
  ['an image', spec({ image: 'app:2' })],
  ['an environment value', spec({ env: [{ name: 'A', value: 'b' }] })],
  ['a pull policy', spec({ imagePullPolicy: 'Always' })],
  ['a sidecar policy', spec({ restartPolicy: 'Always' })],
  ['a grace period of zero', spec({}, { terminationGracePeriodSeconds: 0 })],
  ['a false that is stored', spec({}, { automountServiceAccountToken: false })],
  ['a label that is named like a default', spec({}, { nodeSelector: { protocol: 'TCP' } })],
  ['an empty label value', spec({}, { nodeSelector: { gpu: '' } })],
])('%s is a change', (_, changed) => {
  expect(specDigest(changed)).not.toBe(specDigest(spec()))
})

test('the order of keys is no change', () => {
  fc.assert(
    fc.property(fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 })), (fields) => {
      expect(specDigest(Object.fromEntries(Object.entries(fields).reverse()))).toBe(specDigest(fields))
    }),
    { seed: 1 },
  )
})
