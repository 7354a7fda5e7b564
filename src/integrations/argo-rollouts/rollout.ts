import { isInferred } from '../../kube/inferred.js'
import type { Entry, Kind, ObjectKey } from '../../kube/kinds.js'
import type { Template } from '../../kube/template.js'
import { epochSeconds } from '../../kube/time.js'
import { checkPodLimit } from '../../simulation/workloads/pod-limit.js'
import type { ReplicaSet } from '../../simulation/workloads/replica-set.js'
import { ReplicaSetOwner, withLabels } from '../../simulation/workloads/replica-set-owner.js'
import { replicasIn } from '../../simulation/workloads/rolling-update.js'
import type { SamplePod, WorkloadDeps } from '../../simulation/workloads/workload.js'
import { Experiments } from './experiments.js'
import { basicCanaryOf, HASH_LABEL, type RolloutObject, revisionOf, saysInvalid, strategyOf } from './objects.js'
import { OldSets } from './old-sets.js'
import { Restart } from './restart.js'
import { scaleForAbort, scaleForStep } from './scaling.js'
import { stepsOf } from './steps.js'
import { storedSetsOf } from './stored-sets.js'
import { compareWithSet, giveRole, hashOf, templateOfSet } from './templates.js'
import { Update } from './update.js'
import { Migration, selectorOf, templateHolderOf, templateIn, unreadHolderCaveat } from './workload-ref.js'

