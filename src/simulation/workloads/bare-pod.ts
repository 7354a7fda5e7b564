import type { Pod } from '../../cluster/pod.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { own } from '../../kube/collections.js'
import type { Resource } from '../../kube/kinds.js'
import { controllerOf } from '../../kube/objects/meta.js'
import type { Container } from '../../kube/objects/pod.js'
import { allContainers, type PodObject } from '../../kube/objects/pod.js'
import { specDigest } from '../../kube/spec-digest.js'
import { couldHaveMade } from '../../kube/template.js'
import { MIRROR_POD_ANNOTATION } from '../../kube/well-known.js'
import type { Admitted } from '../admission/admission.js'
import type { Ending } from '../pod-lifecycle.js'
import type { Simulation } from '../simulation.js'
import { type Specimen, Workload } from './workload.js'

/** A static pod, which its kubelet runs from a file. */
export function isMirror({ shape }: Pod): boolean {
  return own(shape.annotations, MIRROR_POD_ANNOTATION) !== undefined || shape.controller?.kind === 'Node'
}

/** What is left to compare once a stored pod has been stripped, defaulted and perhaps given a sidecar. */
function asksTheSame(applied: PodShape, { shape: running, node }: Pod): boolean {
  const rules = ({ spec, priority }: PodShape) =>
    JSON.stringify([priority, Object.entries(spec.nodeSelector ?? {}).sort()])
  const images = allContainers(running.spec).map(({ image }) => image)
  return (
    (applied.spec.nodeName ?? node?.name) === node?.name &&
    rules(applied) === rules(running) &&
    allContainers(applied.spec).every(({ image }) => images.includes(image)) &&
    [...applied.demands.requests].every(([resource, amount]) => running.demands.requests.get(resource) === amount) &&
    Object.entries(applied.labels).every(([key, value]) => own(running.labels, key) === value) &&
    sameAffinity(applied, running)
  )
}

function sameAffinity(a: PodShape, b: PodShape): boolean {
  const digestOf = ({ spec: { affinity, topologySpreadConstraints, tolerations } }: PodShape) =>
    specDigest({ affinity, topologySpreadConstraints, tolerations })
  return digestOf(a) === digestOf(b)
}

/** Whether it differs from the running pod in no more than the API server lets change. */
function isEditable({ spec }: PodObject, { shape, node }: Pod): boolean {
  const withoutImages = (containers?: Container[]) => containers?.map((each) => ({ ...each, image: undefined }))
  const fixed = {
    ...spec,
    tolerations: undefined,
    containers: withoutImages(spec.containers),
    initContainers: withoutImages(spec.initContainers),
  }
  return (spec.nodeName ?? node?.name) === node?.name && couldHaveMade({ spec: fixed }, shape.spec)
}

/** A pod that no controller replaces. */
export class BarePod extends Workload {
  /** The applied object, until its pod has been made. */
  awaited: PodObject | undefined
  #isMirror = false

  constructor(sim: Simulation, object: PodObject, isApplied: boolean) {
    super(sim, 'Pod', object.metadata)
    this.awaited = isApplied ? object : undefined
  }

  get desired(): number {
    return this.deleted || (this.#isMirror && !this.pods[0]?.node?.alive) ? 0 : 1
  }

  override takeStock(): void {
    this.#isMirror = this.pods.some(isMirror)
  }

  #admit({ metadata, spec }: PodObject): Admitted {
    const { labels = {}, annotations } = metadata
    const { namespace } = this
    return this.sim.admission.admit({ namespace, labels, annotations, spec, controller: controllerOf(metadata) })
  }

  update(resource: Resource): void {
    if (resource.kind !== 'Pod') return
    const admitted = this.#admit(resource.object)
    const running = this.pods.find((pod) => !pod.terminating)
    if (admitted.refusal !== undefined) {
      this.set('refusal', admitted.refusal)
      return
    }
    if (running && asksTheSame(admitted.shape, running) && isEditable(resource.object, running)) return
    this.set('awaited', resource.object)
    this.set('altered', true)
    if (!running) return
    const message = `Most fields of a Pod cannot change, so the API server may refuse this edit. ${this.title} is taken to be made again: delete it first.`
    if (isEditable(resource.object, running)) this.sim.cluster.notes.add('replaced-pod', message)
    else this.sim.doubt({ code: 'replaced-pod', message }, this)
    this.deletePod(running, 'replaced by the applied pod')
  }

  /** Nothing tries a second time to make a pod that was turned away. */
  reconcile(): void {
    if (!this.awaited || this.deleted) return
    if (this.sim.cluster.podsByKey.has(`${this.namespace}/${this.name}`)) {
      this.sim.workloads.waitForAdmission(this)
      return
    }
    if (!this.createPod(this.#admit(this.awaited), this.name)) this.set('refusal', this.hindrance?.message)
    this.set('awaited', undefined)
    this.set('hindrance', undefined)
  }

  override podEnding(pod: Pod, { type, reason }: Ending): void {
    if (type === 'Deleted' || this.#isMirror) return
    const message = `The pod was ${type.toLowerCase()} from ${pod.node?.name} (${reason}), and has no owner to replace it.`
    this.set('hindrance', { code: 'lost', message })
  }

  specimens(): Specimen[] {
    return this.awaited ? [{ name: this.name, admitted: this.#admit(this.awaited) }] : []
  }
}
