import type { Node } from '../../cluster/node.js'
import { compareText, distinct, groupBy, own } from '../../kube/collections.js'
import type { NodeObject } from '../../kube/objects/node.js'
import type { PodSpec, Taint } from '../../kube/objects/pod.js'
import { amountOf, describeAmount } from '../../kube/quantity.js'
import { podRequests } from '../../kube/requests.js'
import { formatTaint, repellingTaints } from '../../kube/tolerations.js'
import { NOT_READY_TAINT, UNREACHABLE_TAINT, UNSCHEDULABLE_TAINT } from '../../kube/well-known.js'
import { poolOf } from '../changes/room.js'
import type { ClusterChange } from '../results.js'
import type { Change } from './change.js'
import { describeNodes, type NodePair, type NodeTurnover } from './node-turnover.js'

// What has changed on the nodes that both readings have: readiness, cordons, taints, labels and allocatable resources.

/** One difference on one node. Those with the same `group` become one change. */
interface NodeDifference {
  readonly pair: NodePair
  readonly type: ClusterChange['type']
  readonly group: string
  /** The summary, given the words for the nodes. `isUniform` says whether they all have this difference's `values`. */
  readonly describe: (nodes: string, isUniform: boolean) => string
  readonly values?: string
  readonly hinders: (spec: PodSpec) => boolean
  readonly revert: (object: NodeObject) => NodeObject
}

const isOfReadiness = ({ key }: Taint) => key === NOT_READY_TAINT || key === UNREACHABLE_TAINT
const isOfCordon = ({ key }: Taint) => key === UNSCHEDULABLE_TAINT

/** The node with those of its taints that `isMeant` picks as `earlier` had them. */
function withTaintsOf(earlier: Node, isMeant: (taint: Taint) => boolean, object: NodeObject): NodeObject {
  const taints = [...(object.spec?.taints ?? []).filter((taint) => !isMeant(taint)), ...earlier.taints.filter(isMeant)]
  return { ...object, spec: { ...object.spec, taints } }
}

function isReady({ object, taints }: Node): boolean {
  const ready = object.status?.conditions?.find(({ type }) => type === 'Ready')
  return (ready?.status ?? 'True') === 'True' && !taints.some(isOfReadiness)
}

function readiness(pair: NodePair): NodeDifference[] {
  const ready = isReady(pair.after)
  if (ready === isReady(pair.before)) return []
  const type = ready ? 'ready' : 'not-ready'
  const describe = (nodes: string) => `${nodes} became ${ready ? 'Ready' : 'NotReady'}`
  const revert = (object: NodeObject) => withTaintsOf(pair.before, isOfReadiness, object)
  return [{ pair, type, group: poolOf(pair.after), describe, hinders: () => !ready, revert }]
}

function cordon(pair: NodePair): NodeDifference[] {
  const isCordoned = (node: Node) => node.unschedulable || node.taints.some(isOfCordon)
  const cordoned = isCordoned(pair.after)
  if (cordoned === isCordoned(pair.before)) return []
  const type = cordoned ? 'cordoned' : 'uncordoned'
  const revert = (object: NodeObject) =>
    withTaintsOf(pair.before, isOfCordon, {
      ...object,
      spec: { ...object.spec, unschedulable: pair.before.unschedulable },
    })
  const describe = (nodes: string) => `${nodes} ${type}`
  return [{ pair, type, group: poolOf(pair.after), describe, hinders: () => cordoned, revert }]
}

function taints(pair: NodePair): NodeDifference[] {
  const onlyOn = (node: Node, other: Node) =>
    node.taints.filter(
      (taint) =>
        !isOfReadiness(taint) && !isOfCordon(taint) && !other.taints.map(formatTaint).includes(formatTaint(taint)),
    )
  const difference = (taint: Taint, isAdded: boolean): NodeDifference => ({
    pair,
    type: isAdded ? 'taint-added' : 'taint-removed',
    // Autoscalers write the time into a taint's value.
    group: formatTaint({ ...taint, value: /^\d{9,}$/.test(taint.value ?? '') ? undefined : taint.value }),
    values: taint.value,
    describe: (nodes, isUniform) =>
      `taint ${formatTaint(isUniform ? taint : { ...taint, value: undefined })} ${isAdded ? 'added to' : 'removed from'} ${nodes}`,
    hinders: ({ tolerations }) => isAdded && repellingTaints([taint], tolerations).length > 0,
    revert: (object) => withTaintsOf(pair.before, (each) => formatTaint(each) === formatTaint(taint), object),
  })
  return [
    ...onlyOn(pair.after, pair.before).map((taint) => difference(taint, true)),
    ...onlyOn(pair.before, pair.after).map((taint) => difference(taint, false)),
  ]
}

