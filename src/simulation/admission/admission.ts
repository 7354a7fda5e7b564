import type { Cluster } from '../../cluster/cluster.js'
import { Cell } from '../../cluster/journalled.js'
import { PodShape, type ShapeFields } from '../../cluster/pod-shape.js'
import { withoutNulls } from '../../kube/collections.js'
import { defaultPodSpec } from '../../kube/defaults.js'
import type { Notes } from '../../kube/notes.js'
import type { PodSpec } from '../../kube/objects/pod.js'
import { formatRefusal, podSpecRefusals } from '../../kube/validation/validate.js'
import type { ControlPlane } from '../control-plane.js'
import type { Controller, ObjectChange } from '../controller.js'
import { mergeLabelKeys } from './label-keys.js'
import { applyLimitRangeDefaults, limitRangeViolation, wouldGainDefaults } from './limit-range.js'
import { type PodRefusal, policyRefusal } from './pod-policy.js'
import { defaultPriorityClass, resolvePriority } from './priority.js'
import { applyRuntimeClass } from './runtime-class.js'
import { addDefaultTolerations, addExtendedResourceTolerations, managedProvider } from './tolerations.js'
import { Webhooks } from './webhooks.js'

/** The kinds whose objects affect the admission of a pod. */
export const POLICY_KINDS = ['LimitRange', 'RuntimeClass', 'PriorityClass'] as const

/** The result of admission: the pod's shape with all defaults applied, or why the pod is refused. */
export type Admitted = { readonly shape: PodShape; readonly refusal?: undefined } | { readonly refusal: string }

/** Pod admission: the defaults, mutations and checks that the API server applies to a new pod. */
export class Admission implements Controller {
  readonly #cluster: Cluster
  /** Whether the settings turn on ExtendedResourceToleration. */
  readonly #isTolerationPluginOn: boolean
  readonly #provider: string | undefined
  readonly webhooks: Webhooks
  /** Whether an object of `POLICY_KINDS` has changed since the input was loaded. */
  readonly #policyChanged: Cell<boolean>

  constructor({ cluster, settings }: Pick<ControlPlane, 'cluster' | 'settings'>) {
    this.#cluster = cluster
    this.#policyChanged = new Cell(cluster.journal, false)
    this.webhooks = new Webhooks(cluster)
    this.#isTolerationPluginOn = settings.admission?.includes('ExtendedResourceToleration') ?? false
    this.#provider = managedProvider(cluster.nodesByName.values())
  }

  objectChanged({ key }: ObjectChange): void {
    if (POLICY_KINDS.some((kind) => kind === key.kind)) this.#policyChanged.set(true)
  }

  #tolerateExtendedResources(spec: PodSpec, notes: Notes): void {
    if (!this.#isTolerationPluginOn && !this.#provider) return
    if (!addExtendedResourceTolerations(spec) || this.#isTolerationPluginOn) return
    notes.add(
      'extended-resource-toleration',
      `The nodes are ${this.#provider}'s, so a pod that asks for an extended resource such as a GPU gets a toleration for the taint of that name (ExtendedResourceToleration).`,
    )
  }

  /**
   * Admits a pod. Assumptions go into `notes`: a caller that caches the result passes its own, since undoing a trial
   * also undoes the cluster's notes.
   */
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

  /** Why one more pod of an admitted shape is refused at this moment. Call it just before each pod is created. */
  refusalOf(shape: PodShape): PodRefusal | undefined {
    return policyRefusal(shape, this.#cluster)
  }

  /**
   * Whether admission would give a new pod the same spec as this stored one, which may be older than a LimitRange or a
   * default PriorityClass. An absent class counts as left out of the dump, unless the run has changed an object of
   * `POLICY_KINDS`.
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

/**
 * A validation error that a LimitRange's defaults cause, such as a limit below a request. Errors that the template had
 * before are ignored.
 */
function newlyInvalid(written: PodSpec, admitted: PodSpec): string | undefined {
  const describe = (spec: PodSpec) => podSpecRefusals(spec).map(formatRefusal)
  const faults = describe(admitted)
  const old = faults.length > 0 ? describe(written) : []
  const fresh = faults.find((fault) => !old.includes(fault))
  return fresh && `with the defaults of a LimitRange, ${fresh}`
}
