import type { ObjectStore } from '../../../cluster/store.js'
import { groupBy, own } from '../../../kube/collections.js'
import { defaultPodSpec } from '../../../kube/defaults.js'
import { controllerOf, type Labels } from '../../../kube/objects/meta.js'
import { allContainers, type PodObject, type PodSpec, type Toleration } from '../../../kube/objects/pod.js'
import type { LimitRangeObject, RuntimeClassObject } from '../../../kube/objects/policy.js'
import { ADDED_BY_CONTROLLERS } from '../../../kube/pod-labels.js'
import { toMillis } from '../../../kube/quantity.js'
import { isExtendedResource } from '../../../kube/requests.js'
import { PREFERRED, REGION_LABEL, REQUIRED, ZONE_LABEL } from '../../../kube/well-known.js'
import { withoutMergedLabelKeys } from '../label-keys.js'
import { applyLimitRangeDefaults } from '../limit-range.js'
import type { NamespacePlugins, NamespaceRules } from '../namespace-plugins.js'
import { defaultPriorityClass } from '../priority.js'
import {
  type Amount,
  areAlike,
  fieldAt,
  isSameAmount,
  type Mutation,
  notAmong,
  type Rule,
  type Written,
} from './mutation.js'

// Finds what a running pod has that neither its template nor Kubernetes itself gave it.

/** What Kubernetes' own admission plugins read, as it was when the input was made. */
export interface StoredPolicy {
  readonly limitRanges: ReadonlyMap<string | undefined, readonly LimitRangeObject[]>
  readonly runtimeClasses: readonly RuntimeClassObject[]
  readonly defaultPriorityClass: string | undefined
  rulesOf(namespace: string): NamespaceRules
}

export function storedPolicyOf(objects: ObjectStore, namespacePlugins: NamespacePlugins): StoredPolicy {
  return {
    limitRanges: groupBy(objects.list('LimitRange'), ({ metadata }) => metadata.namespace),
    runtimeClasses: objects.list('RuntimeClass'),
    defaultPriorityClass: defaultPriorityClass(objects)?.metadata.name,
    rulesOf: (namespace) => namespacePlugins.storedRulesOf(namespace),
  }
}

function resourcesOf(spec: PodSpec): PodSpec {
  const containers = allContainers(spec).map(({ name, resources }) => ({ name, resources: { ...resources } }))
  const copy = { containers }
  defaultPodSpec(copy)
  return copy
}

function amountsSet(template: PodSpec, pod: PodSpec, ranges: readonly LimitRangeObject[]): Amount[] {
  const [stated, defaulted] = [resourcesOf(template), resourcesOf(template)]
  applyLimitRangeDefaults(defaulted, ranges)
  const running = allContainers(pod)
  const amounts: Amount[] = []
  for (const [position, { name = '', resources }] of allContainers(defaulted).entries()) {
    const actual = running.find((each) => each.name === name)?.resources
    for (const side of ['requests', 'limits'] as const) {
      for (const [resource, value] of Object.entries(actual?.[side] ?? {})) {
        const written = own(resources?.[side], resource)
        if (isSameAmount(written, value)) continue
        const isDefault = own(stated.containers?.[position]?.resources?.[side], resource) === undefined
        // Less than a LimitRange's default is taken for an earlier default.
        if (isDefault && written !== undefined && toMillis(value) < toMillis(written)) continue
        amounts.push({ container: name, side, resource, written, value })
      }
    }
  }
  return amounts
}

function isSameToleration(a: Toleration, b: Toleration): boolean {
  return (
    (a.key ?? '') === (b.key ?? '') &&
    (a.operator || 'Equal') === (b.operator || 'Equal') &&
    (a.value ?? '') === (b.value ?? '') &&
    (a.effect ?? '') === (b.effect ?? '')
  )
}

/** Whether it is for a node condition, or for an extended resource that the pod requests. */
function isKubernetesOwn({ key = '', operator }: Toleration, pod: PodSpec): boolean {
  if (key.startsWith('node.kubernetes.io/')) return true
  const isRequested = allContainers(pod).some(({ resources }) => own(resources?.requests, key) !== undefined)
  return operator === 'Exists' && isRequested && isExtendedResource(key)
}

function fieldSet(template: PodSpec, pod: PodSpec, path: string[], title: (value: unknown) => string): Rule[] {
  const [written, value] = [fieldAt(template, path), fieldAt(pod, path)]
  if (value === undefined || areAlike(written, value)) return []
  return [{ path, title: title(value), isItem: false, written, value }]
}

