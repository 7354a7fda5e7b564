import type { Cluster } from '../cluster/cluster.js'
import { Devices } from '../cluster/devices/devices.js'
import { type Device, isAccessibleFrom } from '../cluster/devices/slices.js'
import type { Node } from '../cluster/node.js'
import { compareText, distinct, groupBy } from '../kube/collections.js'
import { decodeApplied } from '../kube/decode.js'
import type { Registry } from '../kube/registry.js'
import { InputError } from '../kube/source.js'
import { didYouMean } from '../kube/suggest.js'
import { DEVICES_LOST_TAINT, OLD_ZONE_LABEL, WHAT_IF_ANNOTATION, ZONE_LABEL } from '../kube/well-known.js'
import { listSome, plural } from '../kube/wording.js'
import type { Step } from '../simulation/scenario.js'
import type { SurviveResult } from './results.js'
import { applyStep } from './simulate.js'

/** How a target is lost: by a failure or by a drain. */
type Loss = SurviveResult['by']

/** What one trial of `survive` loses, and the steps with which `simulate` would lose it. */
export interface Target {
  readonly name: string
  readonly nodes: readonly Node[]
  readonly steps: readonly Step[]
}

function lossOf({ name }: Node, by: Loss): Step {
  return { at: 0, type: by, nodes: { name } }
}

function valuesOfLabel({ nodes, notes }: Cluster, key: string, by: Loss): Target[] {
  const byValue = groupBy(nodes, (node) => node.label(key))
  const unlabelled = byValue.get(undefined)?.map(({ name }) => name) ?? []
  if (unlabelled.length === nodes.length) {
    const known = new Set(['node', 'zone', 'device-pool', ...nodes.flatMap(({ labels }) => Object.keys(labels))])
    throw new InputError(`no node has the label ${key}${key === ZONE_LABEL ? '' : didYouMean(key, known)}`)
  }
  if (unlabelled.length > 0) {
    const message = `No trial loses the ${plural(unlabelled.length, 'node')} without the label ${key}: ${listSome(unlabelled)}.`
    notes.add('unlabelled-nodes', message)
  }
  return [...byValue].flatMap(([name, members]): Target[] => {
    if (name === undefined) return []
    const selector = [{ key, operator: 'In', values: [name] }]
    return [{ name, nodes: members, steps: [{ at: 0, type: by, nodes: { selector } }] }]
  })
}

function taintOf({ driver, pool }: Device, registry: Registry): Step {
  const spec = { deviceSelector: { driver, pool }, taint: { key: DEVICES_LOST_TAINT, effect: 'NoExecute' } }
  const metadata = { name: 'lost', annotations: { [WHAT_IF_ANNOTATION]: 'true' } }
  const value = { apiVersion: 'resource.k8s.io/v1alpha3', kind: 'DeviceTaintRule', metadata, spec }
  return applyStep([decodeApplied({ value, source: { file: 'survive' } }, registry)])
}

function nodesReaching({ nodes, nodesByName }: Cluster, devices: readonly Device[]): Node[] {
  const reached = distinct(devices.map(({ access }) => access)).flatMap((access) =>
    access.nodeName ? (nodesByName.get(access.nodeName) ?? []) : nodes.filter((node) => isAccessibleFrom(access, node)),
  )
  return distinct(reached).sort((a, b) => compareText(a.name, b.name))
}

/** One target for each device pool. Network-attached devices have no node to drain, so they are always tainted. */
function devicePools(cluster: Cluster, by: Loss): Target[] {
  const pools = groupBy(cluster.part(Devices).published().devices.values(), ({ driver, pool }) => `${driver}/${pool}`)
  if (pools.size === 0) throw new InputError('the cluster has no device pools: no ResourceSlice lists a device')
  return [...pools].map(([name, devices]) => {
    const nodes = nodesReaching(cluster, devices)
    const canDrain = by === 'drain' && devices.every(({ access }) => access.nodeName)
    return {
      name,
      nodes,
      steps: canDrain ? nodes.map((node) => lossOf(node, by)) : [taintOf(devices[0] as Device, cluster.registry)],
    }
  })
}

export function zoneKey({ nodes }: Cluster): string {
  return [ZONE_LABEL, OLD_ZONE_LABEL].find((key) => nodes.some((node) => node.label(key) !== undefined)) ?? ZONE_LABEL
}

/** The targets for `--each`, in order of name. */
export function targetsOf(cluster: Cluster, each: string, by: Loss): Target[] {
  if (each === 'node')
    return cluster.nodes.map((node) => ({ name: node.name, nodes: [node], steps: [lossOf(node, by)] }))
  const targets =
    each === 'device-pool'
      ? devicePools(cluster, by)
      : valuesOfLabel(cluster, each === 'zone' ? zoneKey(cluster) : each, by)
  return targets.sort((a, b) => compareText(a.name, b.name))
}
