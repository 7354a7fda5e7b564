import type { Pod } from '../cluster/pod.js'
import type { PodShape } from '../cluster/pod-shape.js'
import { hookOf } from '../kube/apply/hooks.js'
import { compareText, getOrCreate, groupBy } from '../kube/collections.js'
import type { Caveat } from '../kube/notes.js'
import { keyOf } from '../kube/objects/meta.js'
import { type ServingSample, secondsShort } from '../kube/serving.js'
import { isGated } from '../scheduler/gangs/gang.js'
import type { PendingReason } from '../scheduler/pending-reason.js'
import { Gangs } from '../simulation/gangs/gangs.js'
import type { GangWait } from '../simulation/gangs/waits.js'
import type { QueueWait } from '../simulation/queues/queue-system.js'
import type { Simulation } from '../simulation/simulation.js'
import { ReplicaSetOwner } from '../simulation/workloads/replica-set-owner.js'
import { Stage, stageOf } from '../simulation/workloads/stages.js'
import type { Workload } from '../simulation/workloads/workload.js'
import {
  type BlockedNode,
  blockedNodes,
  blockedOnOwnNode,
  groupByCause,
  nodesOfInterest,
  ownPoolGroups,
  withFewNames,
} from './causes.js'
import { definitionOf } from './integration.js'
import { QueueResults } from './queue-results.js'
import type { CauseGroup, Problem, Verdict, WorkloadResult } from './results.js'
import { locationOf } from './setup.js'
import { SharedCauses } from './shared-causes.js'
import { inDoubt } from './verdict/verdict.js'

/** How many problems of one result, at the least, have causes that name every node. */
const MIN_WITH_ALL_NAMES = 50
const MAX_NODE_NAMES = 50_000

/** The `explanations` for a result that is shown. On a small cluster, more problems can name every node. */
export function explanationsFor({ cluster }: Simulation): number {
  return Math.max(MIN_WITH_ALL_NAMES, Math.floor(MAX_NODE_NAMES / Math.max(1, cluster.nodesByName.size)))
}

export function hasProblem(workload: Workload): boolean {
  if (workload.isBeingDeleted) return false
  return (
    workload.missing > 0 ||
    workload.rollout === 'stalled' ||
    workload.refusal !== undefined ||
    workload.problem !== undefined
  )
}

/** Whether the workload would have been at least as short or stalled without the change. */
export function isPreexisting(workload: Workload): boolean {
  const { baseline } = workload
  if (!baseline || workload.isChanged || workload.refusal !== undefined) return false
  return workload.missing <= baseline.missing && (baseline.stalled || workload.rollout !== 'stalled')
}

/** The serving samples without a new workload's start-up, which is not a drop. */
function samplesThatCount({ startsWithoutPods, serving }: Workload): readonly ServingSample[] {
  const firstFull = startsWithoutPods ? serving.findIndex((sample) => sample.serving >= sample.desired) : 0
  const hasFallen = serving.slice(0, firstFull).some((sample, at) => sample.serving > (serving[at + 1]?.serving ?? 0))
  return firstFull < 0 || hasFallen ? serving : serving.slice(firstFull)
}

function countBy<T>(items: Iterable<T>, keyOf: (item: T) => string | undefined): Record<string, number> {
  const counts = new Map<string, number>()
  for (const item of items) {
    const key = keyOf(item)
    if (key !== undefined) counts.set(key, (counts.get(key) ?? 0) + 1)
  }
  return Object.fromEntries([...counts].sort(([a], [b]) => compareText(a, b)))
}

function zonesOf(pods: readonly Pod[]): Record<string, number> {
  return countBy(pods, ({ node, terminating }) => (terminating ? undefined : node?.zone))
}

function newNodesOf({ launcher: { launched } }: Simulation, workload: Workload): Record<string, number> | undefined {
  if (launched.length === 0) return undefined
  const used = new Set(workload.allPods.map(({ node, terminating }) => (terminating ? undefined : node?.name)))
  const added = launched.items.filter(({ name, replaces }) => used.has(name) && !replaces)
  return added.length > 0 ? countBy(added, ({ pool }) => pool) : undefined
}

function changeTo({
  deleted,
  isBeingDeleted,
  origin,
  isChanged,
  isNew,
  mayHaveChanged,
}: Workload): WorkloadResult['change'] {
  if (deleted || isBeingDeleted) return 'deleted'
  if (!origin) return isChanged ? 'changed' : 'affected'
  return isNew ? 'new' : isChanged ? 'changed' : mayHaveChanged ? 'unknown' : 'unchanged'
}

