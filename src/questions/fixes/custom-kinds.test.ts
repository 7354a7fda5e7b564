import { expect, test } from 'vitest'
import { container, HOST, node, nodes, object, withMetadata, ZONE } from '../../../test/fixtures/objects.js'
import { withFix } from '../../../test/fixtures/patches.js'
import { budget, running } from '../../../test/fixtures/running.js'
import { plan, simulate } from '../../index.js'

const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution'
const DISK = withMetadata(
  object('storage.k8s.io/v1', 'StorageClass', 'disk', {
    provisioner: 'disk',
    volumeBindingMode: 'WaitForFirstConsumer',
  }),
  {
    annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' },
  },
)
const asking = (cpu) => ({ resources: { requests: { cpu } } })
const postgres = (spec) =>
  object('postgresql.cnpg.io/v1', 'Cluster', 'db', { spec: { instances: 1, storage: { size: '1Gi' }, ...spec } })
const prometheus = (spec) => object('monitoring.coreos.com/v1', 'Prometheus', 'main', { spec })
const group = (groupName, replicas, spec) => ({ groupName, replicas, template: { spec } })
const ray = (...workerGroupSpecs) =>
  object('ray.io/v1', 'RayCluster', 'ray', {
    spec: { headGroupSpec: { template: { spec: container() } }, workerGroupSpecs },
  })
const onMissingLabel = { topologyKey: HOST, labelSelector: { matchLabels: { app: 'absent' } } }

test.each([
  [
    'a request, in the field from which the operator takes it',
    nodes(1),
    prometheus(asking('4100m')),
    { op: 'replace', path: '/spec/resources/requests/cpu', value: '3990m' },
  ],
  [
    "a sidecar's request, at its place in the user's list",
    nodes(1),
    prometheus({ containers: [{ name: 'proxy', image: 'proxy:1', ...asking('4100m') }] }),
    { op: 'replace', path: '/spec/containers/0/resources/requests/cpu', value: '3990m' },
  ],
  [
    'a term that the kind keeps under a name of its own',
    nodes(1),
    postgres({ affinity: { additionalPodAffinity: { [REQUIRED]: [onMissingLabel] } } }),
    { op: 'remove', path: `/spec/affinity/additionalPodAffinity/${REQUIRED}` },
  ],
  [
    'the setting from which the operator builds a term',
    nodes(2),
    postgres({ instances: 2, affinity: { podAntiAffinityType: 'required', topologyKey: ZONE } }),
    { op: 'replace', path: '/spec/affinity/podAntiAffinityType', value: 'preferred' },
  ],
  [
    'a misspelt StorageClass',
    nodes(1),
    postgres({ storage: { size: '1Gi', storageClass: 'dsik' } }),
    { op: 'replace', path: '/spec/storage/storageClass', value: 'disk' },
  ],
  [
    'the count of the pod set that lacks room',
    nodes(1),
    ray(group('idle', 4, container()), group('busy', 2, { ...container(asking('3')), nodeName: 'n1' })),
    { op: 'replace', path: '/spec/workerGroupSpecs/1/replicas', value: 1 },
  ],
])('a fix patches %s', (_, someNodes, workload, operation) => {
  const cluster = [...someNodes, DISK]
  const [{ fixes }] = plan({ cluster, changes: [workload] }).workloads
  const fix = fixes.find(({ patches }) => patches[0]?.patch.some(({ path }) => path === operation.path))
  expect(fix?.patches[0].patch).toContainEqual(operation)
  expect(plan({ cluster, changes: withFix([workload], fix) }).ok).toBe(true)
})

test('a summary names the pod set, unless all have the field from one place', () => {
  const cluster = [node('n1', { taints: [{ key: 'batch', effect: 'NoSchedule' }] })]
  const firstFix = (workload) => plan({ cluster, changes: [workload] }).workloads[0].fixes[0].summary
  expect(firstFix(prometheus({ shards: 2 }))).toBe('tolerate batch:NoSchedule')
  expect(firstFix(ray(group('gpu', 1, container())))).toContain('tolerate batch:NoSchedule in worker group gpu')
})

test('a field that the kind cannot express is not patched', () => {
  const spark = object('sparkoperator.k8s.io/v1beta2', 'SparkApplication', 'etl', {
    spec: { image: 'spark:1', driver: { memory: '15g' }, executor: { instances: 1 } },
  })
  const [{ verdict, fixes }] = plan({ cluster: nodes(1), changes: [spark] }).workloads
  expect(verdict).toBe('short')
  expect(JSON.stringify(fixes.flatMap(({ patches }) => patches))).not.toContain('requests')
})

test.each([true, false])("an operator's budget is not loosened (controller: %s)", (controller) => {
  const ownerReferences = [{ apiVersion: 'example.com/v1', kind: 'Store', name: 'main', controller }]
  const owned = withMetadata(budget('web', { maxUnavailable: 0 }), { ownerReferences })
  const cluster = [...nodes(2), ...running('Deployment', 'web', ['n1', 'n2']), owned]
  const [{ fixes, noFix }] = simulate({ cluster, steps: [{ drain: { node: 'n1' } }] }).drains
  expect(fixes).toEqual([])
  expect(noFix).toContain('it belongs to Store main, whose operator would put it back')
})
