import type { Node } from '../cluster/node.js'
import { byName } from '../cluster/node.js'
import type { Pod } from '../cluster/pod.js'
import type { PodShape } from '../cluster/pod-shape.js'
import type { DoubtCode, FindingCode } from '../kube/codes.js'
import type { Caveat } from '../kube/notes.js'
import { keyOf } from '../kube/objects/meta.js'
import { listSome } from '../kube/wording.js'
import { PREEMPTED } from '../scheduler/scheduler.js'
import { Gangs } from '../simulation/gangs/gangs.js'
import { whyNoNode } from '../simulation/scheduling/no-node.js'
import type { Simulation } from '../simulation/simulation.js'
import type { SamplePod, Workload } from '../simulation/workloads/workload.js'
import { type BlockedNode, blockedNodes, blockedOnOwnNode, groupByCause } from './causes.js'
import { doubtsAboutRunning } from './doubts/doubts.js'
import { definitionOf } from './integration.js'
import { rejectingNodes } from './judgement.js'
import type { FitResult, Problem } from './results.js'
import { REFUSED } from './verdict/findings.js'
import type { Assessment, Raised } from './verdict/verdict.js'
import { about } from './verdict/verdict.js'
import { WorkloadResults } from './workload-results.js'

/** The part of a `FitResult` that each way of fitting works out, with its findings and doubts. */
export type Fitted = Pick<FitResult, 'message' | 'causes' | 'nodes' | 'counted'> & Assessment

const IGNORES_GANG: Caveat = {
  code: 'fit-ignores-gang',
  message:
    "The replicas are counted one by one, whatever their gang's minimum or their queue's share. Ask stowage plan.",
}

export const NONE_FITS: Raised<FindingCode> = { code: 'short', message: 'No more pods fit.' }

/** Why no further replica fits. */
interface StopReason {
  readonly message: string
  readonly caveat?: Caveat | undefined
  readonly finding?: Raised<FindingCode>
  readonly blocked?: readonly BlockedNode[]
}

/** What keeps a size from fitting. */
export type Stop = Pick<Problem, 'message' | 'causes'>

/** Set if a pod has been preempted, after the first `known` that were disrupted. */
export function whyOnlyByPreempting({ pods }: Simulation, known: number): Stop | undefined {
  const victims = pods.disrupted.items.slice(known).filter(({ pod }) => pod.disruption === PREEMPTED)
  if (victims.length === 0) return undefined
  return { message: `It would start only by preempting ${listSome(victims.map(({ pod }) => pod.key))}.` }
}

export function countByName(nodes: Iterable<Node>): Record<string, number> {
  const counts = new Map<Node, number>()
  for (const node of nodes) counts.set(node, (counts.get(node) ?? 0) + 1)
  return Object.fromEntries([...counts].sort(([a], [b]) => byName(a, b)).map(([{ name }, count]) => [name, count]))
}

/** Places a Pending pod without preempting anyone, or says why not. */
function place(sim: Simulation, pod: Pod): StopReason | undefined {
  const { shape } = pod
  if (shape.spec.nodeName) {
    const message = sim.kubelets.rejectionOf(shape)
    if (message) return { message, blocked: blockedOnOwnNode(sim, shape) }
    sim.cluster.bind(pod, sim.cluster.nodesByName.get(shape.spec.nodeName) as Node)
    return undefined
  }
  const scheduler = sim.schedulers.schedulerFor(shape)
  if (!scheduler) return sim.whyPending(pod)
  if (sim.cluster.part(Gangs).of(pod)) sim.doubts.raise(IGNORES_GANG, sim.workloads.ownerOf(pod).root)
  const node = scheduler.bestNode(shape)
  if (!node) return { ...whyNoNode(shape, scheduler, sim.service), blocked: blockedNodes(scheduler.pluginsFor(shape)) }
  scheduler.place(pod, node)
  return undefined
}

function objectionTo(workload: Workload, shape: PodShape, podName: string): StopReason | undefined {
  const refusal = workload.refusalOf(shape, podName)
  return refusal && { message: refusal.message, finding: refusal.code === 'refused' ? REFUSED : NONE_FITS }
}

function cannotStart({ kubelets }: Simulation, pod: Pod): StopReason | undefined {
  const reason = kubelets.waitingReasonOf(pod)
  return reason === undefined
    ? undefined
    : { message: `${pod.name} would be placed on ${pod.node?.name}, but could not start: ${reason}` }
}

/**
 * Places replicas until one does not fit, and adds their nodes to `nodes`. Controllers do not run meanwhile, since they
 * would delete the extra replicas.
 */
