import type { Pod } from '../../cluster/pod.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { VOLCANO_SCHEDULER } from '../../kube/well-known.js'
import type { Gang } from '../../scheduler/gangs/gang.js'
import type { PreparedPlugins } from '../../scheduler/prepared-plugins.js'
import type { Simulation } from '../../simulation/simulation.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import { blockedNodes, blockedOnOwnNode, nodesOfInterest } from '../causes.js'
import type { Draft } from './draft.js'
import { PRICE } from './effort.js'
import { leadsFor, placeOfSpec } from './leads.js'
import { takeOutOfService } from './remedies/dead-nodes.js'
import { smallerGang } from './remedies/gangs.js'
import { addNodes } from './remedies/nodes.js'
import { rolloutLeads } from './remedies/workloads.js'
import { eachAlone, type Lead } from './remedy.js'
import type { Worksite } from './site.js'

/** The workload whose object has the pod's spec. A PodGroup is reported for its bare pods, but does not make them. */
export function makerOf({ workloads }: Simulation, pod: Pod): Workload {
  const owner = workloads.ownerOf(pod)
  return owner.parent?.gang ? owner : owner.root
}

export function rulesOf({ queue, volcano }: Simulation, shape: PodShape): PreparedPlugins | undefined {
  return (shape.schedulerName === VOLCANO_SCHEDULER ? volcano.explainer : queue.schedulerFor(shape))?.pluginsFor(shape)
}

function leadsForShape(worksite: Worksite, draft: Draft | undefined, shape: PodShape, wanted: number): Lead[] {
  const { sim, effort } = worksite
  const stuck = { ...worksite, shape, wanted: Math.max(1, wanted), ...placeOfSpec(draft, shape) }
  if (shape.spec.nodeName) return leadsFor(stuck, blockedOnOwnNode(sim, shape))
  const rules = rulesOf(sim, shape)
  if (!rules) return []
  const nodes = nodesOfInterest(rules)
  effort.spend(PRICE.blockedNode * nodes.length)
  // One such pod fits, so it is the gang or its queue that lacks room.
  const host = rules.hopefuls.find((node) => rules.admits(node))
  return [...leadsFor(stuck, blockedNodes(rules, nodes)), ...eachAlone(host ? addNodes(stuck, host) : [])]
}

/** Members that are written out one by one, and alike, get each edit together. */
function draftOfMember({ sim, draftOf }: Worksite, gang: Gang, pod: Pod): Draft | undefined {
  const makers = new Set(gang.members.map((member) => makerOf(sim, member)))
  return draftOf(makerOf(sim, pod))?.withTwinsAmong([...makers].flatMap((maker) => draftOf(maker) ?? []))
}

/** For a gang that cannot start, or has members left over. One that was not admitted may have no pods at all. */
export function leadsForGang(worksite: Worksite, gang: Gang): Lead[] {
  const { sim, draftOf } = worksite
  const workload = sim.gangs.workloadOf(gang)
  const wanted = workload?.desired ?? gang.members.length
  const forMember = (pod: Pod | undefined) =>
    pod ? leadsForShape(worksite, draftOfMember(worksite, gang, pod), pod.shape, wanted) : []
  const forSpecimens = (job: Workload) =>
    job
      .samplePods()
      .flatMap(({ admitted }) =>
        admitted.refusal === undefined ? leadsForShape(worksite, draftOf(job), admitted.shape, wanted) : [],
      )

  const wait = sim.volcano.waits.of(gang)
  const atImpasse = wait?.aboutNextPod?.((rules) => forMember(gang.members.find(({ shape }) => shape === rules.shape)))
  const forRoom =
    atImpasse ?? (workload && gang.members.length === 0 ? forSpecimens(workload) : forMember(gang.waiting[0]))
  return [...forRoom, ...eachAlone(smallerGang(worksite, gang))]
}

/** Its newest Pending pod stands for the others: it is of the template that a patch would change. */
export function leadsForWorkload(worksite: Worksite, workload: Workload): Lead[] {
  const pod = workload.allPods.findLast(({ node, terminating }) => !node && !terminating)
  const gang = workload.gang ?? (pod && worksite.sim.gangs.of(pod))
  const draft = worksite.draftOf(workload)
  const forRoom = gang
    ? leadsForGang(worksite, gang)
    : pod
      ? leadsForShape(worksite, draft, pod.shape, workload.desired)
      : []
  return [...forRoom, ...eachAlone(takeOutOfService(workload)), ...(draft ? rolloutLeads(draft, workload) : [])]
}
