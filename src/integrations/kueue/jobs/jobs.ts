import type { Journal } from '../../../cluster/journal.js'
import { JournalledMap, JournalledSet } from '../../../cluster/journalled.js'
import type { Pod } from '../../../cluster/pod.js'
import { compareText } from '../../../kube/collections.js'
import type { ControlPlane } from '../../../simulation/control-plane.js'
import type { Workload } from '../../../simulation/workloads/workload.js'
import type { GatedPods } from './gated-pods.js'
import type { QueuedJob } from './queued-job.js'
import { SuspendedJob } from './suspended-job.js'

type Deps = Pick<ControlPlane, 'cluster' | 'workloads'>

function inOrder(jobs: Iterable<QueuedJob>): QueuedJob[] {
  return [...jobs].sort((a, b) => a.queuedAt - b.queuedAt || compareText(a.key, b.key))
}

/** The index of the jobs that Kueue manages. */
export class Jobs {
  readonly #deps: Deps
  readonly #journal: Journal
  readonly #byKey: JournalledMap<string, QueuedJob>
  readonly #byRoot: JournalledMap<Workload, JournalledSet<QueuedJob>>
  readonly #byWorkload: JournalledMap<Workload, SuspendedJob>
  readonly #byPod: JournalledMap<Pod, GatedPods>

  constructor(deps: Deps) {
    const { journal } = deps.cluster
    this.#deps = deps
    this.#journal = journal
    this.#byKey = new JournalledMap(journal)
    this.#byRoot = new JournalledMap(journal)
    this.#byWorkload = new JournalledMap(journal)
    this.#byPod = new JournalledMap(journal)
  }

  add<J extends QueuedJob>(job: J): J {
    this.#byKey.set(job.key, job)
    if (job instanceof SuspendedJob) this.#byWorkload.set(job.workload, job)
    if (!job.root) return job
    if (!this.#byRoot.has(job.root)) this.#byRoot.set(job.root, new JournalledSet(this.#journal))
    this.#byRoot.get(job.root)?.add(job)
    return job
  }

  delete(job: QueuedJob): void {
    if (this.#byKey.get(job.key) !== job) return
    this.#byKey.delete(job.key)
    if (job instanceof SuspendedJob) this.#byWorkload.delete(job.workload)
    const siblings = job.root && this.#byRoot.get(job.root)
    siblings?.delete(job)
    if (job.root && siblings?.size === 0) this.#byRoot.delete(job.root)
  }

  join(pod: Pod, job: GatedPods): void {
    this.#byPod.set(pod, job)
    job.pods.push(pod)
  }

  leave(pod: Pod): void {
    this.#byPod.get(pod)?.pods.remove(pod)
    this.#byPod.delete(pod)
  }

  get(key: string): QueuedJob | undefined {
    return this.#byKey.get(key)
  }

  get isEmpty(): boolean {
    return this.#byKey.size === 0
  }

  /** In no particular order. */
  get unsorted(): Iterable<QueuedJob> {
    return this.#byKey.values()
  }

  /** Oldest first. */
  all(): QueuedJob[] {
    return inOrder(this.unsorted)
  }

  /** The jobs that a top owner's pods belong to, oldest first. The pods of a group may each have their own owner. */
  ofRoot(root: Workload): QueuedJob[] {
    const own = this.#byRoot.get(root)
    const ofPod = root.key.kind === 'Pod' && root.pods[0] ? this.#byPod.get(root.pods[0]) : undefined
    return own ? inOrder(own) : ofPod ? [ofPod] : []
  }

  /** The suspended job that the workload is, or is a part of. */
  around(workload: Workload | undefined): SuspendedJob | undefined {
    return workload && (this.#byWorkload.get(workload) ?? this.around(workload.parent))
  }

  ofPod(pod: Pod): QueuedJob | undefined {
    return this.isEmpty ? undefined : (this.#byPod.get(pod) ?? this.around(this.#deps.workloads.ownerOf(pod)))
  }
}
