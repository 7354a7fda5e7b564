import { JournalledMap } from '../../cluster/journalled.js'
import type { Pod } from '../../cluster/pod.js'
import { own } from '../../kube/collections.js'
import type { Entry, ObjectOf } from '../../kube/kinds.js'
import type { Labels } from '../../kube/objects/meta.js'
import { controllerOf } from '../../kube/objects/meta.js'
import type { PodTemplate } from '../../kube/objects/pod.js'
import type { DaemonSetObject, StatefulSetObject } from '../../kube/objects/workloads.js'
import { couldHaveMade, Template } from '../../kube/template.js'
import { REVISION_HASH_LABEL } from '../../kube/well-known.js'
import { Revision, revisionHash } from './revision.js'
import type { WorkloadDeps } from './workload.js'
import { Workload } from './workload.js'

/** The base class of StatefulSet and DaemonSet, whose pods have a label that names their template's revision. */
export abstract class RevisedWorkload extends Workload {
  abstract readonly object: StatefulSetObject | DaemonSetObject
  /** The template as written, without what the controller adds. */
  readonly template: Template
  /** An internal id for the newest template. A pod is current if its revision label maps to this key. */
  readonly templateKey: string = 'stored'
  /** The template key for each value of the revision label. */
  readonly #keysByLabel = new JournalledMap<string | undefined, string>(this.journal)
  readonly #revisionsByKey = new JournalledMap<string, Revision>(this.journal)
  /** Earlier templates by key, so that a rollback finds its old key. */
  readonly #earlier = new JournalledMap<string, Template>(this.journal)
  /** How the latest rollout would end if nothing more happened. */
  readonly progress: 'complete' | 'stalled' | undefined = undefined

  constructor(deps: WorkloadDeps, entry: Entry) {
    super(deps, entry)
    this.template = Template.of(entry)
  }

  /** The value of the revision label for a hash: a StatefulSet puts its own name before it. */
  protected abstract labelFor(hash: string): string

  /** The template as the controller hands it to the API server. */
  protected completed(template: PodTemplate): PodTemplate {
    return template
  }

  /** Whether the object's status shows that pods with this revision label have an old template. */
  protected isKnownToBeOld(_label: string | undefined): boolean {
    return false
  }

  #register(label: string | undefined, key: string, template: PodTemplate): Revision {
    const labels: Labels = label === undefined ? {} : { [REVISION_HASH_LABEL]: label }
    const owner = this.referenceToSelf
    const revision = new Revision(this.deps, this.namespace, owner, this.completed(template), labels)
    this.#keysByLabel.set(label, key)
    this.#revisionsByKey.set(key, revision)
    return revision
  }

  override afterLoad(): void {
    for (const pod of this.pods) {
      // Without revisions, running pods count as current.
      this.#learn(pod, (label, record) => this.isKnownToBeOld(label) || this.#hasSuccessor(record))?.learnFrom(pod)
    }
  }

  /** Works out whether a pod that is about to be adopted has the newest template. One without a revision does not. */
  learnRevisionOf(orphan: Pod): void {
    const mayBeCurrent = couldHaveMade(this.template.object, orphan.shape.spec, this.kind === 'DaemonSet')
    this.#learn(orphan, (label) => label === undefined || !mayBeCurrent || this.isChange('unknown'))
  }

  /** Registers a pod's revision, if it is new. `seemsOld` decides if no ControllerRevision can be compared with the template. */
  #learn(
    pod: Pod,
    seemsOld: (label: string | undefined, record: ObjectOf<'ControllerRevision'> | undefined) => boolean,
  ): Revision | undefined {
    const label = own(pod.shape.labels, REVISION_HASH_LABEL)
    if (this.#keysByLabel.has(label)) return undefined
    const name = label?.startsWith(`${this.name}-`) ? label : `${this.name}-${label}`
    const record = this.deps.cluster.objects.entry('ControllerRevision', name, this.namespace)
    const recorded = record?.object.data?.spec?.template && Template.of(record)
    const comparison = recorded && !this.template.isFromPod ? this.template.compare(recorded) : 'unknown'
    const isOld = comparison === 'unknown' ? seemsOld(label, record?.object) : comparison === 'changed'
    const key = isOld ? `old ${label}` : this.templateKey
    if (isOld && recorded) this.#earlier.set(key, recorded)
    return this.#register(label, key, (recorded ?? this.template).object)
  }

  #hasSuccessor(record: ObjectOf<'ControllerRevision'> | undefined): boolean {
    if (!record || this.template.isFromPod) return false
    return this.deps.cluster.objects.list('ControllerRevision', this.namespace).some(({ metadata, revision = 0 }) => {
      const owner = controllerOf(metadata)
      const isOwn = owner?.name === this.name && this.deps.cluster.registry.find(owner) === this.definition
      return isOwn && revision > (record.revision ?? 0)
    })
  }

  protected templateKeyOfPod({ shape }: Pod): string | undefined {
    return this.#keysByLabel.get(own(shape.labels, REVISION_HASH_LABEL))
  }

  protected isCurrent(pod: Pod): boolean {
    return this.templateKeyOfPod(pod) === this.templateKey
  }

  /** The revision with this key, or else the newest. */
  protected revisionFor(key = this.templateKey): Revision {
    const known = this.#revisionsByKey.get(key) ?? this.#revisionsByKey.get(this.templateKey)
    if (known) return known
    return this.#register(
      this.labelFor(revisionHash(this.title, this.#keysByLabel.size)),
      this.templateKey,
      this.template.object,
    )
  }

  protected retemplate(applied: Entry): void {
    const template = Template.of(applied)
    // Scaling leaves the template as it is, however little is known of it.
    const isWritten = template.object !== this.template.object
    if (isWritten && this.isChange(this.template.compare(template))) {
      const [earlier] = [...this.#earlier].find(([, each]) => each.compare(template) === 'same') ?? []
      this.#earlier.set(this.templateKey, this.template)
      this.set('templateKey', earlier ?? `applied ${this.#earlier.size}`)
      this.set('isChanged', true)
    } else if (isWritten && this.template.isFromPod) {
      for (const [label, key] of this.#keysByLabel)
        if (key === this.templateKey) this.#register(label, key, template.object)
    }
    this.set('metadata', applied.object.metadata)
    this.set('template', template)
  }

  override get minReadySeconds(): number {
    return this.object.spec.minReadySeconds ?? 0
  }

  override get updated(): number {
    return this.pods.filter((pod) => pod.node && !pod.terminating && this.isCurrent(pod)).length
  }

  override get outdatedPods(): readonly Pod[] {
    return this.pods.filter((pod) => !this.isCurrent(pod))
  }

  override get rollout(): 'complete' | 'stalled' | undefined {
    return this.replacesOldPods && !this.deleted ? this.progress : undefined
  }

  override get replacesOldPods(): boolean {
    return this.object.spec.updateStrategy?.type !== 'OnDelete'
  }

  protected recordOldPods(): void {
    if (this.replacesOldPods && this.progress !== 'stalled') this.set('progress', 'stalled')
    // An operator may delete the old pods itself.
    if (this.root.replacesOldPods || this.replacesOldPods || !this.isChanged) return
    const message = `${this.title} updates OnDelete, so its pods keep their old template until they are deleted.`
    this.deps.cluster.notes.add('on-delete', message)
  }
}
