/** Places in the map's nodes, as runs: how many to skip, how many to take, and so on. Neighbours tend to be alike. */
export type NodeSet = [skip: number, take: number][]

export function packNodes(places: Iterable<number>): NodeSet {
  const runs: NodeSet = []
  let end = 0
  for (const place of Uint32Array.from(new Set(places)).sort()) {
    const last = runs.at(-1)
    if (last && place === end) last[1]++
    else runs.push([place - end, 1])
    end = place + 1
  }
  return runs
}

export function unpackNodes(runs: NodeSet): number[] {
  const places: number[] = []
  let next = 0
  for (const [skip, take] of runs) {
    next += skip
    for (const end = next + take; next < end; next++) places.push(next)
  }
  return places
}