/** The node selector entries and tolerations that are not those of the pod's RuntimeClass or namespace. */
function nodeRulesSet(
  template: PodSpec,
  pod: PodSpec,
  { runtimeClasses }: StoredPolicy,
  ofNamespace: NamespaceRules,
): Rule[] {
  const runtimeClass = runtimeClasses.find(({ metadata }) => metadata.name === pod.runtimeClassName)
  // A class that the input lacks may have added any of them.
  if (pod.runtimeClassName && !runtimeClass) return []
  const { nodeSelector, tolerations = [] } = runtimeClass?.scheduling ?? {}
  const known = [...(template.tolerations ?? []), ...tolerations, ...ofNamespace.defaultTolerations]
  return [
    ...Object.keys(pod.nodeSelector ?? {})
      .filter((key) => (own(nodeSelector, key) ?? own(ofNamespace.nodeSelector, key)) === undefined)
      .flatMap((key) => fieldSet(template, pod, ['nodeSelector', key], (value) => `node selector ${key}=${value}`)),
    ...(pod.tolerations ?? [])
      .filter((each) => !isKubernetesOwn(each, pod) && !known.some((other) => isSameToleration(each, other)))
      .map((value) => ({
        path: ['tolerations'],
        title: `a toleration for ${value.key || 'every taint'}`,
        isItem: true,
        value,
      })),
  ]
}

const RULE_LISTS: readonly (readonly [title: string, path: string[]])[] = [
  ['a preferred node affinity', ['affinity', 'nodeAffinity', PREFERRED]],
  ['a pod affinity', ['affinity', 'podAffinity', REQUIRED]],
  ['a preferred pod affinity', ['affinity', 'podAffinity', PREFERRED]],
  ['a pod anti-affinity', ['affinity', 'podAntiAffinity', REQUIRED]],
  ['a preferred pod anti-affinity', ['affinity', 'podAntiAffinity', PREFERRED]],
  ['a topology spread constraint', ['topologySpreadConstraints']],
]

function affinitiesSet(written: PodSpec, running: PodSpec, isDaemon: boolean): Rule[] {
  // Most pods have their template's rules, spelt alike.
  const spelling = ({ affinity, topologySpreadConstraints }: PodSpec) =>
    JSON.stringify([affinity, topologySpreadConstraints])
  if (spelling(written) === spelling(running)) return []
  const [template, pod] = [withoutMergedLabelKeys(written), withoutMergedLabelKeys(running)]
  const itemsAt = (spec: PodSpec, path: string[]) => (fieldAt(spec, path) ?? []) as unknown[]
  return [
    // The DaemonSet controller replaces the required node affinity.
    ...(isDaemon ? [] : fieldSet(template, pod, ['affinity', 'nodeAffinity', REQUIRED], () => 'a node affinity')),
    ...RULE_LISTS.flatMap(([title, path]) =>
      itemsAt(pod, path)
        .filter((value) => !itemsAt(template, path).some((each) => areAlike(each, value)))
        .map((value) => ({ path, title, isItem: true, value })),
    ),
  ]
}

function namesSet(template: PodSpec, pod: PodSpec, policy: StoredPolicy): Rule[] {
  const hasDefaultClass = !template.priorityClassName && pod.priorityClassName === policy.defaultPriorityClass
  return ['schedulerName', 'runtimeClassName', ...(hasDefaultClass ? [] : ['priorityClassName'])].flatMap((field) =>
    fieldSet(template, pod, [field], (value) => `${field} ${value}`),
  )
}

function labelsAdded(template: Labels, pod: Labels, addedByKind: RegExp | undefined): Labels {
  // The API server copies a node's zone and region to the pods that are bound to it.
  const isOwn = (key: string) =>
    ADDED_BY_CONTROLLERS.test(key) || addedByKind?.test(key) || key === ZONE_LABEL || key === REGION_LABEL
  return Object.fromEntries(Object.entries(pod).filter(([key]) => !Object.hasOwn(template, key) && !isOwn(key)))
}

/** `addedByKind` matches the further labels that the pod's controller adds. */
export function findMutation(
  { spec: template, labels }: Written,
  { spec: pod, metadata }: PodObject,
  policy: StoredPolicy,
  addedByKind: RegExp | undefined,
): Mutation {
  const kind = controllerOf(metadata)?.kind
  const containers = notAmong(pod.containers, allContainers(template))
  const initContainers = notAmong(pod.initContainers, allContainers(template))
  const volumes = containers.length + initContainers.length > 0 ? notAmong(pod.volumes, template.volumes) : []
  return {
    containers,
    initContainers,
    volumes: volumes.filter(({ persistentVolumeClaim }) => !persistentVolumeClaim || kind !== 'StatefulSet'),
    labels: labelsAdded(labels, metadata.labels ?? {}, addedByKind),
    amounts: amountsSet(template, pod, policy.limitRanges.get(metadata.namespace) ?? []),
    rules: [
      ...namesSet(template, pod, policy),
      ...nodeRulesSet(template, pod, policy, policy.rulesOf(metadata.namespace ?? '')),
      ...affinitiesSet(template, pod, kind === 'DaemonSet'),
    ],
  }
}
