import fc from 'fast-check'
import { expect, test } from 'vitest'
import {
  container,
  job,
  KEY,
  nodes,
  object,
  pod,
  snapshotText,
  stored,
  withMetadata,
  workload,
} from '../../test/fixtures/objects.js'
import { CLAIM_SPEC } from '../../test/fixtures/storage.js'

/** A cluster that has each of these texts wherever one can stand. */
function clusterWith({ value, args, annotations, mirrorHash }) {
  const probe = { exec: { command: args }, httpGet: { port: 80, httpHeaders: [{ name: 'Authorization', value }] } }
  const { containers } = container({ env: [{ name: 'PIN', value }], command: args, args, livenessProbe: probe })
  const volumeClaimTemplate = { metadata: { name: 'data', annotations }, spec: CLAIM_SPEC }
  const spec = {
    containers,
    initContainers: [{ ...containers[0], name: 'init' }],
    volumes: [{ name: 'scratch', ephemeral: { volumeClaimTemplate } }],
  }
  const owners = [
    ...['Deployment', 'DaemonSet', 'ReplicaSet'].map((kind) => workload(kind, kind.toLowerCase(), 1, spec)),
    workload('StatefulSet', 'db', 1, spec, { volumeClaimTemplates: [volumeClaimTemplate] }),
    job('batch', {}, spec),
  ]
  for (const owner of owners) owner.spec.template.metadata.annotations = annotations
  const { template } = owners.at(-1).spec
  const objects = [
    ...nodes(1),
    ...owners.flatMap((owner) => stored(owner, 'n1')),
    object('batch/v1', 'CronJob', 'nightly', {
      spec: { jobTemplate: { metadata: { annotations }, spec: { template } } },
    }),
    object('batch.volcano.sh/v1alpha1', 'Job', 'mpi', {
      spec: { plugins: { ssh: args, pytorch: ['--master=a', ...args] }, tasks: [{ name: 'a', template }] },
    }),
    object('resource.k8s.io/v1', 'ResourceClaimTemplate', 'gpu', { spec: { metadata: { annotations }, spec: {} } }),
    ...['Secret', 'ConfigMap'].map((kind) => object('v1', kind, 'settings', { data: { pin: value } })),
  ].map((each) => withMetadata(each, { annotations }))
  return [...objects, withMetadata(pod('static', spec), { annotations: { 'kubernetes.io/config.mirror': mirrorHash } })]
}

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration'
const UNREAD = ['checksum/config', 'vault.example.com/token', LAST_APPLIED, 'stowage.dev/spec-digest']
const texts = fc.record({
  value: fc.string(),
  args: fc.array(fc.string()),
  annotations: fc.dictionary(fc.constantFrom(...UNREAD), fc.string(), { noNullPrototype: true }),
  mirrorHash: fc.string(),
})
const BLANK = { value: '', args: [], annotations: {}, mirrorHash: '' }

test('dumps that differ only in env values, arguments and unread annotations give the same snapshot', () => {
  const expected = snapshotText(clusterWith(BLANK))
  const property = fc.property(texts, (hidden) => {
    expect(snapshotText(clusterWith(hidden))).toBe(expected)
  })
  fc.assert(property, { seed: 12, numRuns: 100 })
})

/** The same cluster after `kubectl apply`, which records each object, values and all, in an annotation. */
function appliedClusterWith(hidden) {
  return clusterWith(hidden).map((each) =>
    withMetadata(each, { annotations: { ...each.metadata.annotations, [LAST_APPLIED]: JSON.stringify(each) } }),
  )
}

test('of the last applied configuration a snapshot keeps the keys, and nothing that depends on a value', () => {
  const withKeys = ({ value, ...hidden }) => ({ ...hidden, value, annotations: { 'checksum/config': value } })
  const expected = snapshotText(appliedClusterWith(withKeys(BLANK)))
  expect(expected).toContain('f:checksum/config')
  const property = fc.property(texts, (hidden) => {
    expect(snapshotText(appliedClusterWith(withKeys(hidden)))).toBe(expected)
  })
  fc.assert(property, { seed: 14, numRuns: 50 })
})

test('a snapshot of a snapshot keeps the same keys', () => {
  const text = snapshotText(appliedClusterWith(BLANK))
  expect(JSON.parse(snapshotText([JSON.parse(text)])).items).toEqual(JSON.parse(text).items)
})

test('with a key they differ in its encrypted digests alone', () => {
  const [first, second] = ['123456', '123457'].map(
    (value) => JSON.parse(snapshotText(clusterWith({ ...BLANK, value }), { key: KEY })).items,
  )
  expect(first.pop()).not.toEqual(second.pop())
  expect(first).toEqual(second)
})
