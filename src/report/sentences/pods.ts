// Sentences about the pods that `why` judged.
import { groupBy, sumOf } from '../../kube/collections.js'
import { keyOf } from '../../kube/objects/meta.js'
import { plural } from '../../kube/wording.js'
import { describeResize } from '../../questions/resizes.js'
import type { PodAnswer, WhyResult } from '../../questions/results.js'
import { answerKeyOf } from '../../questions/why-groups.js'
import { bad, good, type Span, unsure } from '../document/model.js'
import { type Group, groupsOf } from '../groups.js'
import { headlineOf } from './concerns.js'
import { byCount, someOf, titleLabel, withSiblings } from './names.js'
import { nodesSummary } from './nodes.js'
import {
  causesCoverMessage,
  describeMessage,
  describeUnreplaced,
  fitsNone,
  isTiedToNode,
  mainCause,
} from './problems.js'
import { describeAdmission, describeFragmentation, describeShort, describeStart } from './queues.js'

function fitsSome(feasible: number, nodes: number): string {
  if (feasible < nodes) return `fits ${feasible} of ${nodes} nodes`
  return nodes === 1 ? 'fits the only node' : `fits any of ${nodes} nodes`
}

/** Groups the pods that share one explanation: identical replicas, or the members of a gang that cannot start. */
export function groupIdenticalPods(pods: readonly PodAnswer[]): Group<PodAnswer>[] {
  return groupsOf(pods, answerKeyOf)
}

const WORST_FIRST: readonly PodAnswer['verdict'][] = ['pending', 'refused', 'preempts', 'unknown', 'fits']

/**
 * The groups by their verdicts, and the largest first. Queued jobs follow by their places in line, and then the pods
 * that run or get a new node.
 */
export function worstPodsFirst(pods: readonly PodAnswer[]): Group<PodAnswer>[] {
  const rankOf = ([{ verdict, node, scaleUp }]: Group<PodAnswer>) =>
    2 * WORST_FIRST.indexOf(verdict) + Number(node !== undefined || scaleUp?.node !== undefined)
  const placeOf = ([{ queue }]: Group<PodAnswer>) => (queue?.waits ? (queue.line?.place ?? 0) : 0)
  return groupIdenticalPods(pods).sort(
    (a, b) => rankOf(a) - rankOf(b) || placeOf(a) - placeOf(b) || b.length - a.length,
  )
}

export function nameOfGroup([pod, ...alike]: Group<PodAnswer>): string {
  if (pod.gang) return `gang ${pod.gang}`
  return pod.workload ? titleLabel(pod.workload) : withSiblings(keyOf(pod), alike.length)
}

function whereItIs({ node, state }: PodAnswer): string {
  if (!state) return `runs on ${node}`
  return {
    'not-started': `is placed on ${node}, and has not started`,
    terminating: `is Terminating on ${node}`,
    'node-down': `is on ${node}, which is down`,
    'stuck-terminating': `is stuck Terminating on ${node}, which is down`,
  }[state]
}

/** The queue's message as what follows a job's name and a cause, if it reads so and no shortage says it better. */
function ownWordsOf({ queue, message }: PodAnswer): { outcome: string; cause: string } | undefined {
  if (!queue?.waits || describeShort(queue)) return undefined
  const [, outcome, cause] = /^((?:waits|can never|not admitted) .*?): (.*)$/s.exec(message ?? '') ?? []
  return outcome && cause ? { outcome: outcome.replace(/^not/, 'is not'), cause } : undefined
}

/** What becomes of a job that is answered as a whole. */
function jobOutcome(job: PodAnswer): Span {
  const { verdict, queue } = job
  if (verdict === 'unknown') return unsure('may or may not start')
  if (verdict === 'refused') return bad('is refused')
  if (queue?.waits) return bad(ownWordsOf(job)?.outcome ?? `waits in queue ${queue.name}`)
  const admitted = `is admitted by queue ${queue?.name}${describeAdmission(job)}`
  if (verdict === 'pending') return bad(`${admitted}, but cannot start`)
  return verdict === 'fits' ? good(`${admitted}, and its pods fit`) : unsure(admitted)
}

