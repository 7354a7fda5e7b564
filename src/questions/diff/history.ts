import type { Pod } from '../../cluster/pod.js'
import { compareText, distinct, groupBy } from '../../kube/collections.js'
import { keyOf } from '../../kube/objects/meta.js'
import type { Reading, TopOwner } from './reading.js'

/** The placed pods of `pods` beyond the number that `others` has on the same node. Names do not count. */
function surplusOf(pods: readonly Pod[], others: readonly Pod[]): Pod[] {
  const othersByNode = groupBy(others, ({ node }) => node?.name)
  const surplus = [...groupBy(pods, ({ node }) => node?.name)].flatMap(([node, here]) =>
    node === undefined ? [] : here.slice(othersByNode.get(node)?.length ?? 0),
  )
  return surplus.sort((a, b) => a.createdAt - b.createdAt || compareText(a.key, b.key))
}

/** One top owner in both readings. */
export class OwnerHistory {
  readonly before: TopOwner | undefined
  readonly after: TopOwner | undefined
  /** The later of the two. */
  readonly owner: TopOwner
  /** The earlier pods whose places on their nodes the owner has given up, oldest first. */
  readonly left: readonly Pod[]
  /** The later pods that have places which the owner did not have, oldest first. */
  readonly arrived: readonly Pod[]

  constructor(before: TopOwner | undefined, after: TopOwner | undefined) {
    this.before = before
    this.after = after
    this.owner = (after ?? before) as TopOwner
    this.left = surplusOf(before?.pods ?? [], after?.pods ?? [])
    this.arrived = surplusOf(after?.pods ?? [], before?.pods ?? [])
  }

  get identity(): { kind: string; namespace: string; name: string } {
    const { kind, namespace, key } = this.owner
    return { kind, namespace, name: key.name }
  }

  /** `Kind namespace/name` */
  get title(): string {
    return `${this.owner.kind} ${keyOf(this.identity)}`
  }

  get isDaemon(): boolean {
    return this.owner.key.kind === 'DaemonSet' || this.owner.workloads.some(({ key }) => key.kind === 'DaemonSet')
  }
}

/** Every top owner of either reading, in order of namespace and name. */
export function historiesOf(before: Reading, after: Reading): OwnerHistory[] {
  return distinct([...before.owners.keys(), ...after.owners.keys()])
    .sort(compareText)
    .map((identity) => new OwnerHistory(before.owners.get(identity), after.owners.get(identity)))
    .sort(({ owner: a }, { owner: b }) => compareText(a.namespace, b.namespace) || compareText(a.key.name, b.key.name))
}
