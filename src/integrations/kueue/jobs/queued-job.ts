import type { Cluster } from '../../../cluster/cluster.js'
import type { Pod } from '../../../cluster/pod.js'
import type { Metadata } from '../../../kube/objects/meta.js'
import type { Termination } from '../../../simulation/events.js'
import type { Workload } from '../../../simulation/workloads/workload.js'
import type { Injection } from '../injection.js'
import type { WorkloadObject } from '../objects.js'
import { type QueuedPodSet, storedPodSets } from '../pod-sets.js'
import type { Admission } from '../quota/workload.js'

/** The quota that a job holds, and what follows from it. */
export interface Reservation {
  readonly admission: Admission
  /** By the name of a pod set. */
  readonly injections: ReadonlyMap<string, Injection>
  /** The admission checks that it has yet to pass before it starts. */
  readonly awaitedChecks: readonly string[]
  /** The titles of the jobs that were evicted for it. */
  readonly preempted: readonly string[]
}

export interface JobIdentity {
  readonly key: string
  readonly namespace: string
  readonly name: string
  readonly title: string
  readonly localQueue: string
  /** When it joined its queue, in seconds since 1970. */
  readonly queuedAt: number
}

/** What Kueue admits as one, and keeps a Workload object for. Every field changes through the journal. */
export abstract class QueuedJob implements JobIdentity {
  readonly cluster: Cluster
  readonly key: string
  readonly namespace: string
  readonly name: string
  readonly title: string
  readonly localQueue: string
  readonly queuedAt: number
  /** The top owner of its pods, if the input has one. */
  abstract readonly root: Workload | undefined
  /** Its Workload in the input. */
  readonly stored: WorkloadObject | undefined = undefined
  /** The priority that its stored Workload records, for as long as that holds. */
  readonly storedPriority: number | undefined = undefined
  /** What it asked for when it was last put in line. */
  readonly podSets: readonly QueuedPodSet[] = []
  readonly reservation: Reservation | undefined = undefined
  /** The titles of the jobs that have been evicted for it, while it waits. */
  readonly victims: readonly string[] = []
  /** Why its Workload is not active. */
  readonly deactivation: string | undefined = undefined
  /** How often it has been evicted because its pods were not ready. */
  readonly timeouts: number = 0
  /** Set while it sits out the back-off after such an eviction. */
  readonly backsOff: boolean = false
  /** Whether it has ended and given its quota back. It keeps its last reservation, for reports. */
  readonly isOver: boolean = false

  constructor(cluster: Cluster, identity: JobIdentity) {
    this.cluster = cluster
    this.key = identity.key
    this.namespace = identity.namespace
    this.name = identity.name
    this.title = identity.title
    this.localQueue = identity.localQueue
    this.queuedAt = identity.queuedAt
  }

  set<K extends keyof QueuedJob>(field: K, value: QueuedJob[K]): void {
    if (this[field] !== value) this.cluster.journal.set<QueuedJob, K>(this, field, value)
  }

  /** The labels and annotations that Kueue reads. */
  abstract get metadata(): Pick<Metadata, 'labels' | 'annotations'>
  abstract get pods(): Iterable<Pod>
  abstract get hasEnded(): boolean
  /** Whether all the pods that it wants are Ready. */
  abstract get isReady(): boolean

  /** What it asks for now. */
  abstract readPodSets(): readonly QueuedPodSet[]
  /** Lets its pods run. It is called again for pods that come later. */
  abstract start(reservation: Reservation): void
  /** Keeps its pods from running. An eviction ends those that it has. */
  abstract stop(eviction?: Termination): void

  /** Why Kueue cannot make a Workload for it yet. */
  get whyIncomplete(): string | undefined {
    return undefined
  }

  get isAdmitted(): boolean {
    return this.reservation?.awaitedChecks.length === 0
  }
}

/** A stored Workload whose job the input lacks. It holds quota or a place in line, and has no pods here. */
export class LoneWorkload extends QueuedJob {
  readonly root = undefined
  readonly pods: readonly Pod[] = []
  readonly isReady = true

  get metadata(): Pick<Metadata, 'labels' | 'annotations'> {
    return this.stored?.metadata ?? {}
  }

  get hasEnded(): boolean {
    return !this.cluster.objects.entry('KueueWorkload', this.name, this.namespace)
  }

  readPodSets(): readonly QueuedPodSet[] {
    return this.stored ? storedPodSets(this.stored, this.cluster) : []
  }

  start(): void {
    this.#note('admitted, and its pods are not made here')
  }

  stop(eviction?: Termination): void {
    if (eviction) this.#note('evicted, and any pods of it stay here')
  }

  #note(what: string): void {
    this.cluster.notes.add('lone-workload', `The input has only the Workload of ${this.title}. It is ${what}.`)
  }
}
