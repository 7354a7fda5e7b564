import { toNanos } from '../../kube/quantity.js'
import type { Field } from '../../kube/validation/field.js'
import { checkLabels } from '../../kube/validation/metadata.js'
import { checkLabelSelector } from '../../kube/validation/selectors.js'
import { checkNodeTaints, checkTolerations } from '../../kube/validation/taints.js'
import { HOSTNAME_LABEL } from '../../kube/well-known.js'
import type {
  ClusterQueueObject,
  CohortObject,
  LocalQueueObject,
  ResourceFlavorObject,
  ResourceGroup,
  TopologyObject,
} from './objects.js'
import { clusterQueueSpecOf, cohortSpecOf } from './versions.js'

// What the API server and Kueue's webhook refuse in Kueue's own objects.

const STOP_POLICIES = ['None', 'Hold', 'HoldAndDrain']
const MOST_GROUPS = 16

type ResourceQuota = NonNullable<NonNullable<ResourceGroup['flavors']>[number]['resources']>[number]

/** `whyAlone` is set if there is nobody to borrow from or lend to. */
function checkQuota(quota: ResourceQuota, whyAlone: string | undefined, field: Field): void {
  if (quota.nominalQuota === undefined) field.at('nominalQuota').refuse('is required')
  for (const name of ['nominalQuota', 'borrowingLimit', 'lendingLimit'] as const) {
    const amount = quota[name]
    if (amount === undefined) continue
    if (toNanos(amount) < 0n) field.at(name).refuse('must not be negative')
    else if (whyAlone && name !== 'nominalQuota') field.at(name).refuse(`must not be set ${whyAlone}`)
  }
}

function checkGroups(groups: readonly ResourceGroup[] | undefined, whyAlone: string | undefined, field: Field): void {
  const [covered, listed] = [new Set<string>(), new Set<string>()]
  const once = (seen: Set<string>, name: string, at: Field) => {
    if (seen.has(name)) at.refuse(`${name} is listed twice`)
    seen.add(name)
  }
  field.atMost(groups, MOST_GROUPS)
  field.each(groups, ({ coveredResources = [], flavors = [] }, group) => {
    if (coveredResources.length === 0) group.at('coveredResources').refuse('must not be empty')
    if (flavors.length === 0) group.at('flavors').refuse('must not be empty')
    group.at('coveredResources').each(coveredResources, (name, at) => once(covered, name, at))
    group.at('flavors').each(flavors, ({ name, resources = [] }, flavor) => {
      once(listed, name, flavor.at('name'))
      if (resources.map((each) => each.name).join() !== coveredResources.join())
        flavor.at('resources').refuse(`must list the coveredResources, in their order: ${coveredResources.join(', ')}`)
      flavor.at('resources').each(resources, (quota, at) => checkQuota(quota, whyAlone, at))
    })
  })
}

/** Unlike a cohort, a queue has nothing to lend but its own quota. */
function checkLending(groups: readonly ResourceGroup[] | undefined, field: Field): void {
  field.each(groups, ({ flavors }, group) =>
    group.at('flavors').each(flavors, ({ resources }, flavor) =>
      flavor.at('resources').each(resources, ({ nominalQuota = 0, lendingLimit = nominalQuota }, quota) => {
        if (toNanos(lendingLimit) > toNanos(nominalQuota))
          quota.at('lendingLimit').refuse('must not exceed nominalQuota')
      }),
    ),
  )
}

function checkWeight({ weight }: { weight?: string | number } = {}, field: Field): void {
  if (weight !== undefined && toNanos(weight) < 0n) field.at('fairSharing', 'weight').refuse('must not be negative')
}

/** Refuses a field that only another version of the API has. */
function checkVersion(value: unknown, isServed: boolean, instead: string, field: Field): void {
  if (value !== undefined && !isServed) field.refuse(`is not a field of this apiVersion; write ${instead}`)
}

