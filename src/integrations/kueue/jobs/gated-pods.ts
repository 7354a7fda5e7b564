import { JournalledList } from '../../../cluster/journalled.js'
import type { Pod } from '../../../cluster/pod.js'
import type { PodShape } from '../../../cluster/pod-shape.js'
import { groupBy, own, sumOf } from '../../../kube/collections.js'
import { digest } from '../../../kube/digest.js'
import { identityOf } from '../../../kube/kinds.js'
import type { Metadata } from '../../../kube/objects/meta.js'
import type { Termination } from '../../../simulation/events.js'
import type { Workload } from '../../../simulation/workloads/workload.js'
import { injected } from '../injection.js'
import {
  ADMISSION_GATE,
  FAST_ADMISSION_ANNOTATION,
  GROUP_SIZE_ANNOTATION,
  POD_GROUP,
  POD_SET_LABEL,
} from '../labels.js'
import { MAIN, podSetOfShape, podSetsIn, type QueuedPodSet, setOfPod } from '../pod-sets.js'
import { hasGate } from '../topology/ungate.js'
import { QueuedJob, type Reservation } from './queued-job.js'

const GROUP_INDEX_LABEL = 'leaderworkerset.sigs.k8s.io/group-index'

/** The pods that are admitted together. */
export interface PodGroup {
  readonly key: string
  readonly name: string
  /** For a StatefulSet or a group of a LeaderWorkerSet: the workload that says which pods it has, and its index there. */
  readonly definedBy?: { readonly workload: Workload; readonly index: number } | undefined
}

export function groupNameOf({ labels, annotations }: Pick<Metadata, 'labels' | 'annotations'>): string | undefined {
  return own(labels, POD_GROUP) ?? own(annotations, POD_GROUP)
}

/** The group of a pod. `manager` is its Deployment, StatefulSet or LeaderWorkerSet, if Kueue manages that. */
export function groupOf(pod: Pod, manager: Workload | undefined): PodGroup {
  if (manager && manager.key.kind !== 'Deployment') {
    const index = Number(own(pod.shape.labels, GROUP_INDEX_LABEL) ?? 0)
    const name = `${manager.name}-${String(index).padStart(6, '0')}`
    return { key: `${identityOf(manager.key)}/${index}`, name, definedBy: { workload: manager, index } }
  }
  const name = groupNameOf(pod.shape)
  return name ? { key: `group ${pod.shape.namespace}/${name}`, name } : { key: `Pod ${pod.key}`, name: pod.name }
}

/** The pods of a group that ask for the same make one pod set. */
function roleOf({ labels, spec, demands }: PodShape): string {
  const asked = [[...demands.requests], spec.nodeSelector, spec.affinity?.nodeAffinity, spec.tolerations]
  return own(labels, POD_SET_LABEL) ?? digest(JSON.stringify(asked)).slice(0, 8)
}

/** One pod, or a group of them, that exists already and waits behind a scheduling gate. */
export class GatedPods extends QueuedJob {
  readonly root: Workload
  readonly pods: JournalledList<Pod>
  readonly #group: PodGroup
  readonly #first: PodShape

  constructor(first: Pod, root: Workload, group: PodGroup, localQueue: string, queuedAt: number) {
    super(root.deps.cluster, { ...group, namespace: root.namespace, title: root.title, localQueue, queuedAt })
    this.root = root
    this.pods = new JournalledList(root.journal)
    this.#group = group
    this.#first = first.shape
  }

  get metadata(): Pick<Metadata, 'labels' | 'annotations'> {
    return this.pods.items.at(-1)?.shape ?? this.#first
  }

  /** Whether Kueue itself makes the group, from a StatefulSet or LeaderWorkerSet. */
  get isDerived(): boolean {
    return this.#group.definedBy !== undefined
  }

  get #live(): Pod[] {
    return this.pods.items.filter(({ terminating }) => !terminating)
  }

  get #groups(): number {
    const { workload } = this.#group.definedBy ?? {}
    return workload?.key.kind === 'StatefulSet' ? Math.min(1, workload.desired) : (workload?.scale ?? 1)
  }

  /** A pod holds its quota until it has gone. A group that a workload defines outlasts its pods. */
  get hasEnded(): boolean {
    const { definedBy } = this.#group
    const isWanted = definedBy !== undefined && definedBy.index < this.#groups
    return !isWanted && (this.reservation ? this.pods.items : this.#live).length === 0
  }

  get #size(): number {
    return groupNameOf(this.#first) ? Number(own(this.#first.annotations, GROUP_SIZE_ANNOTATION)) || 1 : 1
  }

  get isReady(): boolean {
    return sumOf(this.pods, ({ ready }) => Number(ready)) >= sumOf(this.podSets, ({ count }) => count)
  }

  get #isFast(): boolean {
    return own(this.#first.annotations, FAST_ADMISSION_ANNOTATION) === 'true'
  }

  override get whyIncomplete(): string | undefined {
    const { length } = this.#live
    if (this.isDerived || this.#isFast || length >= this.#size) return undefined
    return `its pod group is incomplete: ${this.name} has ${length} of its ${this.#size} pods`
  }

  readPodSets(): readonly QueuedPodSet[] {
    const { definedBy } = this.#group
    const entry = definedBy && this.cluster.objects.find(definedBy.workload.key)
    if (entry && this.#groups > 0) return podSetsIn(entry, this.cluster, this.#groups)
    if (this.#isFast || this.#size === 1) return [podSetOfShape(MAIN, this.#size, this.#first)]
    return [...groupBy(this.#live.slice(0, this.#size), ({ shape }) => roleOf(shape))].map(([role, pods]) => ({
      ...podSetOfShape(role, pods.length, (pods[0] as Pod).shape),
      includes: (shape) => roleOf(shape) === role,
    }))
  }

  /** Takes the gate off as many pods as have been admitted. */
  start({ admission, injections }: Reservation): void {
    const live = this.#live
    const gated = live.filter((pod) => hasGate(pod, ADMISSION_GATE))
    const free = sumOf(admission.podSets, ({ count }) => count) - (live.length - gated.length)
    for (const pod of gated.slice(0, Math.max(0, free))) {
      const injection = injections.get(setOfPod(this.podSets, pod.shape)?.name ?? MAIN)
      if (injection) this.root.deps.pods.update(pod, injected(pod.shape, injection))
    }
  }

  /** A gate cannot be put back, so Kueue deletes the pods, and their owner may make new ones. */
  stop(eviction?: Termination): void {
    if (eviction) for (const pod of this.#live) this.root.deps.pods.terminate(pod, eviction)
  }
}
