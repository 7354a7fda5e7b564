import { positionInDescending } from '../../../kube/collections.js'

/** Adds an item to a list that is sorted from last to first, so that `pop` gives the first. */
export function insertSorted<T>(list: T[], item: T, compare: (a: T, b: T) => number): void {
  list.splice(positionInDescending(list, item, compare), 0, item)
}
