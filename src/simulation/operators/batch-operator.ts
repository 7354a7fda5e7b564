import type { Pod } from '../../cluster/pod.js'
import { sumOf } from '../../kube/collections.js'
import type { Kind } from '../../kube/kinds.js'
import { templateOf } from '../../kube/pod-templates.js'
import { couldHaveMade } from '../../kube/template.js'
import type { Termination } from '../events.js'
import { noteSuspended } from '../workloads/suspension.js'
import type { JobRun } from '../workloads/workload.js'
import { Operator, type Wanted } from './operator.js'
import type { OperatedPodSet } from './pod-set.js'
import { Replicas } from './replicas.js'

interface Failure {
  /** How many pods the run wanted when it failed. */
  readonly desired: number
  readonly keepsPods: boolean
}

/** An operator whose pods make one run together, which can be suspended, end, fail, or start again as a whole. */
export abstract class BatchOperator<K extends Kind> extends Operator<K> {
  /** Whether the run is over. What it has left stays, and is not replaced. */
  readonly hasEnded: boolean = false
  readonly failure: Failure | undefined = undefined
  /** How often the run has started again. */
  readonly restarts: number = 0
  readonly mustRestart: boolean = false

  /** What the run needs while it goes on. */
  protected abstract wantedByRun(): Wanted

  protected abstract get isSuspended(): boolean

  /** Whether the object's status says that the run is over. */
  protected get showsEnd(): boolean {
    return false
  }

  /** What the object says of the run's start and deadline. */
  protected get times(): Omit<JobRun, 'state'> {
    return {}
  }

  /** Called when something other than the operator takes a pod that had a node. */
  protected podLost(_pod: Pod, _reason: string): void {}

  /** A pod that was written by hand may lack the labels of its role. Its name or its containers then tell. */
  protected override podSetOf(pod: Pod, podSets: readonly OperatedPodSet[]): OperatedPodSet | undefined {
    const labelled = super.podSetOf(pod, podSets)
    if (labelled) return labelled
    const named = podSets.findLast(({ name }) => `${pod.name}-`.startsWith(`${name}-`))
    if (named || Object.keys(pod.shape.labels).some((key) => this.definition.addedPodLabels?.test(key))) return named
    const alike = podSets.filter(({ path }) => path && couldHaveMade(templateOf(this.object, { path }), pod.shape.spec))
    return alike.length === 1 ? alike[0] : undefined
  }

  /** Whether one of the run's pods is in the pod set with this name. */
  protected isIn(pod: Pod, podSet: string): boolean {
    return this.deps.workloads.ownerOf(pod) === this.runnerOf(podSet)
  }

  protected get isRunning(): boolean {
    return !this.deleted && !this.hasEnded && !this.failure && !this.mustRestart && !this.isSuspended
  }

  protected override wanted(): Wanted {
    if (this.isSuspended && !this.hasEnded) noteSuspended(this)
    return this.isRunning || this.failure?.keepsPods ? this.wantedByRun() : {}
  }

  override afterLoad(): void {
    if (this.showsEnd) this.set('hasEnded', true)
    else super.afterLoad()
  }

  override get desired(): number {
    if (this.deleted) return 0
    if (this.hasEnded || this.isSuspended) return sumOf(this.children, (child) => child.desired)
    return this.failure?.desired ?? super.desired
  }

  override get whyStuck(): string | undefined {
    return this.failure ? undefined : super.whyStuck
  }

  /** Keeps every pod set that the operator runs itself from making pods. */
  protected holdAll(reason: string | undefined): void {
    for (const child of this.liveChildren) if (child instanceof Replicas) child.holdFor(reason)
  }

  protected fail(message: string, { keepsPods }: { readonly keepsPods: boolean }): void {
    this.set('failure', { desired: this.desired, keepsPods })
    this.set('ownProblem', { code: 'failed', message })
    this.holdAll(message)
    this.invalidate()
  }

  override get jobRun(): JobRun | undefined {
    const hasEnded = this.deleted || this.hasEnded || this.failure !== undefined
    return { ...this.times, state: hasEnded ? 'ended' : this.isSuspended ? 'suspended' : 'active' }
  }

  override complete(): void {
    this.set('hasEnded', true)
    this.finishPods()
  }

  override exceedDeadline(message: string): void {
    this.fail(message, { keepsPods: false })
  }

  /** An evicted run starts from the beginning when it is admitted again. */
  override hold(eviction?: Termination): void {
    if (eviction && this.isRunning) this.restart()
    super.hold(eviction)
  }

  /** Deletes all that the run has made, and starts it afresh. */
  protected restart(): void {
    this.set('mustRestart', true)
    this.set('hasEnded', false)
    this.set('failure', undefined)
    this.set('ownProblem', undefined)
    this.invalidate()
  }

  override sync(): void {
    if (this.mustRestart) {
      for (const pod of [...this.pods]) this.deletePod(pod, 'its run starts again')
      super.sync()
      this.set('mustRestart', false)
      this.set('restarts', this.restarts + 1)
      this.invalidate()
    }
    super.sync()
  }

  override podTerminating(pod: Pod, { type, reason, disruption, isByUser }: Termination): void {
    const isTaken = type !== 'Deleted' || disruption !== undefined || isByUser
    if (this.isRunning && !this.isHeld && pod.node && isTaken) this.podLost(pod, reason)
  }
}
