import { JournalledMap } from '../../../cluster/journalled.js'
import type { Node } from '../../../cluster/node.js'
import type { Pod } from '../../../cluster/pod.js'
import { distinct, groupBy, own } from '../../../kube/collections.js'
import type { Labels } from '../../../kube/objects/meta.js'
import { repellingTaints } from '../../../kube/tolerations.js'
import { HOSTNAME_LABEL } from '../../../kube/well-known.js'
import type { PendingReason } from '../../../scheduler/pending-reason.js'
import type { ControlPlane } from '../../../simulation/control-plane.js'
import type { Controller } from '../../../simulation/controller.js'
import { WorkQueue } from '../../../simulation/work-queue.js'
import { POD_SET_LABEL } from '../labels.js'
import { endsInHosts, type PlacedPodSet, type Placement } from './assignment.js'
import { isSchedulable } from './domain-tree.js'
import { replaceHost } from './replacement.js'
import { asksForTopology } from './request.js'
import { TopologyRoom } from './room.js'
import { domainsForGatedPods, hasGate, ungated } from './ungate.js'

/** What the controller needs of the gate, whose unit of admission is a `Job`. */
export interface AdmittedJobs<Job> {
  jobOf(pod: Pod): Job | undefined
  podsOf(job: Job): Iterable<Pod>
  /** Takes the job's admission back, so that it waits again. */
  evict(job: Job, reason: string): void
  /** Something other than a job's release has made room, so jobs that were set aside may fit now. */
  roomFreed(): void
}

function hostsOf({ assignment: { levels, domains } }: PlacedPodSet): string[] {
  return endsInHosts(levels) ? domains.map(({ values }) => values.at(-1) ?? '') : []
}

/** Sends the pods of admitted jobs to their domains, and replaces a node that a job has lost. */
export class TopologyController<Job> implements Controller {
  readonly #deps: Pick<ControlPlane, 'cluster' | 'pods'>
  readonly #jobs: AdmittedJobs<Job>
  readonly #placements: JournalledMap<Job, Placement>
  readonly #jobsByHost: JournalledMap<string, readonly Job[]>
  readonly #toUngate: WorkQueue<Job>
  readonly #toCheck: WorkQueue<Job>

  constructor(deps: Pick<ControlPlane, 'cluster' | 'pods'>, jobs: AdmittedJobs<Job>) {
    const { journal } = deps.cluster
    this.#deps = deps
    this.#jobs = jobs
    this.#placements = new JournalledMap(journal)
    this.#jobsByHost = new JournalledMap(journal)
    this.#toUngate = new WorkQueue(journal)
    this.#toCheck = new WorkQueue(journal)
  }

  /** Follows a job that has been admitted, in this run or before it. Its room must be reserved already. */
  admitted(job: Job, placement: Placement): void {
    if (placement.length === 0) return
    this.#placements.set(job, placement)
    this.#index(job, placement, true)
    this.#toUngate.add(job)
  }

  released(job: Job): void {
    this.#index(job, this.#placements.get(job) ?? [], false)
    this.#placements.delete(job)
  }

  #index(job: Job, placement: Placement, isThere: boolean): void {
    for (const host of distinct(placement.flatMap(hostsOf))) {
      const jobs = (this.#jobsByHost.get(host) ?? []).filter((other) => other !== job)
      if (isThere) jobs.push(job)
      this.#jobsByHost.set(host, jobs.length > 0 ? jobs : undefined)
    }
  }

