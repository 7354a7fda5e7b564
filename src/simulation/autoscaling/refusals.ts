import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import { plural } from '../../kube/wording.js'
import { MOST_NEW_NODES } from '../settings.js'
import { inTurn } from './growth.js'
import type { Pool } from './pool.js'

interface Verdict {
  readonly isFull: boolean
  readonly reason: string
}

function misfit({ sim, spec }: Pool, pod: Pod, fresh: readonly Node[]): string {
  const rules = sim.queue.schedulerFor(pod.shape)?.rulesFor(pod.shape)
  const [fewest = []] = fresh.map((node) => rules?.blockers(node) ?? []).sort((a, b) => a.length - b.length)
  const causes = fewest.map((blocker) => blocker.describe().summary).join(', ')
  return `${spec.name}: ${causes || 'more nodes do not help'}`
}

/** Tries the pool as if it had no maximum. */
function verdictsOf(pool: Pool, groups: readonly (readonly Pod[])[]): Verdict[] {
  const { sim, spec, moulds, room } = pool
  if (moulds.length === 0) return groups.map(() => ({ isFull: false, reason: `${spec.name}: its zone is down` }))
  const size = `${room > 0 ? 'would pass' : 'is at'} its maximum of ${plural(spec.maxSize, 'node')}`
  return sim.cluster.journal.trial(() => {
    const fresh = pool.boot(inTurn(moulds, Math.min(MOST_NEW_NODES, groups.flat().length * moulds.length)))
    const oneOfEachZone = [...new Map(fresh.map((node) => [node.zone, node])).values()]
    return groups.map((pods) =>
      pods.some((pod) => pod.node)
        ? { isFull: true, reason: `Pool ${spec.name} ${size}.` }
        : { isFull: false, reason: misfit(pool, pods[0] as Pod, oneOfEachZone) },
    )
  })
}

/** For each group of pods that stay Pending: why no pool grows for it. */
export function whyNoPoolGrows(pools: readonly Pool[], groups: readonly (readonly Pod[])[]): string[] {
  const byPool = pools.map((pool) => verdictsOf(pool, groups))
  return groups.map((_, position) => {
    const verdicts = byPool.flatMap((each) => each[position] ?? [])
    const full = verdicts.filter(({ isFull }) => isFull)
    if (full.length > 0) return full.map(({ reason }) => reason).join(' ')
    return `No pool can ever hold it (${verdicts.map(({ reason }) => reason).join('; ')}).`
  })
}
