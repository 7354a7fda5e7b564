import type { Pod } from '../../cluster/pod.js'
import { own, sumOf } from '../../kube/collections.js'
import { isInferred } from '../../kube/inferred.js'
import type { Entry } from '../../kube/kinds.js'
import type { Metadata } from '../../kube/objects/meta.js'
import type { DeploymentObject } from '../../kube/objects/workloads.js'
import { restartsOf } from '../../kube/restarts.js'
import { Template } from '../../kube/template.js'
import { epochSeconds } from '../../kube/time.js'
import { TEMPLATE_HASH_LABEL } from '../../kube/well-known.js'
import { plural } from '../../kube/wording.js'
import { quotaRuling } from '../admission/object-quota.js'
import { checkPodLimit } from './pod-limit.js'
import { ReplicaSet } from './replica-set.js'
import { revisionHash } from './revision.js'
import { DEFAULT_ROLLOUT_LIMIT, rolloutLimitsOf, scaleInProportion, stepRollout } from './rolling-update.js'
import { Stage } from './stages.js'
import type { WorkloadDeps } from './workload.js'
import { type SamplePod, Workload, type WorkloadProblem } from './workload.js'

/** A ReplicaSet's revision number within its Deployment. */
export function revisionOf({ annotations }: Metadata): number {
  return Number(own(annotations, 'deployment.kubernetes.io/revision') ?? 0)
}

/** A Deployment: it makes a ReplicaSet for each template, and moves the replicas from the old ones to the newest. */
export class Deployment extends Workload {
  readonly object: DeploymentObject
  readonly template: Template
  /** The ReplicaSet that has the Deployment's template, if there is one yet. */
  readonly current: ReplicaSet | undefined = undefined
  /** The Deployment's ReplicaSets, oldest first. */
  readonly sets: readonly ReplicaSet[] = []
  /** The number of replicas that the sets were last scaled for. */
  readonly scaledFor: number
  /** How the latest rollout would end if nothing more happened. */
  readonly progress: 'complete' | 'stalled' | undefined = undefined

  constructor(deps: WorkloadDeps, entry: Entry<'Deployment'>) {
    super(deps, entry)
    this.object = entry.object
    this.template = Template.of(entry)
    this.scaledFor = this.replicas
  }

  override adopt(child: Workload): void {
    if (!(child instanceof ReplicaSet) || child.key.kind !== 'ReplicaSet') return
    child.setParent(this)
    this.journal.push(this.sets, child)
  }

  override afterLoad(): void {
    const createdAt = ({ metadata, pods }: ReplicaSet) =>
      epochSeconds(metadata.creationTimestamp) || (pods[0]?.createdAt ?? 0)
    this.set(
      'sets',
      this.sets.toSorted((a, b) => createdAt(a) - createdAt(b)),
    )
    const inferred = this.sets.filter((set) => isInferred(set.metadata))
    const stored = this.sets.filter((set) => !inferred.includes(set))
    stored.sort((a, b) => revisionOf(a.metadata) - revisionOf(b.metadata))
    // Sets that differ only in what a snapshot leaves out are told apart by their revisions. Without its ReplicaSet,
    // nothing says which template a pod came from: the newest pods count as current.
    this.set('current', stored.findLast((set) => this.template.compare(set.template) !== 'changed') ?? inferred.at(-1))
  }

  get newest(): ReplicaSet | undefined {
    return this.current?.deleted ? undefined : this.current
  }

