import type { NodeChange } from '../cluster/history.js'
import type { Pod } from '../cluster/pod.js'
import type { PodShape } from '../cluster/pod-shape.js'
import { trialKeepingNotes } from '../cluster/trials.js'
import type { Entry } from '../kube/kinds.js'
import type { Caveat } from '../kube/notes.js'
import { keyOf } from '../kube/objects/meta.js'
import { makesPods } from '../kube/pod-templates.js'
import type { Gang } from '../scheduler/gangs/gang.js'
import { type PendingReason, pendingReasonOf } from '../scheduler/pending-reason.js'
import type { PreparedPlugins } from '../scheduler/prepared-plugins.js'
import type { Scheduler } from '../scheduler/scheduler.js'
import { apply } from '../simulation/apply.js'
import { Gangs } from '../simulation/gangs/gangs.js'
import type { GangWait } from '../simulation/gangs/waits.js'
import { Owner } from '../simulation/operators/owner.js'
import type { Simulation } from '../simulation/simulation.js'
import type { Workload } from '../simulation/workloads/workload.js'
import { blockedNodes, groupByCause } from './causes.js'
import type { CauseGroup } from './results.js'

// Answers `why` for the pods of a gang, by trying to schedule the whole gang.

/** Whether a pod that belongs to a gang would be placed, and why not. */
export interface GangJudgement {
  readonly verdict: 'fits' | 'pending' | 'refused' | 'unknown'
  /** What the gang or the pod waits for, with the numbers; `null` if the pod would be placed. */
  readonly message: string | null
  readonly caveat?: Caveat | undefined
  /** `namespace/name`, if it is the gang as a whole that cannot start. */
  readonly gang?: string | undefined
  /** The scheduler whose filters and scores explain the nodes for this one pod. */
  readonly scheduler: Scheduler
  /** What blocks the pod that finds no room, with the other members in place. The cluster must not have changed. */
  causes(shape: PodShape): CauseGroup[]
}

/** A cache for the gangs that do not start: one trial answers for all members, for as long as nothing changes. */
const judgementsOfStuckGangs = new WeakMap<
  Gang,
  { version: object; lastChange: NodeChange; judgement: GangJudgement }
>()

/** Tries to schedule one gang and no other, with the members that its owner would make. */
function tryAlone(sim: Simulation, gang: Gang, owner: Workload): void {
  const makeMembers = () => {
    sim.workloads.ofGang(gang)?.reconcile()
    if (gang.spec && !gang.existingCount.isMet && (!owner.gang || owner instanceof Owner)) while (sim.workloads.run());
  }
  sim.schedulers.backEndOf(gang).tryAlone(gang, makeMembers)
}

function verdictOn(
  refusal: PendingReason | undefined,
  workload?: Workload,
): Pick<GangJudgement, 'verdict' | 'message' | 'caveat'> {
  const ownProblem = workload?.ownProblem
  if (workload?.refusal !== undefined) return { verdict: 'refused', message: workload.refusal }
  if (ownProblem) return { verdict: ownProblem.code === 'refused' ? 'refused' : 'pending', message: ownProblem.message }
  if (!refusal) return { verdict: 'fits', message: null }
  return { verdict: refusal.caveat ? 'unknown' : 'pending', message: refusal.message, caveat: refusal.caveat }
}

/** Judges a gang in a trial of its own. `whyOwnPodPends` is called after the attempt, unless the whole gang waits. */
function judgeAlone(
  { sim, gang, owner, scheduler }: { sim: Simulation; gang: Gang; owner: Workload; scheduler: Scheduler },
  whyOwnPodPends: () => PendingReason | undefined,
): GangJudgement {
  const afterAttempt = <T>(ask: (wait: GangWait | undefined) => T) =>
    trialKeepingNotes(sim.cluster, () => {
      tryAlone(sim, gang, owner)
      return ask(sim.schedulers.whyWaiting(gang))
    })
  const causesOf = (plugins: PreparedPlugins) => groupByCause(blockedNodes(plugins))
  const causes = (shape: PodShape) =>
    afterAttempt(
      (wait) =>
        wait?.aboutNextPod?.(causesOf) ?? (scheduler.bestNode(shape) ? [] : causesOf(scheduler.pluginsFor(shape))),
    )
  return afterAttempt((wait) => {
    const workload = sim.workloads.ofGang(gang)
    if (wait || (workload?.ownProblem && !gang.placedCount.isMet))
      return { ...verdictOn(wait, workload), gang: keyOf(workload ?? gang.group), scheduler, causes }
    return { ...verdictOn(whyOwnPodPends()), scheduler, causes }
  })
}

