import type { Pod } from '../../cluster/pod.js'
import { isMirror } from '../../cluster/pod.js'
import type { PodEdit, PodShape } from '../../cluster/pod-shape.js'
import type { Entry } from '../../kube/kinds.js'
import { controllerOf } from '../../kube/objects/meta.js'
import type { Container, Toleration } from '../../kube/objects/pod.js'
import { allContainers, hasFinished, type PodObject } from '../../kube/objects/pod.js'
import { specDigest } from '../../kube/spec-digest.js'
import type { Admitted } from '../admission/admission.js'
import type { Termination } from '../events.js'
import type { JobRun, WorkloadDeps } from './workload.js'
import { type SamplePod, Workload } from './workload.js'

/** The edit that an apply makes to the running pod, or `undefined` if it makes none. */
function editOf({ metadata: { labels = {} }, spec: applied }: PodObject, running: PodShape): PodEdit | undefined {
  const images = new Map(allContainers(applied).map(({ name, image }) => [name, image]))
  const withImages = (containers?: Container[]) =>
    containers?.map((each) => ({ ...each, image: images.get(each.name) ?? each.image }))
  const { tolerations = [], containers, initContainers, schedulingGates } = running.spec
  const withoutSeconds = (toleration: Toleration) => specDigest({ ...toleration, tolerationSeconds: undefined })
  const written = applied.tolerations ?? []
  // An update cannot remove a toleration, so those that it omits are the ones that admission adds again.
  const edited = tolerations.map((old) => written.find((each) => withoutSeconds(each) === withoutSeconds(old)) ?? old)
  const spec = {
    tolerations: [...edited, ...written.filter((each) => !edited.includes(each))],
    schedulingGates: applied.schedulingGates,
    containers: withImages(containers),
    initContainers: withImages(initContainers),
    ...(schedulingGates?.length && {
      nodeSelector: { ...running.spec.nodeSelector, ...applied.nodeSelector },
      affinity: { ...running.spec.affinity, nodeAffinity: applied.affinity?.nodeAffinity },
    }),
  }
  const isSame =
    specDigest({ ...running.spec, ...spec, labels }) === specDigest({ ...running.spec, labels: running.labels })
  return isSame ? undefined : { labels, spec }
}

/** The workload for a pod that has no controller, and so is never replaced. */
export class BarePod extends Workload {
  /** The applied object, until its pod has been made. */
  readonly awaited: PodObject | undefined
  readonly isMirror: boolean = false
  readonly finished: boolean
  readonly #restarts: boolean

  constructor(deps: WorkloadDeps, entry: Entry<'Pod'>, before: Entry<'Pod'> | undefined) {
    super(deps, entry)
    this.#restarts = (entry.object.spec.restartPolicy ?? 'Always') === 'Always'
    this.finished = before !== undefined && hasFinished(before.object)
    this.awaited = entry.origin && !this.finished ? entry.object : undefined
  }

  get desired(): number {
    return this.deleted || this.finished || (this.isMirror && !this.pods[0]?.node?.alive) ? 0 : 1
  }

  override afterLoad(): void {
    this.set('isMirror', this.pods.some(isMirror))
  }

  #admit({ metadata, spec }: PodObject): Admitted {
    const { labels = {}, annotations } = metadata
    const { namespace } = this
    return this.deps.admission.admit({ namespace, labels, annotations, spec, controller: controllerOf(metadata) })
  }

  /** Takes an update that the API server has accepted. */
  update({ object }: Entry<'Pod'>): void {
    const running = this.pods.find((pod) => !pod.terminating)
    const edit = running && editOf(object, running.shape)
    if (!running || !edit) return
    this.set('isChanged', true)
    this.deps.pods.update(running, edit)
  }

  /** A pod runs to completion if it does not restart. Its deadline counts only once it has a node. */
  override get jobRun(): JobRun | undefined {
    if (this.#restarts || this.isMirror) return undefined
    const pod = this.pods.find(({ terminating }) => !terminating)
    const state = pod || (this.awaited && !this.deleted) ? 'active' : 'ended'
    const deadline = (pod?.shape ?? this.awaited)?.spec.activeDeadlineSeconds
    return { state, deadline, deadlineFrom: pod?.node ? pod.startedAt : Number.POSITIVE_INFINITY }
  }

  override complete(): void {
    for (const pod of [...this.pods]) this.deps.pods.finish(pod)
  }

  override exceedDeadline(message: string): void {
    for (const pod of [...this.pods]) this.deletePod(pod, 'past its deadline')
    this.set('ownProblem', { code: 'failed', message })
  }

  override podSucceeded(): void {
    this.set('finished', true)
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