/** An Argo Rollout: it makes a ReplicaSet for each template, and takes the newest through its steps to be the stable one. */
export class Rollout extends ReplicaSetOwner {
  readonly object: RolloutObject
  /** `undefined` if the input lacks the Rollout, or the object that has its template. */
  readonly template: Template | undefined = undefined
  /** The ReplicaSet that was last promoted. */
  readonly promoted: ReplicaSet | undefined = undefined
  /** Whether the dump lacks the object that has the template, so that the stored sets stand in for it. */
  readonly reliesOnSets: boolean = false
  /** Whether Argo has marked the stored Rollout `InvalidSpec`. It then leaves the sets alone. */
  readonly isInvalid: boolean = false
  readonly #oldSets = new OldSets(this)
  readonly #experiments = new Experiments(this, this.#oldSets, (template) => {
    const hash = this.freshHash
    return this.createSet(
      hash,
      withLabels(template, { [HASH_LABEL]: hash }),
      selectorOf(this.object, this.deps.cluster),
    )
  })
  readonly #restart = new Restart(this)
  readonly #migration = new Migration(this)
  readonly #update: Update

  constructor(deps: WorkloadDeps, entry: Entry<'Rollout'>) {
    super(deps, entry)
    this.object = entry.object
    this.#update = new Update(this, entry.object.spec, this.#experiments)
    this.template = templateIn(entry, deps.cluster)
  }

  override get watches(): readonly Kind[] {
    return templateHolderOf(this.object)?.kind === 'ReplicaSet' ? ['Deployment', 'ReplicaSet'] : ['Deployment']
  }

  /** The object that `workloadRef` names, if the Rollout cannot do without it and it was not found. */
  get #absentHolder(): ObjectKey | undefined {
    return this.template || this.reliesOnSets ? undefined : templateHolderOf(this.object)
  }

  override afterLoad(): void {
    super.afterLoad()
    const { spec, status } = this.object
    const { current, stable, hasStatus } = storedSetsOf(this.object, this.template, this.sets)
    this.set('current', current)
    this.set('promoted', stable)
    this.set('reliesOnSets', !this.template && current !== undefined)
    this.set('isInvalid', status?.conditions?.some(saysInvalid) ?? false)
    this.#oldSets.load(this.sets.filter((set) => set !== stable && (set !== current || status?.abort)))
    if (stable && stable !== current && strategyOf(spec)) {
      this.set('progress', 'stalled')
      if (hasStatus) this.#update.load(this.object)
    }
    if (spec.restartAt && status && epochSeconds(spec.restartAt) !== epochSeconds(status.restartedAt))
      this.restartPods(epochSeconds(spec.restartAt))
  }

  get #stable(): ReplicaSet | undefined {
    return this.promoted?.deleted ? undefined : this.promoted
  }

  /** Whether a new set is on its way to take the place of the stable one. */
  get #isUpdating(): boolean {
    return this.#stable !== undefined && this.#stable !== this.newest
  }

  /** Whether the update waits for a person, and not for pods. */
  get #isHeld(): boolean {
    return this.isPaused || this.isInvalid || this.#update.hold.value !== undefined
  }

  /** Pods that get no traffic do not serve: a preview, a canary without weight, and old ones that wait to go. */
  override get available(): number {
    const { spec } = this.object
    const [stable, { newest }] = [this.#stable, this]
    if (!stable || !strategyOf(spec) || basicCanaryOf(spec) || spec.strategy?.canary?.dynamicStableScale)
      return super.available
    const { traffic, trafficBefore } = this.#update.step
    const hasTraffic = this.#isUpdating && !spec.strategy?.blueGreen && traffic + trafficBefore > 0
    return stable.available + (hasTraffic ? (newest?.available ?? 0) : 0)
  }

  /** Pods of one set do not make up for those that another lacks. */
  override get missing(): number {
    const key = this.sets.length === 0 && this.#absentHolder
    if (key && unreadHolderCaveat(key, this.deps.cluster)) return 0
    const ofNewest = this.#isUpdating && this.#isHeld ? (this.newest?.missing ?? 0) : 0
    return Math.max(super.missing, (this.#stable?.missing ?? 0) + ofNewest)
  }

  override get rollout(): 'complete' | 'stalled' | undefined {
    return this.deleted || (this.#isHeld && !this.#restart.isUnderWay) ? undefined : this.progress
  }

  override get stepsTaken() {
    if (!this.rollout) return {}
    const isStuck = this.rollout === 'stalled' && this.#isUpdating && !this.#isHeld
    return {
      peak: this.#update.peak(this.object.spec, isStuck),
      stuckAt: isStuck ? this.#update.step.title : undefined,
    }
  }

  override get whyStuck(): string | undefined {
    const { spec } = this.object
    if (this.isInvalid) return 'Argo has marked it InvalidSpec, and does not scale its ReplicaSets.'
    if (this.isPaused && spec.strategy?.canary && replicasIn(this.sets) < this.desired)
      return 'It is paused, so it does not scale its ReplicaSets.'
    if (this.#restart.isUnderWay)
      return `The restart stops: ${this.#restart.refusal.value ?? 'it evicts no more pods until the last ones are replaced'}.`
    const stable = this.#stable
    if (this.rollout !== 'stalled' || !stable || !this.#isUpdating || this.ownProblem) return undefined
    const why = this.#update.whyStuck(spec, stable)
    return spec.progressDeadlineAbort ? `${why} At its progress deadline, Argo aborts it.` : why
  }

  override restartPods(madeBefore = Number.POSITIVE_INFINITY): void {
    const sets = new Set([this.#stable, this.newest, ...this.sets].filter((set) => set !== undefined))
    const pods = [...sets].flatMap((set) => set.pods).filter((pod) => !pod.terminating && pod.createdAt < madeBefore)
    this.#restart.begin(pods)
    if (pods.length > 0) this.set('progress', 'stalled')
  }

  update(entry: Entry<'Rollout'>): void {
    const [before, after] = [this.object.spec, entry.object.spec]
    const [steps, earlierSteps] = [stepsOf(after), this.#update.steps.value]
    const wasInferred = isInferred(this.object.metadata)
    if ((after.replicas ?? 1) !== this.replicas || (before.paused && !after.paused && this.#isUpdating))
      this.set('isChanged', true)
    if (before.workloadRef?.name !== after.workloadRef?.name) this.set('reliesOnSets', false)
    if (entry.origin) this.set('isInvalid', false)
    this.set('object', entry.object)
    this.#update.steps.set(steps)
    const isReplanned = wasInferred
      ? !isInferred(entry.object.metadata)
      : JSON.stringify(steps) !== JSON.stringify(earlierSteps)
    if (isReplanned && this.#isUpdating) this.#beginUpdate()
    if (after.restartAt && !wasInferred && epochSeconds(after.restartAt) !== epochSeconds(before.restartAt)) {
      this.set('isChanged', true)
      this.restartPods(epochSeconds(after.restartAt))
    }
    this.#followTemplate(entry)
  }

  override watchedChanged(key: ObjectKey): void {
    const entry =
      key.name === this.object.spec.workloadRef?.name &&
      this.deps.cluster.objects.entry('Rollout', this.name, this.namespace)
    if (entry) this.#followTemplate(entry)
  }

  #followTemplate(entry: Entry<'Rollout'>): void {
    const template = templateIn(entry, this.deps.cluster)
    if (template) this.#takeTemplate(template)
    else if (this.template) {
      this.set('template', undefined)
      this.deps.workloads.involve(this)
    }
  }

  #takeTemplate(template: Template): void {
    const { newest, template: known, object } = this
    // Scaling leaves the template as it is, however little is known of it.
    if (template.object === known?.object) return
    this.set('template', template)
    this.set('reliesOnSets', false)
    this.set('isInvalid', false)
    const comparison = known?.compare(template) ?? (newest && compareWithSet(newest, template, object.spec))
    if (comparison === 'unknown') this.deps.workloads.involve(this)
    if (!comparison || !this.isChange(comparison)) {
      if (newest?.template.isFromPod) this.#retemplate(newest, template)
      return
    }
    const earlier = this.oldSets.findLast((set) => {
      const likeness = this.#experiments.has(set) ? 'changed' : compareWithSet(set, template, object.spec)
      return set === this.#stable ? !this.isChange(likeness) : likeness === 'same'
    })
    this.set('current', earlier)
    this.#restart.begin([])
    this.#beginUpdate()
    if (earlier && earlier !== this.#stable) this.#retemplate(earlier, template)
    if (this.isPaused) this.notePaused()
  }

  #templateFor(template: Template, hash: string): Template {
    return templateOfSet(template, this.object, hash, this.#stable && hashOf(this.#stable))
  }

  #retemplate(set: ReplicaSet, template: Template): void {
    set.retemplate(this.#templateFor(template, hashOf(set)))
  }

  /** Whether going back to the current set skips the steps: it still runs under blue-green, or is in the rollback window. */
  get #isFastRollback(): boolean {
    const { rollbackWindow, strategy } = this.object.spec
    const [stable, { newest }] = [this.#stable, this]
    if (!newest || !stable) return false
    const sets = this.sets.filter((set) => !this.#experiments.has(set))
    const revisionsBack = sets.indexOf(stable) - sets.indexOf(newest)
    if (revisionsBack > 0 && revisionsBack <= (rollbackWindow?.revisions ?? 0)) return true
    return strategy?.blueGreen !== undefined && this.#oldSets.hasDeadline(newest)
  }

  #beginUpdate(): void {
    this.#update.begin(this.#isFastRollback)
    if (this.newest) this.#oldSets.keep(this.newest)
    if (this.#stable) this.set('progress', 'stalled')
    this.set('isChanged', true)
    this.deps.workloads.involve(this)
  }

  protected createNewest(): ReplicaSet | undefined {
    if (!this.template) return undefined
    const hash = this.freshHash
    const set = this.createSet(hash, this.#templateFor(this.template, hash), selectorOf(this.object, this.deps.cluster))
    if (set) this.set('current', set)
    return set
  }

  override samplePods(): SamplePod[] {
    this.#reportAbsentHolder()
    return this.template || this.newest || this.ownProblem ? super.samplePods() : []
  }

  #reportAbsentHolder(): void {
    const key = this.#absentHolder
    if (!key) return
    const caveat = unreadHolderCaveat(key, this.deps.cluster)
    const message = `spec.workloadRef: ${key.kind} ${key.name} does not exist, so Argo neither makes nor scales a ReplicaSet`
    if (!caveat) this.reject({ code: 'refused', message })
    else if (this.origin || this.isChanged || this.sets.length > 0) this.deps.doubts.raise(caveat, this)
  }

  reconcile(): void {
    checkPodLimit(this)
    if (this.deleted) return
    this.#reportAbsentHolder()
    if (this.isInvalid || this.#absentHolder || this.sets.some((set) => set.active > set.desired)) return
    const { spec, metadata } = this.object
    if (this.#restart.isUnderWay) this.#restart.evict(spec, replicasIn(this.sets))
    if (isInferred(metadata)) {
      // Its strategy is unknown, so several sets stay as they were found.
      const [only = this.newest, other] = this.sets.filter((set) => set.replicas > 0)
      if (!other) only?.scaleTo(this.desired)
    }
    const newest = strategyOf(spec) && (this.newest ?? this.createNewest())
    if (newest) this.#run(newest)
    if (this.#isUpdating) this.#update.recordPods(replicasIn(this.sets))
    this.#trackProgress()
    this.#update.noteHold()
  }

  #run(newest: ReplicaSet): void {
    const { spec } = this.object
    // A Rollout's first set skips the steps.
    if (!this.#stable) this.set('promoted', newest)
    const stable = this.#stable ?? newest
    const old = this.oldSets.filter((set) => set !== stable && set.replicas > 0 && !this.#experiments.has(set))
    const sets = { newest, stable, old }
    const hold = this.#update.hold.value
    if (spec.strategy?.canary && (this.isPaused || hold === 'inconclusive')) return
    giveRole(stable, 'stable', spec)
    if (newest !== stable) giveRole(newest, 'new', spec)
    for (const set of old) giveRole(set, undefined, spec)

    const replicas = replicasIn(this.sets)
    this.#oldSets.scaleDownOverdue()
    if (hold === 'aborted' && !basicCanaryOf(spec)) scaleForAbort(sets, spec, this.#oldSets)
    else if (scaleForStep(sets, spec, this.#update.step)) return
    this.#oldSets.scaleDown({ ...sets, old: old.filter((set) => set.replicas > 0) }, spec)
    if (replicasIn(this.sets) !== replicas) return
    if (this.sets.length === 1 && revisionOf(newest.metadata) <= 1) this.#migration.follow(this.object)
    if (!this.#isUpdating || this.#isHeld) return
    const { isAtPromotion } = this.#update
    this.#update.recordPods(replicas)
    if (!this.#update.endStep(sets, spec)) return
    if (isAtPromotion) this.set('promoted', newest)
    this.deps.workloads.requeue(this)
  }

  #trackProgress(): void {
    const isDone = !this.#isUpdating && !this.#restart.isUnderWay && this.newest?.missing === 0
    if (this.progress === 'stalled' && isDone && this.newest.replicas >= this.desired) this.set('progress', 'complete')
  }
}
