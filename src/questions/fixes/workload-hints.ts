import type { Pod } from '../../cluster/pod.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { type Gang, isGated } from '../../scheduler/gangs/gang.js'
import type { PreparedPlugins } from '../../scheduler/prepared-plugins.js'
import { Gangs } from '../../simulation/gangs/gangs.js'
import { Estimator } from '../../simulation/node-pools/estimator.js'
import type { Simulation } from '../../simulation/simulation.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import { blockedNodes, blockedOnOwnNode, nodesOfInterest } from '../causes.js'
import { definitionOf } from '../integration.js'
import { claimChanges } from './changes/claims.js'
import { takeOutOfService } from './changes/dead-nodes.js'
import { smallerGang } from './changes/gangs.js'
import { addNodes } from './changes/new-nodes.js'
import { raiseMaxSizes } from './changes/node-pools.js'
import { quotaHints } from './changes/quotas.js'
import { recreateForTemplate } from './changes/recreation.js'
import { rolloutHints } from './changes/rollouts.js'
import { deleteStalePods } from './changes/stale-pods.js'
import { eachAlone, type FixHint } from './fix-change.js'
import type { PatchedObject } from './patched-object.js'
import { PatchedTemplate } from './patched-template.js'
import { hintsForPod } from './pod-hints.js'
import type { PendingPodContext, QueueFixes, ScaleUpFixes, TrialContext } from './trial-context.js'
import { WORK } from './work-budget.js'

/** The workload whose object has the pod's spec. A PodGroup is reported for its bare pods, but does not make them. */
export function specOwnerOf({ workloads }: Simulation, pod: Pod): Workload {
  const owner = workloads.ownerOf(pod)
  return owner.key.kind === 'Pod' ? owner : owner.root
}

export function preparedPluginsFor({ schedulers }: Simulation, shape: PodShape): PreparedPlugins | undefined {
  return schedulers.backEndFor(shape).explainerFor(shape)?.pluginsFor(shape)
}

/** Hints that might let the pod onto the nodes that pools would make, of which the cluster may have none yet. */
function hintsForPools(pending: PendingPodContext): FixHint[] {
  const { sim, shape } = pending
  if (sim.nodePools.length === 0 || shape.isDaemon) return []
  return sim.cluster.journal.trial(() => {
    const nodes = new Estimator(sim).addOneOfEachSize(sim.nodePools)
    const plugins = preparedPluginsFor(sim, shape)
    return plugins ? hintsForPod(pending, blockedNodes(plugins, nodes)) : []
  })
}

/** Hints for `wanted` pods of a shape, of which at least one is Pending. */
export function hintsForShape(
  context: TrialContext,
  patched: PatchedObject | undefined,
  shape: PodShape,
  wanted: number,
): FixHint[] {
  const { sim, work } = context
  const template = patched && PatchedTemplate.of(context, patched, shape)
  const pending = { ...context, shape, wanted: Math.max(1, wanted), ...(template && { template, owner: patched }) }
  if (shape.spec.nodeName) return hintsForPod(pending, blockedOnOwnNode(sim, shape))
  const plugins = preparedPluginsFor(sim, shape)
  if (!plugins) return []
  const nodes = nodesOfInterest(plugins)
  work.spend(WORK.blockedNode * nodes.length)
  // If one such pod fits, it is the gang or its queue that lacks room, so more nodes like that one may help.
  const host = plugins.possibleNodes.find((node) => plugins.fitsOn(node))
  const changes = [...(host ? addNodes(pending, [host]) : []), ...claimChanges(pending), ...raiseMaxSizes(pending)]
  const integrations: readonly ScaleUpFixes[] = sim.cluster.registry.integrations
  const forNewNodes = [...hintsForPools(pending), ...integrations.flatMap((each) => each.scaleUpHints?.(pending) ?? [])]
  return [...hintsForPod(pending, blockedNodes(plugins, nodes)), ...forNewNodes, ...eachAlone(changes)]
}

/**
 * The object to patch for a gang's member. Members that are separate objects with the same spec get each edit together.
 */
function patchedMemberOf({ sim, patchedObjectOf }: TrialContext, gang: Gang, pod: Pod): PatchedObject | undefined {
  const specOwners = new Set(gang.members.map((member) => specOwnerOf(sim, member)))
  return patchedObjectOf(specOwnerOf(sim, pod).key)?.alsoPatchingIdentical(
    [...specOwners].flatMap((specOwner) => patchedObjectOf(specOwner.key) ?? []),
  )
}

/**
 * Hints for a gang that cannot start, or that has Pending members. A gang that was not admitted may have no pods at
 * all.
 */
function hintsForGang(context: TrialContext, gang: Gang): FixHint[] {
  const { sim, patchedObjectOf } = context
  const workload = sim.workloads.ofGang(gang)
  const wanted = workload?.desired ?? gang.members.length
  const forMember = (pod: Pod | undefined) =>
    pod ? hintsForShape(context, patchedMemberOf(context, gang, pod), pod.shape, wanted) : []
  const forSamplePods = (job: Workload) =>
    job
      .samplePods()
      .flatMap(({ admitted }) =>
        admitted.refusal === undefined ? hintsForShape(context, patchedObjectOf(job.key), admitted.shape, wanted) : [],
      )

  const wait = sim.schedulers.whyWaiting(gang)
  const forNextPod = wait?.aboutNextPod?.((plugins) =>
    forMember(gang.members.find(({ shape }) => shape === plugins.shape)),
  )
  const forRoom =
    forNextPod ?? (workload && gang.members.length === 0 ? forSamplePods(workload) : forMember(gang.waiting[0]))
  return [...forRoom, ...eachAlone(smallerGang(context, gang))]
}

/** The add-ons' hints for a workload that waits in a queue. `undefined` if it does not. */
function hintsForQueue(context: TrialContext, workload: Workload): FixHint[] | undefined {
  const { queues, cluster } = context.sim
  const [status, wait] = [queues.statusOf(workload), queues.whyQueued(workload)]
  if (!status || !wait) return undefined
  const queued = { ...context, workload, owner: context.patchedObjectOf(workload.key), system: status.system, wait }
  const integrations: readonly QueueFixes[] = cluster.registry.integrations
  return integrations.flatMap((each) => each.queueHints?.(queued) ?? [])
}

/**
 * Hints for a workload with a problem. Its newest Pending pod stands for the others, because that pod has the template
 * that a patch would change.
 */
export function hintsForWorkload(context: TrialContext, workload: Workload): FixHint[] {
  // What blocks a stale pod says nothing about the pod that would replace it.
  const stale = [...recreateForTemplate(context, workload), ...deleteStalePods(context, workload)]
  if (stale.length > 0) return eachAlone(stale)
  const forQueue = hintsForQueue(context, workload)
  // A queue takes off its own scheduling gates, so removing them is no fix.
  const pod = workload.allPods.findLast((each) => !each.node && !each.terminating && !(forQueue && isGated(each)))
  const gang = workload.gang ?? (pod && context.sim.cluster.part(Gangs).of(pod))
  const patched = context.patchedObjectOf(workload.key)
  const forRoom = gang
    ? hintsForGang(context, gang)
    : pod
      ? hintsForShape(context, patched, pod.shape, workload.desired)
      : []
  return [
    ...(forQueue ?? []),
    ...forRoom,
    ...quotaHints(context, workload),
    ...eachAlone(takeOutOfService(workload)),
    ...(patched ? rolloutHints(patched, workload) : []),
    ...((patched && definitionOf(workload).strategyHints?.(patched, workload)) ?? []),
  ]
}
