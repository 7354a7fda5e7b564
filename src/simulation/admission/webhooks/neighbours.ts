import { own } from '../../../kube/collections.js'
import { allContainers, type PodSpec } from '../../../kube/objects/pod.js'
import { areAlike, injectedBy, isSameRule, type Mutation, type Rule } from './mutation.js'
import type { Example } from './running-pods.js'

// What the other workloads of a namespace say about one that has no running pods.

/** Whether a rule selects pods, and so is likely to be written for each workload. */
function selectsPods({ path }: Rule): boolean {
  return path[0] === 'topologySpreadConstraints' || path[1] === 'podAffinity' || path[1] === 'podAntiAffinity'
}

function demandsOf(mutation: Mutation): unknown {
  return injectedBy(mutation).map(({ name, restartPolicy, resources }) => ({ name, restartPolicy, resources }))
}

/** Whether a neighbour's amounts were set in a way that could reach this pod: overwritten, or filled in where it has none. */
function couldReach({ amounts }: Mutation, spec: PodSpec): boolean {
  return amounts.some(
    ({ side, resource, written }) =>
      written !== undefined ||
      allContainers(spec).some(({ resources }) => own(resources?.[side], resource) === undefined),
  )
}

/** What all of these workloads were given, if they agree and it can be given to a pod with this spec. */
export function agreedBy(neighbours: readonly Example[], spec: PodSpec): Mutation | undefined {
  const first = neighbours[0]?.mutation
  if (!first || first.rules.some(selectsPods)) return undefined
  const demands = demandsOf(first)
  const agrees = ({ mutation, isUneven }: Example) =>
    !isUneven &&
    !couldReach(mutation, spec) &&
    areAlike(demandsOf(mutation), demands) &&
    mutation.rules.length === first.rules.length &&
    mutation.rules.every((rule) => first.rules.some((each) => isSameRule(each, rule)))
  if (!neighbours.every(agrees)) return undefined
  // One workload cannot show which of its labels are about itself.
  const labels = Object.entries(first.labels).filter(
    ([key, value]) => neighbours.length > 1 && neighbours.every(({ mutation }) => own(mutation.labels, key) === value),
  )
  return { ...first, amounts: [], labels: Object.fromEntries(labels) }
}
