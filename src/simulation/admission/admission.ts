import type { Cluster } from '../../cluster/cluster.js'
import { Cell } from '../../cluster/journalled.js'
import type { Pod } from '../../cluster/pod.js'
import { PodShape, type ShapeFields } from '../../cluster/pod-shape.js'
import { withoutNulls } from '../../kube/collections.js'
import { defaultPodSpec } from '../../kube/defaults.js'
import type { Caveat, Notes } from '../../kube/notes.js'
import type { PodSpec } from '../../kube/objects/pod.js'
import { formatRefusal, podSpecRefusals } from '../../kube/validation/validate.js'
import type { Controller, ObjectChange } from '../controller.js'
import type { ManagedService } from '../managed-service.js'
import type { Settings } from '../settings.js'
import { mergeLabelKeys } from './label-keys.js'
import { applyLimitRangeDefaults, limitRangeViolation, wouldGainDefaults } from './limit-range.js'
import { limitedClassRuling } from './limited-priority-classes.js'
import { NamespacePlugins } from './namespace-plugins.js'
import { NoteLimit } from './note-limit.js'
import { hasAppliedOwner } from './owners.js'
import type { AdmissionExtension, PodMutator } from './pod-mutator.js'
import { type PodRefusal, policyCaveats, policyRefusal } from './pod-policy.js'
import { defaultPriorityClass, resolvePriority } from './priority.js'
import { applyRuntimeClass } from './runtime-class.js'
import { addDefaultTolerations, addExtendedResourceTolerations } from './tolerations.js'
import { FailingWebhooks, type FailingWebhooksDeps } from './webhooks/failing-webhooks.js'
import { FURTHER_MUTATIONS, MutatingWebhooks } from './webhooks/mutating-webhooks.js'
import type { Written } from './webhooks/mutation.js'
import { RunningPods } from './webhooks/running-pods.js'

/** The kinds that Kubernetes' own admission plugins read. */
const POLICY_KINDS = ['LimitRange', 'RuntimeClass', 'PriorityClass'] as const

/** The result of admission: the pod's shape with all defaults applied, or why the pod is refused. */
export type Admitted = { readonly shape: PodShape; readonly refusal?: undefined } | { readonly refusal: string }

interface Deps extends FailingWebhooksDeps {
  readonly settings: Settings
  readonly service: ManagedService | undefined
}

/** Pod admission: the defaults, mutations and checks that the API server applies to a new pod. */
export class Admission implements Controller {
  readonly #deps: Deps
  readonly #cluster: Cluster
  readonly #namespacePlugins: NamespacePlugins
  readonly #mutators: readonly PodMutator[]
  readonly #running: RunningPods
  readonly #mutating: MutatingWebhooks
  readonly #failing: FailingWebhooks
  readonly #noteLimit: NoteLimit
  /** Whether an object of `POLICY_KINDS` has changed since the input was loaded. */
  readonly #policyChanged: Cell<boolean>
  /** A number that changes with every object that `admit` and `wouldRepeat` read. */
  readonly policyRevision: () => number

