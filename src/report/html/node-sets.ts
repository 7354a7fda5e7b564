/**
 * A set of indexes into `ClusterMap.nodes`, run-length encoded: skip so many nodes, take so many, and so on. This is
 * short because neighbouring nodes tend to be in the same sets.
 */
export type NodeSet = [skip: number, take: number][]

export function packNodes(indexes: Iterable<number>): NodeSet {
  const runs: NodeSet = []
  let end = 0
  for (const index of Uint32Array.from(new Set(indexes)).sort()) {
    const last = runs.at(-1)
    if (last && index === end) last[1]++
    else runs.push([index - end, 1])
    end = index + 1
  }
  return runs
}

export function unpackNodes(runs: NodeSet): number[] {
  const indexes: number[] = []
  let next = 0
  for (const [skip, take] of runs) {
    next += skip
    for (const end = next + take; next < end; next++) indexes.push(next)
  }
  return indexes
}
