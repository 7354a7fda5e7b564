// Sentences about concerns: findings (what is wrong) and doubts (what stowage cannot tell).
import type { FindingCode } from '../../kube/codes.js'
import { distinct, groupBy } from '../../kube/collections.js'
import type { Concern, SimulationResult, Verdict } from '../../questions/results.js'
import { bad, type Span, unsure } from '../document/model.js'
import { byCount, sentence, someOf } from './names.js'

/** The concerns that `--allow` has not accepted. */
export function unallowed<T extends { allowed?: true }>(concerns: readonly T[]): T[] {
  return concerns.filter(({ allowed }) => !allowed)
}

/** The warnings of a run, unless `--fail-on warning` has made findings of them. */
export function plainWarnings({ warnings, findings }: SimulationResult): Concern[] {
  return findings.some(({ code }) => code === 'warning') ? [] : warnings
}

export function describeConcern({ code, message, workloads, allowed }: Concern): string {
  return `${workloads.length > 0 ? `${someOf(workloads, 60)}: ` : ''}${message} [${code}${allowed ? ', allowed' : ''}]`
}

/** The headline of an answer that has a doubt and no finding. `question` words what follows "Cannot tell". */
export function doubtHeadline(
  { doubts }: Pick<Verdict, 'doubts'>,
  question: (names: string) => string,
  subject = '',
): Span | undefined {
  const [first, ...others] = unallowed(doubts)
  if (!first) return undefined
  const names = someOf(distinct([first, ...others].flatMap(({ workloads }) => workloads)), 60) || subject
  const more =
    others.length > 0 ? ` There ${others.length > 1 ? `are ${others.length} more doubts` : 'is one more doubt'}.` : ''
  return unsure(`Cannot tell${names && ` ${question(names)}`}. ${first.message}${more}`)
}

/** A sentence for each kind of finding that leaves no workload short, and so appears in no workload's section. */
const SENTENCES: Partial<Record<FindingCode, (names: string, count: number) => string>> = {
  outage: (names, count) => `For a while ${names} ${byCount(count, 'has', 'have')} no pod serving.`,
  'cannot-recreate': (names) => `${names} would not get a new pod.`,
  budget: (names, count) => `${names} ${byCount(count, 'falls below its budget', 'fall below their budgets')}.`,
  degraded: (names, count) => `For a while ${names} ${byCount(count, 'is', 'are')} short of serving pods.`,
  preemption: (names) => `Pods of ${names} are preempted.`,
  'new-nodes': () => 'Nodes must be added.',
  warning: (names, count) => `${names} ${byCount(count, 'has', 'have')} a warning.`,
}

/** Whether the finding appears in no workload's or drain's section, and so has to be listed by itself. */
export function lacksOwnSection({ code }: Concern<FindingCode>): boolean {
  return code in SENTENCES
}

/** A headline with one sentence for each kind of finding. */
export function findingHeadline({ findings }: Pick<Verdict, 'findings'>): Span | undefined {
  const sentences = [...groupBy(unallowed(findings), ({ code }) => code)].map(([code, alike]) => {
    const names = distinct(alike.flatMap(({ workloads }) => workloads))
    return SENTENCES[code]?.(someOf(names, 60), names.length) ?? sentence(alike[0]?.message ?? '')
  })
  return sentences.length > 0 ? bad(sentences.join(' ')) : undefined
}

/** The headline of an answer that passes only because its findings were allowed. */
export function allowedHeadline({ findings }: Pick<Verdict, 'findings'>): Span | undefined {
  const codes = distinct(findings.map(({ code }) => code))
  return codes.length > 0 ? unsure(`Every finding is allowed: ${codes.join(', ')}.`) : undefined
}

/**
 * The headline of an answer with findings or doubts, or `undefined` if it has neither. Findings take precedence.
 * `specific` is the caller's own wording of the findings, if it has one. `subject` is what the question is about, for a doubt that names no workload.
 */
export function headlineOf(
  verdict: Verdict,
  specific: Span | undefined,
  question: (names: string) => string,
  subject = '',
): Span | undefined {
  if (unallowed(verdict.findings).length === 0)
    return doubtHeadline(verdict, question, subject) ?? allowedHeadline(verdict)
  const { text } = specific ?? (findingHeadline(verdict) as Span)
  const doubts = unallowed(verdict.doubts).length
  return bad(doubts > 0 ? `${text} There ${doubts > 1 ? `are ${doubts} doubts` : 'is a doubt'} too.` : text)
}
