import type { Pod } from '../../cluster/pod.js'
import { distinct, groupBy, sumOf } from '../../kube/collections.js'
import { formatDuration } from '../../kube/duration.js'
import { identityOf, type ObjectKey } from '../../kube/kinds.js'
import type { Named } from '../../kube/objects/meta.js'
import { listSome, plural } from '../../kube/wording.js'
import { PREEMPTED } from '../../scheduler/scheduler.js'
import type { Simulation } from '../../simulation/simulation.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import { outagesOf } from '../verdict/findings.js'
import { hasProblem } from '../workload-results.js'
import { pendingPodsOf } from './trial-context.js'

/** How a workload with a problem ended. */
interface Ending {
  readonly desired: number
  readonly missing: number
  readonly pending: number
  readonly isStalled: boolean
  readonly isRefused: boolean
  readonly hasGangStarted: boolean
  /** Whether a queue governs it. */
  readonly hasQueue: boolean
  readonly undisturbed: number
  /** Its placed pods, by node. */
  readonly held: ReadonlyMap<string, readonly Pod[]>
}

/** How the drain of one node ended. */
interface DrainEnding {
  readonly node: string
  /** The pods that it left there, if it did not complete. */
  readonly stuck: readonly string[] | undefined
  /** The budgets that kept them. */
  readonly budgets: readonly Named[]
}

/** The workload's placed pods, by node. During a stalled rollout, the pods that ran before it are left out. */
function currentPodsOf({ allPods, updated, placed }: Workload): Map<string, Pod[]> {
  const isCurrent = ({ stored }: Pod) => updated === placed || stored?.spec.nodeName === undefined
  const pods = allPods.filter((pod) => pod.node && !pod.terminating && isCurrent(pod))
  return groupBy(pods, ({ node }) => node?.name ?? '')
}

/** How many of the workload's pods that ran in the input still do. */
export function undisturbedIn({ allPods }: Workload): number {
  return sumOf(allPods, ({ stored, node, terminating }) =>
    Number(Boolean(stored?.spec.nodeName && node && !terminating)),
  )
}

function endingOf({ queues }: Simulation, workload: Workload): Ending {
  const { desired, missing, active, placed, rollout, refusal, gang } = workload
  return {
    desired,
    missing,
    pending: active - placed,
    isStalled: rollout === 'stalled',
    isRefused: refusal !== undefined,
    hasGangStarted: gang?.placedCount.isMet ?? false,
    hasQueue: queues.statusOf(workload) !== undefined,
    undisturbed: undisturbedIn(workload),
    held: currentPodsOf(workload),
  }
}

/** The workloads that have a problem. One whose pod only stays Pending has had no event, and is not `involved`. */
function troubledIn(sim: Simulation): Workload[] {
  const { workloads } = sim
  const owners = pendingPodsOf(sim).map((pod) => workloads.ownerOf(pod).root)
  return distinct([...workloads.involved, ...workloads.withBaseline.value, ...owners]).filter(hasProblem)
}

function victimsIn({ pods, workloads }: Simulation): Map<string, unknown[]> {
  const victims = pods.disrupted.items.filter(({ pod }) => pod.disruption === PREEMPTED)
  return groupBy(victims, ({ pod }) => workloads.ownerOf(pod).root.title)
}

/** For how many seconds each workload has had no pod serving. */
function outagesIn({ workloads }: Simulation): Map<string, number> {
  const secondsOf = (workload: Workload) =>
    sumOf(outagesOf(workload), ({ seconds = Number.POSITIVE_INFINITY }) => seconds)
  const all = Array.from(workloads.involved, (workload) => [workload.title, secondsOf(workload)] as const)
  return new Map(all.filter(([, seconds]) => seconds > 0))
}

/**
 * How a run ended without any fix. Each trial is compared with it, to see what a fix helps or harms. It holds no
 * `Workload`, since a trial may change those or have others.
 */
export class UnfixedRun {
  readonly drains: readonly DrainEnding[]
  readonly #endings: ReadonlyMap<string, Ending>
  readonly #victims: ReadonlyMap<string, unknown[]>
  readonly #outages: ReadonlyMap<string, number>
  readonly #pendingPods: number

