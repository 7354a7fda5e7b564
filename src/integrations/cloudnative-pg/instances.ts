import type { Cluster } from '../../cluster/cluster.js'
import { own } from '../../kube/collections.js'
import { isQuantity } from '../../kube/quantity.js'
import type { OwnClaim, PodIdentity } from '../../simulation/operators/pod-set.js'
import { LABELS, type PostgresCluster, type Storage } from './objects.js'

// An instance is a serial number and its claims. Its pods come and go.

function tablespaceSuffix(name: string): string {
  return `tbs-${name.replace(/^_/, '1').replace(/[$_]/g, '-').toLowerCase()}`
}

export function claimsOf({ metadata, spec = {} }: PostgresCluster, instance: string): OwnClaim[] {
  const labels = { [LABELS.cluster]: metadata.name, [LABELS.instance]: instance }
  const claim = (volume: string, claimName: string, { size, storageClass, pvcTemplate = {} }: Storage = {}) => {
    const resources = isQuantity(size) ? { requests: { storage: size } } : pvcTemplate.resources
    const storageClassName = storageClass ?? pvcTemplate.storageClassName
    const claimSpec = { accessModes: ['ReadWriteOnce'], ...pvcTemplate, storageClassName, resources }
    return { volume, claimName, template: { metadata: { labels }, spec: claimSpec } }
  }
  return [
    claim('pgdata', instance, spec.storage),
    ...(spec.walStorage ? [claim('pg-wal', `${instance}-wal`, spec.walStorage)] : []),
    ...(spec.tablespaces ?? []).map(({ name = '', storage }) =>
      claim(tablespaceSuffix(name), `${instance}-${tablespaceSuffix(name)}`, storage),
    ),
  ]
}

/** The serials of the instances that have their data claim, in rising order. */
function claimedSerials({ metadata: { name, namespace } }: PostgresCluster, { objects }: Cluster): number[] {
  return objects
    .list('PersistentVolumeClaim', namespace)
    .filter(({ metadata }) => metadata.name.startsWith(`${name}-`) && !metadata.deletionTimestamp)
    .filter(({ metadata }) => (own(metadata.labels, LABELS.cluster) ?? name) === name)
    .flatMap(({ metadata }) => /^[1-9]\d{0,8}$/.exec(metadata.name.slice(name.length + 1))?.map(Number) ?? [])
    .sort((a, b) => a - b)
}

/** The instance at a position. Those that have claims come first, and a new one gets the lowest free serial. */
export function instanceAt(position: number, object: PostgresCluster, cluster: Cluster): PodIdentity {
  const claimed = claimedSerials(object, cluster)
  const nextFree = () =>
    claimed.reduce((serial, taken) => serial + Number(taken <= serial), position - claimed.length + 1)
  const name = `${object.metadata.name}-${claimed[position] ?? nextFree()}`
  return { name, labels: { [LABELS.instance]: name } }
}
