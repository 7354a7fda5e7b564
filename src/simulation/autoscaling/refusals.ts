import type { Node } from '../../cluster/node.js'
import { sumOf } from '../../kube/collections.js'
import { plural } from '../../kube/wording.js'
import { MOST_NEW_NODES } from '../settings.js'
import type { ScaleUpCandidate } from './candidates.js'
import { inTurn } from './growth.js'
import type { Pool } from './pool.js'

type Group = readonly ScaleUpCandidate[]

interface Verdict {
  readonly isFull: boolean
  readonly reason: string
}

function lackOf(group: Group): number {
  return sumOf(group, (candidate) => candidate.lacks())
}

/** What blocks a pod on the new node that comes closest to taking it. Nothing, if it waits for other things than room. */
function misfit({ sim, spec }: Pool, group: Group, fresh: readonly Node[]): Verdict | undefined {
  const shape = group.find(({ pod }) => pod)?.pod?.shape
  const rules = shape && (sim.queue.schedulerFor(shape) ?? sim.volcano.scheduler).pluginsFor(shape)
  const [fewest = []] = fresh.map((node) => rules?.blockers(node) ?? []).sort((a, b) => a.length - b.length)
  const causes = fewest.map((blocker) => blocker.describe().summary).join(', ')
  return causes ? { isFull: false, reason: `${spec.name}: ${causes}` } : undefined
}

/** Tries the pool as if it had no maximum. */
function verdictsOf(pool: Pool, groups: readonly Group[]): (Verdict | undefined)[] {
  const { sim, spec, templates, room } = pool
  if (templates.length === 0) return groups.map(() => ({ isFull: false, reason: `${spec.name}: its zone is down` }))
  const size = `${room > 0 ? 'would pass' : 'is at'} its maximum of ${plural(spec.maxSize, 'node')}`
  const lacks = groups.map(lackOf)
  return sim.cluster.journal.trial(() => {
    const fresh = pool.boot(inTurn(templates, Math.min(MOST_NEW_NODES, lackOf(groups.flat()) * templates.length)))
    const oneOfEachZone = [...new Map(fresh.map((node) => [node.zone, node])).values()]
    return groups.map((group, position) =>
      lackOf(group) === lacks[position]
        ? misfit(pool, group, oneOfEachZone)
        : { isFull: true, reason: `Pool ${spec.name} ${size}.` },
    )
  })
}

/** For each workload's candidates: why no pool grows for them, if the pools are to blame. */
export function whyNoPoolGrows(pools: readonly Pool[], groups: readonly Group[]): (string | undefined)[] {
  const byPool = pools.map((pool) => verdictsOf(pool, groups))
  return groups.map((_, position) => {
    const verdicts = byPool.flatMap((each) => each[position] ?? [])
    const full = verdicts.filter(({ isFull }) => isFull)
    if (full.length > 0) return full.map(({ reason }) => reason).join(' ')
    if (verdicts.length < pools.length) return undefined
    return `No pool can ever hold it (${verdicts.map(({ reason }) => reason).join('; ')}).`
  })
}
