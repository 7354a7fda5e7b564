import { distinct } from '../../kube/collections.js'
import { keyOf } from '../../kube/objects/meta.js'
import { plural } from '../../kube/wording.js'
import type { Fix } from '../results.js'
import { COST, costOf, type FixChange, type FixHint } from './fix-change.js'
import { PatchedObject } from './patched-object.js'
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
  /** What the user must also do, beyond the changes' own actions. */
  readonly actions?: readonly string[]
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

/** The fixes for one pod, workload or drain. If there are none, `noFix` says why. */
export interface SearchResult {
  fixes: Fix[]
  noFix?: string
}

/** Changes that worked in a trial. */
interface ConfirmedFix {
  readonly changes: FixHint
  readonly success: TrialSuccess
}

export const OUT_OF_WORK = 'No fix was found before the search reached its limit of work.'

const identityOf = ({ topic, summary }: FixChange) => `${topic} ${summary}`

function joined(...hints: FixHint[]): FixHint {
  return [...new Map(hints.flat().map((change) => [identityOf(change), change])).values()]
}

/**
 * Makes a fix minimal. Drops every change that is not needed, the most invasive first, and bisects each amount to the
 * smallest change that works. Returns `undefined` if it had to stop early.
 */
function minimised(start: ConfirmedFix, runTrial: TrialRunner, mustStop: () => boolean): ConfirmedFix | undefined {
  let best = start
  let hasStopped = false
  const keepIfWorks = (changes: FixHint) => {
    if (changes.length === 0) return false
    hasStopped ||= mustStop()
    const success = hasStopped ? undefined : runTrial(changes, (state) => state.success)
    if (success) best = { changes, success }
    return success !== undefined
  }
  const dropNeedless = () => {
    const costliestFirst = best.changes.toSorted((a, b) => b.cost - a.cost)
    const dropped = costliestFirst.filter((change) => keepIfWorks(best.changes.filter((other) => other !== change)))
    if (dropped.length > 0) dropNeedless()
  }

  dropNeedless()
  const beforeBisection = best
  for (const [index, { smaller }] of beforeBisection.changes.entries()) {
    // `smaller` has the same change by lesser amounts, the least at position 0. That one often works, so it comes first.
    let [failing, working] = [-1, smaller?.count ?? 0]
    while (smaller && working - failing > 1) {
      const position = failing < 0 ? 0 : (failing + working) >> 1
      if (keepIfWorks(best.changes.with(index, smaller.at(position)))) working = position
      else failing = position
    }
  }
  if (best !== beforeBisection) dropNeedless()
  return hasStopped ? undefined : best
}

function toFix({ changes, success }: ConfirmedFix): Fix {
  const patchedObjects = PatchedObject.allOf(changes)
  const recreations = patchedObjects
    .filter((patched) => patched.needsRecreating)
    .map(({ original }) => original.entry.object)
    .map(({ kind, metadata }) => `delete ${kind} ${keyOf(metadata)} and create it again: these fields cannot change`)
  return {
    summary: changes.map(({ summary }) => summary).join(', and '),
    nodes: success.nodes,
    patches: patchedObjects.map((patched) => patched.toPatch()),
    tried: success.tried,
    givesUp: distinct([...changes.flatMap(({ givesUp }) => givesUp ?? []), ...(success.givesUp ?? [])]),
    actions: [...changes.flatMap(({ action }) => action ?? []), ...recreations, ...(success.actions ?? [])],
  }
}

function whyNone(tried: number, isCutShort: boolean): string {
  if (isCutShort && tried === 0) return `${OUT_OF_WORK} Other problems used it up: ask about this one alone.`
  if (isCutShort) return `${OUT_OF_WORK} It tried ${plural(tried, 'change')} in vain.`
  if (tried === 0) return 'No fix: no change that stowage knows of bears on these causes.'
  return `No fix works: ${plural(tried, 'change was', 'changes were')} tried in vain.`
}

/**
 * Searches for fixes, trying the cheapest hint first. A hint that fails is extended with the hints that its trial
 * suggests, and those are queued.
 */
export function search(runTrial: TrialRunner, work: WorkBudget): SearchResult {
  const queue: { hint: FixHint; round: number }[] = [{ hint: [], round: 0 }]
  const seen = new Set([''])
  const found: ConfirmedFix[] = []
  const queueOnce = (hint: FixHint, round: number) => {
    const identity = hint.map(identityOf).sort().join('\n')
    if (!seen.has(identity)) queue.push({ hint, round })
    seen.add(identity)
  }
  // A hint adds nothing if it changes all that a fix already does. A topic is what is changed, such as "request cpu".
  const addsNothing = (hint: FixHint) =>
    found.some(({ changes }) => changes.every(({ topic }) => hint.some((each) => each.topic === topic)))
  const mustStop = () => (found.length > 0 ? work.hasUsedFairShare : work.isSpent)
  let tried = 0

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
      for (const more of hints) queueOnce(joined(hint, more), round + 1)
      queue.sort((a, b) => costOf(a.hint) - costOf(b.hint))
    } else if (round === 0) {
      return { fixes: [], noFix: 'No fix is needed: a new pod of its workload would fit as things are.' }
    } else {
      // The first fix is always minimised, even past the limit of work.
      const confirmed = minimised({ changes: hint, success }, runTrial, () => found.length > 0 && work.isSpent)
      if (confirmed && !addsNothing(confirmed.changes)) found.push(confirmed)
    }
  }
  if (found.length === 0) return { fixes: [], noFix: whyNone(tried, queue.length > 0) }
  return { fixes: found.sort((a, b) => costOf(a.changes) - costOf(b.changes)).map(toFix) }
}
