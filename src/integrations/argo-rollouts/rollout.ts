import { JournalledSet } from '../../cluster/journalled.js'
import { isInferred } from '../../kube/inferred.js'
import type { Entry, Kind } from '../../kube/kinds.js'
import { Template } from '../../kube/template.js'
import { epochSeconds } from '../../kube/time.js'
import { checkPodLimit } from '../../simulation/workloads/pod-limit.js'
import type { ReplicaSet } from '../../simulation/workloads/replica-set.js'
import { ReplicaSetOwner, withLabels } from '../../simulation/workloads/replica-set-owner.js'
import { limitsInPods, replicasIn } from '../../simulation/workloads/rolling-update.js'
import { Stage } from '../../simulation/workloads/stages.js'
import type { SamplePod, WorkloadDeps } from '../../simulation/workloads/workload.js'
import { basicCanaryOf, type Experiment, HASH_LABEL, type RolloutObject, revisionOf, strategyOf } from './objects.js'
import { DEFAULT_SCALE_DOWN_DELAY, OldSets, type Sets } from './old-sets.js'
import { Restart } from './restart.js'
import { havePods, scaleForAbort, scaleForStep } from './scaling.js'
import { stepsOf } from './steps.js'
import { storedSetsOf } from './stored-sets.js'
import { compareWithSet, giveRole, hashOf, templateOfSet } from './templates.js'
import { Update } from './update.js'
import { Migration, templateHolderOf, unreadHolderCaveat } from './workload-ref.js'

/** An Argo Rollout: it makes a ReplicaSet for each template, and takes the newest through its steps to be the stable one. */
export class Rollout extends ReplicaSetOwner {
  readonly object: RolloutObject
  /** `undefined` if the input lacks the Rollout, or the object that has its template. */
  readonly template: Template | undefined = undefined
  /** The ReplicaSet that was last promoted. */
  readonly promoted: ReplicaSet | undefined = undefined
  /** Whether `workloadRef` names an object that was not found. */
  readonly lacksHolder: boolean = false
  /** Whether the dump lacked that object from the start, so that the stored sets must stand in for it. */
  readonly reliesOnSets: boolean = false
  readonly #experimentSets = new JournalledSet<ReplicaSet>(this.journal)
  readonly #oldSets = new OldSets(this)
  readonly #restart = new Restart(this)
  readonly #migration = new Migration(this)
  readonly #update: Update

  constructor(deps: WorkloadDeps, entry: Entry<'Rollout'>) {
    super(deps, entry)
    this.object = entry.object
    this.#update = new Update(this, entry.object.spec)
    const holder = entry.object.spec.workloadRef ? this.#holder : entry
    if (holder && !isInferred(entry.object.metadata)) this.template = Template.allOf(holder)[0]
  }

  override get watches(): readonly Kind[] {
    return templateHolderOf(this.object)?.kind === 'ReplicaSet' ? ['Deployment', 'ReplicaSet'] : ['Deployment']
  }

