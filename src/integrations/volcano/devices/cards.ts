import type { Node } from '../../../cluster/node.js'
import type { PodShape } from '../../../cluster/pod-shape.js'
import { sumOf } from '../../../kube/collections.js'
import type { Labels } from '../../../kube/objects/meta.js'

// Fits the shares of GPUs that a pod asks for to single cards.

/** All of a card's cores, in percent. */
const ALL_CORES = 100

export interface Card {
  readonly id: string
  readonly model: string
  readonly memory: number
  /** How many containers may share it. */
  readonly slots: number
}

/** What one container holds of one card. */
export interface Share {
  readonly card: string
  readonly memory: number
  readonly cores: number
}

/** A request for equal shares of `count` different cards. */
export interface CardRequest {
  readonly count: number
  readonly cores: number
  memoryOn(card: Card): number
  accepts(card: Card): boolean
}

/** A card with what is held of it. */
export interface CardUse {
  readonly card: Card
  users: number
  memory: number
  cores: number
}

/** One of the ways in which Volcano's deviceshare plugin shares out GPUs. */
export interface Sharing {
  /** The plugin's argument that turns it on. */
  readonly argument: string
  /** The resource that stands for a card's memory. */
  readonly memoryResource: string
  /** None if the pod asks for no share. */
  requestsOf(shape: PodShape): CardRequest[]
  /** A node's cards in the order in which they are tried, or why they are unknown. */
  cardsOf(node: Node, policy: string | undefined): Card[] | string
  /** The shares that a running pod's annotations record. `undefined` if they have no record. */
  sharesIn(annotations: Labels | undefined, shape: PodShape): Share[] | undefined
  /** Whether `deviceshare.SchedulePolicy` chooses among cards and nodes. */
  readonly followsPolicy: boolean
}

export function usesOf(cards: readonly Card[], held: readonly Share[]): CardUse[] {
  return cards.map((card) => {
    const shares = held.filter((share) => share.card === card.id)
    return {
      card,
      users: shares.length,
      memory: sumOf(shares, ({ memory }) => memory),
      cores: sumOf(shares, ({ cores }) => cores),
    }
  })
}

/** A request for all cores wants the card to itself, and a card whose cores are all taken has room for nothing. */
function hasRoom({ card, users, memory, cores }: CardUse, request: CardRequest): boolean {
  const hasCores = cores < ALL_CORES && cores + request.cores <= ALL_CORES && (request.cores < ALL_CORES || users === 0)
  return hasCores && users < card.slots && memory + request.memoryOn(card) <= card.memory && request.accepts(card)
}

/** The policy `binpack` tries the card with most memory in use first, and `spread` the one with fewest users. */
function inPolicyOrder(uses: readonly CardUse[], policy: string | undefined): readonly CardUse[] {
  if (policy === 'binpack') return uses.toSorted((a, b) => b.memory - a.memory)
  return policy === 'spread' ? uses.toSorted((a, b) => a.users - b.users) : uses
}

/** Takes shares from `uses`, greedily. The score says how full their cards end up, and counts only for `binpack`. */
export function takeShares(requests: readonly CardRequest[], uses: readonly CardUse[], policy: string | undefined) {
  const shares: Share[] = []
  let score = 0
  for (const request of requests) {
    const chosen = inPolicyOrder(uses, policy)
      .filter((use) => hasRoom(use, request))
      .slice(0, request.count)
    if (chosen.length < request.count) return { unmet: request }
    for (const use of chosen) {
      const share = { card: use.card.id, memory: request.memoryOn(use.card), cores: request.cores }
      shares.push(share)
      use.users++
      use.memory += share.memory
      use.cores += share.cores
      if (policy === 'binpack') score += use.memory / (use.card.memory || 1)
    }
  }
  return { shares, score }
}
