import type { Cluster } from '../../cluster/cluster.js'
import type { PodShape, ShapeFields } from '../../cluster/pod-shape.js'
import { compareText, groupBy, own } from '../../kube/collections.js'
import type { Notes } from '../../kube/notes.js'
import { controllerOf, keyOf } from '../../kube/objects/meta.js'
import type { PodSpec } from '../../kube/objects/pod.js'
import { amountOf, describeAmount } from '../../kube/quantity.js'
import { containerTotals } from '../../kube/requests.js'
import { epochSeconds } from '../../kube/time.js'
import { listSome } from '../../kube/wording.js'
import { NoteLimit } from '../../simulation/admission/note-limit.js'
import { hasAppliedOwner, ownersOf } from '../../simulation/admission/owners.js'
import type { PodMutator } from '../../simulation/admission/pod-mutator.js'
import { ADMITTED, type Ruling } from '../../simulation/admission/ruling.js'
import type { ObjectChange } from '../../simulation/controller.js'
import { RESOURCES, recommendationFor, recommendationsOf, updateModeOf, type VpaObject } from './objects.js'
import { applyRecommendation } from './resources.js'

const KIND = 'VerticalPodAutoscaler'
/** With no more autoscalers than this, notes may name any of them. */
const FEW = 20

function targetKey(namespace: string | undefined, { kind, name }: { kind?: string; name?: string } = {}): string {
  return `${kind} ${namespace}/${name}`
}

/** Of several autoscalers for one target, the oldest counts. One that is applied in this run is the newest. */
function byAge({ metadata: a }: VpaObject, { metadata: b }: VpaObject): number {
  const [first = 0, second = 0] = [a, b].map((each) => epochSeconds(each.creationTimestamp) ?? Number.MAX_SAFE_INTEGER)
  return first - second || compareText(a.name, b.name)
}

/** Whether a running pod lacks a request, or has one outside the recommended range. The updater acts on those. */
function isOutOfRange({ containers = [] }: PodSpec, vpa: VpaObject): boolean {
  return containers.some(({ name, resources }) =>
    RESOURCES.some((resource) => {
      const { target, lowerBound, upperBound } = recommendationFor(vpa, name, resource) ?? {}
      if (own(target, resource) === undefined) return false
      const [request, lower, upper] = [resources?.requests, lowerBound, upperBound].map((list) => {
        const quantity = own(list, resource)
        return quantity === undefined ? undefined : amountOf(resource, quantity)
      })
      return request === undefined || request < (lower ?? request) || request > (upper ?? request)
    }),
  )
}

function describeRequests(spec: PodSpec): string {
  const totals = containerTotals(spec, 'requests')
  return RESOURCES.map((resource) => `${describeAmount(resource, totals.get(resource) ?? 0)} ${resource}`).join(' and ')
}

/** The autoscaler's admission controller, which sizes each new pod of a target. */
export class VpaAdmission implements PodMutator {
  readonly kinds: PodMutator['kinds'] = [KIND]
  readonly #cluster: Cluster
  readonly #byTarget: () => ReadonlyMap<string, VpaObject[]>
  readonly #sized: NoteLimit
  readonly #unready: NoteLimit
  readonly #updating: NoteLimit

