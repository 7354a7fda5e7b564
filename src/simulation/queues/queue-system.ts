import type { PodShape } from '../../cluster/pod-shape.js'
import type { Entry, KubeObject } from '../../kube/kinds.js'
import type { Caveat } from '../../kube/notes.js'
import type { JobObject } from '../../kube/objects/workloads.js'
import type { UpdateGuard } from '../api-server.js'
import type { Controller } from '../controller.js'
import type { Workload } from '../workloads/workload.js'

// Amounts are millicores of CPU, and whole units of everything else. Workloads are top owners.

/** Where a workload stands with the queue that governs it. */
export interface QueueStatus {
  /** The queue that has the quota, by the name that `usage` gives it. */
  readonly queue: string
  /** Whether all of the workload is admitted. */
  readonly isAdmitted: boolean
  /** The flavors that it was given, sorted, each once. */
  readonly flavors: readonly string[]
  /** The titles of the jobs that were evicted to admit it. A scheduler that preempts for a pod need not say. */
  readonly preempted?: readonly string[] | undefined
}

/** A job that uses quota which another waits for. */
export interface QuotaHolder {
  /** `Kind namespace/name`. The input may lack the job itself. */
  readonly title: string
  readonly queue: string
  readonly amount: number
  /** Whether its queue uses more of the resource than it deserves. */
  readonly isBorrowing: boolean
}

/** A resource of which a queue has too little for a job. */
export interface QuotaShortage {
  readonly queue: string
  readonly flavor?: string | undefined
  readonly resource: string
  readonly requested: number
  /** What the queue could give now, with all that it may borrow. */
  readonly available: number
  /** Borrowers first, and then the largest. */
  readonly holders: readonly QuotaHolder[]
}

/** Why a workload waits in its queue. */
export interface QueueWait {
  /** It starts with a short clause, and gives the details after a colon. */
  readonly message: string
  readonly caveat?: Caveat | undefined
  /** Its place among the waiting jobs of its queue, from 1, and the titles of the first few before it. */
  readonly line?: { readonly place: number; readonly length: number; readonly ahead: readonly string[] } | undefined
  readonly shortages: readonly QuotaShortage[]
  /** The titles of the jobs that it would preempt. */
  readonly victims: readonly string[]
}

/** What a queue, with all the queues below it, has and uses of one resource. */
export interface QuotaUsage {
  readonly flavor?: string | undefined
  readonly resource: string
  /** Its own quota or share. */
  readonly deserved: number
  readonly used: number
  /** What it uses beyond `deserved`. */
  readonly borrowed: number
  /** What other queues use of `deserved`. */
  readonly lent: number
  /** What its waiting jobs ask for. */
  readonly waiting: number
  /** The most that it may use, if it has a limit of its own. */
  readonly limit?: number | undefined
}

/** One queue, or one group of queues that share quota. */
export interface QueueUsage {
  /** Its object's kind, such as `ClusterQueue` or `Cohort`. */
  readonly kind: string
  readonly name: string
  /** Why it admits nothing, if it does not. */
  readonly inactive?: string | undefined
  readonly admittedJobs: number
  readonly waitingJobs: number
  readonly resources: readonly QuotaUsage[]
  readonly children: readonly QueueUsage[]
}

/** An add-on that makes jobs wait in queues: a gate, or a scheduler that has queues. */
export interface QueueSystem {
  /** The add-on's name, for reports. */
  readonly name: string
  /** `undefined` if none of its queues governs the workload. It is asked for every workload, so it must be cheap. */
  statusOf(workload: Workload): QueueStatus | undefined
  /** `undefined` unless the workload, or a part of it, waits for its queue. */
  whyQueued(workload: Workload): QueueWait | undefined
  /** The roots of its trees of queues. Empty if the cluster does not use the add-on. */
  usage(): QueueUsage[]
  /** What the input lacks, or is not modelled, that could make `usage` wrong or empty. */
  usageCaveats?(): Caveat[]
  /** The object that submits this Job to one of its queues, or `undefined` if it has no such queue. */
  queuedJob?(job: JobObject, queue: string | undefined): KubeObject | undefined
}

/**
 * Holds a workload before its pods exist, changes its pod sets when it admits it, and may later evict it. It does so
 * through `Workload.hold` and `Workload.letStart`, which work for every kind.
 */
export interface Gate extends QueueSystem, Controller, UpdateGuard {
  /** An object as its controller is to see it. The gate owns `suspend` in the jobs that it manages, so they lack it. */
  asControlled(entry: Entry, isNew: boolean): Entry
  /** A pod that this workload is about to create, with what the gate adds to it. */
  editPod(owner: Workload, shape: PodShape): PodShape
  /** Why it is unknown whether the gate holds an applied object. */
  caveatFor(applied: Entry): Caveat | undefined
}

/** All queue systems of a cluster. A job may pass a gate and then wait in its scheduler's queue, so gates come first. */
export class Queues {
  readonly systems: readonly QueueSystem[]
  /** A job has one `suspend` field, so a cluster has at most one gate. */
  readonly gate: Gate | undefined

  constructor(gates: readonly Gate[], ofSchedulers: readonly QueueSystem[] = []) {
    this.systems = [...gates, ...ofSchedulers]
    this.gate = gates[0]
  }

  /** The status with the first system that holds the workload, or else with the first that governs it. */
  statusOf(workload: Workload): (QueueStatus & { readonly system: QueueSystem }) | undefined {
    const all = this.systems.flatMap((system) => {
      const status = system.statusOf(workload)
      return status ? [{ ...status, system }] : []
    })
    const [first] = all
    return first && { ...(all.find(({ isAdmitted }) => !isAdmitted) ?? first), flavors: first.flavors }
  }

  whyQueued(workload: Workload): QueueWait | undefined {
    for (const system of this.systems) {
      const wait = system.whyQueued(workload)
      if (wait) return wait
    }
    return undefined
  }
}
