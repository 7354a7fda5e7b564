// What admission reads. It is made once, because the API server's caches would lag behind changes.
import type { KubeObject } from '../api.js'

export const ZONE = 'topology.kubernetes.io/zone'
export const REGION = 'topology.kubernetes.io/region'
export const OLD_ZONE = 'failure-domain.beta.kubernetes.io/zone'
export const HOSTNAME = 'kubernetes.io/hostname'
export const RACK = 'example.com/rack'
export const ZONES = ['zone-a', 'zone-b', 'zone-c']
export const DISK_DRIVER = 'disk.example.com'
export const FAST_DRIVER = 'fast.example.com'

/** Builds an object from `kind`'s API version, `namespace/name` or a name alone, and its other fields. */
export function object(
  apiVersion: string,
  kind: string,
  path: string,
  { metadata, ...fields }: { metadata?: object; [field: string]: unknown } = {},
): KubeObject {
  const [name = '', namespace] = path.split('/').reverse()
  return { apiVersion, kind, metadata: { name, namespace, ...metadata }, ...fields }
}

const namespace = (name: string, labels: object) => object('v1', 'Namespace', name, { metadata: { labels } })
const limitRange = (path: string, ...limits: object[]) => object('v1', 'LimitRange', path, { spec: { limits } })
const priorityClass = (name: string, value: number, fields = {}) =>
  object('scheduling.k8s.io/v1', 'PriorityClass', name, { value, ...fields })
const runtimeClass = (name: string, fields: object) =>
  object('node.k8s.io/v1', 'RuntimeClass', name, { handler: name, ...fields })
const storageClass = (name: string, provisioner: string, fields = {}) =>
  object('storage.k8s.io/v1', 'StorageClass', name, {
    provisioner,
    volumeBindingMode: 'WaitForFirstConsumer',
    ...fields,
  })

export const FIXTURES: KubeObject[] = [
  namespace('shop', { team: 'retail', tier: 'prod' }),
  namespace('lab', { team: 'research' }),
  namespace('defaulted', { team: 'retail' }),
  namespace('capped', { tier: 'prod' }),
  namespace('bounded', {}),
  limitRange('bounded/limits', { type: 'Container', min: { memory: '64Mi' }, max: { cpu: '3', memory: '4Gi' } }),
  limitRange('defaulted/limits', {
    type: 'Container',
    default: { cpu: '1', memory: '1Gi' },
    defaultRequest: { cpu: '300m' },
  }),
  limitRange(
    'capped/limits',
    { type: 'Container', min: { cpu: '100m' }, max: { cpu: '2' }, maxLimitRequestRatio: { cpu: '8' } },
    { type: 'Pod', max: { cpu: '4' } },
  ),
  priorityClass('scavenger', -10),
  priorityClass('low', 0),
  priorityClass('ordinary', 100, { globalDefault: true }),
  priorityClass('high', 1000),
  priorityClass('polite', 1000, { preemptionPolicy: 'Never' }),
  priorityClass('urgent', 100_000),
  runtimeClass('sandbox', { overhead: { podFixed: { cpu: '250m', memory: '120Mi' } } }),
  runtimeClass('gpu', {
    scheduling: { nodeSelector: { pool: 'gpu' }, tolerations: [{ key: 'dedicated', operator: 'Exists' }] },
  }),
  storageClass('local', 'kubernetes.io/no-provisioner'),
  storageClass('immediate', DISK_DRIVER, { volumeBindingMode: 'Immediate' }),
  storageClass('fast', FAST_DRIVER),
  storageClass('zonal', DISK_DRIVER, {
    allowedTopologies: [
      { matchLabelExpressions: [{ key: ZONE, values: ['zone-a'] }] },
      {
        matchLabelExpressions: [
          { key: ZONE, values: ['zone-b', 'zone-c'] },
          { key: 'pool', values: ['general'] },
        ],
      },
    ],
  }),
  storageClass('standard', DISK_DRIVER, {
    metadata: { annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } },
  }),
]
