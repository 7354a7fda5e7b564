import type { Journal } from '../../cluster/journal.js'
import type { NodeObject } from '../../kube/objects/node.js'

// Finds how many nodes a pool should add, by launching some in a trial and counting the pods that still lack one.

/** What the search needs of a pool. */
interface Growable {
  /** One for each zone. */
  readonly templates: readonly NodeObject[]
  /** How many more nodes it may have. */
  readonly room: number
  launch(templates: readonly NodeObject[]): unknown
}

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

/** So many nodes, taken from the templates in turn. */
export function inTurn(templates: readonly NodeObject[], count: number): NodeObject[] {
  return Array.from({ length: count }, (_, position) => templates[position % templates.length] as NodeObject)
}

/** The fewest nodes of these zones that do as much good as any number could. Each guess is tried, and undone. */
function fewestFrom(pool: Growable, templates: readonly NodeObject[], need: Need, journal: Journal): NodeObject[] {
  const shortfall = need.shortfall()
  if (shortfall === 0) return []
  const shortfallWith = (order: readonly NodeObject[]) =>
    journal.trial(() => {
      pool.launch(order)
      return need.shortfall()
    })
  const most = Math.min(pool.room, need.pods * templates.length)
  if (most === 0) return []
  const withOne = shortfallWith(inTurn(templates, 1))
  // Asked before any search, since a gang gains nothing until there is room for all of it.
  const best = withOne === 0 || most === 1 ? withOne : shortfallWith(inTurn(templates, most))
  if (withOne <= best) return withOne < shortfall ? inTurn(templates, 1) : []
  if (best >= shortfall) return []

  const isEnough = (order: readonly NodeObject[]) => shortfallWith(order) <= best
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

/** The templates of no more new nodes than help. The cluster is left as it was. */
export function fewestNodes(pool: Growable, need: Need, journal: Journal): NodeObject[] {
  const { templates } = pool
  const inTurns = fewestFrom(pool, templates, need, journal)
  // Near its maximum, a pool has too little room for every zone to get its turn. What is left goes to one at a time.
  if (templates.length === 1 || pool.room >= need.pods * templates.length) return inTurns
  return journal.trial(() => {
    pool.launch(inTurns)
    const more = templates.flatMap((template) => {
      const inZone = fewestFrom(pool, [template], need, journal)
      pool.launch(inZone)
      return inZone
    })
    return [...inTurns, ...more]
  })
}
