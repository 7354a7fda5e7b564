import type { Pod } from '../../cluster/pod.js'
import type { Entry } from '../../kube/kinds.js'
import { epochSeconds } from '../../kube/time.js'
import { plural } from '../../kube/wording.js'
import { BatchOperator } from '../../simulation/operators/batch-operator.js'
import type { Wanted } from '../../simulation/operators/operator.js'
import type { OperatedPodSet } from '../../simulation/operators/pod-set.js'
import { compareParts, isResize } from '../../simulation/operators/spec-changes.js'
import type { SelfScaling } from '../../simulation/scaling/scale.js'
import { whyStuckOnDeadNodes } from '../../simulation/workloads/dead-nodes.js'
import { executorBounds } from './executors.js'
import { podGroupsOf } from './gangs.js'
import type { SparkApplicationObject, SparkSpec } from './objects.js'
import { driverName, hasRole, podSetsOfApplication } from './pod-sets.js'

/** All of a spec whose change submits the application again, with the defaults that the webhook writes into it. */
export function submittedPart({ spec = {} }: SparkApplicationObject): object {
  const pod = { cores: 1, memory: '1g' }
  const retries = { type: 'Never', onFailureRetryInterval: 5, onSubmissionFailureRetryInterval: 5 }
  return {
    type: 'Scala',
    mode: 'cluster',
    ...spec,
    driver: { ...pod, ...spec.driver },
    executor: { ...pod, instances: 1, ...spec.executor },
    restartPolicy: { ...retries, ...spec.restartPolicy },
    dynamicAllocation: { enabled: false, shuffleTrackingEnabled: true, ...spec.dynamicAllocation },
    suspend: undefined,
    timeToLiveSeconds: undefined,
  }
}

/** The controller of a SparkApplication, together with the driver, which makes the executors. */
export class SparkApplication extends BatchOperator<'SparkApplication'> implements SelfScaling {
  /** Where the load is taken to hold dynamic allocation. */
  readonly level: 'min' | 'max' | undefined = undefined
  /** How many executors the driver of the input has, for as long as that runs. */
  readonly storedExecutors: number | undefined = undefined
  /** How often the application has been run. */
  readonly attempts: number = 1

  get #spec(): SparkSpec {
    return this.object.spec ?? {}
  }

  protected get isSuspended(): boolean {
    return this.#spec.suspend === true
  }

  protected override get showsEnd(): boolean {
    const { state = '' } = this.object.status?.applicationState ?? {}
    const isLast =
      state === 'SUCCEEDING' ? this.#spec.restartPolicy?.type !== 'Always' : state === 'FAILING' && !this.#mayRetry
    return isLast || state === 'COMPLETED' || state === 'FAILED'
  }

  protected override get times() {
    return { storedStart: epochSeconds(this.object.status?.lastSubmissionAttemptTime) }
  }

  get #mayRetry(): boolean {
    const { type, onFailureRetries = 0 } = this.#spec.restartPolicy ?? {}
    return type === 'Always' || (type === 'OnFailure' && this.attempts <= onFailureRetries)
  }

  override afterLoad(): void {
    this.set('attempts', this.object.status?.executionAttempts || 1)
    const live = this.pods.filter(({ terminating }) => !terminating)
    if (live.some(({ ready, shape }) => ready && hasRole(shape.labels, 'driver')))
      this.set('storedExecutors', live.filter(({ shape }) => hasRole(shape.labels, 'executor')).length)
    super.afterLoad()
    // An applied application has found its pods in an input that lacks its earlier version.
    if (this.origin && live.length > 0 && this.isChange('unknown')) this.#runAgain(1, 'because its spec changes')
  }

  /** The driver names its executors after the Spark context, and not after the application. */
  protected override podSetOf(pod: Pod, podSets: readonly OperatedPodSet[]): OperatedPodSet | undefined {
    return /-exec-\d+$/.test(pod.name) ? podSets.at(-1) : super.podSetOf(pod, podSets)
  }

  get #executors(): number {
    const { initial, min, max } = executorBounds(this.#spec)
    if (this.level === 'min') return min
    if (this.level === 'max' && Number.isFinite(max)) return max
    return Math.max(min, Math.min(this.storedExecutors ?? initial, max))
  }

  protected wantedByRun(): Wanted {
    const [driver, executors] = podSetsOfApplication(this.object)
    return { podSets: [driver, { ...executors, count: this.#executors }], objects: podGroupsOf(this.object) }
  }

  holdAt(level: 'min' | 'max'): boolean {
    const { isDynamic, max } = executorBounds(this.#spec)
    if (!isDynamic || !this.isRunning) return false
    if (level === 'max' && !Number.isFinite(max)) {
      const message = `The executors of ${this.title} can grow without end, so they are left at their number. Set dynamicAllocation.maxExecutors.`
      this.deps.doubts.raise({ code: 'pod-autoscaler', message }, this)
    }
    this.set('level', level)
    this.watchedChanged()
    return true
  }

  #runAgain(attempts: number, why: string): void {
    if (!this.hasEnded && !this.isSuspended)
      this.deps.cluster.notes.add('restarted', `${this.title} starts again from the beginning ${why}.`)
    this.set('attempts', attempts)
    this.set('storedExecutors', undefined)
    this.restart()
  }

  override update(entry: Entry): void {
    const versions = [this.entry, entry] as const
    super.update(entry)
    if (this.isSuspended || isResize(...versions)) this.set('storedExecutors', undefined)
    if (isResize(...versions)) return
    if (!this.isChange(compareParts<'SparkApplication'>(versions, submittedPart, this.deps.cluster.registry))) return
    this.set('isChanged', true)
    this.#runAgain(1, 'because its spec changes')
  }

  protected override podLost(pod: Pod, reason: string): void {
    if (!this.isIn(pod, driverName(this.name))) return
    const loss = `when it loses its driver (${reason})`
    const { type = 'Never', onFailureRetries = 0 } = this.#spec.restartPolicy ?? {}
    const rule =
      type === 'OnFailure'
        ? `${plural(this.attempts, 'failure')} is past onFailureRetries ${onFailureRetries}`
        : `its restartPolicy is ${type}`
    if (this.#mayRetry) this.#runAgain(this.attempts + 1, loss)
    else this.fail(`The SparkApplication fails ${loss}: ${rule}.`, { keepsPods: false })
  }

  override get whyStuck(): string | undefined {
    const stuck = super.whyStuck
    return stuck && (whyStuckOnDeadNodes(this.allPods.filter(({ shape }) => hasRole(shape.labels, 'driver'))) ?? stuck)
  }
}
