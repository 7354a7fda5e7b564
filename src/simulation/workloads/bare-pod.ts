import type { Cluster } from '../../cluster/cluster.js'
import type { Pod } from '../../cluster/pod.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { own } from '../../kube/collections.js'
import type { Entry } from '../../kube/kinds.js'
import { controllerOf } from '../../kube/objects/meta.js'
import type { Container } from '../../kube/objects/pod.js'
import { allContainers, type PodObject } from '../../kube/objects/pod.js'
import { specDigest } from '../../kube/spec-digest.js'
import { type Comparison, couldHaveMade } from '../../kube/template.js'
import { digestsOfPod } from '../../kube/template-digests.js'
import { MIRROR_POD_ANNOTATION } from '../../kube/well-known.js'
import type { Admitted } from '../admission/admission.js'
import type { Ending } from '../pod-lifecycle.js'
import type { Simulation } from '../simulation.js'
import { type SamplePod, Workload } from './workload.js'

/** A static pod, which its kubelet runs from a file. */
export function isMirror({ shape }: Pod): boolean {
  return own(shape.annotations, MIRROR_POD_ANNOTATION) !== undefined || shape.controller?.kind === 'Node'
}

/** Whether it differs from the running pod, which may have been given a sidecar, in no more than may be edited. */
function keepsFixedFields({ spec }: PodObject, applied: PodShape, { shape: running, node }: Pod): boolean {
  const names = allContainers(applied.spec).map(({ name }) => name)
  const rulesOf = ({ spec, priority }: PodShape) => {
    const { nodeSelector, affinity, topologySpreadConstraints } = spec
    const containers = allContainers(spec).flatMap(({ name, resources }) =>
      names.includes(name) ? { name, resources } : [],
    )
    return specDigest({ priority, nodeSelector, affinity, topologySpreadConstraints, containers })
  }
  const withoutImages = (containers?: Container[]) => containers?.map((each) => ({ ...each, image: undefined }))
  const fixed = {
    ...spec,
    tolerations: undefined,
    containers: withoutImages(spec.containers),
    initContainers: withoutImages(spec.initContainers),
  }
  return (
    (spec.nodeName ?? node?.name) === node?.name &&
    rulesOf(applied) === rulesOf(running) &&
    couldHaveMade({ spec: fixed }, running.spec)
  )
}

function keepsEditableFields(applied: PodShape, running: PodShape): boolean {
  const images = allContainers(running.spec).map(({ image }) => image)
  const tolerationsOf = ({ spec: { tolerations } }: PodShape) => specDigest({ tolerations })
  return (
    allContainers(applied.spec).every(({ image }) => images.includes(image)) &&
    Object.entries(applied.labels).every(([key, value]) => own(running.labels, key) === value) &&
    tolerationsOf(applied) === tolerationsOf(running)
  )
}

/** Of commands, arguments and env values, which a stored pod has lost. */
function compareHidden({ origin }: Entry, { stored }: Pod, { podDigests }: Cluster): Comparison {
  if (!stored || !origin) return 'same'
  const known = podDigests.get(stored)?.map(({ spec }) => spec)
  if (!known) return 'unknown'
  return digestsOfPod(origin.written).every(({ spec }) => known.includes(spec)) ? 'same' : 'changed'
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

  override afterLoad(): void {
    this.#isMirror = this.pods.some(isMirror)
  }

  #admit({ metadata, spec }: PodObject): Admitted {
    const { labels = {}, annotations } = metadata
    const { namespace } = this
    return this.sim.admission.admit({ namespace, labels, annotations, spec, controller: controllerOf(metadata) })
  }

  update(entry: Entry): void {
    if (entry.kind !== 'Pod') return
    const admitted = this.#admit(entry.object)
    const running = this.pods.find((pod) => !pod.terminating)
    if (admitted.refusal !== undefined) {
      this.set('refusal', admitted.refusal)
      return
    }
    const isEditable =
      running &&
      keepsFixedFields(entry.object, admitted.shape, running) &&
      !this.isChange(compareHidden(entry, running, this.sim.cluster))
    if (isEditable && keepsEditableFields(admitted.shape, running.shape)) return
    this.set('awaited', entry.object)
    this.set('altered', true)
    if (!running) return
    const replaced = `${this.title} is taken to be made again`
    const refused = `Most fields of a Pod cannot change, so the API server may refuse this edit. ${replaced}: delete it first.`
    if (isEditable) this.sim.cluster.notes.add('replaced-pod', `${replaced}, though it could be edited in place.`)
    else this.sim.doubt({ code: 'replaced-pod', message: refused }, this)
    this.deletePod(running, 'replaced by the applied pod')
  }

  /** Nothing tries a second time to make a pod that was turned away. */
  reconcile(): void {
    if (!this.awaited || this.deleted) return
    if (this.sim.cluster.podsByKey.has(`${this.namespace}/${this.name}`)) {
      this.sim.workloads.waitForAdmission(this)
      return
    }
    if (!this.createPod(this.#admit(this.awaited), this.name)) this.set('refusal', this.ownProblem?.message)
    this.set('awaited', undefined)
    this.set('ownProblem', undefined)
  }

  override podEnding(pod: Pod, { type, reason }: Ending): void {
    if (type === 'Deleted' || this.#isMirror) return
    const message = `The pod was ${type.toLowerCase()} from ${pod.node?.name} (${reason}), and has no owner to replace it.`
    this.set('ownProblem', { code: 'lost', message })
  }

  samplePods(): SamplePod[] {
    return this.awaited ? [{ name: this.name, admitted: this.#admit(this.awaited) }] : []
  }
}