  /** Build it before anything is applied: it records what admitted the pods of the input. */
  constructor(deps: Deps) {
    const { cluster, settings, service } = deps
    const integrations: readonly AdmissionExtension[] = cluster.registry.integrations
    this.#deps = deps
    this.#cluster = cluster
    this.#policyChanged = new Cell(cluster.journal, false)
    this.#namespacePlugins = new NamespacePlugins(cluster, [
      ...(settings.admission ?? []),
      ...(service?.admission ?? []),
    ])
    this.#mutators = [
      ...integrations.flatMap((integration) => integration.podMutator?.(cluster) ?? []),
      ...(service?.podMutators ?? []),
    ]
    const known = { mutators: this.#mutators, namespacePlugins: this.#namespacePlugins }
    this.#running = new RunningPods(cluster, known)
    this.#mutating = new MutatingWebhooks(cluster, this.#running, known)
    this.#failing = new FailingWebhooks(deps)
    this.#noteLimit = new NoteLimit(cluster.journal, FURTHER_MUTATIONS)
    this.policyRevision = cluster.objects.revisionOf(
      ...POLICY_KINDS,
      'MutatingWebhookConfiguration',
      'Namespace',
      ...this.#mutators.flatMap(({ kinds = [] }) => kinds),
    )
  }

  /** Records, while the cluster is loaded, that a pod of the input stands for those of a template. */
  learnFrom(pod: Pod, template: Written): void {
    const isResourced = this.#mutators.some((mutator) => mutator.setsResourcesOf?.(pod.shape))
    this.#running.add(pod, this.#deps.workloads.ownerOf(pod).pods, template, isResourced)
  }

  start(): void {
    for (const mutator of this.#mutators) mutator.start?.()
  }

  objectChanged(change: ObjectChange): void {
    if (POLICY_KINDS.some((kind) => kind === change.key.kind)) this.#policyChanged.set(true)
    for (const mutator of this.#mutators) mutator.objectChanged?.(change)
  }

  podCreated(pod: Pod): void {
    this.#failing.podCreated(pod)
  }

  podChanged(pod: Pod): void {
    this.#failing.podChanged(pod)
  }

  podLostReadiness(pod: Pod): void {
    this.#failing.podLostReadiness(pod)
  }

  #tolerateExtendedResources(spec: PodSpec, notes: Notes): void {
    const { settings, service } = this.#deps
    const isAskedFor = settings.admission?.includes('ExtendedResourceToleration')
    if (!isAskedFor && !service?.admission.includes('ExtendedResourceToleration')) return
    if (!addExtendedResourceTolerations(spec) || isAskedFor) return
    notes.add(
      'extended-resource-toleration',
      `The nodes are ${service?.name}'s, so a pod that asks for an extended resource such as a GPU gets a toleration for the taint of that name (ExtendedResourceToleration).`,
    )
  }

  /**
   * Admits a pod. Assumptions go into `notes`: a caller that caches the result passes its own, since undoing a trial
   * also undoes the cluster's notes.
   */
  admit(written: ShapeFields, notes = this.#cluster.notes): Admitted {
    const { objects } = this.#cluster
    const limitRanges = objects.list('LimitRange', written.namespace)
    const addDefaults = (to: PodSpec) => {
      defaultPodSpec(to)
      applyLimitRangeDefaults(to, limitRanges)
      return to
    }
    const defaulted = { ...written, spec: addDefaults(withoutNulls(written.spec) as PodSpec) }
    const { pod, caveats, note } = this.#mutating.mutate(defaulted)
    if (note) this.#noteLimit.add(notes, note, hasAppliedOwner(written, this.#cluster))
    // The built-in plugins run again after a webhook has changed the pod.
    const spec = pod === defaulted ? pod.spec : addDefaults(withoutNulls(pod.spec) as PodSpec)
    const rulings = this.#mutators.map((mutator) => mutator.mutate({ ...pod, spec }, notes))

    addDefaultTolerations(spec)
    this.#namespacePlugins.mutate(spec, pod.namespace, notes)
    this.#tolerateExtendedResources(spec, notes)
    const refusal =
      resolvePriority(spec, this.#cluster) ??
      applyRuntimeClass(spec, this.#cluster) ??
      rulings.find((ruling) => ruling.refusal)?.refusal ??
      this.#namespacePlugins.refusalOf(spec, pod.namespace) ??
      (limitRanges.length > 0 ? newlyInvalid(written.spec, spec) : undefined) ??
      limitRangeViolation(spec, limitRanges)
    if (refusal) return { refusal }

    mergeLabelKeys(spec, pod.labels)
    const shape = new PodShape({ ...pod, spec })
    this.#mutating.remember(shape, [...caveats, ...rulings.flatMap(({ caveat }) => caveat ?? [])])
    return { shape }
  }

  /** Why one more pod of an admitted shape is refused at this moment. Call it just before each pod is created. */
  refusalOf(shape: PodShape): PodRefusal | undefined {
    const { refusal: message } = limitedClassRuling(shape, this.#deps.service, this.#cluster)
    if (message) return { code: 'refused', message }
    return this.#failing.refusalOf(shape) ?? policyRefusal(shape, this.#cluster)
  }

  /** Why a pod that `refusalOf` lets pass may be refused all the same, by the policy of its namespace. */
  policyCaveats(shape: PodShape): Caveat[] {
    const { caveat } = limitedClassRuling(shape, this.#deps.service, this.#cluster)
    return [...policyCaveats(shape, this.#cluster), ...(caveat ? [caveat] : [])]
  }

  /** What is unknown about the webhooks that see a new pod. `isApplied` says whether the user applied its workload. */
  webhookCaveats(shape: PodShape, isApplied: boolean): Caveat[] {
    return [...this.#mutating.caveatsFor(shape, isApplied), ...this.#failing.caveatsFor(shape)]
  }

  /**
   * Whether admission would give a new pod the same spec as this stored one, which may be older than a LimitRange, a
   * default PriorityClass or a webhook. An absent class counts as left out of the dump, unless the run has changed an
   * object of `POLICY_KINDS`.
   */
  wouldRepeat(shape: PodShape): boolean {
    if (this.#mutators.some((mutator) => mutator.setsResourcesOf?.(shape))) return false
    if (!this.#namespacePlugins.wouldRepeat(shape) || !this.#mutating.wouldRepeat(shape)) return false
    const { spec, namespace, priority } = shape
    const { objects } = this.#cluster
    const { priorityClassName, runtimeClassName = '' } = spec
    const ranges = objects.list('LimitRange', namespace)
    const hasAppliedPolicy = [
      ...ranges.map(({ metadata }) => objects.entry('LimitRange', metadata.name, namespace)),
      objects.entry('RuntimeClass', runtimeClassName),
    ].some((entry) => entry?.origin)
    if (hasAppliedPolicy || wouldGainDefaults(spec, ranges) || limitRangeViolation(spec, ranges)) return false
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
