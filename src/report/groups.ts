import { groupBy } from '../kube/collections.js'

/** A list with at least one item. */
export type Group<T> = [T, ...T[]]

/** Groups the items by key. The groups are in the order of their first items. */
export function groupsOf<T>(items: Iterable<T>, groupKey: (item: T) => unknown): Group<T>[] {
  return [...groupBy(items, groupKey).values()] as Group<T>[]
}
