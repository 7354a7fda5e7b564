import type { JobInfo, Task } from './cache/job-info.js'
import type { Suspects, VictimRule } from './plugins/plugin.js'

const EVERY_POD: Suspects = { key: '', has: () => true }

/** The rules for victims of one action, tier by tier. The first tier that agrees on some victims decides. */
export class VictimTiers {
  readonly #tiers: readonly (readonly VictimRule[])[]

  constructor(tiers: readonly (readonly VictimRule[])[]) {
    this.#tiers = tiers.filter((rules) => rules.length > 0)
  }

  victims(preemptor: Task, candidates: readonly Task[]): Task[] {
    for (const rules of this.#tiers) {
      let agreed: Task[] = []
      for (const rule of rules) {
        const allowed = rule.victims(preemptor, candidates)
        // As in Volcano, a rule that comes after two that have no victim in common starts afresh.
        agreed = agreed.length > 0 ? agreed.filter((each) => allowed.includes(each)) : allowed
        if (allowed.length === 0) break
      }
      if (agreed.length > 0) return agreed
    }
    return []
  }

  /** Narrows a node's candidates to those that `victims` might give for the job. Equal keys stand for the same test. */
  suspects(preemptor: JobInfo): { key: string; among(candidates: readonly Task[]): Task[] } {
    const tiers = this.#tiers.map((rules) => rules.map((rule) => rule.suspects?.(preemptor) ?? EVERY_POD))
    return {
      key: tiers
        .flat()
        .map(({ key }) => key)
        .join(';'),
      among(candidates) {
        const possible = tiers.filter((rules) => rules.every(({ has }) => candidates.some(has)))
        // With three rules or more, all but the last may be left out of the result.
        const binding = possible.map((rules) => (rules.length > 2 ? rules.slice(-1) : rules))
        return candidates.filter((task) => binding.some((rules) => rules.every(({ has }) => has(task))))
      },
    }
  }
}
