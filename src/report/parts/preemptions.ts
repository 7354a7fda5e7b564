import { groupBy } from '../../kube/collections.js'
import { keyOf } from '../../kube/objects/meta.js'
import type { PodOwners } from '../../questions/answer.js'
import type { SimulationResult, TimelineEvent } from '../../questions/results.js'
import { tableOf } from '../document/bounded.js'
import { type Block, bad, folded, type Line, strong } from '../document/model.js'

const MAX_VICTIMS = 20

/**
 * The table of preempted pods: which pod preempted each, and where its replacement goes. A job that a gate evicts for
 * another is told of in the rows of those two.
 */
export function preemptionSection({ events, pods }: SimulationResult, owners: PodOwners): Block[] {
  const victims = events.filter(({ type, by }) => type === 'Preempted' && by)
  if (victims.length === 0) return []
  const preemptors = new Set(victims.map(({ by }) => by))
  const newcomers = groupBy(pods, ({ workload }) => workload)
  const victimsByOwner = groupBy(victims, ({ pod = '' }) => owners.get(pod))

  /** A controller's pods are alike, so its victims and its new pods are paired in order. */
  const replacementOf = (victim: TimelineEvent): Line => {
    const owner = owners.get(victim.pod ?? '') ?? ''
    const candidates = newcomers.get(owner) ?? []
    const lost = victimsByOwner.get(owner) ?? []
    const pod =
      candidates.find((each) => keyOf(each) === victim.pod) ?? candidates.at(lost.indexOf(victim) - lost.length)
    if (!pod) return bad('none')
    if (!pod.node) return [`${pod.name} `, bad('stays Pending')]
    return `${pod.name} on ${pod.node}${preemptors.has(keyOf(pod)) ? ', preempting in turn' : ''}`
  }
  const table = tableOf(victims, {
    most: MAX_VICTIMS,
    noun: 'victim',
    columns: {
      POD: ({ by = '' }) => by,
      PREEMPTS: ({ pod = '' }) => pod,
      ON: ({ node = '' }) => node,
      REPLACEMENT: replacementOf,
    },
  })
  return folded(strong('Preemption'), table)
}