  constructor(cluster: Cluster) {
    const { objects, journal } = cluster
    this.#cluster = cluster
    this.#byTarget = objects.derived([KIND], () => {
      const active = objects.list(KIND).filter((vpa) => updateModeOf(vpa) !== 'Off')
      return groupBy(active.sort(byAge), ({ metadata, spec }) => targetKey(metadata.namespace, spec?.targetRef))
    })
    this.#sized = new NoteLimit(journal, `The new pods of further workloads get the targets of their ${KIND}s.`)
    this.#unready = new NoteLimit(journal, `Further applied ${KIND}s have no recommendation yet.`)
    this.#updating = new NoteLimit(journal, `Further applied ${KIND}s would evict or resize running pods.`)
  }

  /** In a dump without the autoscalers, what their webhook does has to be learnt from pods, as for any other. */
  isWebhook(name: string): boolean {
    return name === 'vpa.k8s.io' && this.#cluster.coverage.isComplete(KIND)
  }

  #autoscalerOf(pod: ShapeFields): VpaObject | undefined {
    const byTarget = this.#byTarget()
    if (byTarget.size === 0) return undefined
    const top = ownersOf(pod, this.#cluster).at(-1)?.object
    // A target has to be the top owner that can be scaled. That may be a custom resource above the known kinds.
    const targets = top ? [controllerOf(top.metadata), { kind: top.kind, name: top.metadata.name }] : [pod.controller]
    return targets.flatMap((target) => (target && byTarget.get(targetKey(pod.namespace, target))) ?? [])[0]
  }

  setsResourcesOf(pod: ShapeFields): boolean {
    const vpa = this.#autoscalerOf(pod)
    return vpa !== undefined && recommendationsOf(vpa).length > 0
  }

  mutate(pod: ShapeFields, notes: Notes): Ruling {
    const vpa = this.#autoscalerOf(pod)
    if (vpa && recommendationsOf(vpa).length > 0) this.#size(pod, vpa, notes)
    return ADMITTED
  }

  #size(pod: ShapeFields, vpa: VpaObject, notes: Notes): void {
    const { objects } = this.#cluster
    const written = describeRequests(pod.spec)
    applyRecommendation(pod.spec, vpa, objects.list('LimitRange', pod.namespace))
    const { kind, name } = vpa.spec?.targetRef ?? {}
    const sized = describeRequests(pod.spec)
    if (sized === written) return
    const message = `${KIND} ${keyOf(vpa.metadata)} has each new pod of ${kind} ${name} request ${sized}, in place of ${written}.`
    const mayName = objects.count(KIND) <= FEW || hasAppliedOwner(pod, this.#cluster)
    this.#sized.add(notes, { code: 'vpa-target', message }, mayName)
  }

  /** The autoscalers whose updater would act on a running pod of these shapes. */
  #updatingAny(shapes: Iterable<PodShape>): Set<VpaObject> {
    const found = new Set<VpaObject>()
    for (const shape of shapes) {
      const vpa = shape.pods.size > 0 && !shape.isOwnerless ? this.#autoscalerOf(shape) : undefined
      if (vpa && updateModeOf(vpa) !== 'Initial' && !found.has(vpa) && isOutOfRange(shape.spec, vpa)) found.add(vpa)
    }
    return found
  }

  start(): void {
    if (this.#byTarget().size === 0) return
    const { shapes, notes } = this.#cluster
    const names = [...this.#updatingAny(shapes.all)].map(({ metadata }) => keyOf(metadata)).sort(compareText)
    if (names.length > 0) notes.add('vpa-updater', updaterMessage(listSome(names)))
  }

  objectChanged({ after, isApplied }: ObjectChange): void {
    if (!isApplied || after?.kind !== KIND || updateModeOf(after.object) === 'Off') return
    const { shapes, notes } = this.#cluster
    const { metadata } = after.object
    if (recommendationsOf(after.object).length === 0) {
      const message = `${KIND} ${keyOf(metadata)} has no recommendation yet, so new pods keep the requests of their template. Later ones will not.`
      this.#unready.add(notes, { code: 'vpa-no-recommendation', message }, true)
      return
    }
    const running = shapes.selectedBy({ namespaces: [metadata.namespace ?? ''], requirements: [] })
    if (this.#updatingAny(running).has(after.object))
      this.#updating.add(notes, { code: 'vpa-updater', message: updaterMessage(keyOf(metadata)) }, true)
  }
}

function updaterMessage(names: string): string {
  return `Running pods are outside the range of ${KIND} ${names}, so the updater would evict or resize them. That is not simulated: only new pods get the target.`
}
