import { draw } from '../kube/random.js'
import type { Node } from './node.js'

/** Ranks the nodes that tie, with a number in [0, 1): the highest wins. `subject` is a hash of what is being placed. */
export type TieBreaker = (subject: number, node: Node) => number

/** A hash and no generator, so that a draw does not depend on how many came before it, in other trials. */
export function seededTieBreaker(seed: number): TieBreaker {
  return (subject, node) => draw(seed, subject, node.nameHash, node.pods.length)
}

/** The choices among nodes that a run has made, as far as they tell whether other choices could have ended worse. */
export class ChoiceLog {
  /** How many pods or volumes had more than one place to go. */
  choices = 0
  /** The nodes that something came to depend on after such a choice, each with the fewest places that it had. */
  readonly contested = new Map<string, number>()

  /** For a choice that takes no room, such as which of equal replicas to delete. */
  recordChoice(): void {
    this.choices++
  }

  /** `isEntangled` if a pod on another node could rule this one out, as by affinity. */
  record(node: Node, places: number, dependsOnOtherNodes: boolean): void {
    // Each earlier choice could have spoilt one node, and no more unless the rules reach across nodes.
    if (this.choices > 0 && (dependsOnOtherNodes || places <= this.choices)) {
      this.contested.set(node.name, Math.min(places, this.contested.get(node.name) ?? places))
    }
    if (places > 1) this.choices++
  }

  get fewestPlaces(): number {
    return [...this.contested.values()].reduce((fewest, places) => Math.min(fewest, places), Number.POSITIVE_INFINITY)
  }

  /** Knows how many choices came before, and none of the nodes that they concerned. */
  continued(): ChoiceLog {
    return Object.assign(new ChoiceLog(), { choices: this.choices })
  }

  /** Sends each tie to the node that something else needs most, which random draws would seldom do. */
  get worstTieBreaker(): TieBreaker {
    return (_, node) => 1 / (1 + (this.contested.get(node.name) ?? Number.POSITIVE_INFINITY))
  }
}

/** What Kubernetes leaves to chance. A trial may settle it another way. */
export class Chance {
  /** Without one, the first node by name wins. */
  readonly tieBreaker: TieBreaker | undefined = undefined
  /** Whether a profile whose scores are not all known may pick any node that fits. */
  readonly ignoresUnknownScores: boolean = false
  readonly log = new ChoiceLog()
}
