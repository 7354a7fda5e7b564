import type { Pod } from '../../cluster/pod.js'
import { isMirror } from '../../cluster/pod.js'
import type { PodEdit, PodShape } from '../../cluster/pod-shape.js'
import { own } from '../../kube/collections.js'
import type { Entry } from '../../kube/kinds.js'
import type { Labels } from '../../kube/objects/meta.js'
import { controllerOf } from '../../kube/objects/meta.js'
import type { Container, Toleration } from '../../kube/objects/pod.js'
import { allContainers, type PodObject } from '../../kube/objects/pod.js'
import { specDigest } from '../../kube/spec-digest.js'
import { couldHaveMade } from '../../kube/template.js'
import type { Comparison } from '../../kube/template-digests.js'
import type { Admitted } from '../admission/admission.js'
import type { Termination } from '../events.js'
import type { WorkloadDeps } from './workload.js'
import { type SamplePod, Workload } from './workload.js'

/** Whether the applied pod has the same immutable fields as the running one, ignoring injected sidecars. */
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

/** A pod may gain tolerations and lose scheduling gates, but not the reverse. */
function isAllowedEdit({ spec: applied }: PodShape, { spec: running }: PodShape): boolean {
  const withoutSeconds = (toleration: Toleration) => specDigest({ ...toleration, tolerationSeconds: undefined })
  const tolerations = applied.tolerations?.map(withoutSeconds) ?? []
  return (
    (running.tolerations ?? []).every((toleration) => tolerations.includes(withoutSeconds(toleration))) &&
    (applied.schedulingGates ?? []).every(({ name }) => running.schedulingGates?.some((gate) => gate.name === name))
  )
}

/** The edit that an apply makes to the running pod. Injected containers are kept. */
function editOf(applied: PodShape, running: PodShape): PodEdit {
  const images = new Map(allContainers(applied.spec).map(({ name, image }) => [name, image]))
  const withImages = (containers?: Container[]) =>
    containers?.map((each) => ({ ...each, image: images.get(each.name) ?? each.image }))
  const { tolerations, schedulingGates } = applied.spec
  const { containers, initContainers } = running.spec
  return {
    labels: applied.labels,
    spec: {
      tolerations,
      schedulingGates,
      containers: withImages(containers),
      initContainers: withImages(initContainers),
    },
  }
}

function keepsEditableFields(applied: PodShape, running: PodShape): boolean {
  const images = allContainers(running.spec).map(({ image }) => image)
  const rulesOf = ({ spec: { tolerations, schedulingGates } }: PodShape) => specDigest({ tolerations, schedulingGates })
  return (
    allContainers(applied.spec).every(({ image }) => images.includes(image)) &&
    Object.entries(applied.labels).every(([key, value]) => own(running.labels, key) === value) &&
    rulesOf(applied) === rulesOf(running)
  )
}

/** The workload for a pod that has no controller, and so is never replaced. */
export class BarePod extends Workload {
  /** The applied object, until its pod has been made. */
  readonly awaited: PodObject | undefined
  /** Digests of the commands, arguments and env values of the pod's containers. */
  readonly digests: Entry['digests']
  /** The labels with which the pod was last applied in this run. */
  readonly appliedLabels: Labels | undefined
  readonly isMirror: boolean = false
  readonly hasSucceeded: boolean = false

  constructor(deps: WorkloadDeps, entry: Entry<'Pod'>) {
    super(deps, entry)
    this.awaited = entry.origin && entry.object
    this.digests = entry.digests
    this.appliedLabels = this.awaited?.metadata.labels
  }

  get desired(): number {
    return this.deleted || this.hasSucceeded || (this.isMirror && !this.pods[0]?.node?.alive) ? 0 : 1
  }

  override afterLoad(): void {
    this.set('isMirror', this.pods.some(isMirror))
  }

  #admit({ metadata, spec }: PodObject): Admitted {
    const { labels = {}, annotations } = metadata
    const { namespace } = this
    return this.deps.admission.admit({ namespace, labels, annotations, spec, controller: controllerOf(metadata) })
  }

  #compareHidden({ digests = [] }: Entry): Comparison {
    const known = this.digests?.map(({ spec }) => spec)
    if (!known) return 'unknown'
    return digests.every(({ spec }) => known.includes(spec)) ? 'same' : 'changed'
  }

  update(entry: Entry<'Pod'>): void {
    const admitted = this.#admit(entry.object)
    if (admitted.refusal !== undefined) {
      this.set('refusal', admitted.refusal)
      return
    }
    const { shape } = admitted
    const running = this.pods.find((pod) => !pod.terminating)
    const isEditable =
      running &&
      keepsFixedFields(entry.object, shape, running) &&
      isAllowedEdit(shape, running.shape) &&
      !this.isChange(this.#compareHidden(entry))
    const omitted = Object.keys(running?.shape.labels ?? {}).filter((key) => own(shape.labels, key) === undefined)
    // An apply removes the labels that an earlier one wrote. Of a stored pod's labels, nothing says which those are.
    const removed = omitted.filter((key) => own(this.appliedLabels, key) !== undefined)
    this.set('appliedLabels', shape.labels)
    if (isEditable && removed.length === 0 && keepsEditableFields(shape, running.shape)) return
    this.set('isChanged', true)
    if (isEditable && removed.length === omitted.length) {
      this.deps.pods.update(running, editOf(shape, running.shape))
      return
    }
    this.set('awaited', entry.object)
    this.set('digests', entry.digests)
    if (!running) return
    const message = `Most fields of a Pod cannot change, so the API server may refuse this edit. ${this.title} is taken to be made again: delete it first.`
    this.deps.doubts.raise({ code: 'replaced-pod', message }, this)
    this.deletePod(running, 'replaced by the applied pod')
  }

  override podSucceeded(): void {
    this.set('hasSucceeded', true)
  }

  /** Creates the applied pod once its name is free. A pod that is refused is not tried again. */
  reconcile(): void {
    if (!this.awaited || this.deleted) return
    if (this.deps.cluster.podsByKey.has(`${this.namespace}/${this.name}`)) {
      this.deps.workloads.retryLater(this)
      return
    }
    if (!this.createPod(this.#admit(this.awaited), this.name)) this.set('refusal', this.ownProblem?.message)
    this.set('awaited', undefined)
    this.set('ownProblem', undefined)
  }

  override podTerminating(pod: Pod, { type, reason }: Termination): void {
    if (type === 'Deleted' || this.isMirror) return
    const message = `The pod was ${type.toLowerCase()} from ${pod.node?.name} (${reason}), and has no owner to replace it.`
    this.set('ownProblem', { code: 'lost', message })
  }

  samplePods(): SamplePod[] {
    return this.awaited ? [{ name: this.name, admitted: this.#admit(this.awaited) }] : []
  }
}
