import { compareText, distinct, own } from '../../kube/collections.js'
import { ANNOTATIONS, type NodePoolObject, replicasOf } from './objects.js'

type Range = readonly [first: number, last: number]

const RANGE = /^\s*(\d{1,9})\s*(?:-\s*(\d{1,9})\s*)?$/

/** The ranges in an annotation such as `[3, 10-19]`. The operator ignores one that it cannot read. */
function rangesIn({ metadata }: NodePoolObject, annotation: string): Range[] {
  const items = /^\s*\[(.*)\]\s*$/.exec(own(metadata.annotations, annotation) ?? '')?.[1]?.split(',') ?? []
  const matches = items.map((item) => RANGE.exec(item))
  if (matches.includes(null)) return []
  return matches.map((match) => [Number(match?.[1]), Number(match?.[2] ?? match?.[1])])
}

/** Yields the unused ids: first those that the pool asks for, and then all from 0 up. */
function* freeIds(pool: NodePoolObject, used: ReadonlySet<number>): Generator<number> {
  for (const [first, last] of rangesIn(pool, ANNOTATIONS.nextIds)) {
    const step = first <= last ? 1 : -1
    for (let id = first; id !== last + step; id += step) if (!used.has(id)) yield id
  }
  for (let id = 0; ; id++) if (!used.has(id)) yield id
}

/** The ids in the order of their removal: first those that the pool names, and then from the highest down. */
function inOrderOfRemoval(pool: NodePoolObject, ids: readonly number[]): number[] {
  const descending = ids.toSorted((a, b) => b - a)
  const named = rangesIn(pool, ANNOTATIONS.removeIds).flatMap(([from, to]) =>
    from > to
      ? descending.filter((id) => id <= from && id >= to)
      : descending.filter((id) => id >= from && id <= to).reverse(),
  )
  return distinct([...named, ...descending])
}

/** The node ids of each pool of one Kafka cluster, by the pool's name. `idsNow` gives those that a pool has. */
export function assignNodeIds(
  pools: readonly NodePoolObject[],
  idsNow: (pool: NodePoolObject) => readonly number[],
  taken: readonly number[] = [],
): Map<string, number[]> {
  const used = new Set([...taken, ...pools.flatMap(idsNow)])
  const assigned = new Map<string, number[]>()
  for (const pool of pools.toSorted((a, b) => compareText(a.metadata.name, b.metadata.name))) {
    const replicas = replicasOf(pool.spec)
    const now = idsNow(pool)
    const ids = inOrderOfRemoval(pool, now).slice(Math.max(0, now.length - replicas))
    for (const id of freeIds(pool, used)) {
      if (ids.length >= replicas) break
      ids.push(id)
      used.add(id)
    }
    assigned.set(
      pool.metadata.name,
      ids.sort((a, b) => a - b),
    )
  }
  return assigned
}
