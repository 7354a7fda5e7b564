import type { Node } from '../../cluster/node.js'
import type { NodeTemplate, Pool } from './pool.js'

/** What new nodes are wanted for. */
export interface Need {
  /** How many pods could want a node each. */
  readonly pods: number
  /** How far it is from being met, as the cluster is now. It must leave the cluster as it is. */
  shortfall(): number
}

/** The smallest count above `tooFew` that is enough, given that `plenty` is. It doubles first, as most are small. */
function fewest(tooFew: number, plenty: number, isEnough: (count: number) => boolean): number {
  let [low, high] = [tooFew, plenty]
  for (let stride = 1; low + 1 < high; stride *= 2) {
    const count = Math.min(low + stride, Math.floor((low + high) / 2))
    if (isEnough(count)) high = count
    else low = count
  }
  return high
}

export function inTurn(templates: readonly NodeTemplate[], count: number): NodeTemplate[] {
  return Array.from({ length: count }, (_, position) => templates[position % templates.length] as NodeTemplate)
}

/** The fewest nodes of these zones that do as much good as any number could. Each guess is tried, and undone. */
function smallestOrder(pool: Pool, templates: readonly NodeTemplate[], need: Need, shortfall: number): NodeTemplate[] {
  const shortfallWith = (order: readonly NodeTemplate[]) =>
    pool.sim.cluster.journal.trial(() => {
      pool.boot(order)
      return need.shortfall()
    })
  const most = Math.min(pool.room, need.pods * templates.length)
  if (most === 0) return []
  const withOne = shortfallWith(inTurn(templates, 1))
  // Asked before any search, since a gang gains nothing until there is room for all of it.
  const best = withOne === 0 || most === 1 ? withOne : shortfallWith(inTurn(templates, most))
  if (withOne <= best) return withOne < shortfall ? inTurn(templates, 1) : []
  if (best >= shortfall) return []

  const isEnough = (order: readonly NodeTemplate[]) => shortfallWith(order) <= best
  let order = inTurn(
    templates,
    fewest(1, most, (count) => isEnough(inTurn(templates, count))),
  )
  // Taking turns also gives nodes to zones that need none.
  for (const template of templates.length > 1 ? templates : []) {
    const others = order.filter((each) => each !== template)
    const withJust = (count: number) => [...others, ...inTurn([template], count)]
    const spare = order.length - others.length - 1
    if (spare >= 0 && isEnough(withJust(spare)))
      order = withJust(fewest(-1, spare, (count) => isEnough(withJust(count))))
  }
  return order
}

/** Adds no more nodes to a pool than help, and gives them. */
export function grow(pool: Pool, need: Need): Node[] {
  const { templates } = pool
  // Near its maximum, a pool has too little room for every zone to get its turn.
  const isTight = templates.length > 1 && pool.room < need.pods * templates.length
  return [templates, ...(isTight ? templates.map((template) => [template]) : [])].flatMap((zones) => {
    const shortfall = need.shortfall()
    const order = shortfall > 0 ? smallestOrder(pool, zones, need, shortfall) : []
    return order.length > 0 ? pool.boot(order) : []
  })
}