export function checkClusterQueue(object: ClusterQueueObject, root: Field): void {
  const { spec = {} } = object
  const { flavorFungibility, preemption = {} } = spec
  const field = root.at('spec')
  const isOld = object.apiVersion.endsWith('/v1beta1')
  checkVersion(spec.cohort, isOld, 'cohortName', field.at('cohort'))
  checkVersion(spec.cohortName, !isOld, 'cohort', field.at('cohortName'))
  checkVersion(spec.admissionChecks, isOld, 'admissionChecksStrategy', field.at('admissionChecks'))
  checkGroups(
    spec.resourceGroups,
    clusterQueueSpecOf(object).cohortName ? undefined : 'without a cohort',
    field.at('resourceGroups'),
  )
  checkLabelSelector(spec.namespaceSelector, field.at('namespaceSelector'))
  checkWeight(spec.fairSharing, field)
  checkLending(spec.resourceGroups, field.at('resourceGroups'))
  field.at('queueingStrategy').oneOf(spec.queueingStrategy, ['BestEffortFIFO', 'StrictFIFO'])
  field.at('stopPolicy').oneOf(spec.stopPolicy, STOP_POLICIES)

  const fungibility = field.at('flavorFungibility')
  const policies = (older: string) => ['MayStopSearch', 'TryNextFlavor', ...(isOld ? [older] : [])]
  fungibility.at('whenCanBorrow').oneOf(flavorFungibility?.whenCanBorrow, policies('Borrow'))
  fungibility.at('whenCanPreempt').oneOf(flavorFungibility?.whenCanPreempt, policies('Preempt'))
  fungibility
    .at('preference')
    .oneOf(flavorFungibility?.preference, ['BorrowingOverPreemption', 'PreemptionOverBorrowing'])
  const { preference, whenCanBorrow, whenCanPreempt = 'TryNextFlavor' } = flavorFungibility ?? {}
  if (preference && [whenCanBorrow, whenCanPreempt].some((policy) => policy !== 'TryNextFlavor'))
    fungibility.at('preference').refuse('needs both whenCanBorrow and whenCanPreempt to be TryNextFlavor')

  const {
    withinClusterQueue,
    reclaimWithinCohort = 'Never',
    borrowWithinCohort: { policy = 'Never' } = {},
  } = preemption
  const ofPreemption = field.at('preemption')
  ofPreemption
    .at('withinClusterQueue')
    .oneOf(withinClusterQueue, ['Never', 'LowerPriority', 'LowerOrNewerEqualPriority'])
  ofPreemption.at('reclaimWithinCohort').oneOf(reclaimWithinCohort, ['Never', 'LowerPriority', 'Any'])
  ofPreemption.at('borrowWithinCohort', 'policy').oneOf(policy, ['Never', 'LowerPriority'])
  if (reclaimWithinCohort === 'Never' && policy !== 'Never')
    ofPreemption.at('borrowWithinCohort', 'policy').refuse('must be Never while reclaimWithinCohort is')
}

export function checkCohort(object: CohortObject, root: Field): void {
  const { parentName, resourceGroups, fairSharing } = cohortSpecOf(object)
  checkGroups(resourceGroups, parentName ? undefined : 'without a parent', root.at('spec', 'resourceGroups'))
  checkWeight(fairSharing, root.at('spec'))
}

export function checkLocalQueue({ spec }: LocalQueueObject, root: Field): void {
  root.at('spec', 'stopPolicy').oneOf(spec?.stopPolicy, STOP_POLICIES)
  checkWeight(spec?.fairSharing, root.at('spec'))
}

export function checkFlavor({ spec = {} }: ResourceFlavorObject, root: Field): void {
  const field = root.at('spec')
  checkLabels(spec.nodeLabels, field.at('nodeLabels'))
  checkNodeTaints(spec.nodeTaints, field.at('nodeTaints'))
  checkTolerations(spec.tolerations, 'pod', field.at('tolerations'))
  if (spec.topologyName && Object.keys(spec.nodeLabels ?? {}).length === 0)
    field.at('nodeLabels').refuse('must have at least one label, since the flavor has a topologyName')
}

export function checkTopology({ spec: { levels = [] } = {} }: TopologyObject, root: Field): void {
  const field = root.at('spec', 'levels')
  if (levels.length === 0) field.refuse('must not be empty')
  field.distinct(levels, ({ nodeLabel }) => nodeLabel)
  field.each(levels.slice(0, -1), ({ nodeLabel }, level) => {
    if (nodeLabel === HOSTNAME_LABEL) level.at('nodeLabel').refuse(`${HOSTNAME_LABEL} can only be the last level`)
  })
}
