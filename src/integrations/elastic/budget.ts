import { sumOf } from '../../kube/collections.js'
import type { BudgetObject } from '../../kube/objects/policy.js'
import { CLUSTER_LABEL, type Elasticsearch } from './objects.js'
import { DATA_ROLES, hasRole } from './roles.js'

/** All pods but one. None may go if the cluster is not green, or one pod alone has a role that the cluster needs. */
function minAvailable({ spec, status }: Elasticsearch): number {
  const nodeSets = spec?.nodeSets ?? []
  const total = sumOf(nodeSets, ({ count = 0 }) => count)
  const countWith = (roles: readonly string[]) =>
    sumOf(nodeSets, (nodeSet) => (roles.some((role) => hasRole(nodeSet, role)) ? (nodeSet.count ?? 0) : 0))
  const isGreen = (status?.health ?? 'green') === 'green'
  const isFragile = !isGreen || [['master'], DATA_ROLES, ['ingest']].some((roles) => countWith(roles) === 1)
  return total > 1 && isFragile ? total : Math.max(0, total - 1)
}

/** The budget that ECK makes without an enterprise licence. An empty `podDisruptionBudget` turns it off. */
export function budgetsOf(object: Elasticsearch): BudgetObject[] {
  const { name } = object.metadata
  const written = object.spec?.podDisruptionBudget
  const hasFields = (map: object = {}) => Object.keys(map).length > 0
  if (written && !hasFields(written.spec) && !hasFields(written.metadata)) return []
  const spec = hasFields(written?.spec)
    ? written?.spec
    : { selector: { matchLabels: { [CLUSTER_LABEL]: name } }, minAvailable: minAvailable(object) }
  return [{ apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', metadata: { name: `${name}-es-default` }, spec }]
}
