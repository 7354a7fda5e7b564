import { groupBy } from '../kube/collections.js'

export type Group<T> = [T, ...T[]]

/** Like items together, in the order of the first of each. */
export function groupsOf<T>(items: Iterable<T>, likeness: (item: T) => unknown): Group<T>[] {
  return [...groupBy(items, likeness).values()] as Group<T>[]
}
