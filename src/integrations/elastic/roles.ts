import type { Labels } from '../../kube/objects/meta.js'
import { valueAt } from '../../kube/shape-check.js'
import type { NodeSet } from './objects.js'

/** The roles that make a node count as a data node. A frozen one does not. */
export const DATA_ROLES = ['data', 'data_content', 'data_hot', 'data_warm', 'data_cold']
const LABELLED_ROLES = ['master', 'ingest', 'ml', ...DATA_ROLES, 'data_frozen']

export function roleLabel(role: string): string {
  return `elasticsearch.k8s.elastic.co/node-${role}`
}

/** Without `node.roles` a node has every role, but for those that the older settings such as `node.master` turn off. */
export function hasRole({ config }: NodeSet, role: string): boolean {
  const setting = (name: string) => valueAt(config, [`node.${name}`]) ?? valueAt(config, ['node', name])
  const roles = setting('roles')
  if (roles !== undefined) return [roles].flat().includes(role)
  return String(setting(role.replace(/_.*/, ''))) !== 'false'
}

export function roleLabels(nodeSet: NodeSet): Labels {
  return Object.fromEntries(LABELLED_ROLES.map((role) => [roleLabel(role), String(hasRole(nodeSet, role))]))
}
