import { distinct } from '../../kube/collections.js'
import { keyOf } from '../../kube/objects/meta.js'
import { plural } from '../../kube/wording.js'
import type { Fix } from '../results.js'
import { Draft } from './draft.js'
import type { Effort } from './effort.js'
import { COST, costOf, type Lead, type Remedy } from './remedy.js'

const MOST_FIXES = 3
const MOST_LEADS = 80
/** A remedy can uncover a blocker that did not show before, as a toleration changes which nodes a spread counts. */
const MOST_ROUNDS = 5

/** What the engine showed when some remedies worked. */
export interface Proof {
  readonly nodes: string[]
  readonly tried: string
  readonly givesUp?: readonly string[]
  readonly actions?: readonly string[]
}

/** The cluster as it is with some remedies. */
export interface Scene {
  readonly proof: Proof | undefined
  /** What else might be done, if there is no proof. */
  leads(): Lead[]
}

/** Tries remedies in the engine and takes them back. Gives `undefined` if the API server would refuse them. */
export type Rehearsal = <T>(remedies: Lead, read: (scene: Scene) => T) => T | undefined

export interface Findings {
  fixes: Fix[]
  noFix?: string
}

interface Proven {
  readonly remedies: Lead
  readonly proof: Proof
}

export const OUT_OF_EFFORT = 'No fix was found before the search reached its limit of work.'

const identityOf = ({ topic, summary }: Remedy) => `${topic} ${summary}`

function joined(...leads: Lead[]): Lead {
  return [...new Map(leads.flat().map((remedy) => [identityOf(remedy), remedy])).values()]
}

/**
 * Drops every part that is not needed, the most invasive first, and turns each amount back as far as it goes. Gives
 * `undefined` if it had to stop before that.
 */
function minimised(start: Proven, rehearse: Rehearsal, mustStop: () => boolean): Proven | undefined {
  let best = start
  let hasStopped = false
  const settleFor = (remedies: Lead) => {
    if (remedies.length === 0) return false
    hasStopped ||= mustStop()
    const proof = hasStopped ? undefined : rehearse(remedies, (scene) => scene.proof)
    if (proof) best = { remedies, proof }
    return proof !== undefined
  }
  const dropNeedless = () => {
    const parts = best.remedies.toSorted((a, b) => b.cost - a.cost)
    const dropped = parts.filter((part) => settleFor(best.remedies.filter((other) => other !== part)))
    if (dropped.length > 0) dropNeedless()
  }

  dropNeedless()
  const untuned = best
  for (const [part, { milder }] of untuned.remedies.entries()) {
    let [failing, working] = [-1, milder?.count ?? 0]
    while (milder && working - failing > 1) {
      const position = failing < 0 ? 0 : (failing + working) >> 1
      if (settleFor(best.remedies.with(part, milder.at(position)))) working = position
      else failing = position
    }
  }
  if (best !== untuned) dropNeedless()
  return hasStopped ? undefined : best
}

function toFix({ remedies, proof }: Proven): Fix {
  const drafts = Draft.allOf(remedies)
  const recreations = drafts
    .filter((draft) => draft.needsRecreating)
    .map(({ original }) => original.entry.object)
    .map(({ kind, metadata }) => `delete ${kind} ${keyOf(metadata)} and create it again: these fields cannot change`)
  return {
    summary: remedies.map(({ summary }) => summary).join(', and '),
    nodes: proof.nodes,
    patches: drafts.map((draft) => draft.toPatch()),
    tried: proof.tried,
    givesUp: distinct([...remedies.flatMap(({ givesUp }) => givesUp ?? []), ...(proof.givesUp ?? [])]),
    actions: [...remedies.flatMap(({ action }) => action ?? []), ...recreations, ...(proof.actions ?? [])],
  }
}

function whyNone(tried: number, isCutShort: boolean): string {
  if (isCutShort && tried === 0) return `${OUT_OF_EFFORT} Other troubles used it up: ask about this one alone.`
  if (isCutShort) return `${OUT_OF_EFFORT} It tried ${plural(tried, 'change')} in vain.`
  if (tried === 0) return 'No fix: no change that stowage knows of bears on these causes.'
  return `No fix works: ${plural(tried, 'change was', 'changes were')} tried in vain.`
}

/** Tries the cheapest lead first. One that is not enough gives the leads of the next round. */
export function search(rehearse: Rehearsal, effort: Effort): Findings {
  const queue: { lead: Lead; round: number }[] = [{ lead: [], round: 0 }]
  const seen = new Set([''])
  const found: Proven[] = []
  const isNew = (lead: Lead) => seen.size < seen.add(lead.map(identityOf).sort().join('\n')).size
  const addsNothing = (lead: Lead) =>
    found.some(({ remedies }) => remedies.every(({ topic }) => lead.some((each) => each.topic === topic)))
  const mustStop = () => (found.length > 0 ? effort.hasHadItsPart : effort.isSpent)
  let tried = 0

  while (found.length < MOST_FIXES && tried < MOST_LEADS && !mustStop()) {
    const next = queue.shift()
    if (!next || (found.length > 0 && costOf(next.lead) >= COST.drastic)) break
    const { lead, round } = next
    if (addsNothing(lead)) continue
    const outcome = rehearse(lead, (scene) => scene.proof ?? (round < MOST_ROUNDS ? scene.leads() : [])) ?? []
    if (round > 0) tried++
    if (Array.isArray(outcome)) {
      const leads = outcome.map((more) => joined(lead, more)).filter(isNew)
      queue.push(...leads.map((longer) => ({ lead: longer, round: round + 1 })))
      queue.sort((a, b) => costOf(a.lead) - costOf(b.lead))
    } else if (round === 0) {
      return { fixes: [], noFix: 'No fix is needed: a new pod of its workload would fit as things are.' }
    } else {
      // The first fix is seen through, whatever that takes.
      const proven = minimised({ remedies: lead, proof: outcome }, rehearse, () => found.length > 0 && effort.isSpent)
      if (proven && !addsNothing(proven.remedies)) found.push(proven)
    }
  }
  if (found.length === 0) return { fixes: [], noFix: whyNone(tried, queue.length > 0) }
  return { fixes: found.sort((a, b) => costOf(a.remedies) - costOf(b.remedies)).map(toFix) }
}
