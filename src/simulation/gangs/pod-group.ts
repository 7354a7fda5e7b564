import type { Pod } from '../../cluster/pod.js'
import { sumOf } from '../../kube/collections.js'
import type { Entry, KubeObject } from '../../kube/kinds.js'
import { valueAt } from '../../kube/shape-check.js'
import type { Gang } from '../../scheduler/gangs/gang.js'
import { BarePod } from '../workloads/bare-pod.js'
import { type Stage, stageOf } from '../workloads/stages.js'
import type { WorkloadDeps } from '../workloads/workload.js'
import { type SamplePod, Workload, type WorkloadProblem } from '../workloads/workload.js'

/** The workload for a PodGroup of any scheduler. It makes no pods, but the pods that name it are reported under it. */
export class PodGroup extends Workload {
  override readonly gang: Gang
  /** The members that have no owner. They are not reported on their own. */
  readonly barePods: readonly BarePod[] = []
  readonly object: KubeObject

  constructor(deps: WorkloadDeps, entry: Entry, gang: Gang) {
    super(deps, entry)
    this.object = entry.object
    this.gang = gang
  }

  override adopt(child: Workload): void {
    if (!(child instanceof BarePod)) return
    child.setParent(this)
    this.journal.push(this.barePods, child)
  }

  override get allPods(): readonly Pod[] {
    return this.gang.members
  }

  override countFrom(stage: Stage): number {
    return sumOf(this.gang.members, (pod) => Number(stageOf(pod) >= stage))
  }

  get desired(): number {
    if (this.deleted) return 0
    const { minMember = 0, succeeded } = this.gang.spec ?? {}
    const owned = this.gang.members.filter((pod) => !pod.terminating && this.deps.workloads.ownerOf(pod).root !== this)
    const members = owned.length + sumOf(this.barePods, ({ desired }) => desired)
    const done = sumOf(succeeded?.values() ?? [], (count) => count)
    return Math.max(
      members,
      minMember -
        Math.max(
          done,
          sumOf(this.barePods, ({ finished }) => Number(finished)),
        ),
    )
  }

  override get problem(): WorkloadProblem | undefined {
    const { refusal, ownProblem } = this.barePods.find((each) => each.refusal ?? each.ownProblem) ?? {}
    return this.ownProblem ?? (refusal === undefined ? ownProblem : { code: 'refused', message: refusal })
  }

  update({ object }: Entry): void {
    const specOf = (each: KubeObject) => JSON.stringify(valueAt(each, ['spec']))
    if (specOf(object) !== specOf(this.object)) this.set('isChanged', true)
    this.set('object', object)
  }

  reconcile(): void {}

  samplePods(): SamplePod[] {
    return []
  }
}