/**
 * Whether a Pending pod would be placed, given its whole gang; `undefined` for a pod that kube-scheduler judges alone.
 * The cluster is left as it was.
 */
export function judgeGang(sim: Simulation, pod: Pod): GangJudgement | undefined {
  const gangs = sim.cluster.part(Gangs)
  const gang = gangs.of(pod)
  const scheduler = gang?.decidesAbout(pod) && sim.schedulers.backEndOf(gang).explainerFor(pod.shape)
  if (!gang || !scheduler) return undefined
  const [version, { lastChange }] = [gangs.version.value, sim.cluster]
  const known = judgementsOfStuckGangs.get(gang)
  if (known?.version === version && known.lastChange === lastChange) return known.judgement

  const judgement = judgeAlone({ sim, gang, owner: sim.workloads.ownerOf(pod), scheduler }, () => {
    const fitsAsExtra = () => !gang.decidesAbout(pod) && scheduler.bestNode(pod.shape)
    return pod.node || fitsAsExtra() ? undefined : sim.whyPending(pod)
  })
  if (judgement.gang) judgementsOfStuckGangs.set(gang, { version, lastChange, judgement })
  return judgement
}

/**
 * Like `judgeGang`, for one task of a workload that is a gang, and may have no pods since it was not admitted. Returns
 * `undefined` for any other workload. `shape` is that of one of the workload's `samplePods()`.
 */
export function judgeGangOf(sim: Simulation, workload: Workload, shape: PodShape): GangJudgement | undefined {
  const { gang } = workload
  const scheduler = gang && sim.schedulers.backEndOf(gang).explainerFor(shape)
  if (!gang || !scheduler) return undefined
  // A gang starts without its pods that request nothing, and without the tasks that it has no need of yet.
  return judgeAlone({ sim, gang, owner: workload, scheduler }, () => {
    const pods = workload.allPods.filter((pod) => gang.taskOf(pod.shape) === gang.taskOf(shape))
    const waiting = pods.find((pod) => gang.awaits(pod))
    if (pods.some(({ node }) => node)) return undefined
    if (waiting) return sim.whyPending(waiting)
    return scheduler.bestNode(shape) ? undefined : pendingReasonOf(scheduler.pluginsFor(shape))
  })
}

/** Creates an applied Pod, as Pending, if it belongs to a gang: members cannot be judged without each other. */
export function makeIfMember(sim: Simulation, entry: Entry): Pod | undefined {
  if (entry.kind !== 'Pod') return undefined
  const { metadata, spec } = entry.object
  const { namespace = 'default', annotations, name } = metadata
  if (
    !sim.schedulers.backEndFor(spec).groupNamedBy({ namespace, annotations, spec }) ||
    sim.cluster.podsByKey.has(`${namespace}/${name}`)
  )
    return undefined
  const make = () => {
    const workload = apply(sim, entry)
    workload?.reconcile()
    return workload?.pods[0]
  }
  return sim.cluster.journal.trial(make, (pod) => pod !== undefined)
}

/** The object of a stored gang that wants pods and has none, as before it is admitted. */
export function podlessGang({ cluster }: Simulation, { gang, key, allPods, desired }: Workload): Entry[] {
  const entry = gang && allPods.length === 0 && desired > 0 ? cluster.objects.find(key) : undefined
  return entry && makesPods(entry) ? [entry] : []
}
