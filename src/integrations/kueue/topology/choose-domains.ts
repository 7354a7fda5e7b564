import { sumOf } from '../../../kube/collections.js'
import type { Domain } from './domain-tree.js'
import { NO_LEADER, type PodRoom } from './pod-room.js'
import type { TopologyRequest } from './request.js'

/** The pods that go to one domain. The leader is not among `count`. */
export interface Share {
  readonly domain: Domain
  readonly count: number
  readonly hasLeader: boolean
}

type Order = 'largest first' | 'smallest first'

/** The domain with the least room that still holds `count` by this column. Ties go to the fewest pods, then by name. */
function tightest(
  { pods }: PodRoom,
  column: Float64Array,
  domains: readonly Domain[],
  count: number,
): Domain | undefined {
  let best: Domain | undefined
  let least = Number.POSITIVE_INFINITY
  for (const domain of domains) {
    const room = column[domain.id] ?? 0
    if (room < count || room > least) continue
    if (best && room === least && ((pods[domain.id] ?? 0) - (pods[best.id] ?? 0) || domain.id - best.id) > 0) continue
    best = domain
    least = room
  }
  return best
}

function sorted({ pods }: PodRoom, column: Float64Array, domains: readonly Domain[], order: Order): Domain[] {
  const sign = order === 'largest first' ? -1 : 1
  const difference = (values: Float64Array, a: Domain, b: Domain) => (values[a.id] ?? 0) - (values[b.id] ?? 0)
  return [...domains].sort((a, b) => sign * difference(column, a, b) || difference(pods, a, b) || a.id - b.id)
}

/** Fills one domain after another. The last pods go to the tightest that holds them. The domains must have the room. */
function fill(room: PodRoom, domains: readonly Domain[], count: number, order: Order): Share[] {
  const withRoom = domains.filter(({ id }) => room.usable[id])
  const line = sorted(room, room.usable, withRoom, order)
  const shares: Share[] = []
  let left = count
  for (const [position, domain] of line.entries()) {
    if (left === 0) break
    const holds = room.usable[domain.id] ?? 0
    const last = holds >= left ? tightest(room, room.usable, line.slice(position), left) : undefined
    shares.push({ domain: last ?? domain, count: Math.min(holds, left), hasLeader: false })
    left -= Math.min(holds, left)
  }
  return shares
}

/** The same with a leader, which goes to the first domain, by `column`, where it leaves room for all the workers. */
function fillWithLeader(
  room: PodRoom,
  domains: readonly Domain[],
  count: number,
  order: Order,
  column = room.usable,
): Share[] {
  const spare = sumOf(domains, ({ id }) => room.usable[id] ?? 0) - count
  const affordable = domains.filter((domain) => room.costOfLeader(domain) <= spare)
  const first = sorted(room, column, affordable, order)[0] as Domain
  const beside = room.besideLeader[first.id] ?? 0
  if (beside >= count)
    return [{ domain: tightest(room, room.besideLeader, domains, count) ?? first, count, hasLeader: true }]
  const others = domains.filter((domain) => domain !== first)
  return [{ domain: first, count: beside, hasLeader: true }, ...fill(room, others, count - beside, order)]
}

/** How many pods these domains hold together, beside the leader if there is one; `NO_LEADER` if that has no room. */
export function totalRoom(room: PodRoom, domains: readonly Domain[]): number {
  const total = sumOf(domains, ({ id }) => room.usable[id] ?? 0)
  if (!room.hasLeader) return total
  const cost = domains.reduce((least, domain) => Math.min(least, room.costOfLeader(domain)), Number.POSITIVE_INFINITY)
  return Math.max(NO_LEADER, total - cost)
}

/** The level at which the search starts. */
export function levelOf({ level, slices }: TopologyRequest, labels: readonly string[]): number {
  if (level !== undefined) return labels.indexOf(level)
  return slices.length > 0 ? 0 : labels.length - 1
}

/** One domain that holds everything if there is one, or else, unless that is required, several. */
function widestShares(
  room: PodRoom,
  { mode }: TopologyRequest,
  level: number,
  count: number,
  order: Order,
  within?: Domain,
) {
  const { hasLeader } = room
  const column = hasLeader ? room.besideLeader : room.usable
  for (let current = level; ; current--) {
    const domains = domainsAt(room, current, within)
    const domain = tightest(room, column, domains, count)
    if (domain) return [{ domain, count, hasLeader }]
    if (mode === 'required') return undefined
    if (mode === 'preferred' && current > 0) continue
    if (totalRoom(room, domains) < count) return undefined
    return hasLeader ? fillWithLeader(room, domains, count, order, column) : fill(room, domains, count, order)
  }
}

function domainsAt({ tree }: PodRoom, level: number, within: Domain | undefined): readonly Domain[] {
  if (!within) return tree.levels[level] ?? []
  let domains = [within]
  for (let current = within.level; current < level; current++) domains = domains.flatMap(({ children }) => children)
  return domains
}

/** Hands the pods of some domains of one level on to their children, whichever parent each has. */
function handDown(room: PodRoom, shares: readonly Share[], order: Order): Share[] {
  const children = shares.flatMap(({ domain }) => domain.children)
  const count = sumOf(shares, (share) => share.count)
  return (shares.some(({ hasLeader }) => hasLeader) ? fillWithLeader : fill)(room, children, count, order)
}

/**
 * The leaves for `count` pods, in order of their values, or `undefined` if the request cannot be met. `count` must be
 * whole slices. Unconstrained pods fill the smallest gaps, and all others take as few domains as they can.
 */
export function chooseDomains(
  room: PodRoom,
  request: TopologyRequest,
  count: number,
  within?: Domain,
): Share[] | undefined {
  const { sliceLevel, tree } = room
  const order = request.mode === 'unconstrained' ? 'smallest first' : 'largest first'
  let shares = widestShares(room, request, levelOf(request, tree.labels), count, order, within)
  if (!shares) return undefined
  for (let level = shares[0]?.domain.level ?? 0; level < tree.labels.length - 1; level++) {
    // Within a slice, Kueue has no count of slices to sort by, so the domains with the fewest pods come first.
    shares =
      level < sliceLevel
        ? handDown(room, shares, order)
        : shares.flatMap((share) => handDown(room, [share], 'smallest first'))
  }
  return shares.sort((a, b) => a.domain.id - b.domain.id)
}
