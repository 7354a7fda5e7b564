import type { Pod } from '../../cluster/pod.js'
import { distinct } from '../../kube/collections.js'
import type { Entry } from '../../kube/kinds.js'
import type { PodSpec } from '../../kube/objects/pod.js'
import { listSome } from '../../kube/wording.js'
import type { ClusterChange, FieldChange } from '../results.js'
import type { OwnerHistory } from './history.js'
import type { Undoing } from './undoing.js'

/** The order in which a trial undoes things. Pods can go back only to nodes that are back. */
export const UNDO_STAGES = ['objects', 'pods', 'old nodes', 'new nodes', 'old pods', 'moves'] as const

/** One difference between the readings, and how to undo it in the later one. */
export interface Change {
  readonly description: Omit<ClusterChange, 'id'>
  /** Empty for what cannot have stranded a pod, or what the pods of the later reading cannot do without. */
  readonly undo: { readonly stage: (typeof UNDO_STAGES)[number]; readonly run: (undoing: Undoing) => void }[]
  /** Set for routine churn, which is listed only if it has stranded a pod. */
  readonly isRoutine?: boolean
  /** Set for an object that may not be new, since the earlier reading does not list its kind. */
  readonly isAssumed?: boolean
  /** The nodes on which it has taken room or added a rule, under their names in either reading. */
  readonly nodes?: readonly string[]
  /** For a change to nodes: whether it can keep a pod with this spec off them. */
  readonly hinders?: (spec: PodSpec) => boolean
  /** The object that has changed. */
  readonly entry?: Entry
  /** The workload that has changed. */
  readonly history?: OwnerHistory
  /** The pods with which that workload has taken room. */
  readonly pods?: readonly Pod[]
}

const MAX_FIELDS = 2

function shortName({ path }: FieldChange): string {
  return path.replace(/^.*?\btemplate\.(spec\.|metadata\.)?|^(spec|metadata)\./, '').replace(/(?<=^|\.)resources\./, '')
}

function describeField(name: string, { change, from, to }: FieldChange): string {
  if (change === 'changed') return from === undefined ? `${name} changed` : `${name} ${from} -> ${to}`
  const value = from ?? to
  return value === undefined ? `${name} ${change}` : `${name}=${value} ${change}`
}

/** The first fields in words. A container is named only if the fields are of several. */
export function describeFields(fields: readonly FieldChange[]): string {
  const names = fields.map(shortName)
  const containers = distinct(names.flatMap((name) => /^containers\[[^\]]*\]\./.exec(name) ?? []))
  const implied = containers.length === 1 ? (containers[0] ?? '') : ''
  return listSome(
    fields.map((field) => describeField(shortName(field).replace(implied, ''), field)),
    MAX_FIELDS,
  )
}
