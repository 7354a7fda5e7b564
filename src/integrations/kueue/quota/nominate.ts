import { sumOf } from '../../../kube/collections.js'
import { type Assignment, type Attempt, assign } from './assignment.js'
import type { Requester } from './choose-flavor.js'
import { type Demand, leastCountOf } from './demand.js'

export function succeeds({ outcome }: Assignment): boolean {
  return outcome === 'fits' || outcome === 'preempts'
}

/** The whole workload, or else the most of it that succeeds. All pod sets shrink by the same part of what they can. */
function largest(requester: Requester, demand: Demand, attempt: Attempt): Assignment {
  const { podSets } = requester.workload
  let best = assign(requester, demand, attempt)
  if (succeeds(best)) return best
  const spare = sumOf(podSets, (podSet) => podSet.count - leastCountOf(podSet))
  let [low, high] = [1, spare + 1]
  while (low < high) {
    const cut = Math.floor((low + high) / 2)
    const counts = podSets.map(
      (podSet) => podSet.count - Math.floor(((podSet.count - leastCountOf(podSet)) * cut) / spare),
    )
    const smaller = assign(requester, demand, { ...attempt, counts })
    if (succeeds(smaller)) [best, high] = [smaller, cut]
    else low = cut + 1
  }
  return best
}

/**
 * The assignment that succeeds, or else all that were tried. Flavors are chosen by quota alone, so where a choice then
 * fails, such as for lack of room in its topology, the search goes on from the next flavor.
 */
export function attemptsOf(requester: Requester, demand: Demand, keeping?: Assignment['choices']): Assignment[] {
  const failed: Assignment[] = []
  let after: Attempt['after']
  do {
    const assignment = largest(requester, demand, { after, keeping })
    if (succeeds(assignment)) return [assignment]
    failed.push(assignment)
    after = assignment.choices
    // Several needs may go round their flavors out of step, and never all end together.
  } while (
    after.some(({ untried }) => untried > 0) &&
    failed.length < sumOf(demand.needs, ({ options }) => options.length)
  )
  return failed
}

/** The assignment with which a workload enters the cycle. */
export function nominate(requester: Requester, demand: Demand, keeping?: Assignment['choices']): Assignment {
  const attempts = attemptsOf(requester, demand, keeping)
  return attempts.find(({ outcome }) => outcome !== 'noFit') ?? (attempts[0] as Assignment)
}
