import { plural } from '../../kube/wording.js'
import { COST, costOf, type FixChange, type FixHint } from './fix-change.js'
import type { WorkBudget } from './work-budget.js'

const MAX_FIXES = 3
const MAX_HINTS = 80
/**
 * How many times a hint may be extended. One change can uncover another blocker: a toleration, for example, changes
 * which nodes a topology spread counts.
 */
const MAX_ROUNDS = 5

/** What a trial showed when its changes worked. Each field ends up in the `Fix` field of the same name. */
export interface TrialSuccess {
  /** The nodes that the changes open to the pods. */
  readonly nodes: string[]
  /** The result in words, such as "rolls out". */
  readonly tried: string
  /** What the user loses, beyond what each change says itself. */
  readonly givesUp?: readonly string[]
}

/** How things stand at the end of a trial: either its changes worked, or there are hints for what to add. */
export interface TrialState {
  readonly success: TrialSuccess | undefined
  /** Further changes to try, if the trial failed. Call it before the trial is undone. */
  hints(): FixHint[]
}

/**
 * Makes the changes in the simulation, passes the resulting state to `read`, and undoes everything. Returns what `read`
 * returns, or `undefined` if the API server would refuse the changes.
 */
export type TrialRunner = <T>(changes: FixHint, read: (state: TrialState) => T) => T | undefined

/** Changes that worked in a trial. */
export interface ConfirmedFix {
  readonly changes: FixHint
  readonly success: TrialSuccess
}

/** The changes that solve one problem, the least invasive first. If there are none, `noFix` says why. */
export interface SearchResult {
  readonly confirmed: readonly ConfirmedFix[]
  readonly noFix?: string | undefined
}

/** The `noFix` of a search that had no hint to follow. */
export const NO_HINT = 'No fix: no change that stowage knows of bears on these causes.'

const ROUGH = 'perhaps more than it must, since the search stopped before it had the least amount that works'

const identityOf = ({ topic, summary }: FixChange) => `${topic} ${summary}`

function joined(...hints: FixHint[]): FixHint {
  return [...new Map(hints.flat().map((change) => [change.adds?.like ?? identityOf(change), change])).values()]
}

/**
 * Makes a fix minimal. Drops every change that is not needed, the most invasive first, and bisects each amount to the
 * smallest change that works. Once the work is spent, an amount is only brought within twice of that.
 */
function minimised(start: ConfirmedFix, runTrial: TrialRunner, work: WorkBudget): ConfirmedFix {
  let best = start
  let isRough = false
  const keepIfWorks = (changes: FixHint) => {
    if (changes.length === 0) return false
    const success = runTrial(changes, (state) => state.success)
    if (success) best = { changes, success }
    return success !== undefined
  }
  const dropNeedless = () => {
    const costliestFirst = best.changes.filter(({ rulesOutLuck }) => !rulesOutLuck).sort((a, b) => b.cost - a.cost)
    const dropped = costliestFirst.filter((change) => keepIfWorks(best.changes.filter((other) => other !== change)))
    if (dropped.length > 0) dropNeedless()
  }

  dropNeedless()
  const beforeBisection = best
  for (const [index, { smaller }] of beforeBisection.changes.entries()) {
    // `smaller` has the same change by lesser amounts, the least at position 0. That one often works, so it comes first.
    let [failing, working] = [-1, smaller?.count ?? 0]
    while (smaller && working - failing > 1) {
      if (work.isSpent && failing >= 0 && working - failing <= Math.ceil(working / 2)) {
        isRough = true
        break
      }
      const position = failing < 0 ? 0 : (failing + working) >> 1
      if (keepIfWorks(best.changes.with(index, smaller.at(position)))) working = position
      else failing = position
    }
    // The hint was queued at the cost of its least amount.
    if (smaller) best = { ...best, changes: best.changes.with(index, smaller.at(working)) }
  }
  if (best.success !== beforeBisection.success) dropNeedless()
  const { givesUp = [] } = best.success
  return isRough ? { ...best, success: { ...best.success, givesUp: [...givesUp, ROUGH] } } : best
}

function whyNone(tried: number, isCutShort: boolean, withheld: readonly FixChange[]): string {
  const inVain = `${plural(tried, 'change was', 'changes were')} tried in vain`
  if (isCutShort) return `No fix was found before the search reached its limit of work: ${inVain}.`
  const [first] = withheld
  const notOffered = first ? ` It is no fix to ${first.summary}: ${first.givesUp}.` : ''
  if (tried > 0) return `No fix works: ${inVain}.${notOffered}`
  return first ? `No fix.${notOffered}` : NO_HINT
}

/**
 * Searches for fixes, trying the cheapest hint first. A hint that fails is extended with the hints that its trial
 * suggests, and those are queued. Until one works, `leastHints` are tried whatever their work.
 */
export function search(runTrial: TrialRunner, work: WorkBudget, leastHints = 1): SearchResult {
  const queue: { hint: FixHint; round: number }[] = [{ hint: [], round: 0 }]
  const seen = new Set([''])
  const found: ConfirmedFix[] = []
  const withheld: FixChange[] = []
  const queueOnce = (hint: FixHint, round: number) => {
    const identity = hint.map(identityOf).sort().join('\n')
    const defeating = hint.find(({ cost }) => cost >= COST.never)
    if (defeating) withheld.push(defeating)
    else if (!seen.has(identity)) queue.push({ hint, round })
    seen.add(identity)
  }
  // A hint adds nothing if it changes all that a fix already does. A topic is what is changed, such as "request cpu".
  const addsNothing = (hint: FixHint) =>
    found.some(({ changes }) => changes.every(({ topic }) => hint.some((each) => each.topic === topic)))
  let tried = 0
  const mustStop = () => (found.length > 0 ? work.hasUsedFairShare : work.isSpent && tried >= leastHints)

  while (found.length < MAX_FIXES && tried < MAX_HINTS && !mustStop()) {
    const next = queue.shift()
    if (!next || (found.length > 0 && costOf(next.hint) >= COST.drastic)) break
    const { hint, round } = next
    if (addsNothing(hint)) continue
    const { success, hints = [] } =
      runTrial(hint, (state) => ({
        success: state.success,
        hints: state.success || round >= MAX_ROUNDS ? [] : state.hints(),
      })) ?? {}
    if (round > 0) tried++
    if (!success) {
      const exhausted = hint.flatMap(({ topic, isFurthest }) => (isFurthest ? topic : []))
      for (const more of hints)
        if (!more.some(({ topic }) => exhausted.includes(topic))) queueOnce(joined(hint, more), round + 1)
      queue.sort((a, b) => costOf(a.hint) - costOf(b.hint))
    } else if (round === 0) {
      return { confirmed: [], noFix: `No fix is needed (tried without one: ${success.tried}).` }
    } else {
      // Only the first fix is worth more work than there is.
      const confirmed =
        found.length === 0 || !work.isSpent ? minimised({ changes: hint, success }, runTrial, work) : undefined
      if (confirmed && !addsNothing(confirmed.changes)) found.push(confirmed)
    }
  }
  if (found.length === 0) return { confirmed: [], noFix: whyNone(tried, queue.length > 0, withheld) }
  return { confirmed: found.sort((a, b) => costOf(a.changes) - costOf(b.changes)) }
}
