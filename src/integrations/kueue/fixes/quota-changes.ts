import { sumOf } from '../../../kube/collections.js'
import { amountOf, formatAmount, GiB, isMeasuredInBytes, type Quantity } from '../../../kube/quantity.js'
import { set } from '../../../questions/fixes/edits.js'
import { adjustableChange, COST, type FixChange, type FixHint } from '../../../questions/fixes/fix-change.js'
import type { PatchedObject } from '../../../questions/fixes/patched-object.js'
import type { QueuedContext } from '../../../questions/fixes/trial-context.js'
import type { Charge, Quota } from '../quota/account.js'
import { ClusterQueue, highestPreemptible, queuesIn } from '../quota/cluster-queue.js'
import type { Diagnosis } from '../quota/diagnosis.js'
import type { QuotaNode } from '../quota/node.js'

// Changes to the quotas and policies of a waiting job's queue and its cohort.

const RAISES = {
  borrowingLimit: { cost: COST.sharedQuota + 1, givesUp: 'less is then left for other queues to borrow' },
  lendingLimit: { cost: COST.sharedQuota + 1, givesUp: 'its own jobs may then have to wait for what it has lent' },
  nominalQuota: { cost: COST.sharedQuota + 3, givesUp: 'quotas may then add up to more than the nodes have' },
}

/** A weight is raised to at most this multiple of the highest beside it. */
const MOST_WEIGHT_FACTOR = 64

function kindOf(node: QuotaNode) {
  return node instanceof ClusterQueue ? 'ClusterQueue' : 'Cohort'
}

/** Quotas are raised by whole cores and GiB. */
function stepOf(resource: string): number {
  return isMeasuredInBytes(resource) ? GiB : amountOf(resource, 1)
}

function pathOfQuota(patched: PatchedObject, { flavor, resource }: Quota) {
  return patched
    .itemsOf('spec', 'resourceGroups')
    .flatMap((group) => patched.itemsOf(...group, 'flavors'))
    .filter((path) => patched.at(...path, 'name') === flavor)
    .flatMap((path) => patched.itemsOf(...path, 'resources'))
    .find((path) => patched.at(...path, 'name') === resource)
}

interface Raise {
  readonly node: QuotaNode
  readonly quota: Quota
  readonly field: keyof typeof RAISES
  /** What would do if no other job took it. */
  readonly by: number
  /** The least that may do, if the job can preempt for the rest. */
  readonly least?: number
  /** The most that the field may be raised by. */
  readonly most?: number
}

function waitingFor({ system }: QueuedContext, { root }: QuotaNode, { flavor, resource }: Quota): number {
  const tree = system.usage().find(({ kind, name }) => kind === kindOf(root) && name === root.name)
  return tree?.resources.find((each) => each.flavor === flavor && each.resource === resource)?.waiting ?? 0
}

/** Where a first raise has gone to other jobs, the second goes up to what all that wait ask for. */
function raise(queued: QueuedContext, { node, quota, field, by, least = by, most = Infinity }: Raise): FixChange[] {
  const patched = queued.patchedObjectOf({ kind: kindOf(node), name: node.name })
  const path = patched && pathOfQuota(patched, quota)
  if (!patched || !path || by <= 0) return []
  const { flavor, resource } = quota
  const topic = `${field} ${flavor} ${resource}`
  const [now, from] = [patched, patched.unpatched].map((each) => each.at<Quantity>(...path, field) ?? 0)
  const raiseBy = (steps: number) => {
    const to = formatAmount(resource, amountOf(resource, now ?? 0) + Math.min(most, steps * stepOf(resource)))
    const summary = `raise the ${field} of ${kindOf(node)} ${node.name} for ${resource} in flavor ${flavor} from ${from} to ${to}`
    return patched.propose({ topic, summary, ...RAISES[field] }, set([...path, field], to))
  }
  const stepsFor = (amount: number) => Math.ceil(Math.min(most, amount) / stepOf(resource))
  const forOthers = patched.earlierChange(topic) ? waitingFor(queued, node, quota) : 0
  return [adjustableChange(Math.max(1, stepsFor(least)), stepsFor(by + forOthers), raiseBy)]
}

/** Each borrowingLimit on the way to the root that the charge would pass. */
function borrowingRaises(node: QuotaNode, { account, amount }: Charge): Raise[] {
  const { quota, used, parent } = account
  if (!node.parent || !parent) return []
  const by = used + amount - quota.total - quota.borrowingLimit
  const above = borrowingRaises(node.parent, { account: parent, amount: account.passedOn(amount) })
  return by > 0 ? [{ node, quota, field: 'borrowingLimit', by }, ...above] : above
}

