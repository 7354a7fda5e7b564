import { own, sumOf } from '../../kube/collections.js'
import { isInferred } from '../../kube/inferred.js'
import type { Entry } from '../../kube/kinds.js'
import type { Metadata } from '../../kube/objects/meta.js'
import type { DeploymentObject } from '../../kube/objects/workloads.js'
import { restartsOf } from '../../kube/restarts.js'
import { Template } from '../../kube/template.js'
import { TEMPLATE_HASH_LABEL } from '../../kube/well-known.js'
import { plural } from '../../kube/wording.js'
import { checkPodLimit } from './pod-limit.js'
import type { ReplicaSet } from './replica-set.js'
import { ReplicaSetOwner, withLabels } from './replica-set-owner.js'
import { rolloutLimitsOf, scaleInProportion, stepRollout, whyNoOldPodLeaves } from './rolling-update.js'
import { Stage } from './stages.js'
import type { WorkloadDeps } from './workload.js'

/** A ReplicaSet's revision number within its Deployment. */
export function revisionOf({ annotations }: Metadata): number {
  return Number(own(annotations, 'deployment.kubernetes.io/revision') ?? 0)
}

/** A Deployment: it makes a ReplicaSet for each template, and moves the replicas from the old ones to the newest. */
export class Deployment extends ReplicaSetOwner {
  readonly object: DeploymentObject
  readonly template: Template
  /** The number of replicas that the sets were last scaled for. */
  readonly scaledFor: number

  constructor(deps: WorkloadDeps, entry: Entry<'Deployment'>) {
    super(deps, entry)
    this.object = entry.object
    this.template = Template.of(entry)
    this.scaledFor = this.replicas
  }

  override afterLoad(): void {
    super.afterLoad()
    const inferred = this.sets.filter((set) => isInferred(set.metadata))
    const stored = this.sets.filter((set) => !inferred.includes(set))
    stored.sort((a, b) => revisionOf(a.metadata) - revisionOf(b.metadata))
    // Sets that differ only in what a snapshot leaves out are told apart by their revisions. Without its ReplicaSet,
    // nothing says which template a pod came from: the newest pods count as current.
    this.set('current', stored.findLast((set) => this.template.compare(set.template) !== 'changed') ?? inferred.at(-1))
  }

  override get rollout(): 'complete' | 'stalled' | undefined {
    return this.deleted || this.isPaused ? undefined : this.progress
  }

  override get whyStuck(): string | undefined {
    if (this.isPaused && this.active < this.desired && this.sets.every((set) => set.replicas === 0)) {
      return 'It is paused, so it makes no ReplicaSet.'
    }
    if (this.rollout !== 'stalled') return undefined
    const { strategy } = this.object.spec
    const oldPods = sumOf(this.oldSets, (set) => set.pods.length)
    if (strategy?.type === 'Recreate') {
      return oldPods > 0
        ? `Recreate waits for ${plural(oldPods, 'old pod')} to go.`
        : 'Recreate has already removed the old pods.'
    }
    if (oldPods === 0 || this.ownProblem) return undefined
    return whyNoOldPodLeaves(strategy?.rollingUpdate, this.desired)
  }

  update(entry: Entry<'Deployment'>): void {
    const { replicas = 1, paused } = entry.object.spec
    const { newest } = this
    const template = Template.of(entry)
    const known = isInferred(this.object.metadata) && newest ? newest.template : this.template
    // Scaling leaves the template as it is, however little is known of it.
    const isWritten = template.object !== this.template.object
    const hasChanged = isWritten && this.isChange(known.compare(template))
    if (hasChanged) {
      this.set(
        'current',
        this.oldSets.find((set) => set.template.compare(template) === 'same'),
      )
    } else if (isWritten && known.isFromPod && newest) {
      newest.retemplate(withHash(template, own(known.object.metadata?.labels, TEMPLATE_HASH_LABEL) ?? ''))
    }
    if (replicas !== this.replicas || hasChanged) this.set('isChanged', true)
    if (paused && hasChanged) this.notePaused()
    this.set('object', entry.object)
    this.set('template', template)
  }

  protected createNewest(): ReplicaSet | undefined {
    const hash = this.freshHash
    const set = this.createSet(hash, withHash(this.template, hash), this.object.spec.selector)
    if (set) this.set('current', set)
    return set
  }

  /** Applies a change of `replicas`. Kubernetes does this before a rollout, so changing both first adds old pods. */
  #rescale(): void {
    const active = this.sets.filter((set) => set.replicas > 0 && !set.deleted)
    const only = active.length === 0 && this.isPaused ? (this.newest ?? this.sets.at(-1)) : active[0]
    if (active.length > 1) scaleInProportion(active, rolloutLimitsOf(this.object, this.desired))
    else only?.scaleTo(this.desired)
    this.set('scaledFor', this.desired)
    this.deps.workloads.requeue(this)
  }

  #trackRollout(old: readonly ReplicaSet[]): void {
    if (old.some((set) => set.replicas > 0 || set.active > 0)) {
      if (this.progress !== 'stalled') this.set('progress', 'stalled')
    } else if (this.progress === 'stalled' && (this.newest?.countFrom(Stage.starting) ?? 0) >= this.desired) {
      this.set('progress', 'complete')
    }
  }

  reconcile(): void {
    checkPodLimit(this)
    if (this.deleted) return
    if (this.scaledFor !== this.desired) {
      this.#rescale()
      return
    }
    // The strategy of an inferred Deployment is unknown, so its sets stay as they were found until it is restarted.
    if (this.isPaused || (isInferred(this.object.metadata) && restartsOf(this.template.object) === 0)) return
    const old = this.oldSets
    this.#trackRollout(old)

    if (this.object.spec.strategy?.type === 'Recreate') {
      if (old.some((set) => set.replicas > 0)) this.permitOutage()
      for (const set of old) set.scaleTo(0)
      if (old.every((set) => set.pods.length === 0)) (this.newest ?? this.createNewest())?.scaleTo(this.desired)
    } else if (this.sets.every((set) => set.active <= set.desired)) {
      const newest = this.newest ?? this.createNewest()
      if (newest) stepRollout(newest, old, rolloutLimitsOf(this.object, this.desired))
    }
  }
}

function withHash(template: Template, hash: string): Template {
  return withLabels(template, { [TEMPLATE_HASH_LABEL]: hash })
}
