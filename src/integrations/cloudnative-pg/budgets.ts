import { own } from '../../kube/collections.js'
import type { Entry } from '../../kube/kinds.js'
import type { BudgetObject } from '../../kube/objects/policy.js'
import type { Warning } from '../../questions/check/findings.js'
import { instancesOf, isHibernated, LABELS, maintenanceOf, type PostgresCluster } from './objects.js'

/** One budget keeps the primary, and another lets one replica go at a time. */
export function budgetsOf(cluster: PostgresCluster): BudgetObject[] {
  if (cluster.spec?.enablePDB === false) return []
  const { name } = cluster.metadata
  const budget = (budgetName: string, role: string, minAvailable: number): BudgetObject => ({
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: { name: budgetName },
    spec: { minAvailable, selector: { matchLabels: { [LABELS.cluster]: name, [LABELS.role]: role } } },
  })
  const instances = instancesOf(cluster)
  const waitsForNodes = maintenanceOf(cluster) === 'reuses-claims'
  return [
    ...(waitsForNodes && instances === 1 ? [] : [budget(`${name}-primary`, 'primary', 1)]),
    ...(waitsForNodes || instances < 3 ? [] : [budget(name, 'replica', instances - 2)]),
  ]
}

export function selectsPrimary({ spec }: BudgetObject): boolean {
  return [LABELS.role, LABELS.oldRole].some((label) => own(spec?.selector?.matchLabels, label) === 'primary')
}

export const NO_REPLICA_TO_SWITCH_TO =
  'its only instance is the primary, and has no replica to switch over to. Set spec.instances to 2, or spec.enablePDB to false'

export function* singleInstanceBlocksDrains({ object }: Entry<'PostgresCluster'>): Generator<Warning> {
  if (instancesOf(object) !== 1 || isHibernated(object) || budgetsOf(object).length === 0) return
  const message = `the operator's budget blocks every drain of this Cluster's node: ${NO_REPLICA_TO_SWITCH_TO}`
  yield { code: 'budget-allows-no-eviction', path: ['spec', 'instances'], message }
}