/** The lendingLimits that keep unused quota from the queue, the largest first, until they add up to what it lacks. */
function lendingRaises(queue: ClusterQueue, { account, amount }: Charge): Raise[] {
  const below = (node: QuotaNode): QuotaNode[] => node.children.flatMap((child) => [child, ...below(child)])
  const lenders = below(queue.root).flatMap((node) => {
    const { unusedKept = 0, quota } = (!node.contains(queue) && node.counterpartOf(account)) || {}
    return quota && unusedKept > 0 ? [{ node, quota, most: unusedKept }] : []
  })
  let lacking = amount - account.available
  if (sumOf(lenders, ({ most }) => most) < lacking) return []
  return lenders
    .sort((a, b) => b.most - a.most)
    .map((lender) => {
      const by = Math.min(lacking, lender.most)
      lacking -= by
      return { ...lender, field: 'lendingLimit', by }
    })
}

function nominalRaises(node: ClusterQueue, { account, amount }: Charge, priority: number): Raise[] {
  const by = amount - account.available
  const { quota, used } = account
  const toReclaim = node.reclaimWithinCohort === 'Never' ? by : used + amount - quota.nominal
  const least = Math.min(by, toReclaim) - account.heldUpTo(highestPreemptible(node.withinClusterQueue, priority))
  return [{ node, quota, field: 'nominalQuota', by, least }]
}

/** For each flavor that suits the pods and each kind of limit, one hint that raises all its resources that are short. */
export function higherQuotas(
  queued: QueuedContext,
  { demand: { queue }, unmet }: Diagnosis,
  priority: number,
): FixHint[] {
  const [lacks = []] = unmet
  return lacks
    .filter(({ option }) => !option.mismatch)
    .flatMap(({ short }) =>
      [borrowingRaises, lendingRaises, nominalRaises].map((raisesFor) =>
        short.flatMap((charge) => raisesFor(queue, charge, priority)).flatMap((each) => raise(queued, each)),
      ),
    )
    .filter((hint) => hint.length > 0)
}

function allowPreemption(patched: PatchedObject, field: string, policy: string, givesUp: string): FixChange {
  const summary = `set preemption.${field}: ${policy} in ClusterQueue ${patched.original.entry.object.metadata.name}`
  const cost = COST.sharedQuota + (policy === 'Any' ? 0.5 : 0)
  return patched.propose(
    { topic: field, summary, givesUp, cost, preempts: true },
    set(['spec', 'preemption', field], policy),
  )
}

function higherWeight(patched: PatchedObject, { name, weight, parent }: ClusterQueue): FixChange[] {
  const most = Math.ceil(MOST_WEIGHT_FACTOR * Math.max(1, ...(parent?.children ?? []).map((each) => each.weight)))
  const path = ['spec', 'fairSharing', 'weight']
  const raiseTo = (to: number) => {
    const summary = `raise the fair-sharing weight of ClusterQueue ${name} from ${patched.unpatched.at(...path) ?? 1} to ${to}`
    const description = { topic: 'weight', summary, givesUp: 'other queues then get a smaller share of what is lent' }
    return patched.propose({ ...description, cost: COST.sharedQuota + 2, isFurthest: true }, set(path, to))
  }
  return [adjustableChange(Math.floor(weight) + 1, most, raiseTo)]
}

/** Changes after which the job may preempt those who hold what it lacks. */
export function policyChanges(queued: QueuedContext, diagnosis: Diagnosis, priority: number): FixChange[] {
  const { queue } = diagnosis.demand
  const patched = queued.patchedObjectOf({ kind: 'ClusterQueue', name: queue.name })
  if (!patched) return []
  const short = diagnosis.unmet.flat().flatMap((lack) => lack.short.map(({ account }) => account))
  const borrowers = queuesIn(queue.root).filter((other) => other !== queue && other.borrowsAnyOf(short))
  const hasLower = (other: ClusterQueue) => short.some((each) => other.counterpartOf(each)?.heldUpTo(priority - 1))
  const reclaim = (policy: string, whom: string) =>
    allowPreemption(patched, 'reclaimWithinCohort', policy, `${whom} can then be preempted while its queue borrows`)
  const { reclaimWithinCohort, withinClusterQueue } = queue
  return [
    reclaimWithinCohort === 'Never' && borrowers.some(hasLower) && reclaim('LowerPriority', 'a job of lower priority'),
    reclaimWithinCohort !== 'Any' && borrowers.length > 0 && reclaim('Any', 'any job'),
    withinClusterQueue === 'Never' &&
      hasLower(queue) &&
      allowPreemption(
        patched,
        'withinClusterQueue',
        'LowerPriority',
        'its jobs of lower priority can then be preempted',
      ),
    diagnosis.sharesFairly && reclaimWithinCohort !== 'Never' && borrowers.length > 0 && higherWeight(patched, queue),
  ].flatMap((change) => change || [])
}
