import { compareText, isRecord, own } from './collections.js'
import { digest } from './digest.js'
import { isQuantity, toMillis } from './quantity.js'
import { DEFAULT_SCHEDULER } from './well-known.js'

// The API server fills defaults into a stored pod template and respells its quantities. To tell a real change from
// that, both sides lose every field that holds its default before they are digested.

type Fields = Record<string, unknown>

/** What the server fills in, by field name. These names mean the same anywhere in a pod spec. */
const DEFAULTS: Record<string, unknown> = {
  dnsPolicy: 'ClusterFirst',
  schedulerName: DEFAULT_SCHEDULER,
  terminationGracePeriodSeconds: 30,
  terminationMessagePath: '/dev/termination-log',
  terminationMessagePolicy: 'File',
  protocol: 'TCP',
  scheme: 'HTTP',
  timeoutSeconds: 1,
  periodSeconds: 10,
  successThreshold: 1,
  failureThreshold: 3,
  defaultMode: 0o644,
  expirationSeconds: 3600,
  volumeMode: 'Filesystem',
  iscsiInterface: 'default',
  maxExpirationSeconds: 86_400,
  procMount: 'Default',
}

/** Defaults that hold under one parent only. */
const DEFAULTS_UNDER: Record<string, Fields> = {
  spec: { restartPolicy: 'Always' },
  fieldRef: { apiVersion: 'v1' },
  fileKeyRef: { optional: false },
  httpGet: { path: '/' },
  scaleIO: { storageMode: 'ThinProvisioned', fsType: 'xfs' },
  rbd: { pool: 'rbd', user: 'admin', keyring: '/etc/ceph/keyring' },
  azureDisk: { cachingMode: 'ReadWrite', fsType: 'ext4', kind: 'Shared', readOnly: false },
}

/** Plain Go booleans and integers, whose zero value is never stored. Other fields are pointers, and keep a zero. */
const DROPPED_WHEN_ZERO = new Set([
  ...['hostNetwork', 'hostPID', 'hostIPC', 'readOnly', 'stdin', 'stdinOnce', 'tty'],
  ...['partition', 'chapAuthDiscovery', 'chapAuthSession', 'sslEnabled'],
  ...['hostPort', 'initialDelaySeconds', 'timeoutSeconds', 'periodSeconds', 'successThreshold', 'failureThreshold'],
])

const QUANTITY_MAPS = new Set(['requests', 'limits', 'overhead'])
const TEXT_MAPS = new Set(['nodeSelector', 'matchLabels', 'labels', 'annotations', 'volumeAttributes'])
/** The selectors that matter when empty: an empty one matches everything, and an absent one nothing. */
const MEANINGFUL_WHEN_EMPTY = new Set(['labelSelector', 'namespaceSelector'])

function defaultPullPolicy(image: unknown): string {
  const [, tag, hash] = /^(?:.*\/)?[^:@]*(?::([^@]*))?(@.*)?$/.exec(String(image)) ?? []
  return tag === 'latest' || (tag === undefined && hash === undefined) ? 'Always' : 'IfNotPresent'
}

function holdsDefault(parent: string, fields: Fields, key: string): boolean {
  const value = fields[key]
  if (key === 'imagePullPolicy') return value === defaultPullPolicy(fields.image)
  if (key === 'pullPolicy') return value === defaultPullPolicy(fields.reference)
  if (key === 'divisor') return isQuantity(value) && toMillis(value) === 0
  if (!value && DROPPED_WHEN_ZERO.has(key)) return true
  return value === (own(own(DEFAULTS_UNDER, parent), key) ?? own(DEFAULTS, key))
}

/** A value in canonical form, or `undefined` if it means the same as an absent one. */
function canonical(value: unknown, name: string, parent: string): unknown {
  if (value === null || value === undefined) return undefined
  if (TEXT_MAPS.has(parent)) return value
  const holdsQuantity = QUANTITY_MAPS.has(parent) || name === 'sizeLimit' || name === 'divisor'
  if (holdsQuantity && isQuantity(value)) return toMillis(value)
  if (Array.isArray(value)) return value.length > 0 ? value.map((item) => canonical(item, name, parent)) : undefined
  if (!isRecord(value)) return value === '' ? undefined : value

  const entries = Object.keys(value)
    .filter((key) => TEXT_MAPS.has(name) || !holdsDefault(name, value, key))
    .sort(compareText)
    .map((key) => [key, canonical(value[key], key, name)])
    .filter(([, field]) => field !== undefined)
  return entries.length > 0 || MEANINGFUL_WHEN_EMPTY.has(name) ? entries : undefined
}

/** A digest that is equal for a pod spec as it was written and as the API server stores it. */
export function specDigest(spec: unknown): string {
  const { serviceAccount, ...rest } = isRecord(spec) ? spec : {}
  const serviceAccountName = rest.serviceAccountName || serviceAccount
  return digest(JSON.stringify(canonical({ ...rest, serviceAccountName }, 'spec', '') ?? null))
}
