import { plural } from '../../../kube/wording.js'
import { type Blocker, sameOnEveryNode } from '../../../scheduler/plugin.js'
import type { CardRequest, CardUse } from './cards.js'

function freeOn({ card, memory }: CardUse): number {
  return card.memory - memory
}

/** Why a node's cards cannot meet a request. `resource` stands for their memory. */
export function shortageOf(request: CardRequest, uses: readonly CardUse[], resource: string): Blocker {
  const { count } = request
  const lackOf = (cards: string): Blocker => {
    const summary = `${count === 1 ? 'no card' : `fewer than ${count} cards`} ${cards}`
    return { reason: `node(s) had ${summary}`, status: 'Unschedulable', describe: () => sameOnEveryNode(summary) }
  }
  // The fullest of the cards that would have to serve.
  const last = uses.filter(({ card }) => request.accepts(card)).sort((a, b) => freeOn(b) - freeOn(a))[count - 1]
  if (!last) return { ...lackOf('that the pod can use'), status: 'UnschedulableAndUnresolvable' }
  const [requested, free, allocatable] = [request.memoryOn(last.card), freeOn(last), last.card.memory]
  if (requested <= free) return lackOf('with a free slot and enough cores')

  const lack = lackOf(`with enough ${resource} free`)
  const room = requested > allocatable ? `a card has only ${allocatable}` : `${free} of ${allocatable} is free there`
  return {
    ...lack,
    cause: { type: 'shortage', resource, requested, free, allocatable },
    describe: () => ({
      ...lack.describe(),
      detail: `needs ${requested} ${resource} on ${plural(count, 'card')}; ${room}`,
    }),
  }
}