/** What becomes of a pod, in a few words that follow its name. */
export function podOutcome(pod: PodAnswer, nodes: number): Span {
  const { verdict, node, feasible = [], message, causes, gang, resize } = pod
  if (resize)
    return bad(`cannot be resized${describeResize(resize.resources)}${resize.reason === 'Deferred' ? ' yet' : ''}`)
  if (pod.workload) return jobOutcome(pod)
  if (pod.unreplaced) return (verdict === 'unknown' ? unsure : bad)(whereItIs(pod))
  if (verdict === 'fits') return (pod.state ? unsure : good)(node ? whereItIs(pod) : fitsSome(feasible.length, nodes))
  if (verdict === 'refused') return bad('is refused')
  if (gang) return verdict === 'unknown' ? unsure('may or may not start') : bad('cannot start')
  const prefix = node ? `${whereItIs(pod)}, but a pod like it ` : ''
  if (verdict === 'preempts') return unsure(`${prefix}fits only by preempting`)
  if (verdict === 'unknown') return unsure(`${prefix}may or may not fit`)
  if (pod.scaleUp?.node) return unsure(`${prefix}waits for a new node in pool ${pod.scaleUp.node.pool}`)
  if (isTiedToNode(message ?? '', causes)) return bad(`${prefix}does not fit its node`)
  return bad(`${prefix}${causesCoverMessage(message ?? '', causes) ? fitsNone(nodes) : 'stays Pending'}`)
}

/** The most that a headline or a table quotes of a message. */
const LONGEST_CAUSE = 160

/** The end of a cause, if a new node would help but for a pool's maximum. */
function describeFullPools(scaleUp: PodAnswer['scaleUp']): string {
  const full = scaleUp?.pools?.flatMap(({ pool, isFull }) => (isFull ? pool : [])) ?? []
  return full.length > 0 ? `, and ${byCount(full.length, 'pool', 'pools')} ${someOf(full, 30)} may not grow` : ''
}

/** Why a pod is in trouble, in a few words that can follow a colon. */
export function causeOf(pod: PodAnswer): string | undefined {
  const { verdict, message, causes, preemption, resize, waiting, unreplaced, scaleUp, queue } = pod
  const ofQueue = queue?.fragmented ? describeFragmentation(queue.fragmented) : queue && describeShort(queue)
  if (ofQueue) return ofQueue
  if (unreplaced)
    return describeUnreplaced(message ?? '', causes).replace(/^.* stays Terminating .*?, and (?=is not)/, 'it ')
  if (verdict === 'unknown' && (message === null || preemption))
    return waiting?.reason && waiting.reason !== 'SchedulingGated'
      ? `the real scheduler says ${waiting.reason}`
      : undefined
  if (message === null || scaleUp?.node) return undefined
  if (causesCoverMessage(message, causes)) return `${mainCause(causes)}${describeFullPools(scaleUp)}`
  const own = ((verdict === 'pending' && ownWordsOf(pod)?.cause) || describeMessage(message, causes))
    .replace(/^0\/\d+ nodes are available: /, '')
    .replace(/^(Gang|Not|Over|Held|Its|The|It) /, (word) => word.toLowerCase())
  const [first = ''] = (resize ? own.replace(/^its resize.*? is (\w+: )?/, '') : own).split(/\.(?: |$)/)
  return first.length > LONGEST_CAUSE ? `${first.slice(0, LONGEST_CAUSE).replace(/\W*\s\S*$/, '')} …` : first
}

