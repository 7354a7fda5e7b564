import type { Cluster } from '../../cluster/cluster.js'
import type { DoubtCode } from '../../kube/codes.js'
import type { Caveat } from '../../kube/notes.js'
import { HOSTNAME_LABEL } from '../../kube/well-known.js'
import { listSome } from '../../kube/wording.js'
import type { Simulation } from '../../simulation/simulation.js'
import type { PodToPlace } from '../verdict/effects.js'
import type { Raised } from '../verdict/verdict.js'
import { forbidden } from './forbidden-kinds.js'

/** The caveats for what a dump evidently lacks, where that could change any pod's placement. */
export function gapsInDump({ coverage }: Cluster): Caveat[] {
  const { provenance, podNamespaces } = coverage
  const gaps: Caveat[] = []
  const advice = 'Dump the pods of every namespace (-A), or use stowage snapshot.'
  if (provenance.source === 'dump' && podNamespaces.size === 0) {
    gaps.push({ code: 'no-pods', message: `The dump has no pods, so its nodes count as empty. ${advice}` })
  } else if (provenance.source === 'dump' && podNamespaces.size === 1) {
    const message = `The dump has pods of ${[...podNamespaces]} only, so its nodes may be fuller than they seem. ${advice}`
    gaps.push({ code: 'one-namespace', message })
  }
  if (provenance.unreadFiles) {
    const message = `Nothing tells what these empty or broken files held: ${listSome(provenance.unreadFiles)}. Export them again, or delete them if scheduling does not need them.`
    gaps.push({ code: 'unread-file', message })
  }
  return gaps
}

/** The caveat for an input that may lack PodDisruptionBudgets. */
export function budgetGap(cluster: Cluster): Caveat | undefined {
  const { coverage } = cluster
  const kind = 'PodDisruptionBudget'
  if (coverage.isComplete(kind)) return undefined
  if (coverage.isForbidden(kind)) return forbidden(cluster, kind, 'a budget may block a drain unseen')
  const message = `The dump has no disruption budget at all, and one could block a drain. ${coverage.howToAdd(kind)}`
  return { code: 'no-budgets', message }
}

function absentNodes({ coverage }: Cluster): Caveat {
  return {
    code: 'absent-node',
    message: `Pods run on nodes that the dump lacks, and are taken to keep running. ${coverage.howToAdd('Node')}`,
  }
}

/** The caveat for a pod whose placement depends on nodes that the dump lacks: through other pods, or as a daemon. */
export function absentNodeGap({
  sim: { cluster },
  shape: { spec, isDaemon },
  workload,
}: PodToPlace): Caveat | undefined {
  const { provenance, podsOnAbsentNodes } = cluster.coverage
  if (provenance.source !== 'dump' || podsOnAbsentNodes.length === 0) return undefined
  const { affinity: { podAffinity, podAntiAffinity } = {}, topologySpreadConstraints = [] } = spec
  const looksAtOthers =
    topologySpreadConstraints.some(({ whenUnsatisfiable }) => whenUnsatisfiable === 'DoNotSchedule') ||
    [podAffinity, podAntiAffinity].some((rules) =>
      rules?.requiredDuringSchedulingIgnoredDuringExecution?.some(({ topologyKey }) => topologyKey !== HOSTNAME_LABEL),
    )
  return looksAtOthers || (isDaemon && workload.origin) ? absentNodes(cluster) : undefined
}

/** The doubts for the workloads with pods on a node that the dump lacks, which a step might have selected. */
export function absentNodeGaps({ cluster, workloads }: Simulation): Raised<DoubtCode>[] {
  const caveat = absentNodes(cluster)
  return cluster.coverage.podsOnAbsentNodes
    .filter((pod) => !pod.terminating && !pod.shape.isDaemon)
    .map((pod) => ({ ...caveat, subject: workloads.ownerOf(pod).root }))
}