  get #old(): ReplicaSet[] {
    const { newest } = this
    return this.sets.filter((set) => set !== newest && !set.deleted)
  }

  override get ownsPods(): boolean {
    return false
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

  override get minReadySeconds(): number {
    return this.object.spec.minReadySeconds ?? 0
  }

  override get allPods(): readonly Pod[] {
    return this.sets.reduce<Pod[]>((all, set) => all.concat(set.pods), [])
  }

  override get updated(): number {
    return this.newest?.placed ?? 0
  }

  override get problem(): WorkloadProblem | undefined {
    return this.ownProblem ?? this.newest?.ownProblem ?? this.sets.find((set) => set.ownProblem)?.ownProblem
  }

  override get rollout(): 'complete' | 'stalled' | undefined {
    return this.deleted || this.object.spec.paused ? undefined : this.progress
  }

  override get whyStuck(): string | undefined {
    if (this.object.spec.paused && this.active < this.desired && this.sets.every((set) => set.replicas === 0)) {
      return 'It is paused, so it makes no ReplicaSet.'
    }
    if (this.rollout !== 'stalled') return undefined
    const { strategy } = this.object.spec
    const oldPods = sumOf(this.#old, (set) => set.pods.length)
    if (strategy?.type === 'Recreate') {
      return oldPods > 0
        ? `Recreate waits for ${plural(oldPods, 'old pod')} to go.`
        : 'Recreate has already removed the old pods.'
    }
    if (oldPods === 0 || this.ownProblem) return undefined
    const { maxUnavailable } = rolloutLimitsOf(this.object, this.desired)
    const written = strategy?.rollingUpdate?.maxUnavailable ?? DEFAULT_ROLLOUT_LIMIT
    if (maxUnavailable > 0) return `maxUnavailable (${maxUnavailable}) is used up, so no more old pods may leave.`
    const zero = typeof written === 'number' ? 'is 0' : `(${written} of ${this.desired}) rounds down to 0`
    return `maxUnavailable ${zero}, so no old pod may leave.`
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
        this.#old.find((set) => set.template.compare(template) === 'same'),
      )
    } else if (isWritten && known.isFromPod && newest) {
      newest.retemplate(withHash(template, own(known.object.metadata?.labels, TEMPLATE_HASH_LABEL) ?? ''))
    }
    if (replicas !== this.replicas || hasChanged) this.set('isChanged', true)
    if (paused && hasChanged) {
      this.deps.cluster.notes.add('paused', `${this.title} is paused, so its new template does not roll out.`)
    }
    this.set('object', entry.object)
    this.set('template', template)
  }

  /** Returns `undefined` if a quota refuses the ReplicaSet, which is then the Deployment's problem. */
  #createNewest(): ReplicaSet | undefined {
    const { cluster, api, doubts } = this.deps
    const { namespace } = this
    const hash = revisionHash(this.title, this.sets.length)
    const template = withHash(this.template, hash)
    const { selector } = this.object.spec
    const object = {
      apiVersion: 'apps/v1',
      kind: 'ReplicaSet',
      metadata: { name: `${this.name}-${hash}`, namespace, ownerReferences: [this.referenceToSelf] },
      spec: {
        replicas: 0,
        selector: { ...selector, matchLabels: { ...selector?.matchLabels, [TEMPLATE_HASH_LABEL]: hash } },
        template: template.object,
      },
    }
    const definition = cluster.registry.get('ReplicaSet')
    const { refusal, caveat } = quotaRuling({ definition, objects: [object], subject: 'the new ReplicaSet' }, cluster)
    if (refusal) return this.reject({ code: 'quota', message: refusal })
    if (caveat) doubts.raise(caveat, this)
    api.create(object, template.digests && [template.digests])
    // The Deployment has adopted the new set during `create`, through its owner reference.
    const set = this.sets.at(-1) as ReplicaSet
    this.set('current', set)
    return set
  }

  /** Applies a change of `replicas`. Kubernetes does this before a rollout, so changing both first adds old pods. */
  #rescale(): void {
    const active = this.sets.filter((set) => set.replicas > 0 && !set.deleted)
    const only = active.length === 0 && this.object.spec.paused ? (this.newest ?? this.sets.at(-1)) : active[0]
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
    if (this.object.spec.paused || (isInferred(this.object.metadata) && restartsOf(this.template.object) === 0)) return
    const old = this.#old
    this.#trackRollout(old)

    if (this.object.spec.strategy?.type === 'Recreate') {
      if (old.some((set) => set.replicas > 0)) this.permitOutage()
      for (const set of old) set.scaleTo(0)
      if (old.every((set) => set.pods.length === 0)) (this.newest ?? this.#createNewest())?.scaleTo(this.desired)
    } else if (this.sets.every((set) => set.active <= set.desired)) {
      const newest = this.newest ?? this.#createNewest()
      if (newest) stepRollout(newest, old, rolloutLimitsOf(this.object, this.desired))
    }
  }

  samplePods(): SamplePod[] {
    const newest = this.newest ?? this.#createNewest()
    return newest?.samplePods() ?? [{ name: this.name, admitted: { refusal: this.ownProblem?.message ?? '' } }]
  }
}

function withHash({ object, digests }: Template, hash: string): Template {
  const labels = { ...object.metadata?.labels, [TEMPLATE_HASH_LABEL]: hash }
  return new Template({ ...object, metadata: { ...object.metadata, labels } }, digests)
}