function withEntry<V>(map: Readonly<Record<string, V>> = {}, key: string, value: V | undefined): Record<string, V> {
  const others = Object.entries(map).filter(([each]) => each !== key)
  return Object.fromEntries(value === undefined ? others : [...others, [key, value]])
}

function keysOf(...maps: object[]): string[] {
  return distinct(maps.flatMap(Object.keys)).sort(compareText)
}

function labels(pair: NodePair, turnover: NodeTurnover): NodeDifference[] {
  return keysOf(pair.before.labels, pair.after.labels).flatMap((key): NodeDifference[] => {
    const [from, to] = [pair.before.label(key), pair.after.label(key)]
    if (from === to || turnover.isIdentity(pair, key)) return []
    const verb = from === undefined ? 'added to' : to === undefined ? 'removed from' : 'changed on'
    const values = from === undefined || to === undefined ? `=${from ?? to}` : ` ${from} -> ${to}`
    const describe = (nodes: string, isUniform: boolean) => `label ${key}${isUniform ? values : ''} ${verb} ${nodes}`
    const hinders = ({ nodeSelector, affinity, topologySpreadConstraints }: PodSpec) =>
      JSON.stringify([nodeSelector, affinity, topologySpreadConstraints]).includes(JSON.stringify(key))
    const revert = (object: NodeObject) => ({
      ...object,
      metadata: { ...object.metadata, labels: withEntry(object.metadata.labels, key, from) },
    })
    return [{ pair, type: 'label', group: `${key} ${verb}`, values, describe, hinders, revert }]
  })
}

function allocatable(pair: NodePair): NodeDifference[] {
  return keysOf(pair.before.allocatable, pair.after.allocatable).flatMap((resource): NodeDifference[] => {
    const amountOn = (node: Node) => amountOf(resource, own(node.allocatable, resource) ?? 0)
    const [from, to] = [amountOn(pair.before), amountOn(pair.after)]
    if (from === to) return []
    const verb = to < from ? 'fell' : 'rose'
    const values = ` from ${describeAmount(resource, from)} to ${describeAmount(resource, to)}`
    const describe = (nodes: string, isUniform: boolean) =>
      `allocatable ${resource} ${verb}${isUniform ? values : ''} on ${nodes}`
    const hinders = (spec: PodSpec) => to < from && (resource === 'pods' || podRequests(spec).has(resource))
    const revert = ({ status, ...object }: NodeObject) => {
      const amounts = withEntry(
        status?.allocatable ?? status?.capacity,
        resource,
        own(pair.before.allocatable, resource),
      )
      return { ...object, status: { ...status, allocatable: amounts } }
    }
    const group = `${resource} ${verb} ${poolOf(pair.after)}`
    return [{ pair, type: 'allocatable', group, values, describe, hinders, revert }]
  })
}

function changeOf(alike: readonly NodeDifference[]): Change {
  const { type, describe, values, hinders } = alike[0] as NodeDifference
  const nodes = distinct(alike.map(({ pair }) => pair.after))
  const isUniform = alike.every((each) => each.values === values)
  const summary = describe(describeNodes(nodes), isUniform)
  return {
    description: { type, kind: 'Node', nodes: nodes.map(({ name }) => name), summary },
    nodes: distinct(alike.flatMap(({ pair }) => [pair.before.name, pair.after.name])),
    hinders,
    undo: alike.map(({ pair, revert }) => ({
      stage: 'objects',
      run: (undoing) => undoing.editNode(pair.after.name, revert),
    })),
  }
}

export function nodeChanges(turnover: NodeTurnover): Change[] {
  const differences = [readiness, cordon, taints, allocatable, labels].flatMap((compare) =>
    turnover.pairs.flatMap((pair) => compare(pair, turnover)),
  )
  return Array.from(groupBy(differences, ({ type, group }) => `${type} ${group}`).values(), changeOf)
}
