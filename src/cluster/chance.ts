import { draw } from '../kube/random.js'
import type { Node } from './node.js'

/** Ranks the nodes that tie, with a number in [0, 1): the highest wins. `subject` is a hash of what is being placed. */
export type TieBreaker = (subject: number, node: Node) => number

/** A seeded tie-breaker. It hashes and keeps no state, so a draw does not depend on the draws of other trials. */
export function seededTieBreaker(seed: number): TieBreaker {
  return (subject, node) => draw(seed, subject, node.nameHash, node.pods.length)
}

/** Records a run's choices among nodes, to tell whether other choices could have ended worse. */
export class ChoiceLog {
  /** How many pods or volumes had more than one place to go. */
  choices = 0
  /** By name, the nodes whose use an earlier choice could have prevented, each with the fewest `places` recorded. */
  readonly contested = new Map<string, number>()

  /** Records a choice that takes no room, such as which of equal replicas to delete. */
  recordChoice(): void {
    this.choices++
  }

  /**
   * Records that a pod or volume went to `node`, out of `places` possible ones. `dependsOnOtherNodes` is true if a pod
   * on another node could rule this one out, as by affinity.
   */
  record(node: Node, places: number, dependsOnOtherNodes: boolean): void {
    // Each earlier choice could have ruled out one node, and no more unless the rules reach across nodes.
    if (this.choices > 0 && (dependsOnOtherNodes || places <= this.choices)) {
      this.contested.set(node.name, Math.min(places, this.contested.get(node.name) ?? places))
    }
    if (places > 1) this.choices++
  }

  get fewestPlaces(): number {
    return [...this.contested.values()].reduce((fewest, places) => Math.min(fewest, places), Number.POSITIVE_INFINITY)
  }

  /** A new log that starts with this one's count of choices, and with no contested nodes. */
  continued(): ChoiceLog {
    return Object.assign(new ChoiceLog(), { choices: this.choices })
  }

  /** A tie-breaker that prefers the contested node with the fewest alternatives, which random draws would seldom do. */
  get worstTieBreaker(): TieBreaker {
    return (_, node) => 1 / (1 + (this.contested.get(node.name) ?? Number.POSITIVE_INFINITY))
  }
}

/** How the simulation decides what Kubernetes leaves to chance. A trial may decide it another way. */
export class Chance {
  /** Breaks ties between nodes. Without a tie-breaker, the first node by name wins. */
  readonly tieBreaker: TieBreaker | undefined = undefined
  /** Whether a profile whose scores are not all known may pick any node that fits. */
  readonly ignoresUnknownScores: boolean = false
  readonly log = new ChoiceLog()
}
