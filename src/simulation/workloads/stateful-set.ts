import { JournalledMap } from '../../cluster/journalled.js'
import type { Pod } from '../../cluster/pod.js'
import { isInferred } from '../../kube/inferred.js'
import type { Entry } from '../../kube/kinds.js'
import type { StatefulSetObject } from '../../kube/objects/workloads.js'
import { scaleIntOrPercent } from '../../kube/quantity.js'
import { plural } from '../../kube/wording.js'
import { whyStuckOnDeadNodes } from './dead-nodes.js'
import { Ordinals, ordinalOf } from './ordinals.js'
import { type PodEditor, podEditorOf } from './pod-editor.js'
import { checkPodLimit } from './pod-limit.js'
import { RevisedWorkload } from './revised-workload.js'
import { Stage, stageOf } from './stages.js'
import type { SamplePod, WorkloadDeps } from './workload.js'

function maxUnavailableOf({ spec }: StatefulSetObject) {
  return spec.updateStrategy?.rollingUpdate?.maxUnavailable
}

/** A StatefulSet: one pod for each ordinal, with a name and claims of its own. */
export class StatefulSet extends RevisedWorkload {
  readonly object: StatefulSetObject
  readonly isOrdered: boolean
  /** The template key of the pods below the partition. */
  readonly currentKey: string
  /** The index of ordinals. Built when the controller first runs, and again after each update. */
  readonly ordinals: Ordinals | undefined = undefined
  readonly #byOrdinal = new JournalledMap<number, Pod>(this.journal)
  readonly #cameWithMaxUnavailable: boolean

  constructor(deps: WorkloadDeps, entry: Entry<'StatefulSet'>) {
    super(deps, entry)
    const { object } = entry
    this.object = object
    this.isOrdered = object.spec.podManagementPolicy !== 'Parallel'
    this.currentKey = this.templateKey
    this.#cameWithMaxUnavailable = maxUnavailableOf(object) !== undefined
  }

  protected labelFor(hash: string): string {
    return `${this.name}-${hash}`
  }

  protected override isKnownToBeOld(label: string | undefined): boolean {
    const newest = this.object.status?.updateRevision
    return label !== undefined && newest !== undefined && label !== newest
  }

  override podChanged(pod: Pod): void {
    const ordinal = ordinalOf(pod)
    if (Number.isNaN(ordinal)) return
    const holder = pod.gone ? undefined : pod
    if (this.#byOrdinal.get(ordinal) !== holder) this.#byOrdinal.set(ordinal, holder)
    this.ordinals?.record(ordinal, holder, this.isCurrent(pod))
    if (pod.gone) podEditorOf(this)?.childPodGone?.(this)
  }

  override podTerminating(): void {
    podEditorOf(this)?.childPodTerminating?.(this)
  }

  podAt(ordinal: number): Pod | undefined {
    return this.#byOrdinal.get(ordinal)
  }

  /** The pod that an ordinal gets from the newest template. */
  sampleAt(ordinal: number): SamplePod {
    return this.#admitAt(ordinal, true)
  }

  get replicas(): number {
    return this.object.spec.replicas ?? 1
  }

  get desired(): number {
    return this.deleted ? 0 : this.replicas
  }

  override get scale(): number {
    return this.desired
  }

  get #start(): number {
    return this.object.spec.ordinals?.start ?? 0
  }

