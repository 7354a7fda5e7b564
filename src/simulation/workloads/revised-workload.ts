import type { Pod } from '../../cluster/pod.js'
import { own } from '../../kube/collections.js'
import type { Labels, Metadata } from '../../kube/objects/meta.js'
import type { PodTemplate } from '../../kube/objects/pod.js'
import type { DaemonSetObject, StatefulSetObject } from '../../kube/objects/workloads.js'
import { REVISION_HASH_LABEL } from '../../kube/well-known.js'
import type { Simulation } from '../simulation.js'
import { isInferred, noteUnknownTemplate } from './inferred-owners.js'
import { keepingAnnotationsOf, Revision, templateKey } from './revision.js'
import { Workload } from './workload.js'

/** What StatefulSets and DaemonSets share: each pod has a label that names the revision which it was made from. */
export abstract class RevisedWorkload extends Workload {
  abstract object: StatefulSetObject | DaemonSetObject
  /** As written, without what the controller adds. */
  template: PodTemplate
  key: string
  /** The template key that each value of the label stands for. */
  readonly #keysByLabel = new Map<string | undefined, string>()
  readonly #revisionsByKey = new Map<string, Revision>()
  /** How the latest rollout would end if nothing more happened. */
  progress: 'complete' | 'stalled' | undefined = undefined

  constructor(sim: Simulation, kind: string, metadata: Metadata, template: PodTemplate) {
    super(sim, kind, metadata)
    this.template = template
    this.key = templateKey(template)
  }

  /** The value of the revision label for a hash: a StatefulSet puts its own name before it. */
  protected abstract labelFor(hash: string): string

  /** The template as the controller hands it to the API server. */
  protected completed(template: PodTemplate): PodTemplate {
    return template
  }

  /** Whether the object itself shows that pods with this label are not of its template. */
  protected isKnownToBeOld(_label: string | undefined): boolean {
    return false
  }

  #register(label: string | undefined, key: string, template: PodTemplate): Revision {
    const labels: Labels = label === undefined ? {} : { [REVISION_HASH_LABEL]: label }
    const owner = this.referenceToSelf('apps/v1')
    const revision = new Revision(this.sim, this.namespace, owner, this.completed(template), labels)
    this.journal.put(this.#keysByLabel, label, key)
    this.journal.put(this.#revisionsByKey, key, revision)
    return revision
  }

  override takeStock(): void {
    for (const { shape } of this.pods) {
      const label = own(shape.labels, REVISION_HASH_LABEL)
      if (this.#keysByLabel.has(label)) continue
      const name = label?.startsWith(`${this.name}-`) ? label : `${this.name}-${label}`
      const recorded = this.sim.cluster.objects.get('ControllerRevision', name, this.namespace)?.data?.spec?.template
      // Without revisions, running pods count as current.
      const key = recorded ? templateKey(recorded) : this.isKnownToBeOld(label) ? `old ${label}` : this.key
      this.#register(label, key, recorded ?? this.template).exemplar = shape
    }
  }

  protected keyOfPod({ shape }: Pod): string | undefined {
    return this.#keysByLabel.get(own(shape.labels, REVISION_HASH_LABEL))
  }

  protected isCurrent(pod: Pod): boolean {
    return this.keyOfPod(pod) === this.key
  }

  /** The revision with this key, or else the newest. */
  protected revisionFor(key = this.key): Revision {
    const known = this.#revisionsByKey.get(key) ?? this.#revisionsByKey.get(this.key)
    return known ?? this.#register(this.labelFor(this.key), this.key, this.template)
  }

  protected retemplate(applied: PodTemplate, metadata: Metadata): void {
    const template = keepingAnnotationsOf(this.template, applied)
    const key = templateKey(template)
    if (isInferred(this.metadata)) {
      noteUnknownTemplate(this)
      for (const [label, old] of this.#keysByLabel) if (old === this.key) this.#register(label, key, template)
    } else if (key !== this.key) {
      this.set('altered', true)
    }
    this.set('metadata', metadata)
    this.set('template', template)
    this.set('key', key)
  }

  override get minReadySeconds(): number {
    return this.object.spec.minReadySeconds ?? 0
  }

  override get updated(): number {
    return this.pods.filter((pod) => pod.node && !pod.terminating && this.isCurrent(pod)).length
  }

  override get rollout(): 'complete' | 'stalled' | undefined {
    return this.rolls && !this.deleted ? this.progress : undefined
  }

  /** Whether the controller itself replaces the pods of an old template. */
  protected get rolls(): boolean {
    return this.object.spec.updateStrategy?.type !== 'OnDelete'
  }

  protected noticeOldPods(): void {
    if (this.rolls && this.progress !== 'stalled') this.set('progress', 'stalled')
    if (this.rolls || !this.altered) return
    const message = `${this.title} updates OnDelete, so its pods keep their old template until they are deleted.`
    this.sim.cluster.notes.add('on-delete', message)
  }
}