  get #holder(): Entry | undefined {
    const key = templateHolderOf(this.object)
    return key && this.deps.cluster.objects.find(key)
  }

  override afterLoad(): void {
    super.afterLoad()
    const { spec, status } = this.object
    const { current, stable, hasStatus } = storedSetsOf(this.object, this.template, this.sets)
    this.set('current', current)
    this.set('promoted', stable)
    this.set('reliesOnSets', !this.template && current !== undefined)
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
    return this.isPaused || this.#update.hold.value !== undefined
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
    const key = this.lacksHolder && this.sets.length === 0 && templateHolderOf(this.object)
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
    if (after.workloadRef) this.#followHolder()
    else if (!isInferred(entry.object.metadata)) this.#takeTemplate(Template.of(entry))
  }

  override watchedChanged(): void {
    if (this.object.spec.workloadRef) this.#followHolder()
  }

  #followHolder(): void {
    const holder = this.#holder
    const [template] = holder ? Template.allOf(holder) : []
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
    const comparison = known?.compare(template) ?? (newest && compareWithSet(newest, template, object.spec))
    if (comparison === 'unknown') this.deps.workloads.involve(this)
    if (!comparison || !this.isChange(comparison)) {
      if (newest?.template.isFromPod) this.#retemplate(newest, template)
      return
    }
    const earlier = this.oldSets.findLast((set) => {
      const likeness = this.#experimentSets.has(set) ? 'changed' : compareWithSet(set, template, object.spec)
      return set === this.#stable ? !this.isChange(likeness) : likeness === 'same'
    })
    this.set('current', earlier)
    this.#restart.begin([])
    this.#beginUpdate()
    if (earlier) this.#retemplate(earlier, template)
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
    const sets = this.sets.filter((set) => !this.#experimentSets.has(set))
    const revisionsBack = sets.indexOf(stable) - sets.indexOf(newest)
    if (revisionsBack > 0 && revisionsBack <= (rollbackWindow?.revisions ?? 0)) return true
    return strategy?.blueGreen !== undefined && this.#oldSets.hasDeadline(newest)
  }

  #beginUpdate(): void {
    for (const set of this.#update.experiment ?? []) this.#oldSets.setDeadline(set, DEFAULT_SCALE_DOWN_DELAY)
    this.#update.begin(this.#isFastRollback)
    if (this.newest) this.#oldSets.keep(this.newest)
    if (this.#stable) this.set('progress', 'stalled')
    this.set('isChanged', true)
    this.deps.workloads.involve(this)
  }

  get #selector() {
    const holder = this.#holder
    const ofHolder =
      holder?.kind === 'Deployment' || holder?.kind === 'ReplicaSet' ? holder.object.spec.selector : undefined
    return this.object.spec.selector ?? ofHolder
  }

  protected createNewest(): ReplicaSet | undefined {
    if (!this.template) return undefined
    const hash = this.freshHash
    const set = this.createSet(hash, this.#templateFor(this.template, hash), this.#selector)
    if (set) this.set('current', set)
    return set
  }

  override samplePods(): SamplePod[] {
    return this.#canGoOn() || this.newest || this.ownProblem ? super.samplePods() : []
  }

  /** Whether the template is known. If not, says why. */
  #canGoOn(): boolean {
    const { cluster, doubts } = this.deps
    const key = this.template || this.reliesOnSets ? undefined : templateHolderOf(this.object)
    if (this.lacksHolder !== (key !== undefined)) this.set('lacksHolder', key !== undefined)
    if (!key) return true
    const caveat = unreadHolderCaveat(key, cluster)
    const message = `spec.workloadRef: ${key.kind} ${key.name} does not exist, so Argo neither makes nor scales a ReplicaSet`
    if (caveat) doubts.raise(caveat, this)
    else this.reject({ code: 'refused', message })
    return false
  }

  reconcile(): void {
    checkPodLimit(this)
    if (this.deleted || !this.#canGoOn() || this.sets.some((set) => set.active > set.desired)) return
    const { spec, metadata } = this.object
    if (this.#restart.isUnderWay) this.#evictForRestart()
    if (isInferred(metadata)) {
      // Its strategy is unknown, so several sets stay as they were found.
      const [only = this.newest, other] = this.sets.filter((set) => set.replicas > 0)
      if (!other) only?.scaleTo(this.desired)
    }
    const newest = strategyOf(spec) && (this.newest ?? this.createNewest())
    if (newest) this.#run(newest)
    this.#trackProgress()
    this.#update.noteHold()
  }

  #evictForRestart(): void {
    const { spec } = this.object
    const { maxUnavailable } = limitsInPods(strategyOf(spec), this.desired)
    const fewest = Math.max(this.desired, replicasIn(this.sets)) - Math.max(1, maxUnavailable)
    this.#restart.evict(this.countFrom(Stage.available) - fewest)
  }

  #run(newest: ReplicaSet): void {
    const { spec } = this.object
    // A Rollout's first set skips the steps.
    if (!this.#stable) this.set('promoted', newest)
    const stable = this.#stable ?? newest
    const old = this.oldSets.filter((set) => set !== stable && set.replicas > 0 && !this.#experimentSets.has(set))
    const sets = { newest, stable, old }
    const hold = this.#update.hold.value
    if (spec.strategy?.canary && (this.isPaused || hold === 'inconclusive')) return
    giveRole(stable, 'stable', spec)
    if (newest !== stable) giveRole(newest, 'new', spec)
    for (const set of old) giveRole(set, undefined, spec)

    const replicas = replicasIn(this.sets)
    this.#oldSets.scaleDownOverdue()
    if (hold === 'aborted' && !basicCanaryOf(spec)) scaleForAbort(sets, spec, this.#oldSets)
    else if (scaleForStep(sets, spec, this.#update.step)) {
      if (this.#isUpdating) this.#update.recordPods(replicasIn(this.sets))
      return
    }
    this.#oldSets.scaleDown({ ...sets, old: old.filter((set) => set.replicas > 0) }, spec)
    if (replicasIn(this.sets) !== replicas) return
    if (this.sets.length === 1 && revisionOf(newest.metadata) <= 1) this.#migration.follow(this.object)
    if (this.#isUpdating && !this.#isHeld && this.#advance(sets)) this.deps.workloads.requeue(this)
  }

  /** Ends the step if it is done. Returns whether it has. */
  #advance(sets: Sets): boolean {
    const { spec } = this.object
    const update = this.#update
    const { step, isAtPromotion } = update
    if (step.experiment && !update.experiment) this.#startExperiment(step.experiment, sets)
    update.recordPods(replicasIn(this.sets))
    if (step.experiment && !update.experiment?.every((set) => set.available >= set.replicas)) return false
    if (step.awaitsPods && !havePods(sets, spec, isAtPromotion)) return false
    if (isAtPromotion) {
      if (spec.strategy?.canary?.analysis || spec.strategy?.blueGreen?.postPromotionAnalysis)
        update.noteAssumedPromotion()
      this.set('promoted', sets.newest)
      return true
    }
    const { experiment = [] } = update
    if (!update.tryNextStep()) return false
    for (const set of experiment)
      this.#oldSets.setDeadline(set, step.experiment?.scaleDownDelaySeconds ?? DEFAULT_SCALE_DOWN_DELAY)
    return true
  }

  /** The sets really belong to an Experiment, which lasts no longer than its step. */
  #startExperiment({ templates = [] }: Experiment, { newest, stable }: Sets): void {
    const made: ReplicaSet[] = []
    for (const { specRef, metadata } of templates) {
      const hash = this.freshHash
      const model = specRef === 'stable' ? stable : newest
      const set = this.createSet(
        hash,
        withLabels(model.template, { ...metadata?.labels, [HASH_LABEL]: hash }),
        this.#selector,
      )
      if (!set) return
      this.#experimentSets.add(set)
      made.push(set)
    }
    for (const [position, set] of made.entries()) set.scaleTo(templates[position]?.replicas ?? 1)
    this.#update.setExperiment(made)
  }

  #trackProgress(): void {
    const isDone = !this.#isUpdating && !this.#restart.isUnderWay && this.newest?.missing === 0
    if (this.progress === 'stalled' && isDone && this.newest.replicas >= this.desired) this.set('progress', 'complete')
  }
}