/** Where a pod that fits would go. The real scheduler picks one of the best at random. */
function describeChoice({ node, best = [], feasible = [], scores }: PodAnswer): string {
  const [first = ''] = best
  const equals = `one of ${best.length} equal nodes`
  if (!scores || Object.keys(scores).length === 0)
    return node
      ? `It is tied to ${node}, so no other node is tried.`
      : `It names its node, ${first}, so no scheduler is asked.`
  if (feasible.length === 1) return `${first} is the only node that it fits.`
  if (node && best.includes(node)) return `${node} is ${best.length > 1 ? equals : 'still the best node'} for it.`
  const verb = node ? 'If made again, it would go' : 'It goes'
  return best.length > 1 ? `${verb} to ${equals}: ${someOf(best)}.` : `${verb} to ${first}, which scores highest.`
}

export function explainPod(pod: PodAnswer): string {
  const { verdict, message, preemption, causes } = pod
  if (message === null && pod.workload)
    return `${verdict === 'unknown' ? 'But for the doubts, all' : 'All'} its pods get a node.`
  if (message === null) return `${verdict === 'unknown' ? 'But for the doubts: ' : ''}${describeChoice(pod)}`
  if (pod.unreplaced && causesCoverMessage(message, causes))
    return describeMessage(message, causes).replace(/^It/, 'Its replacement')
  if (!preemption) return describeMessage(`${verdict === 'unknown' ? 'Cannot tell: ' : ''}${message}`, causes)
  const { node, victims } = preemption
  return `${verdict === 'unknown' ? 'But for the doubts: ' : ''}It would take ${node}, by preempting ${plural(victims.length, 'pod')}: ${someOf(victims, 200)}.`
}

/** The report's first sentence. */
export function whyVerdict(result: WhyResult): Span {
  const { pods, nodeAnswers, doubts, ok } = result
  const hasMisfit = pods.some(({ verdict }) => verdict !== 'fits' && verdict !== 'unknown')
  const ofNodes = nodeAnswers && nodesSummary(nodeAnswers)
  const ofPods = ofNodes && pods.length === 0 ? undefined : summaryOf(result)
  const parts = [ofNodes, ofPods].filter((part) => part !== undefined)
  const summary = {
    text: parts.map(({ text }) => text).join(' '),
    tone: (parts.find(({ tone }) => tone !== 'good') ?? parts[0])?.tone,
  }
  const isTrouble = hasMisfit || ofNodes?.tone === 'bad'
  if (isTrouble && doubts.every(({ allowed }) => allowed) && !ok) return summary
  return headlineOf(result, isTrouble ? summary : undefined, (names) => `where ${names} would go`) ?? summary
}

function nothingPending({ selection }: WhyResult): Span {
  const advice = 'To see why one runs where it does, name it: stowage why NAME'
  if (!selection) return good(`No pod is Pending. ${advice}`)
  const { description, pods } = selection
  return pods === 0
    ? unsure(`There are no ${description}.`)
    : good(`No pod is Pending among the ${description} (${pods}). ${advice}`)
}

function summaryOf(result: WhyResult): Span {
  const { pods, nodes } = result
  const groups = worstPodsFirst(pods)
  const only = groups[0]?.[0]
  if (!only) return nothingPending(result)
  if (pods.length === 1 || ((only.gang ?? only.workload) && groups.length === 1)) {
    const { text, tone } = podOutcome(only, nodes)
    const cause = causeOf(only)
    const name = only.gang ? `Gang ${only.gang}` : (only.workload ?? keyOf(only))
    const start = describeStart(only)
    const when = start ? ` It ${start}.` : ''
    return { text: `${name} ${text}${cause ? `: ${cause}` : ''}.${when}`, tone }
  }
  const queued = groups.filter(([{ queue, verdict }]) => queue?.waits && verdict === 'pending')
  if (queued.length === 0) {
    const { text, tone } = countsOf(pods)
    return { text: `${text}${commonCauseOf(groups)}.`, tone }
  }
  const isQueued = new Set(queued.flat())
  const others = pods.filter((pod) => !isQueued.has(pod))
  const ofOthers = others.length > 0 ? ` ${summaryOf({ ...result, pods: others }).text}` : ''
  return bad(`${describeQueuedJobs(queued.map(([job]) => job))}${ofOthers}`)
}