function fill(sim: Simulation, workload: Workload, most: number, nodes: Node[]): StopReason | undefined {
  for (const { name, admitted } of workload.moreReplicas()) {
    if (sim.cluster.podsByKey.has(keyOf({ namespace: workload.namespace, name }))) continue
    if (nodes.length >= most) return undefined
    if (admitted.refusal !== undefined) return { message: admitted.refusal, finding: REFUSED }
    const objection = objectionTo(workload, admitted.shape, name)
    if (objection) return objection
    const pod = sim.pods.create(workload, name, admitted.shape)
    sim.volumeClaims.run()
    const stop = place(sim, pod) ?? cannotStart(sim, pod)
    if (stop) return stop
    nodes.push(pod.node as Node)
  }
  return nodes.length >= most ? undefined : { message: `This ${workload.kind} has no further replica to make.` }
}

function without(nodes: readonly Node[], blocked: readonly BlockedNode[]): Node[] {
  const closed = new Set(blocked.map(({ node }) => node))
  return nodes.filter((node) => !closed.has(node))
}

/** Like `fill`, for a DaemonSet. It has no replicas, so this finds the further nodes that its pod fits on. */
function fillNodes(sim: Simulation, workload: Workload, most: number, nodes: Node[]): StopReason | undefined {
  const { admitted, name } = workload.samplePods()[0] as SamplePod
  if (admitted.refusal !== undefined) return { message: admitted.refusal, finding: REFUSED }
  const plugins = sim.schedulers.schedulerFor(admitted.shape)?.pluginsFor(admitted.shape)
  if (!plugins) return sim.whyPending(sim.pods.create(workload, name, admitted.shape))
  const missing = sim.missingConfig.missingFor(admitted.shape)
  if (missing) return { message: `Its pods could not start: ${missing}` }
  const served = new Set(workload.pods.map(({ node }) => node))
  const unserved = sim.cluster.nodes.filter((node) => !served.has(node))
  const unfit = blockedNodes(plugins, unserved)
  const blocked = [...unfit, ...rejectingNodes(admitted.shape, without(unserved, unfit))]
  for (const node of without(unserved, blocked)) {
    const podName = `${name}-on-${node.name}`
    const objection = objectionTo(workload, admitted.shape, podName)
    if (objection) return objection
    // The pod is made so that quotas count it. It needs no node, since no two share one.
    sim.pods.create(workload, podName, admitted.shape)
    if (nodes.push(node) >= most) return undefined
  }
  return { message: `A ${workload.kind} runs no more than one pod on a node.`, blocked }
}

function doubtsAboutSamplePods(sim: Simulation, workload: Workload, isPlaced: boolean): Raised<DoubtCode>[] {
  const samples = workload.refusal === undefined ? workload.samplePods() : []
  return samples.flatMap(({ admitted }) =>
    admitted.refusal === undefined
      ? doubtsAboutRunning({ sim, shape: admitted.shape, workload, isNew: true, isPlaced })
      : [],
  )
}

/** The findings and doubts of a workload that has been run at the size that fits, or at its least if none does. */
export function assessSize(sim: Simulation, workload: Workload, fits: number): Assessment {
  const caveats = new WorkloadResults(sim, 0).caveatsOf(workload)
  const findings = fits === 0 && caveats.length === 0 ? about(workload, [NONE_FITS]) : []
  return {
    findings,
    doubts: [...about(workload, caveats), ...doubtsAboutSamplePods(sim, workload, fits > 0), ...sim.doubts],
  }
}

/** How many more pods of a workload of the cluster fit. */
export function fitMoreOf(sim: Simulation, workload: Workload, most: number): Fitted & { fits: number } {
  const nodes: Node[] = []
  const count = definitionOf(workload).isPerNode ? fillNodes : fill
  const stop: StopReason | undefined =
    workload.refusal === undefined ? count(sim, workload, most, nodes) : { message: workload.refusal, finding: REFUSED }
  const ofQueue = sim.queues.statusOf(workload.root) && IGNORES_GANG
  const fitsNone = nodes.length === 0 && !stop?.caveat
  return {
    findings: fitsNone ? about(workload, [stop?.finding ?? NONE_FITS]) : [],
    doubts: [...about(workload, [stop?.caveat, ofQueue]), ...doubtsAboutSamplePods(sim, workload, nodes.length > 0)],
    fits: nodes.length,
    message: stop?.message ?? null,
    causes: groupByCause(stop?.blocked ?? []),
    nodes: countByName(nodes),
  }
}
