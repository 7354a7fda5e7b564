import type { Pod } from '../../cluster/pod.js'
import { sumOf } from '../../kube/collections.js'
import { type SamplePod, Workload, type WorkloadProblem } from '../workloads/workload.js'

/** A workload whose pods belong to other workloads that it owns. It answers for them all. */
export abstract class Owner extends Workload {
  /** In order of adoption. A deleted child stays until its pods have gone. */
  readonly children: readonly Workload[] = []

  override adopt(child: Workload): void {
    if (child.parent) return
    child.setParent(this)
    this.journal.push(this.children, child)
  }

  get liveChildren(): Workload[] {
    return this.children.filter(({ deleted }) => !deleted)
  }

  override letStart(admittedCount?: number): void {
    super.letStart(admittedCount)
    for (const child of this.children) if (!child.hasHold) child.letStart()
  }

  override get ownsPods(): boolean {
    return false
  }

  get desired(): number {
    return this.deleted ? 0 : sumOf(this.children, (child) => child.desired)
  }

  override get missing(): number {
    // One child's surplus, as in a rollout, does not make up for what another lacks.
    return Math.max(super.missing, this.deleted ? 0 : sumOf(this.children, (child) => child.missing))
  }

  override get allPods(): readonly Pod[] {
    return this.children.reduce<Pod[]>((all, child) => all.concat(child.allPods), [...this.pods])
  }

  override get updated(): number {
    return sumOf(this.liveChildren, (child) => child.updated)
  }

  override get outdatedPods(): readonly Pod[] {
    return this.liveChildren.flatMap((child) => child.outdatedPods)
  }

  override get replacesOldPods(): boolean {
    return this.liveChildren.every((child) => child.replacesOldPods)
  }

  override get rollout(): 'complete' | 'stalled' | undefined {
    const all = this.liveChildren.map((child) => child.rollout)
    return all.includes('stalled') ? 'stalled' : all.find(Boolean)
  }

  override get whyStuck(): string | undefined {
    return this.liveChildren.find((child) => child.whyStuck)?.whyStuck
  }

  override get problem(): WorkloadProblem | undefined {
    const refused = this.children.find(({ refusal }) => refusal !== undefined)
    if (refused) return { code: 'refused', message: `${refused.title}: ${refused.refusal}` }
    return this.ownProblem ?? this.liveChildren.find((child) => child.problem)?.problem
  }

  /** A subclass calls this too. */
  reconcile(): void {
    for (const child of this.children.filter(({ origin, deleted }) => origin || deleted)) {
      // The user may apply a child in place of its owner.
      if (child.origin && child.isChanged && !this.isChanged) this.set('isChanged', true)
      if (child.origin && child.mayHaveChanged && !this.mayHaveChanged) this.set('mayHaveChanged', true)
      if (child.deleted && child.allPods.length === 0) this.journal.remove(this.children, child)
    }
  }

  samplePods(): SamplePod[] {
    return this.liveChildren.flatMap((child) => child.samplePods())
  }

  /** Further replicas of the largest child, or of the last among equals, which is where workers usually stand. */
  override *moreReplicas(): Generator<SamplePod> {
    const largest = this.liveChildren.toSorted((a, b) => a.desired - b.desired).at(-1)
    if (largest) yield* largest.moreReplicas()
  }
}