  /** The lowest ordinal that gets the newest template. */
  get #partition(): number {
    return this.#start + (this.replacesOldPods ? (this.object.spec.updateStrategy?.rollingUpdate?.partition ?? 0) : 0)
  }

  override get whyStuck(): string | undefined {
    const stuck = whyStuckOnDeadNodes(this.pods)
    if (stuck) return stuck
    const taken = this.ordinals?.lackingPod.first
    if (taken !== undefined && this.#isTaken(taken))
      return `A pod that is not its own has the name ${this.name}-${taken}.`
    const { first, last } = this.ordinals?.unavailable ?? {}
    const awaited = this.#byOrdinal.get((this.isOrdered ? first : last) ?? -1)
    if (!awaited) return undefined
    if (this.rollout === 'stalled') return `The update goes no further until ${awaited.name} is Ready.`
    const holdsUpOthers = this.isOrdered && this.active < this.desired
    return holdsUpOthers ? `No later pod is made until ${awaited.name} is Ready.` : undefined
  }

  update(entry: Entry<'StatefulSet'>): void {
    const { podManagementPolicy } = entry.object.spec
    const [replicas, start, partition] = [this.replicas, this.#start, this.#partition]
    const wasKnown = !isInferred(this.metadata)
    // `podManagementPolicy` is immutable, so only an inferred value is replaced.
    if (!wasKnown) this.set('isOrdered', podManagementPolicy !== 'Parallel')
    this.retemplate(entry)
    this.set('object', entry.object)
    const hasMoved = start !== this.#start || (wasKnown && partition !== this.#partition)
    if (replicas !== this.replicas || hasMoved) this.set('isChanged', true)

    this.set('ordinals', undefined)
  }

  #isTaken(ordinal: number): boolean {
    return this.deps.cluster.podsByKey.has(`${this.namespace}/${this.name}-${ordinal}`)
  }

  #indexOrdinals(): Ordinals {
    const ordinals = new Ordinals(this.journal, this.#start, this.desired)
    for (let ordinal = this.#start + this.desired - 1; ordinal >= this.#start; ordinal--) {
      if (!this.#byOrdinal.has(ordinal)) ordinals.record(ordinal, undefined, false)
    }
    for (const [ordinal, pod] of this.#byOrdinal) ordinals.record(ordinal, pod, this.isCurrent(pod))
    this.set('ordinals', ordinals)
    return ordinals
  }

  #admitAt(ordinal: number, isCurrent = ordinal >= this.#partition): SamplePod {
    const { volumeClaimTemplates = [], serviceName } = this.object.spec
    const name = `${this.name}-${ordinal}`
    const claims = volumeClaimTemplates.map(({ metadata }) => ({
      name: metadata?.name,
      persistentVolumeClaim: { claimName: `${metadata?.name}-${name}` },
    }))
    const labels = { 'statefulset.kubernetes.io/pod-name': name, 'apps.kubernetes.io/pod-index': String(ordinal) }
    const revision = this.revisionFor(isCurrent ? this.templateKey : this.currentKey)
    const editor = podEditorOf(this)
    // The template of an inferred StatefulSet has no annotations.
    const added = editor?.labelsOfPod?.(
      this,
      ordinal,
      revision.template.metadata?.annotations ?? revision.storedShape?.annotations,
    )
    const admitted = revision.admitOne(added ? { ...labels, ...added } : labels, ({ volumes = [] }) => {
      const all = [...claims, ...volumes.filter((volume) => !claims.some((claim) => claim.name === volume.name))]
      return { hostname: name, subdomain: serviceName, volumes: all.length > 0 ? all : undefined }
    })
    if (!editor || admitted.refusal !== undefined) return { name, admitted }
    return { name, admitted: { shape: editor.editPod(this, ordinal, admitted.shape) } }
  }

  /** Creates missing pods. Returns whether the controller may go on: in ordered mode, only once all are available. */
  #createMissing({ lackingPod, unavailable }: Ordinals): boolean {
    const editor = podEditorOf(this)
    if (editor && !this.isOrdered) return this.#createAllowed(lackingPod.firstFew(lackingPod.size), editor)
    while (lackingPod.first !== undefined && (!this.isOrdered || lackingPod.first === unavailable.first)) {
      if (this.#isTaken(lackingPod.first)) {
        this.deps.workloads.retryLater(this)
        return false
      }
      const { name, admitted } = this.#admitAt(lackingPod.first)
      if (!this.createPod(admitted, name)) return false
    }
    return !this.isOrdered || unavailable.size === 0
  }

  /** Creates the pods that need not wait, whatever those before them wait for. */
  #createAllowed(ordinals: readonly number[], editor: PodEditor): boolean {
    return ordinals.every((ordinal) => {
      if (this.#isTaken(ordinal)) this.deps.workloads.retryLater(this)
      if (this.#isTaken(ordinal) || editor.holdsBackPod(this, ordinal)) return true
      const { name, admitted } = this.#admitAt(ordinal)
      return this.createPod(admitted, name) !== undefined
    })
  }

  #deleteAt(ordinals: readonly number[], reason: string): void {
    for (const ordinal of ordinals) this.deletePod(this.#byOrdinal.get(ordinal) as Pod, reason)
  }

  /** Deletes surplus pods. Returns whether the controller may go on. */
  #scaleDown({ surplus }: Ordinals): boolean {
    const toDelete = surplus.firstFew(this.isOrdered ? 1 : surplus.size)
    this.#deleteAt(toDelete, 'scaled down')
    return !this.isOrdered || toDelete.length === 0
  }

  /**
   * How many pods a rollout may make unavailable. `maxUnavailable` counts only if the stored object had it: the API
   * server drops the field while its feature gate is off, and fills it in while it is on.
   */
  #mostUnavailable(): number {
    const asked = Math.max(1, scaleIntOrPercent(maxUnavailableOf(this.object) ?? 1, this.desired, 'down'))
    if (asked === 1 || (this.#cameWithMaxUnavailable && !this.isNew)) return asked
    const gate = 'maxUnavailable needs the feature gate MaxUnavailableStatefulSet, of which the cluster shows no sign'
    this.deps.cluster.notes.add('feature-gate', `${this.title} is updated one pod at a time: ${gate}.`)
    return 1
  }

  /** Deletes outdated pods from the highest ordinal down, no more at a time than may be unavailable. */
  #stepRollout({ outdated, unavailable }: Ordinals): void {
    if (outdated.size === 0) return
    const allowed = this.#mostUnavailable()
    // When it updates one pod at a time, the controller ignores unavailable pods below the next one.
    const down = allowed > 1 ? unavailable.size : Number((unavailable.last ?? -1) > (outdated.first ?? -1))
    const next = outdated.firstFew(allowed - down).filter((ordinal) => ordinal >= this.#partition)
    this.#deleteAt(next, 'rollout')
  }

  #trackRollout({ outdated, unavailable }: Ordinals): void {
    const oldest = this.#byOrdinal.get(outdated.last ?? -1)
    const currentKey = oldest ? this.templateKeyOfPod(oldest) : unavailable.size === 0 ? this.templateKey : undefined
    if (currentKey && currentKey !== this.currentKey) this.set('currentKey', currentKey)

    const isRunning = (ordinal: number) => {
      const pod = this.#byOrdinal.get(ordinal)
      return ordinal < this.#partition || (pod !== undefined && stageOf(pod) >= Stage.starting)
    }
    if ((outdated.first ?? -1) >= this.#partition) {
      this.recordOldPods()
    } else if (this.rollout === 'stalled') {
      if (unavailable.firstFew(unavailable.size).every(isRunning)) this.set('progress', 'complete')
    }
    if (oldest && this.isChanged && this.replacesOldPods && this.rollout !== 'stalled' && !podEditorOf(this)) {
      const message = `The partition of ${this.title} keeps ${plural(outdated.size, 'pod')} at the old template.`
      this.deps.cluster.notes.add('partition', message)
    }
  }

  reconcile(): void {
    checkPodLimit(this)
    if (this.deleted) return
    const ordinals = this.ordinals ?? this.#indexOrdinals()
    this.#trackRollout(ordinals)
    if (this.#createMissing(ordinals) && this.#scaleDown(ordinals) && this.replacesOldPods) this.#stepRollout(ordinals)
  }

  override *moreReplicas(): Generator<SamplePod> {
    for (let ordinal = this.#start; ; ordinal++) if (!this.#isTaken(ordinal)) yield this.sampleAt(ordinal)
  }

  /** The first pod that has no node yet, or else the last. */
  samplePods(): SamplePod[] {
    let ordinal = this.#start
    while (ordinal < this.#start + this.desired - 1 && this.#byOrdinal.get(ordinal)?.node) ordinal++
    return [this.#admitAt(ordinal)]
  }
}
