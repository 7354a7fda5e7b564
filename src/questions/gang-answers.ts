import type { Moment } from '../cluster/history.js'
import type { Pod } from '../cluster/pod.js'
import type { Resource } from '../kube/kinds.js'
import type { Gang } from '../scheduler/gangs/gang.js'
import type { Refusal } from '../scheduler/message.js'
import type { Scheduler } from '../scheduler/scheduler.js'
import { apply } from '../simulation/apply.js'
import { groupNamedBy } from '../simulation/gangs/membership.js'
import { gangAwaitedBy, startNativeGang } from '../simulation/gangs/native-gangs.js'
import type { Simulation } from '../simulation/simulation.js'
import type { Workload } from '../simulation/workloads/workload.js'

export interface GangJudgement {
  readonly verdict: 'fits' | 'pending' | 'refused' | 'unknown'
  /** What the gang waits for, with the numbers; `null` if the pod would be placed. */
  readonly message: string | null
  /** Its filters and scores explain the nodes for this one pod. */
  readonly scheduler: Scheduler
}

/** One trial answers for all members of a gang that does not start, for as long as nothing changes. */
const stuck = new WeakMap<Gang, { stamp: object; moment: Moment; judgement: GangJudgement }>()

/** Gives one gang its chance, with the members that its owner would make. No other gang gets a turn. */
function tryAlone(sim: Simulation, gang: Gang, owner: Workload): void {
  const makeMembers = () => {
    sim.gangs.workloadOf(gang)?.reconcile()
    if (gang.terms && !gang.present.isMet && !owner.gang) while (sim.workloads.run());
  }
  makeMembers()
  if (!gang.isVolcano) {
    startNativeGang(sim, gang)
    return
  }
  sim.volcano.cycle([gang])
  // A Volcano Job gets its pods only after it was admitted.
  makeMembers()
  sim.volcano.cycle([gang])
}

function judgement(refusal: Refusal | undefined, workload: Workload | undefined, scheduler: Scheduler): GangJudgement {
  const hindrance = workload?.hindrance
  if (workload?.refusal !== undefined) return { verdict: 'refused', message: workload.refusal, scheduler }
  if (hindrance)
    return { verdict: hindrance.code === 'refused' ? 'refused' : 'pending', message: hindrance.message, scheduler }
  if (!refusal) return { verdict: 'fits', message: null, scheduler }
  return { verdict: refusal.uncertain ? 'unknown' : 'pending', message: refusal.message, scheduler }
}

/**
 * Whether a Pending pod would be placed, given its whole gang; `undefined` for a pod that kube-scheduler judges alone.
 * The cluster is left as it was.
 */
export function judgeGang(sim: Simulation, pod: Pod): GangJudgement | undefined {
  const gang = sim.gangs.of(pod)
  const scheduler = gang?.isVolcano
    ? sim.volcano.explainer
    : gangAwaitedBy(sim, pod) && sim.queue.schedulerFor(pod.shape)
  if (!gang?.awaits(pod) || !scheduler) return undefined
  const [{ stamp }, { moment }] = [sim.volcano, sim.cluster]
  const known = stuck.get(gang)
  if (known?.stamp === stamp && known.moment === moment) return known.judgement

  return sim.cluster.journal.trial(() => {
    tryAlone(sim, gang, sim.workloads.ownerOf(pod))
    if (pod.node) return judgement(undefined, undefined, scheduler)
    const fitsAsExtra = !gang.isVolcano && gang.secured.isMet && scheduler.bestNode(pod.shape)
    const answer = judgement(fitsAsExtra ? undefined : sim.whyPending(pod), sim.gangs.workloadOf(gang), scheduler)
    if (sim.volcano.waits.of(gang)) stuck.set(gang, { stamp, moment, judgement: answer })
    return answer
  })
}

/**
 * The same for a Volcano Job or a PodGroup as a whole, which may have no pods since it was not admitted; `undefined`
 * for any other workload. `workload.specimens()` has one pod of each task to explain the nodes with.
 */
export function judgeGangOf(sim: Simulation, workload: Workload): GangJudgement | undefined {
  const { gang } = workload
  if (!gang) return undefined
  return sim.cluster.journal.trial(() => {
    tryAlone(sim, gang, workload)
    return judgement(sim.volcano.waits.of(gang), workload, sim.volcano.explainer)
  })
}

/** A gang's pods cannot be judged without each other, so a new one is made at once. Pending, it takes no room. */
export function makeIfMember(sim: Simulation, resource: Resource): Pod | undefined {
  if (resource.kind !== 'Pod') return undefined
  const { metadata, spec } = resource.object
  const { namespace = 'default', annotations, name } = metadata
  if (!groupNamedBy({ namespace, annotations, spec }) || sim.cluster.podsByKey.has(`${namespace}/${name}`))
    return undefined
  const make = () => {
    const workload = apply(sim, resource)
    workload?.reconcile()
    return workload?.pods[0]
  }
  return sim.cluster.journal.trial(make, (pod) => pod !== undefined)
}

/** The object of a stored Volcano Job that wants pods and has none, as before it is admitted. */
export function podlessJob({ sim, gang, kind, name, namespace, pods, desired }: Workload): Resource[] {
  const isPodless = gang && kind === 'Job' && pods.length === 0 && desired > 0
  const resource = isPodless ? sim.cluster.objects.resource('VolcanoJob', name, namespace) : undefined
  return resource ? [resource] : []
}