  constructor(sim: Simulation) {
    this.drains = sim.drains.all.map(({ node, state, remaining, refusals }) => ({
      node: node.name,
      stuck: state === 'drained' ? undefined : remaining.map(({ key }) => key),
      budgets: remaining.flatMap((pod) => refusals.get(pod)?.budgets.map(({ metadata }) => metadata) ?? []),
    }))
    this.#endings = new Map(troubledIn(sim).map((workload) => [identityOf(workload.key), endingOf(sim, workload)]))
    this.#victims = victimsIn(sim)
    this.#outages = outagesIn(sim)
    this.#pendingPods = pendingPodsOf(sim).length
  }

  /** How the workload ended, if it had a problem. */
  endingOf(key: ObjectKey): Ending | undefined {
    return this.#endings.get(identityOf(key))
  }

  /** The workloads that another run leaves worse off for good. */
  harmedIn(sim: Simulation): Workload[] {
    return troubledIn(sim).filter(({ key, missing, rollout }) => {
      const before = this.endingOf(key)
      return !before || missing > before.missing || (rollout === 'stalled' && !before.isStalled)
    })
  }

  /** Whether every drain that completed here also completes in another run. */
  drainsStillCompleteIn({ drains }: Simulation): boolean {
    const hung = new Set(this.drains.flatMap(({ node, stuck }) => (stuck ? node : [])))
    return drains.all.every(({ node, state }) => state === 'drained' || hung.has(node.name))
  }

  /** The workloads of which another run preempts more pods, with how many more. */
  moreVictimsIn(sim: Simulation): [title: string, pods: number][] {
    return [...victimsIn(sim)]
      .map(([title, { length }]): [string, number] => [title, length - (this.#victims.get(title)?.length ?? 0)])
      .filter(([, more]) => more > 0)
  }

  /** What another run does to workloads for a while, in words. */
  sideEffectsIn(sim: Simulation): string[] {
    const victims = this.moreVictimsIn(sim)
    const preempted = `${plural(
      sumOf(victims, ([, pods]) => pods),
      'pod',
    )} of ${listSome(victims.map(([title]) => title))}`
    const outages = [...outagesIn(sim)].filter(
      ([title, seconds]) => Number.isFinite(seconds) && seconds > (this.#outages.get(title) ?? 0),
    )
    const longest = formatDuration(outages.reduce((most, [, seconds]) => Math.max(most, seconds), 0))
    const down = `${listSome(outages.map(([title]) => title))} ${outages.length > 1 ? 'then have' : 'then has'}`
    return [
      ...(victims.length > 0 ? [`it preempts ${preempted}`] : []),
      ...(outages.length > 0 ? [`${down} no pod serving for ${outages.length > 1 ? 'up to ' : ''}${longest}`] : []),
    ]
  }

  /** How many more of the workload's running pods are replaced with the fix than without it. */
  podsReplacedOf(workload: Workload): number {
    const before = this.endingOf(workload.key)
    // A rollout that had stalled was meant to replace them, and a scale-down says itself what it gives up.
    return before && !before.isStalled && workload.desired >= before.desired
      ? Math.max(0, before.undisturbed - undisturbedIn(workload))
      : 0
  }

  /** How many fewer pods of other workloads are Pending with the fix than without it. */
  othersPlacedBeside(sim: Simulation, { key, active, placed }: Workload): number {
    const before = this.#pendingPods - (this.endingOf(key)?.pending ?? 0)
    return Math.max(0, before - (pendingPodsOf(sim).length - (active - placed)))
  }

  /** The nodes that hold more of the workload's pods with the fix than without it. */
  nodesGainedBy(workload: Workload): string[] {
    const held = this.endingOf(workload.key)?.held
    const gains = [...currentPodsOf(workload)].filter(([name, pods]) => pods.length > (held?.get(name)?.length ?? 0))
    return gains.map(([name]) => name).sort()
  }
}
