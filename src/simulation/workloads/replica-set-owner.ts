import type { Pod } from '../../cluster/pod.js'
import { sumOf } from '../../kube/collections.js'
import { INFERRED } from '../../kube/inferred.js'
import { type ApiKind, apiVersionOf, type Entry } from '../../kube/kinds.js'
import type { LabelSelector, Labels, Metadata, OwnerReference } from '../../kube/objects/meta.js'
import { Template } from '../../kube/template.js'
import { epochSeconds } from '../../kube/time.js'
import { quotaRuling } from '../admission/object-quota.js'
import { ReplicaSet } from './replica-set.js'
import { revisionHash } from './revision.js'
import { type SamplePod, Workload, type WorkloadProblem } from './workload.js'

/** The most pods that a rollout asks for at once, and the step at which it does. */
export interface Peak {
  readonly pods: number
  readonly step: string
}

export function withLabels({ object, digests }: Template, added: Labels): Template {
  const labels = { ...object.metadata?.labels, ...added }
  return new Template({ ...object, metadata: { ...object.metadata, labels } }, digests)
}

/** Infers an owner from its ReplicaSets: the sum of their replicas, and the template of the newest. */
export function inferFromSets(
  definition: ApiKind,
  { name }: OwnerReference,
  dependents: readonly Entry[],
  revisionOf: (metadata: Metadata) => number,
) {
  const sets = dependents.filter((entry) => entry.kind === 'ReplicaSet')
  const newest = sets.toSorted((a, b) => revisionOf(a.object.metadata) - revisionOf(b.object.metadata)).at(-1)
  if (!newest) return undefined
  const { selector, template = {} } = newest.object.spec
  const { [definition.templateHashLabel ?? '']: _hash, ...matchLabels } = selector?.matchLabels ?? {}
  const replicas = sumOf(sets, ({ object }) => object.spec.replicas ?? 1)
  const metadata = { name, namespace: newest.object.metadata.namespace, annotations: INFERRED }
  const spec = { replicas, selector: { ...selector, matchLabels }, template }
  const object = { apiVersion: apiVersionOf(definition), kind: definition.kind, metadata, spec }
  return { object, digests: newest.digests }
}

/** A workload that makes a ReplicaSet for each of its templates, as a Deployment does. */
export abstract class ReplicaSetOwner extends Workload {
  abstract readonly object: {
    readonly metadata: Metadata
    readonly spec: { readonly replicas?: number; readonly minReadySeconds?: number; readonly paused?: boolean }
  }
  /** The ReplicaSet that has the workload's template, if there is one yet. */
  readonly current: ReplicaSet | undefined = undefined
  /** The workload's ReplicaSets, oldest first. */
  readonly sets: readonly ReplicaSet[] = []
  /** How the latest rollout would end if nothing more happened. */
  readonly progress: 'complete' | 'stalled' | undefined = undefined

  /** Makes the `current` set. Returns `undefined` if it cannot, which is then the workload's problem. */
  protected abstract createNewest(): ReplicaSet | undefined

  /** For a kind that restarts by replacing its pods, and not through a new template: begins to do that. */
  restartPods?(): void

  /** For a rollout that goes in steps: its peak, and the step at which it sticks if it does. */
  get stepsTaken(): { readonly peak?: Peak; readonly stuckAt?: string } {
    return {}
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
  }

  get newest(): ReplicaSet | undefined {
    return this.current?.deleted ? undefined : this.current
  }

  protected get oldSets(): ReplicaSet[] {
    const { newest } = this
    return this.sets.filter((set) => set !== newest && !set.deleted)
  }

  override get ownsPods(): boolean {
    return false
  }

  get isPaused(): boolean {
    return this.object.spec.paused === true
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

  protected notePaused(): void {
    this.deps.cluster.notes.add('paused', `${this.title} is paused, so its new template does not roll out.`)
  }

  /** The hash for the next ReplicaSet. */
  protected get freshHash(): string {
    return revisionHash(this.title, this.sets.length)
  }

  /** Makes a ReplicaSet of no replicas. Returns `undefined` if a quota refuses it, which is then the workload's problem. */
  protected createSet(hash: string, template: Template, selector: LabelSelector | undefined): ReplicaSet | undefined {
    const { cluster, api, doubts } = this.deps
    const { templateHashLabel = '' } = this.definition
    const object = {
      apiVersion: 'apps/v1',
      kind: 'ReplicaSet',
      metadata: { name: `${this.name}-${hash}`, namespace: this.namespace, ownerReferences: [this.referenceToSelf] },
      spec: {
        replicas: 0,
        selector: { ...selector, matchLabels: { ...selector?.matchLabels, [templateHashLabel]: hash } },
        template: template.object,
      },
    }
    const definition = cluster.registry.get('ReplicaSet')
    const { refusal, caveat } = quotaRuling({ definition, objects: [object], subject: 'the new ReplicaSet' }, cluster)
    if (refusal) return this.reject({ code: 'quota', message: refusal })
    if (caveat) doubts.raise(caveat, this)
    api.create(object, template.digests && [template.digests])
    // The workload has adopted the new set during `create`, through its owner reference.
    return this.sets.at(-1)
  }

  samplePods(): SamplePod[] {
    const newest = this.newest ?? this.createNewest()
    return newest?.samplePods() ?? [{ name: this.name, admitted: { refusal: this.ownProblem?.message ?? '' } }]
  }
}