/**
 * Builds the `WorkloadResult`s at the end of a run. It caches them, so it is valid for one state of the cluster only.
 */
export class WorkloadResults {
  readonly #sim: Simulation
  readonly #pendingReasons = new Map<PodShape, PendingReason>()
  readonly #results = new Map<Workload, WorkloadResult>()
  readonly #caveats = new Map<Problem, Caveat>()
  readonly #waits = new Map<Workload, { wait: QueueWait | undefined }>()
  readonly #queues: QueueResults
  readonly #causes: SharedCauses | undefined
  #withAllNamesLeft: number

  /**
   * With `explanations` of 0, as for a trial, no problem gets causes. Otherwise all do: that many name every node, and
   * the rest name a few and count the others.
   */
  constructor(sim: Simulation, explanations = MIN_WITH_ALL_NAMES) {
    this.#sim = sim
    this.#queues = new QueueResults(sim)
    this.#causes = explanations > 0 ? new SharedCauses() : undefined
    this.#withAllNamesLeft = explanations
  }

  /** Why a pod is Pending. Pods of one shape share the answer. */
  whyPending(pod: Pod): PendingReason {
    return getOrCreate(this.#pendingReasons, pod.shape, () => this.#sim.whyPending(pod))
  }

  /** Why a workload that lacks pods waits in its queue, if it does. */
  waitOf(workload: Workload): QueueWait | undefined {
    if (workload.refusal !== undefined || !hasProblem(workload)) return undefined
    return getOrCreate(this.#waits, workload, () => ({ wait: this.#sim.queues.whyQueued(workload) })).wait
  }

  #blockedFor(pod: Pod): BlockedNode[] {
    const { shape } = pod
    if (shape.spec.nodeName) return blockedOnOwnNode(this.#sim, shape)
    const scheduler = this.#sim.schedulers.schedulerFor(shape)
    const blocked = scheduler?.withoutOwnNomination(pod, () => {
      const plugins = scheduler.pluginsFor(shape)
      return blockedNodes(plugins, nodesOfInterest(plugins))
    })
    return blocked ?? []
  }

  /** The causes for Pending pods. One pod represents all, except a daemon's pods, which are each for another node. */
  #causesFor(pods: readonly Pod[], workload: Workload, shared: SharedCauses): CauseGroup[] {
    const [first] = pods as [Pod]
    const { shape } = first
    if (definitionOf(workload).isPerNode) return ownPoolGroups(pods.flatMap((pod) => this.#blockedFor(pod)))
    if (shape.spec.nodeName || shape.isDaemon) return groupByCause(this.#blockedFor(first))
    const scheduler = this.#sim.schedulers.schedulerFor(shape)
    return scheduler?.withoutOwnNomination(first, () => shared.of(scheduler.pluginsFor(shape))) ?? []
  }

  /** The causes that `find` gives, with as many names as the result still has room for. */
  #explained(find: (shared: SharedCauses) => CauseGroup[] | undefined): CauseGroup[] | undefined {
    const causes = this.#causes && find(this.#causes)
    return causes && this.#withAllNamesLeft-- <= 0 ? causes.map((group) => withFewNames(group)) : causes
  }

  /** Turns a problem that has a caveat into `cannot-tell`, and remembers the caveat. */
  #withCaveat(caveat: Caveat | undefined, problem: Problem): Problem {
    if (!caveat) return problem
    const uncertain: Problem = { ...problem, code: 'cannot-tell' }
    this.#caveats.set(uncertain, caveat)
    return uncertain
  }

  /** The caveats behind the workload's `cannot-tell` problems. */
  caveatsOf(workload: Workload): Caveat[] {
    return this.of(workload).problems.flatMap((problem) => this.#caveats.get(problem) ?? [])
  }

  #gangProblem({ message, caveat, aboutNextPod }: GangWait, pods: string[]): Problem {
    const causes = this.#explained((shared) => aboutNextPod?.((plugins) => shared.of(plugins)))
    return this.#withCaveat(caveat, { code: 'gang', message, pods, causes })
  }

  #problemsOf(workload: Workload): Problem[] {
    const { refusal, problem, whyStuck } = workload
    const byStage = groupBy(workload.allPods, stageOf)
    const keysOf = (pods: readonly Pod[]) => pods.map(({ key }) => key)
    const problems: Problem[] = []
    if (refusal !== undefined) problems.push({ code: 'refused', message: refusal })
    if (problem) problems.push(problem)
    const queued = this.waitOf(workload)
    if (queued) problems.push(this.#withCaveat(queued.caveat, { code: 'queued', message: queued.message }))
    const mayGetNode = this.#sim.autoscaler.caveatFor(workload)
    const { cluster, schedulers } = this.#sim
    const gangs = cluster.part(Gangs)
    // The queue's wait explains the pods that it keeps behind a scheduling gate.
    const pending = (byStage.get(Stage.pending) ?? []).filter((pod) => !(queued && isGated(pod)))
    const byGang = groupBy(pending, (pod) => {
      const gang = gangs.of(pod)
      return gang?.awaits(pod) && schedulers.whyWaiting(gang) ? gang : undefined
    })
    // A gang may wait without any Pending pod: for admission, or for members.
    if (workload.gang && !byGang.has(workload.gang) && refusal === undefined && !problem) byGang.set(workload.gang, [])
    for (const [gang, pods] of byGang) {
      const wait = gang && schedulers.whyWaiting(gang)
      if (wait) problems.push(this.#gangProblem({ ...wait, caveat: wait.caveat ?? mayGetNode }, keysOf(pods)))
    }
    for (const [message, pods] of groupBy(byGang.get(undefined) ?? [], (pod) => this.whyPending(pod).message)) {
      const [first] = pods as [Pod]
      const causes = this.#explained((shared) => this.#causesFor(pods, workload, shared))
      problems.push(
        this.#withCaveat(this.whyPending(first).caveat ?? mayGetNode, {
          code: 'pending',
          message,
          pods: keysOf(pods),
          causes,
        }),
      )
    }
    for (const [message = '', pods] of groupBy(byStage.get(Stage.cannotStart) ?? [], (pod) => pod.waitingReason)) {
      problems.push({ code: 'cannot-start', message, pods: keysOf(pods) })
    }
    if (whyStuck && !workload.isHeld) problems.push({ code: 'standstill', message: whyStuck })
    // A scheduler that has queues gives the same reason for its gang or its pods.
    const isRepeated = problems.filter(({ message }) => message === queued?.message).length > 1
    return isRepeated
      ? problems.toSpliced(
          problems.findIndex(({ message }) => message === queued?.message),
          1,
        )
      : problems
  }

  of(workload: Workload): WorkloadResult {
    return getOrCreate(this.#results, workload, () => this.#read(workload))
  }

  #read(workload: Workload): WorkloadResult {
    const { kind, namespace, name, desired, placed, updated, serving } = workload
    const { label, isPerNode } = definitionOf(workload)
    const isFailing = hasProblem(workload)
    const problems = isFailing ? this.#problemsOf(workload) : []
    const codes = new Set(problems.map(({ code }) => code).filter((code) => code !== 'standstill'))
    const isUnknown = codes.size === 1 && codes.has('cannot-tell')
    const counted = samplesThatCount(workload)
    const inQueue = this.#sim.queues.statusOf(workload)
    return {
      apiVersion: workload.apiVersion,
      kind,
      label,
      perNode: isPerNode || undefined,
      hook: hookOf(workload.origin?.written)?.events,
      namespace,
      name,
      ...locationOf(workload.origin),
      desired,
      placed,
      pending: workload.active - placed,
      updated,
      rollout: workload.rollout ?? null,
      ...(workload instanceof ReplicaSetOwner && workload.stepsTaken),
      verdict: !isFailing ? 'ok' : codes.has('refused') ? 'refused' : isUnknown ? 'unknown' : 'short',
      change: changeTo(workload),
      preexisting: isFailing && isPreexisting(workload),
      admitted: inQueue?.isAdmitted ?? null,
      flavors: [...(inQueue?.flavors ?? [])],
      queue: this.#queues.of(workload, this.waitOf(workload), problems),
      startsAt: null,
      waitsFor: [],
      completed:
        (!isFailing &&
          this.#sim.settings.until !== undefined &&
          !workload.deleted &&
          workload.jobRun?.state === 'ended') ||
        undefined,
      zones: zonesOf(workload.allPods),
      fewestServing: counted.reduce((fewest, sample) => Math.min(fewest, sample.serving), workload.available),
      shortFor: secondsShort(counted),
      serving: [...serving],
      newNodes: newNodesOf(this.#sim, workload),
      problems,
      fixes: [],
    }
  }
}

/** Changes `ok` to `unknown` for each workload that has a doubt which is not allowed. */
export function markUnknown(workloads: readonly WorkloadResult[], verdict: Pick<Verdict, 'doubts'>): void {
  const doubted = inDoubt(verdict)
  for (const workload of workloads)
    if (workload.verdict === 'ok' && doubted.has(keyOf(workload))) workload.verdict = 'unknown'
}

export function isFinding({ verdict, preexisting }: WorkloadResult): boolean {
  return (verdict === 'short' || verdict === 'refused') && !preexisting
}
