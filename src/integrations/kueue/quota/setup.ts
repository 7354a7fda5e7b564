import { compareText, getOrCreate, groupBy } from '../../../kube/collections.js'
import type { ObjectTypes } from '../../../kube/kinds.js'
import { amountOf, NANOS_PER_UNIT, type Quantity, toNanos } from '../../../kube/quantity.js'
import type { ClusterQueueObject, CohortObject, ResourceFlavorObject } from '../objects.js'
import { type CohortSpec, clusterQueueSpecOf, cohortSpecOf } from '../versions.js'
import { noQuota, type Quota, quotaKey } from './account.js'
import { ClusterQueue } from './cluster-queue.js'
import type { Flavor } from './flavor.js'
import { type NodeSpec, QuotaNode } from './node.js'

/** The objects that say what the queues are, and the parts of Kueue's Configuration that admission reads. */
export interface QuotaSetup {
  readonly clusterQueues: readonly ClusterQueueObject[]
  readonly cohorts: readonly CohortObject[]
  readonly flavors: readonly ResourceFlavorObject[]
  readonly topologies: readonly ObjectTypes['Topology'][]
  /** Fair sharing is on if this is set. */
  readonly fairSharing?: { readonly preemptionStrategies?: readonly string[] | undefined } | undefined
  /** Whether a request for a resource that no quota covers is ignored. By default it blocks the workload. */
  readonly ignoresUndeclared?: boolean | undefined
}

export function flavorsOf({ flavors, topologies }: QuotaSetup): Map<string, Flavor> {
  const byName = new Map(
    topologies.map(({ metadata: { name }, spec }) => [
      name,
      { name, levels: (spec?.levels ?? []).map(({ nodeLabel }) => nodeLabel) },
    ]),
  )
  return new Map(
    flavors.map(({ metadata: { name }, spec = {} }) => {
      const { nodeLabels = {}, nodeTaints = [], tolerations = [], topologyName = '' } = spec
      return [name, { name, nodeLabels, nodeTaints, tolerations, topology: byName.get(topologyName) }]
    }),
  )
}

function quotasOf({ resourceGroups = [] }: CohortSpec, children: readonly NodeSpec[]): Map<string, Quota> {
  const quotas = new Map<string, Quota>()
  for (const [key, { flavor, resource, total, kept }] of children.flatMap((child) => [...child.quotas])) {
    const sum = getOrCreate(quotas, key, () => noQuota(flavor, resource))
    quotas.set(key, { ...sum, total: sum.total + total - kept })
  }
  for (const { name: flavor, resources = [] } of resourceGroups.flatMap(({ flavors = [] }) => flavors)) {
    for (const { name: resource, nominalQuota = 0, borrowingLimit, lendingLimit } of resources) {
      const limitOf = (limit: Quantity | undefined) => (limit === undefined ? Infinity : amountOf(resource, limit))
      const key = quotaKey(flavor, resource)
      const nominal = amountOf(resource, nominalQuota)
      const total = nominal + (quotas.get(key)?.total ?? 0)
      const kept = Math.max(0, total - limitOf(lendingLimit))
      quotas.set(key, { flavor, resource, nominal, total, kept, borrowingLimit: limitOf(borrowingLimit) })
    }
  }
  return quotas
}

function cohortNode(name: string, spec: CohortSpec, children: readonly NodeSpec[]): NodeSpec {
  const weight = Number(toNanos(spec.fairSharing?.weight ?? 1)) / Number(NANOS_PER_UNIT)
  return {
    name,
    weight,
    quotas: quotasOf(spec, children),
    children,
    create(parent) {
      return new QuotaNode(this, parent)
    },
  }
}

/** The trees of cohorts and ClusterQueues, by name. A queue outside any cohort is a tree of its own. */
export function treesOf(setup: QuotaSetup, flavors: ReadonlyMap<string, Flavor>): QuotaNode[] {
  const cohorts = new Map(setup.cohorts.map((cohort) => [cohort.metadata.name, cohortSpecOf(cohort)]))
  const topologyNames = new Map(setup.flavors.map(({ metadata, spec }) => [metadata.name, spec?.topologyName]))

  const whyUnusable = (name: string) => {
    if (!flavors.has(name)) return `ResourceFlavor ${name} does not exist`
    const topology = topologyNames.get(name)
    return topology && !flavors.get(name)?.topology
      ? `Topology ${topology} of flavor ${name} does not exist`
      : undefined
  }
  const leadsToCycle = (name: string | undefined, depth = 0): boolean =>
    name !== undefined && (depth > cohorts.size || leadsToCycle(cohorts.get(name)?.parentName, depth + 1))

  const queues = setup.clusterQueues.map((object) => {
    const spec = clusterQueueSpecOf(object)
    const { cohortName, stopPolicy, resourceGroups = [] } = spec
    const isInCycle = leadsToCycle(cohortName)
    const inactive = [
      stopPolicy && stopPolicy !== 'None' && `its stopPolicy is ${stopPolicy}`,
      object.metadata.deletionTimestamp && 'it is being deleted',
      ...resourceGroups.flatMap((group) => group.flavors ?? []).map(({ name }) => whyUnusable(name)),
      isInCycle && `the parents of cohort ${cohortName} form a cycle`,
    ].find((reason): reason is string => Boolean(reason))
    const groups = resourceGroups.map((group) => ({
      resources: group.coveredResources ?? [],
      flavors: (group.flavors ?? []).flatMap(({ name }) => flavors.get(name) ?? []),
    }))
    const node: NodeSpec = {
      ...cohortNode(object.metadata.name, spec, []),
      create: (parent) => new ClusterQueue(node, parent, { spec, groups, inactive }),
    }
    return { node, cohortName: isInCycle ? undefined : cohortName }
  })

  // A cohort that is only named needs no object.
  const named = [...queues.map(({ cohortName }) => cohortName), ...[...cohorts.values()].map((each) => each.parentName)]
  for (const name of named) if (name !== undefined) getOrCreate(cohorts, name, () => ({}))

  const queuesByCohort = groupBy(queues, ({ cohortName }) => cohortName)
  const cohortsByParent = groupBy(cohorts, ([, { parentName }]) => parentName)
  const childrenOf = (parent: string | undefined): NodeSpec[] =>
    [
      ...(cohortsByParent.get(parent) ?? []).map(([name, spec]) => cohortNode(name, spec, childrenOf(name))),
      ...(queuesByCohort.get(parent) ?? []).map(({ node }) => node),
    ].sort((a, b) => compareText(a.name, b.name))
  return childrenOf(undefined).map((root) => root.create(undefined))
}
