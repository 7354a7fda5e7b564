import type { Cluster } from '../../cluster/cluster.js'
import { Cell } from '../../cluster/journalled.js'
import { PodShape, type ShapeFields } from '../../cluster/pod-shape.js'
import { withoutNulls } from '../../kube/collections.js'
import { defaultPodSpec } from '../../kube/defaults.js'
import type { Notes } from '../../kube/notes.js'
import type { PodSpec } from '../../kube/objects/pod.js'
import { formatRefusal, podSpecRefusals } from '../../kube/validation/validate.js'
import type { Controller, ObjectChange } from '../controller.js'
import type { Settings } from '../settings.js'
import { mergeLabelKeys } from './label-keys.js'
import { applyLimitRangeDefaults, limitRangeViolation, wouldGainDefaults } from './limit-range.js'
import { defaultPriorityClass, resolvePriority } from './priority.js'
import { applyRuntimeClass } from './runtime-class.js'
import { addDefaultTolerations, addExtendedResourceTolerations, managedProvider } from './tolerations.js'
import { Webhooks } from './webhooks.js'

/** The kinds whose objects change what admission makes of a pod. */
export const POLICY_KINDS = ['LimitRange', 'RuntimeClass', 'PriorityClass'] as const

export type Admitted = { readonly shape: PodShape; readonly refusal?: undefined } | { readonly refusal: string }

/** What the API server does to a new pod before it stores it. */
export class Admission implements Controller {
  readonly #cluster: Cluster
  readonly #asked: boolean
  readonly #provider: string | undefined
  readonly webhooks: Webhooks
  /** Whether what admission does may have changed, since the pods of the input went through it. */
  readonly #policyChanged: Cell<boolean>

  constructor(cluster: Cluster, settings: Settings) {
    this.#cluster = cluster
    this.#policyChanged = new Cell(cluster.journal, false)
    this.webhooks = new Webhooks(cluster)
    this.#asked = settings.admission?.includes('ExtendedResourceToleration') ?? false
    this.#provider = managedProvider(cluster.nodesByName.values())
  }

  objectChanged({ key }: ObjectChange): void {
    if (POLICY_KINDS.some((kind) => kind === key.kind)) this.#policyChanged.set(true)
  }

  #tolerateExtendedResources(spec: PodSpec, notes: Notes): void {
    if (!this.#asked && !this.#provider) return
    if (!addExtendedResourceTolerations(spec) || this.#asked) return
    notes.add(
      'extended-resource-toleration',
      `The nodes are ${this.#provider}'s, so a pod that asks for an extended resource such as a GPU gets a toleration for the taint of that name (ExtendedResourceToleration).`,
    )
  }

  /** What it assumes goes into `notes`, for a caller that uses the result again after a trial has undone the cluster's. */
  admit(written: ShapeFields, notes = this.#cluster.notes): Admitted {
    const { objects } = this.#cluster
    const injected = this.webhooks.withSidecars(written, notes)
    const spec = withoutNulls(injected) as PodSpec
    const limitRanges = objects.list('LimitRange', written.namespace)

    defaultPodSpec(spec)
    applyLimitRangeDefaults(spec, limitRanges)
    addDefaultTolerations(spec)
    this.#tolerateExtendedResources(spec, notes)
    const refusal =
      resolvePriority(spec, this.#cluster) ??
      applyRuntimeClass(spec, this.#cluster) ??
      (limitRanges.length > 0 ? newlyInvalid(injected, spec) : undefined) ??
      limitRangeViolation(spec, limitRanges)
    if (refusal) return { refusal }

    mergeLabelKeys(spec, written.labels)
    return { shape: new PodShape({ ...written, spec }) }
  }

  /**
   * Whether a new pod would come out as this stored one did. It may be older than a LimitRange or a default class. A
   * class that is absent is only missing from the dump, unless the run has changed such objects.
   */
  wouldRepeat({ spec, namespace, priority }: PodShape): boolean {
    const { objects } = this.#cluster
    const { priorityClassName, runtimeClassName = '' } = spec
    const ranges = objects.list('LimitRange', namespace)
    const isApplied = [
      ...ranges.map(({ metadata }) => objects.entry('LimitRange', metadata.name, namespace)),
      objects.entry('RuntimeClass', runtimeClassName),
    ].some((entry) => entry?.origin)
    if (isApplied || wouldGainDefaults(spec, ranges) || limitRangeViolation(spec, ranges)) return false
    if (!priorityClassName) return priority !== 0 || !defaultPriorityClass(objects)
    const found = objects.get('PriorityClass', priorityClassName)
    return found ? (found.value ?? 0) === priority : !this.#policyChanged.value
  }
}

/** A default limit can end up below a request. Faults that the template had before are not admission's to report. */
function newlyInvalid(written: PodSpec, admitted: PodSpec): string | undefined {
  const describe = (spec: PodSpec) => podSpecRefusals(spec).map(formatRefusal)
  const faults = describe(admitted)
  const old = faults.length > 0 ? describe(written) : []
  const fresh = faults.find((fault) => !old.includes(fault))
  return fresh && `with the defaults of a LimitRange, ${fresh}`
}
