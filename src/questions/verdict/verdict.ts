import type { AllowableCode, DoubtCode, FindingCode, StricterCode } from '../../kube/codes.js'
import { compareText, distinct, groupBy } from '../../kube/collections.js'
import type { Notes } from '../../kube/notes.js'
import type { Named } from '../../kube/objects/meta.js'
import { keyOf } from '../../kube/objects/meta.js'
import type { Concern, Verdict } from '../results.js'

/** What the user accepts, and what else they count as a finding. */
export interface Policy {
  readonly allow?: readonly AllowableCode[] | undefined
  readonly failOn?: readonly StricterCode[] | undefined
}

/** One finding or doubt, about one workload or about none. */
export interface Raised<Code> {
  readonly code: Code
  readonly message: string
  readonly subject?: Named | undefined
}

/** What a question has come up with, before the policy has had its say. */
export interface Assessment {
  readonly findings: readonly Raised<FindingCode>[]
  readonly doubts: readonly Raised<DoubtCode>[]
}

/** A workload with any of these findings has the verdict `short`. */
const SHORT: readonly string[] = ['pending', 'stalled', 'lost']

export function isAllowed(code: AllowableCode, { allow = [] }: Policy = {}): boolean {
  return allow.includes(code) || (allow.includes('short') && SHORT.includes(code))
}

/** Those that the policy does not accept. */
export function unallowed<T extends { code: AllowableCode }>(raised: readonly T[], policy: Policy | undefined): T[] {
  return raised.filter(({ code }) => !isAllowed(code, policy))
}

export function about<Code>(subject: Named | undefined, all: readonly (Raised<Code> | undefined)[]): Raised<Code>[] {
  return all.filter((each) => each !== undefined).map((each) => ({ ...each, subject }))
}

/** Each message once, with all that it is about. Those that stand come first. */
export function concernsOf<Code extends AllowableCode>(
  raised: readonly Raised<Code>[],
  policy: Policy | undefined,
): Concern<Code>[] {
  const concerns = [...groupBy(raised, ({ message }) => message).values()].map((alike): Concern<Code> => {
    const { code, message } = alike[0] as Raised<Code>
    const workloads = distinct(alike.flatMap(({ subject }) => (subject ? keyOf(subject) : []))).sort(compareText)
    return { code, message, workloads, ...(isAllowed(code, policy) && { allowed: true }) }
  })
  return concerns.sort((a, b) => Number(a.allowed ?? false) - Number(b.allowed ?? false))
}

/** Each doubt is a note too, since the notes hold all that was assumed. */
export function verdictOf(assessment: Assessment, policy: Policy | undefined, notes: Notes): Verdict {
  const findings = concernsOf(assessment.findings, policy)
  const doubts = concernsOf(assessment.doubts, policy)
  for (const { code, message } of doubts) notes.add(code, message)
  return { ok: [...findings, ...doubts].every(({ allowed }) => allowed), findings, doubts }
}

/** The `namespace/name` of each workload that a doubt stands against. */
export function inDoubt({ doubts }: Pick<Verdict, 'doubts'>): Set<string> {
  return new Set(doubts.flatMap(({ allowed, workloads }) => (allowed ? [] : workloads)))
}