  start(): void {
    for (const job of this.#placements.keys()) this.#toCheck.add(job)
  }

  podCreated(pod: Pod): void {
    const job = hasGate(pod) ? this.#jobs.jobOf(pod) : undefined
    if (job !== undefined) this.#toUngate.add(job)
  }

  podUpdated(pod: Pod): void {
    this.podCreated(pod)
  }

  podTerminating(pod: Pod): void {
    const job = asksForTopology(pod.shape.annotations) ? this.#jobs.jobOf(pod) : undefined
    if (job === undefined) return
    if (pod.node) this.#toCheck.add(job)
    this.#toUngate.add(job)
  }

  podGone(pod: Pod, node: Node | undefined): void {
    if (node && !asksForTopology(pod.shape.annotations)) this.#jobs.roomFreed()
  }

  nodeChanged(node: Node, opened: boolean): void {
    for (const job of this.#jobsByHost.get(node.label(HOSTNAME_LABEL) ?? '') ?? []) {
      this.#toCheck.add(job)
      this.#toUngate.add(job)
    }
    if (opened) this.#jobs.roomFreed()
  }

  run(): boolean {
    if (this.#toCheck.isEmpty && this.#toUngate.isEmpty) return false
    for (const job of this.#toCheck.take()) this.#replaceLostHost(job)
    for (const job of this.#toUngate.take()) this.#ungate(job)
    return true
  }

  whyPending(pod: Pod): PendingReason | undefined {
    const job = hasGate(pod) ? this.#jobs.jobOf(pod) : undefined
    const placement = job === undefined ? undefined : this.#placements.get(job)
    if (job === undefined || !placement) return undefined
    const domain = this.#domainsForGatedPods(job, placement).find((each) => each.pod === pod)
    if (!domain) return { message: "The pod is gated, since its job's topology assignment has no place left for it." }
    const rule = "Kueue replaces a node only once all the job's pods have left it, and fails each new pod until then"
    return domain.closedHost ? { message: `Its node ${domain.closedHost} takes no new pods. ${rule}.` } : undefined
  }

  get #room(): TopologyRoom {
    return this.#deps.cluster.part(TopologyRoom)
  }

  #livePodsOf(job: Job): Pod[] {
    return [...this.#jobs.podsOf(job)].filter(({ terminating }) => !terminating)
  }

  /** Whether no new pod of the set could start on the host, and stay there. */
  #isClosed(host: string, { podSet, flavor }: PlacedPodSet): boolean {
    const [node] = this.#deps.cluster.index.nodesByLabel(HOSTNAME_LABEL).get(host) ?? []
    const tolerations = [...(podSet.spec.tolerations ?? []), ...flavor.tolerations]
    const lasting = tolerations.filter(({ tolerationSeconds }) => tolerationSeconds === undefined)
    return !node || !isSchedulable(node) || repellingTaints(node.taints, lasting).length > 0
  }

  /** A closed host is lost once the job has no pod left on it. Kueue replaces one, and evicts the job for two. */
  #replaceLostHost(job: Job): void {
    const placement = this.#placements.get(job) ?? []
    const closed = distinct(
      placement.flatMap((placed) => hostsOf(placed).filter((host) => this.#isClosed(host, placed))),
    )
    if (closed.length === 0) return
    const pods = this.#livePodsOf(job)
    const inUse = hostsInUse(pods)
    const [host, second] = closed.filter((each) => !inUse.has(each))
    if (host === undefined) return
    const failure = second === undefined ? this.#reassign(job, placement, host) : `${second} too`
    if (failure) {
      this.#jobs.evict(job, `it lost node ${host}, and ${failure}`)
      return
    }
    for (const pod of pods) {
      if (own(pod.shape.spec.nodeSelector, HOSTNAME_LABEL) !== host || hasGate(pod)) continue
      this.#deps.pods.terminate(pod, { type: 'Deleted', reason: `Kueue has replaced its node ${host}` })
    }
    this.#toUngate.add(job)
    this.#jobs.roomFreed()
  }

  /** Returns why it cannot be done. */
  #reassign(job: Job, placement: Placement, host: string): string | undefined {
    const attempt = () => {
      this.#index(job, placement, false)
      for (const placed of placement.filter((each) => hostsOf(each).includes(host))) {
        const assignment = replaceHost(this.#room, placed, host)
        if (typeof assignment === 'string') return assignment
        this.#room.reassign(placed, assignment)
      }
      this.#index(job, placement, true)
      return undefined
    }
    return this.#deps.cluster.journal.trial(attempt, (failure) => failure === undefined)
  }

  /** Where each gated pod goes. `closedHost` is set if that host is closed, and cannot be replaced yet. */
  #domainsForGatedPods(job: Job, placement: Placement): { pod: Pod; labels: Labels; closedHost: string | undefined }[] {
    const pods = this.#livePodsOf(job)
    if (!pods.some((pod) => hasGate(pod))) return []
    const inUse = hostsInUse(pods)
    const bySet = groupBy(pods, ({ shape }) => own(shape.labels, POD_SET_LABEL))
    return placement.flatMap((placed) =>
      Array.from(domainsForGatedPods(placed.assignment, bySet.get(placed.podSet.name) ?? []), ([pod, labels]) => {
        const host = own(labels, HOSTNAME_LABEL)
        const isClosed = host !== undefined && inUse.has(host) && this.#isClosed(host, placed)
        return { pod, labels, closedHost: isClosed ? host : undefined }
      }),
    )
  }

  #ungate(job: Job): void {
    const placement = this.#placements.get(job)
    for (const { pod, labels, closedHost } of placement ? this.#domainsForGatedPods(job, placement) : []) {
      if (closedHost === undefined) this.#deps.pods.update(pod, ungated(pod, labels))
    }
  }
}

function hostsInUse(pods: readonly Pod[]): Set<string | undefined> {
  return new Set(pods.map(({ node }) => node?.label(HOSTNAME_LABEL)))
}
