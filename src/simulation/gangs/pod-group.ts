import type { Pod } from '../../cluster/pod.js'
import { sumOf } from '../../kube/collections.js'
import type { Entry } from '../../kube/kinds.js'
import type { Gang } from '../../scheduler/gangs/gang.js'
import { DEFAULT_QUEUE } from '../../scheduler/gangs/queues.js'
import type { Simulation } from '../simulation.js'
import { type Stage, stageOf } from '../workloads/stages.js'
import { type SamplePod, Workload, type WorkloadProblem } from '../workloads/workload.js'
import { queueRefusal } from './wording.js'

type GroupResource = Entry<'VolcanoPodGroup' | 'PodGroup'>

/** A PodGroup, Volcano's or Kubernetes' own. It makes no pods, but is reported for those that name it. */
export class PodGroup extends Workload {
  override readonly gang: Gang
  /** Its pods without an owner, which are not reported on their own. */
  readonly barePods: Workload[] = []
  entry: GroupResource
  /** Whether the API server has taken it for good. Until then, its queue may still follow in the same files. */
  isAccepted: boolean

  constructor(sim: Simulation, entry: GroupResource) {
    super(sim, 'PodGroup', entry.object.metadata)
    this.apiVersion = entry.object.apiVersion
    this.entry = entry
    this.isAccepted = !entry.origin
    this.gang = sim.gangs.named({ kind: entry.kind, namespace: this.namespace, name: this.name })
    sim.gangs.represent(this.gang, this)
  }

  adopt(barePod: Workload): void {
    barePod.parent = this
    this.journal.push(this.barePods, barePod)
  }

  override get allPods(): readonly Pod[] {
    return this.gang.members
  }

  override countFrom(stage: Stage): number {
    return sumOf(this.gang.members, (pod) => Number(stageOf(pod) >= stage))
  }

  get desired(): number {
    if (this.deleted) return 0
    const { minMember = 0, succeeded } = this.gang.terms ?? {}
    const owned = this.gang.members.filter((pod) => !pod.terminating && this.sim.workloads.ownerOf(pod).root !== this)
    const members = owned.length + sumOf(this.barePods, ({ desired }) => desired)
    return Math.max(members, minMember - sumOf(succeeded?.values() ?? [], (count) => count))
  }

  override get problem(): WorkloadProblem | undefined {
    const { refusal, ownProblem } = this.barePods.find((each) => each.refusal ?? each.ownProblem) ?? {}
    return this.ownProblem ?? (refusal === undefined ? ownProblem : { code: 'refused', message: refusal })
  }

  update(entry: Entry): void {
    if (entry.kind !== 'VolcanoPodGroup' && entry.kind !== 'PodGroup') return
    if (JSON.stringify(entry.object.spec) !== JSON.stringify(this.entry.object.spec)) this.set('altered', true)
    this.set('entry', entry)
  }

  reconcile(): void {
    const { kind, object } = this.entry
    if (kind !== 'VolcanoPodGroup' || this.isAccepted || this.refusal !== undefined) return
    const { cluster, gangs } = this.sim
    const refusal = queueRefusal(cluster, object.spec?.queue || DEFAULT_QUEUE, false)
    this.set('isAccepted', !refusal)
    if (!refusal) return
    this.set('refusal', `spec.queue: ${refusal}`)
    cluster.objects.delete(kind, this.name, this.namespace)
    gangs.define(this.gang, undefined)
  }

  samplePods(): SamplePod[] {
    return []
  }
}