/** "12 jobs wait in queues team-a (9), team-b (3). The next starts in 20m." */
function describeQueuedJobs(jobs: readonly PodAnswer[]): string {
  const byQueue = [...groupBy(jobs, ({ queue }) => queue?.name)].sort(([, a], [, b]) => b.length - a.length)
  const queues = byQueue.map(([name, { length }]) => (byQueue.length > 1 ? `${name} (${length})` : `${name}`))
  const [next] = jobs.filter(({ startsAt }) => startsAt).sort((a, b) => (a.startsAt ?? 0) - (b.startsAt ?? 0))
  const where = `${byCount(queues.length, 'queue', 'queues')} ${someOf(queues, 60)}`
  const when = next ? ` ${byCount(jobs.length, 'It', 'The next')} ${describeStart(next)}.` : ''
  return `${plural(jobs.length, 'job waits', 'jobs wait')} in ${where}.${when}`
}

/** The cause that holds up most pods, as the end of a sentence. */
function commonCauseOf(groups: readonly Group<PodAnswer>[]): string {
  const troubled = groups.filter(([pod]) => pod.verdict !== 'unknown' && causeOf(pod) !== undefined)
  const causes = [...groupBy(troubled, ([pod]) => causeOf(pod))].map(([cause, alike]) => ({
    cause,
    pods: sumOf(alike, ({ length }) => length),
    name: nameOfGroup(alike[0] as Group<PodAnswer>),
  }))
  const [first, second] = causes.sort((a, b) => b.pods - a.pods)
  if (!first) return ''
  if (!second && troubled.length === groups.length) return `: ${first.cause}`
  return `. For ${first.pods === 1 ? first.name : `${first.pods} of them`}: ${first.cause}`
}

function stateOf({ verdict, resize, unreplaced }: PodAnswer, getsNode: boolean): string {
  if (resize) return 'resize'
  if (verdict !== 'pending') return verdict
  return unreplaced ? 'lost' : getsNode ? 'new-node' : verdict
}

function countsOf(pods: readonly PodAnswer[]): Span {
  const states = groupIdenticalPods(pods).flatMap((alike) =>
    alike.map((pod) => stateOf(pod, alike[0].scaleUp?.node !== undefined)),
  )
  const count = (wanted: string) => sumOf(states, (state) => Number(state === wanted))
  if (count('new-node') === pods.length) return unsure(`${pods.length} pods wait for new nodes`)
  if (count('fits') === pods.length) return good(`Each of the ${pods.length} pods fits`)
  if (count('lost') === pods.length)
    return bad(`${pods.length} pods are on nodes that are down, and will not be replaced`)
  if (count('pending') === pods.length)
    return bad(`${pods.length === 2 ? 'Neither' : 'None'} of the ${pods.length} pods can be placed`)
  const phrases = [
    ['pending', 'cannot be placed', 'cannot be placed'],
    ['lost', 'is lost with its node', 'are lost with their nodes'],
    ['resize', 'cannot be resized', 'cannot be resized'],
    ['refused', 'is refused', 'are refused'],
    ['new-node', 'waits for a new node', 'wait for new nodes'],
    ['preempts', 'must preempt', 'must preempt'],
    ['unknown', 'may or may not fit', 'may or may not fit'],
    ['fits', 'fits', 'fit'],
  ] as const
  const parts = phrases
    .filter(([verdict]) => count(verdict) > 0)
    .map(([verdict, one, many]) => `${count(verdict)} ${byCount(count(verdict), one, many)}`)
  return (count('pending') + count('lost') + count('refused') + count('resize') > 0 ? bad : unsure)(
    `Of ${pods.length} pods, ${parts.join(', ')}`,
  )
}
