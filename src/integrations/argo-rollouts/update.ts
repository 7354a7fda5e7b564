import { Cell } from '../../cluster/journalled.js'
import { plural } from '../../kube/wording.js'
import type { ReplicaSet } from '../../simulation/workloads/replica-set.js'
import type { Peak } from '../../simulation/workloads/replica-set-owner.js'
import { whyNoOldPodLeaves } from '../../simulation/workloads/rolling-update.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import type { Experiments } from './experiments.js'
import { basicCanaryOf, type RolloutObject, type RolloutSpec } from './objects.js'
import type { Sets } from './old-sets.js'
import { podsAt } from './replica-counts.js'
import { havePods } from './scaling.js'
import { ABORTED, type Step, stepsOf } from './steps.js'

/** How far an update has come. */
interface Position {
  readonly index: number
  /** When the step's wait is over, in seconds from the start, once it has begun. */
  readonly endsAt?: number
}

/** What keeps a stored update from going on until someone acts. */
type Hold = 'aborted' | 'inconclusive' | 'experiment' | 'promotion'

const HOLD_NOTES: Record<Hold, (step: string) => string> = {
  aborted: () => 'was aborted, so it runs its stable pods until its template changes or it is retried',
  inconclusive: (step) => `waits at ${step} after an inconclusive analysis, and is taken to stay there`,
  experiment: (step) => `runs an experiment at ${step}, and is taken to stay there`,
  promotion: (step) => `waits at ${step} to be promoted, and is taken to stay there`,
}

function holdIn({ status = {} }: RolloutObject): Hold | undefined {
  if (status.promoteFull) return undefined
  if (status.abort) return 'aborted'
  if (status.pauseConditions?.some(({ reason }) => reason?.startsWith('Inconclusive'))) return 'inconclusive'
  return status.canary?.currentExperiment ? 'experiment' : undefined
}

/** A Rollout's way through its steps, from a change of its template to the promotion. */
export class Update {
  readonly #rollout: Workload
  readonly #experiments: Experiments
  readonly steps: Cell<readonly Step[]>
  readonly #position: Cell<Position>
  /** Whether the update was under way in the input. Nothing in the question promotes such a one. */
  readonly #isStored: Cell<boolean>
  readonly hold: Cell<Hold | undefined>
  /** The most pods that the update has asked for so far. */
  readonly #peak: Cell<Peak | undefined>

  constructor(rollout: Workload, spec: RolloutSpec, experiments: Experiments) {
    const { journal } = rollout
    this.#rollout = rollout
    this.steps = new Cell<readonly Step[]>(journal, stepsOf(spec))
    this.#position = new Cell<Position>(journal, { index: 0 })
    this.#isStored = new Cell(journal, false)
    this.hold = new Cell<Hold | undefined>(journal, undefined)
    this.#experiments = experiments
    this.#peak = new Cell<Peak | undefined>(journal, undefined)
  }

  /** Goes on from where a stored Rollout's status says that it is. */
  load(object: RolloutObject): void {
    const { currentStepIndex = 0, promoteFull, blueGreen } = object.status ?? {}
    const isPastSteps = promoteFull || blueGreen?.scaleUpPreviewCheckPoint
    this.#position.set({ index: isPastSteps ? Number.POSITIVE_INFINITY : Math.max(0, currentStepIndex) })
    this.#isStored.set(true)
    this.hold.set(holdIn(object))
    this.#experiments.stored.set(object.status?.canary?.currentExperiment)
  }

  begin(skipsSteps: boolean): void {
    this.#experiments.end()
    this.#position.set({ index: skipsSteps ? Number.POSITIVE_INFINITY : 0 })
    this.#isStored.set(false)
    this.hold.set(undefined)
    this.#peak.set(undefined)
  }

  get step(): Step {
    const steps = this.steps.value
    return this.hold.value === 'aborted' ? ABORTED : ((steps[this.#position.value.index] ?? steps.at(-1)) as Step)
  }

  get isAtPromotion(): boolean {
    return this.step === this.steps.value.at(-1)
  }

  noteHold(): void {
    const { title, deps } = this.#rollout
    const hold = this.hold.value
    if (hold)
      deps.cluster.notes.add(hold === 'aborted' ? hold : 'paused', `${title} ${HOLD_NOTES[hold](this.step.title)}.`)
  }

  #noteAssumedPromotion(): void {
    const { title, deps } = this.#rollout
    deps.cluster.notes.add('assumed-promotion', `The pauses of ${title} are taken to end, and its analyses to pass.`)
  }

  /** Ends the step if it is done, for sets that have their sizes. Returns whether it has. */
  endStep(sets: Sets, spec: RolloutSpec): boolean {
    const { step, isAtPromotion } = this
    if (step.experiment) this.#experiments.start(step.experiment, sets)
    if (step.experiment && !this.#experiments.isUp) return false
    if (step.awaitsPods && !havePods(sets, spec, isAtPromotion)) return false
    if (!isAtPromotion) return this.#moveOnAfterWait()
    if (spec.strategy?.canary?.analysis || spec.strategy?.blueGreen?.postPromotionAnalysis) this.#noteAssumedPromotion()
    return true
  }

  #moveOnAfterWait(): boolean {
    const { clock, workloads } = this.#rollout.deps
    const { seconds = 0, gate, experiment } = this.step
    const position = this.#position.value
    if (gate === 'promotion' && this.#isStored.value) {
      this.hold.set('promotion')
      return false
    }
    if (gate || seconds > 0) this.#noteAssumedPromotion()
    if (position.endsAt === undefined && seconds > 0) {
      this.#position.set({ ...position, endsAt: clock.elapsed + seconds })
      clock.after(seconds, () => workloads.requeue(this.#rollout))
      return false
    }
    if (clock.elapsed < (position.endsAt ?? 0)) return false
    this.#experiments.end(experiment?.scaleDownDelaySeconds)
    this.#position.set({ index: position.index + 1 })
    return true
  }

  recordPods(pods: number): void {
    if (pods > (this.#peak.value?.pods ?? 0)) this.#peak.set({ pods, step: this.step.title })
  }

  /** The peak so far. If the update `isStuck`, that of the steps ahead may be higher. */
  peak(spec: RolloutSpec, isStuck: boolean): Peak | undefined {
    const steps = this.steps.value
    const ahead = isStuck ? steps.slice(steps.indexOf(this.step)) : []
    return ahead
      .map((step) => ({ pods: podsAt(spec, step), step: step.title }))
      .reduce((highest, each) => (each.pods > (highest?.pods ?? 0) ? each : highest), this.#peak.value)
  }

  /** Why the stable pods do not make room for the new ones that the step waits for. */
  whyStuck(spec: RolloutSpec, stable: ReplicaSet): string {
    const basic = basicCanaryOf(spec)
    const sticks = `It sticks at ${this.step.title}`
    const pods = plural(stable.replicas, 'stable pod')
    if (this.step.experiment) return `${sticks}, whose pods run beside all others.`
    if (basic) return `${sticks}: ${whyNoOldPodLeaves(basic, this.#rollout.desired)}`
    if (spec.strategy?.blueGreen) return `${sticks}: blue-green keeps the ${pods} until as many new ones are available.`
    return spec.strategy?.canary?.dynamicStableScale
      ? `${sticks}: traffic leaves the ${pods} only once the step's new pods are available.`
      : `${sticks}: with trafficRouting, the ${pods} stay until as many new ones are available.`
  }
}
