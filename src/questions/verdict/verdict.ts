import type { AllowableCode, DoubtCode, FindingCode, StricterCode } from '../../kube/codes.js'
import { compareText, distinct, groupBy } from '../../kube/collections.js'
import type { KindsFile } from '../../kube/kinds-file.js'
import type { Notes } from '../../kube/notes.js'
import type { Named } from '../../kube/objects/meta.js'
import { keyOf } from '../../kube/objects/meta.js'
import type { Concern, Verdict } from '../results.js'

/** The user's `--allow` and `--fail-on`: the codes to accept, and the extra codes that count as findings. */
export interface Policy {
  readonly allow?: readonly AllowableCode[] | undefined
  readonly failOn?: readonly StricterCode[] | undefined
}

/** One finding or doubt, about one workload or about none. */
export interface Raised<Code> {
  readonly code: Code
  readonly message: string
  readonly subject?: Named | undefined
  readonly declaration?: KindsFile | undefined
}

/** The findings and doubts of a question, before `--allow` is applied. */
export interface Assessment {
  readonly findings: readonly Raised<FindingCode>[]
  readonly doubts: readonly Raised<DoubtCode>[]
}

/** The findings that give a workload the verdict `short`. Allowing `short` allows them too. */
const SHORT: readonly string[] = ['pending', 'fragmented', 'stalled', 'lost']

export function isAllowed(code: AllowableCode, { allow = [] }: Policy = {}): boolean {
  if (code === 'fragmented' && allow.includes('pending')) return true
  return allow.includes(code) || (allow.includes('short') && SHORT.includes(code))
}

/** The findings or doubts that the policy does not allow. */
export function unallowed<T extends { code: AllowableCode }>(raised: readonly T[], policy: Policy | undefined): T[] {
  return raised.filter(({ code }) => !isAllowed(code, policy))
}

/** Sets the subject of each finding or doubt, and drops the `undefined` ones. */
export function about<Code>(subject: Named | undefined, all: readonly (Raised<Code> | undefined)[]): Raised<Code>[] {
  return all.filter((each) => each !== undefined).map((each) => ({ ...each, subject }))
}

/** Merges equal messages into one concern that lists their workloads. */
export function mergedByMessage<Code extends string>(raised: readonly Raised<Code>[]): Concern<Code>[] {
  return [...groupBy(raised, ({ message }) => message).values()].map((alike) => {
    const { code, message, declaration } = alike[0] as Raised<Code>
    const workloads = distinct(alike.flatMap(({ subject }) => (subject ? keyOf(subject) : []))).sort(compareText)
    return { code, message, workloads, ...(declaration && { declaration }) }
  })
}

/** The concerns, merged by message and marked if they are allowed. Those that are not come first. */
export function concernsOf<Code extends AllowableCode>(
  raised: readonly Raised<Code>[],
  policy: Policy | undefined,
): Concern<Code>[] {
  const concerns = mergedByMessage(raised).map(
    (concern): Concern<Code> => (isAllowed(concern.code, policy) ? { ...concern, allowed: true } : concern),
  )
  return concerns.sort((a, b) => Number(a.allowed ?? false) - Number(b.allowed ?? false))
}

/** Applies the policy to an assessment. Each doubt is also added to the notes, which hold all that was assumed. */
export function verdictOf(assessment: Assessment, policy: Policy | undefined, notes: Notes): Verdict {
  const findings = concernsOf(assessment.findings, policy)
  const doubts = concernsOf(assessment.doubts, policy)
  for (const { code, message } of doubts) notes.add(code, message)
  return { ok: [...findings, ...doubts].every(({ allowed }) => allowed), findings, doubts }
}

/** The `namespace/name` of each workload that has a doubt which is not allowed. */
export function inDoubt({ doubts }: Pick<Verdict, 'doubts'>): Set<string> {
  return new Set(doubts.flatMap(({ allowed, workloads }) => (allowed ? [] : workloads)))
}
