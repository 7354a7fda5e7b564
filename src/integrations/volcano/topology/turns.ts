import type { Pod } from '../../../cluster/pod.js'
import { type Placer, Turns } from '../../../scheduler/gangs/turns.js'
import type { VolcanoGang } from '../gang.js'
import { HyperNodeSearch, type SearchDeps } from './search.js'

/** A gang's turns in the allocate action: within HyperNodes and by sub-groups if it has those, else pod by pod. */
export function turnsFor(gang: VolcanoGang, line: readonly Pod[], deps: SearchDeps): Pick<Turns, 'take' | 'hasMore'> {
  if (!gang.needsSearch) return new Turns(gang, line)
  const search = new HyperNodeSearch(gang, deps)
  let parts: ReturnType<typeof search.place> = search.partsOf(line)
  return {
    get hasMore() {
      return Boolean(parts?.length)
    },
    take(_, placer: Placer) {
      parts = parts && search.place(parts, placer)
      return parts !== undefined
    },
  }
}
