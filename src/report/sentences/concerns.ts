import type { FindingCode } from '../../kube/codes.js'
import { distinct, groupBy } from '../../kube/collections.js'
import type { Concern, Verdict } from '../../questions/results.js'
import { bad, type Span, unsure } from '../document/model.js'
import { agreeing, sentence, someOf } from './names.js'

export function unallowed<T extends { allowed?: true }>(concerns: readonly T[]): T[] {
  return concerns.filter(({ allowed }) => !allowed)
}

export function describeConcern({ code, message, workloads, allowed }: Concern): string {
  return `${workloads.length > 0 ? `${someOf(workloads, 60)}: ` : ''}${message} [${code}${allowed ? ', allowed' : ''}]`
}

/** The headline of an answer that has a doubt and no finding. `question` makes a clause of the names in doubt. */
export function doubtHeadline(
  { doubts }: Pick<Verdict, 'doubts'>,
  question: (names: string) => string,
): Span | undefined {
  const [first, ...others] = unallowed(doubts)
  if (!first) return undefined
  const names = someOf(distinct([first, ...others].flatMap(({ workloads }) => workloads)), 60)
  const more =
    others.length > 0 ? ` There ${others.length > 1 ? `are ${others.length} more doubts` : 'is one more doubt'}.` : ''
  return unsure(`Cannot tell${names && ` ${question(names)}`}. ${first.message}${more}`)
}

/** What a finding that leaves no workload short does to those that it is about. */
const PASSING: Partial<Record<FindingCode, (names: string, count: number) => string>> = {
  outage: (names, count) => `For a while ${names} ${agreeing(count, 'has', 'have')} no pod serving.`,
  'cannot-recreate': (names) => `${names} would not get a new pod.`,
  budget: (names, count) => `${names} ${agreeing(count, 'falls below its budget', 'fall below their budgets')}.`,
  degraded: (names, count) => `For a while ${names} ${agreeing(count, 'is', 'are')} short of serving pods.`,
  preemption: (names) => `Pods of ${names} are preempted.`,
  'new-nodes': () => 'Nodes must be added.',
  warning: (names, count) => `${names} ${agreeing(count, 'has', 'have')} a warning.`,
}

/** Whether a report's tables and sections leave this finding untold. */
export function isPassing({ code }: Concern<FindingCode>): boolean {
  return code in PASSING
}

/** The headline for findings that the rest of an answer does not tell of. */
export function findingHeadline({ findings }: Pick<Verdict, 'findings'>): Span | undefined {
  const sentences = [...groupBy(unallowed(findings), ({ code }) => code)].map(([code, alike]) => {
    const names = distinct(alike.flatMap(({ workloads }) => workloads))
    return PASSING[code]?.(someOf(names, 60), names.length) ?? sentence(alike[0]?.message ?? '')
  })
  return sentences.length > 0 ? bad(sentences.join(' ')) : undefined
}

/** The headline of an answer that is all well only because its findings were allowed. */
export function allowedHeadline({ findings }: Pick<Verdict, 'findings'>): Span | undefined {
  const codes = distinct(findings.map(({ code }) => code))
  return codes.length > 0 ? unsure(`Every finding is allowed: ${codes.join(', ')}.`) : undefined
}

/** Findings come first, then doubts. `told` words the findings that the answer's own details are about. */
export function headlineOf(
  verdict: Verdict,
  told: Span | undefined,
  question: (names: string) => string,
): Span | undefined {
  if (unallowed(verdict.findings).length === 0) return doubtHeadline(verdict, question) ?? allowedHeadline(verdict)
  const { text } = told ?? (findingHeadline(verdict) as Span)
  const doubts = unallowed(verdict.doubts).length
  return bad(doubts > 0 ? `${text} There ${doubts > 1 ? `are ${doubts} doubts` : 'is a doubt'} too.` : text)
}
