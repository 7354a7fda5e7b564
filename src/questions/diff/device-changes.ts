import { Devices } from '../../cluster/devices/devices.js'
import type { Device } from '../../cluster/devices/slices.js'
import { compareText, distinct, groupBy, sumOf } from '../../kube/collections.js'
import type { Entry } from '../../kube/kinds.js'
import { specDigest } from '../../kube/spec-digest.js'
import { formatTaint } from '../../kube/tolerations.js'
import { listSome, plural } from '../../kube/wording.js'
import type { ClusterChange } from '../results.js'
import type { Change } from './change.js'
import { type NodeTurnover, nodeOfObject } from './node-turnover.js'
import type { Reading } from './reading.js'

// Compares the devices of each pool. A driver that restarts publishes the same ones in slices with other names.

interface Pool {
  readonly slices: readonly Entry<'ResourceSlice'>[]
  readonly devices: ReadonlyMap<string, Device>
}

/** One thing that has happened to some devices of a pool. */
interface DeviceDifference {
  readonly type: ClusterChange['type']
  /** Ends a sentence that starts with the devices. */
  readonly predicate: string
}

function poolsOf(reading: Reading): Map<string, Pool> {
  const slices = [...reading.entriesOf('ResourceSlice').values()] as Entry<'ResourceSlice'>[]
  const published = reading.cluster.part(Devices).published().devices.values()
  const devices = groupBy(published, ({ driver, pool }) => `${driver}/${pool}`)
  const byPool = groupBy(slices, ({ object: { spec } }) => `${spec.driver}/${spec.pool.name}`)
  return new Map(
    Array.from(byPool, ([id, slices]) => [
      id,
      { slices, devices: new Map(devices.get(id)?.map((each) => [each.id, each])) },
    ]),
  )
}

function compare(before: Device | undefined, after: Device | undefined): DeviceDifference[] {
  if (!before || !after)
    return [after ? { type: 'added', predicate: 'added' } : { type: 'removed', predicate: 'removed' }]
  const [old, fresh] = [before.taints.map(formatTaint), after.taints.map(formatTaint)]
  const only = (taints: string[], others: string[]) => taints.filter((taint) => !others.includes(taint))
  const traitsOf = ({ traits, access: { nodeName, nodeSelector, allNodes } }: Device) =>
    specDigest({ traits, nodeName, nodeSelector, allNodes })
  const isSame = JSON.stringify([before.traits, before.localTo]) === JSON.stringify([after.traits, after.localTo])
  return [
    ...only(fresh, old).map((taint) => ({ type: 'taint-added' as const, predicate: `got taint ${taint}` })),
    ...only(old, fresh).map((taint) => ({ type: 'taint-removed' as const, predicate: `lost taint ${taint}` })),
    ...((isSame && after.localTo) || traitsOf(before) === traitsOf(after)
      ? []
      : [{ type: 'changed' as const, predicate: 'changed in attributes, capacity or nodes' }]),
  ]
}

/** One change for the pools of a driver to which the same has happened. */
export function deviceChanges(before: Reading, after: Reading, turnover: NodeTurnover): Change[] {
  if (!before.lists('ResourceSlice') || !after.lists('ResourceSlice')) return []
  const [oldPools, newPools] = [poolsOf(before), poolsOf(after)]
  const changed = distinct([...oldPools.keys(), ...newPools.keys()])
    .sort(compareText)
    .flatMap((id) => {
      const [old, fresh] = [oldPools.get(id), newPools.get(id)]
      const slice = (fresh ?? old)?.slices[0] as Entry<'ResourceSlice'>
      const node = nodeOfObject(slice)
      if (turnover.cameOrWent(node)) return []
      const differences = distinct([...(old?.devices.keys() ?? []), ...(fresh?.devices.keys() ?? [])])
        .sort(compareText)
        .flatMap((device) => compare(old?.devices.get(device), fresh?.devices.get(device)))
      const { driver, pool } = slice.object.spec
      return differences.length > 0 ? { old, fresh, driver, node, place: node ?? pool.name, differences } : []
    })
  const groups = groupBy(
    changed,
    (pool) => `${pool.driver} ${distinct(pool.differences.map((each) => each.predicate))}`,
  )
  return Array.from(groups.values(), (pools): Change => {
    const differences = pools.flatMap((pool) => pool.differences)
    const [type = 'changed', otherType] = distinct(differences.map((each) => each.type))
    const clauses = Array.from(
      groupBy(differences, ({ predicate }) => predicate),
      ([predicate, { length }]) => `${plural(length, `${pools[0]?.driver} device`)} ${predicate}`,
    )
    const nodes = distinct(pools.flatMap(({ node }) => node ?? []))
    const summary = `${listSome(clauses)} (${listSome(distinct(pools.map(({ place }) => place)), 1)})`
    const isGain = sumOf(differences, (each) => Number(each.type !== 'added' && each.type !== 'taint-removed')) === 0
    return {
      description: { type: otherType ? 'changed' : type, kind: 'ResourceSlice', nodes, summary },
      nodes,
      hinders: ({ resourceClaims }) => !isGain && resourceClaims !== undefined,
      undo: pools.map(({ old, fresh }) => ({
        stage: 'objects',
        run: (undoing) => undoing.swapObjects(old?.slices ?? [], fresh?.slices ?? []),
      })),
    }
  })
}
