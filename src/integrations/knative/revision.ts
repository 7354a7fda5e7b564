// The pods of a Knative Service's revision, as Knative's default configuration makes them.
import { isRecord, own } from '../../kube/collections.js'
import type { Entry, KubeObject } from '../../kube/kinds.js'
import type { Caveat } from '../../kube/notes.js'
import { keyOf, type Labels } from '../../kube/objects/meta.js'
import type { Container, PodTemplate } from '../../kube/objects/pod.js'
import { areEqual } from '../../kube/overlay.js'
import { isQuantity } from '../../kube/quantity.js'
import { valueAt } from '../../kube/shape-check.js'
import { Template } from '../../kube/template.js'
import type { Comparison } from '../../kube/template-digests.js'
import { HOSTNAME_LABEL } from '../../kube/well-known.js'
import type { OperatedPodSet } from '../../simulation/operators/pod-set.js'

export const SERVICE_LABEL = 'serving.knative.dev/service'
export const REVISION_LABEL = 'serving.knative.dev/revision'

export interface Service extends KubeObject {
  spec?: {
    template?: PodTemplate & { spec?: { timeoutSeconds?: number } }
    traffic?: { revisionName?: string; latestRevision?: boolean }[]
  }
  status?: { latestCreatedRevisionName?: string }
}

const DEFAULT_TIMEOUT_SECONDS = 300
const SIDECAR = 'queue.sidecar.serving.knative.dev/'
const SIDECAR_RESOURCES = ['cpu', 'memory', 'ephemeral-storage']
const SIDECAR_SHARE = [`${SIDECAR}resource-percentage`, `${SIDECAR}resourcePercentage`]

/** Each bound has an older spelling. */
const scaleKeys = (bound: string) => [`${bound}-scale`, `${bound}Scale`].map((key) => `autoscaling.knative.dev/${key}`)
const sidecarKey = (resource: string, amount: string) => `${SIDECAR}${resource}-resource-${amount}`

export const ANNOTATIONS = [
  ...['min', 'max', 'initial'].flatMap(scaleKeys),
  ...SIDECAR_RESOURCES.flatMap((resource) => [sidecarKey(resource, 'request'), sidecarKey(resource, 'limit')]),
  ...SIDECAR_SHARE,
]

/** The bounds of a revision's autoscaler. `initial` is the size that it must reach before it gets traffic. */
export function scaleOf({ metadata }: PodTemplate = {}): { min: number; max: number; initial: number } {
  const [min = 0, max = 0, initial = 1] = ['min', 'max', 'initial'].map((bound) => {
    const written = scaleKeys(bound).map((key) => own(metadata?.annotations, key))
    return written.filter((each) => /^\d+$/.test(each ?? '')).map(Number)[0]
  })
  const most = max || Number.POSITIVE_INFINITY
  return { min, max: most, initial: Math.min(most, Math.max(min, initial)) }
}

function queueProxy(annotations: Labels | undefined): Container {
  const amounts = (amount: string) =>
    Object.fromEntries(
      SIDECAR_RESOURCES.map((name) => [name, own(annotations, sidecarKey(name, amount))]).filter(([, it]) =>
        isQuantity(it),
      ),
    )
  const resources = { requests: { cpu: '25m', ...amounts('request') }, limits: amounts('limit') }
  return { name: 'queue-proxy', resources }
}

export function refineRevision(podSet: OperatedPodSet, { spec }: Service): OperatedPodSet {
  const complete = (written: PodTemplate): PodTemplate => {
    const { containers = [] } = written.spec ?? {}
    const named = containers.map((container, position) => ({
      ...container,
      name: container.name || (containers.length > 1 ? `user-container-${position}` : 'user-container'),
    }))
    const template = {
      ...written,
      spec: {
        ...written.spec,
        containers: [...named, queueProxy(written.metadata?.annotations)],
        terminationGracePeriodSeconds: spec?.template?.spec?.timeoutSeconds || DEFAULT_TIMEOUT_SECONDS,
      },
    }
    return podSet.complete?.(template) ?? template
  }
  return { ...podSet, complete, count: scaleOf(spec?.template).initial }
}

/** The template for the pods of the revision with this name. Without an affinity of their own, they avoid each other. */
export function forRevision({ metadata, spec }: PodTemplate, revision: string): PodTemplate {
  const matchLabels = { [REVISION_LABEL]: revision }
  const podAffinityTerm = { topologyKey: HOSTNAME_LABEL, labelSelector: { matchLabels } }
  const podAntiAffinity = { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm }] }
  return {
    metadata: { annotations: metadata?.annotations, labels: { app: revision, ...metadata?.labels, ...matchLabels } },
    spec: { affinity: { podAntiAffinity }, ...spec },
  }
}

export function revisionCaveats({ metadata, spec }: Service): Caveat[] {
  const key = SIDECAR_SHARE.find((each) => own(spec?.template?.metadata?.annotations, each))
  if (!key) return []
  const message = `Service ${keyOf(metadata)} sizes its queue-proxy with ${key}, which is not modelled. Give its requests outright.`
  return [{ code: 'custom-resource', message }]
}

/** By field, the values that Knative's webhook fills in. */
const DEFAULTS: Record<string, (value: unknown) => boolean> = {
  name: (value) => /^(user|init)-container(-\d+)?$/.test(String(value)),
  timeoutSeconds: (value) => value === DEFAULT_TIMEOUT_SECONDS,
  containerConcurrency: (value) => value === 0,
  enableServiceLinks: (value) => value === false,
  protocol: (value) => value === 'TCP',
  successThreshold: (value) => value === 1,
  port: (value) => value === 0,
}

function withoutDefaults(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutDefaults)
  if (!isRecord(value)) return value
  const kept = Object.entries(value)
    .map(([key, field]) => [key, own(DEFAULTS, key)?.(field) ? undefined : withoutDefaults(field)])
    .filter(([, field]) => field !== undefined)
  return kept.length > 0 ? Object.fromEntries(kept) : undefined
}

/** Whether an apply makes a new revision. The stored template has the webhook's defaults, and the applied one has not yet. */
export function compareTemplates(before: Entry, after: Entry, annotations: ReadonlySet<string>): Comparison {
  if (Template.of(before).compare(Template.of(after)) === 'same') return 'same'
  const templateIn = (object: unknown) => (withoutDefaults(valueAt(object, ['spec', 'template'])) ?? {}) as PodTemplate
  if (before.document && after.document && !after.origin?.isStripped)
    return areEqual(templateIn(before.document()), templateIn(after.document())) ? 'same' : 'changed'
  return Template.compareAsStored(templateIn(before.object), templateIn(after.object), annotations)
}
