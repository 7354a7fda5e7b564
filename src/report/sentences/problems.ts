// Sentences about why a workload's pods do not run.
import { distinct, sumOf } from '../../kube/collections.js'
import { plural } from '../../kube/wording.js'
import { isOfDeadNodes, nodeCountOf } from '../../questions/causes.js'
import type { CauseGroup, PoolRule, Problem, WorkloadResult } from '../../questions/results.js'
import { byCount, sentence, someOf } from './names.js'

/** "fits none of 12 nodes" */
export function fitsNone(nodes: number, pods = 1): string {
  if (nodes === 1) return `${byCount(pods, 'does', 'do')} not fit the only node`
  return `${byCount(pods, 'fits', 'fit')} none of ${plural(nodes, 'node')}`
}

/** Whether kube-scheduler's message is only a count of nodes by reason, which the table of causes replaces. */
export function causesCoverMessage(message: string, causes: readonly CauseGroup[] = []): boolean {
  return causes.length > 0 && /^0\/\d+ nodes are available: \d/.test(message)
}

/** Whether only one of several nodes was tried, as for a DaemonSet's pod. */
export function isTiedToNode(message: string, causes: readonly CauseGroup[] = []): boolean {
  return causesCoverMessage(message, causes) && sumOf(causes, nodeCountOf) === 1 && !message.startsWith('0/1 ')
}

/** A message as a sentence. If a table of causes follows, kube-scheduler's count of nodes by reason is dropped. */
export function describeMessage(message: string, causes: readonly CauseGroup[] = []): string {
  if (isTiedToNode(message, causes)) return 'It does not fit its node.'
  if (causesCoverMessage(message, causes)) return `It ${fitsNone(sumOf(causes, nodeCountOf))}.`
  const shortened = causes.length > 0 ? message.replace(/(?<=\.) 0\/\d+ nodes are available: \d.*$/s, '') : message
  // Other messages may start with a name or a field, whose case must stay.
  return sentence(
    shortened
      .replace(/^(?=(?:gang needs|its?|not admitted|over the share|held out) )./, (first) => first.toUpperCase())
      .replace(/^(?=(?:waits|can never) )/, 'It '),
  )
}

/** Why a pod on a node that is down is not replaced, in words that can follow a colon. */
export function describeUnreplaced(message: string, causes?: readonly CauseGroup[]): string {
  const cause = causesCoverMessage(message, causes) && mainCause(causes)
  return cause ? `a new pod fits no node (${cause})` : message.replace(/\.$/, '')
}

function describePending({ message, pods = [], causes = [] }: Problem, workload: WorkloadResult): string {
  const { perNode, desired, updated, placed } = workload
  const noun = updated < placed ? 'new pod' : 'pod'
  const subject = pods.length === 1 && (desired === 1 || updated < placed) ? `The ${noun}` : plural(pods.length, noun)
  if (!causesCoverMessage(message, causes))
    return `${subject} ${byCount(pods.length, 'stays', 'stay')} Pending: ${message}`
  if (perNode) return `${subject} ${byCount(pods.length, 'does not fit its node', 'do not fit their nodes')}`
  const nodes = sumOf(causes, nodeCountOf)
  return `${subject} ${fitsNone(nodes, pods.length)}`
}

const LATER_OPENINGS = {
  'pod-lost': 'Once a pod is deleted or lost, its replacement',
  resumed: 'Once it is resumed, a new pod',
  started: 'When it next starts, its pod',
}

/** A problem that the workload would have once it needs a new pod. */
function describeLater(
  { when = 'pod-lost', code, message, causes = [] }: Problem,
  { perNode }: WorkloadResult,
): string {
  const opening = LATER_OPENINGS[when]
  if (code === 'refused' || code === 'quota') return `${opening} is refused: ${message}`
  if (code === 'cannot-start') return `${opening} cannot start: ${message}`
  if (!causesCoverMessage(message, causes)) return `${opening} does not run: ${message}`
  return `${opening} ${perNode ? 'does not fit its node' : fitsNone(sumOf(causes, nodeCountOf))}`
}

export function describeProblem(problem: Problem, workload: WorkloadResult): string {
  if (problem.when) return sentence(describeLater(problem, workload))
  const { code, message, pods = [], causes } = problem
  if (code === 'pending') return sentence(describePending(problem, workload))
  if (code === 'refused') return sentence(`It is refused: ${message}`)
  if (code === 'cannot-tell') {
    const question =
      workload.queue?.waits && pods.length === 0 ? 'when it starts' : `where ${plural(pods.length, 'pod')} would go`
    return sentence(`Cannot tell ${question}: ${message}`)
  }
  if (code !== 'cannot-start') return describeMessage(message, causes)
  return sentence(`${someOf(pods)} ${byCount(pods.length, 'is', 'are')} placed, but cannot start: ${message}`)
}

/** Anti-affinity between replicas blocks in both directions, but the user wrote one rule, so it is shown once. */
function isMirrored(cause: string, causes: readonly string[]): boolean {
  return causes.some((own) => cause === `another pod's ${own}`)
}

/** The groups of the nodes that the pod was meant for. */
export function ownPool(groups: readonly CauseGroup[]): CauseGroup[] {
  return groups.filter(({ otherPool }) => !otherPool)
}

function mostCommonCause(groups: readonly CauseGroup[]): string | undefined {
  const counts = new Map<string, number>()
  for (const group of groups)
    for (const cause of group.causes)
      if (!isMirrored(cause, group.causes)) counts.set(cause, (counts.get(cause) ?? 0) + nodeCountOf(group))
  return [...counts].sort(([, a], [, b]) => b - a)[0]?.[0]
}

/**
 * What keeps a pod off the nodes that it was meant for, in a few words that can follow a colon: "less than 2 cpu free".
 * If no one cause holds on all of them, it is the two that cover most: "less than 2 cpu free, or cordoned".
 */
export function mainCause(groups: readonly CauseGroup[] = []): string | undefined {
  const own = ownPool(groups)
  const live = own.filter((group) => !isOfDeadNodes(group))
  const telling = live.length > 0 ? live : own
  const first = mostCommonCause(telling)
  if (first === undefined) return undefined
  const second = mostCommonCause(telling.filter(({ causes }) => !causes.includes(first)))
  return second === undefined ? first : `${first}, or ${second}`
}

/** The causes that hold on every live node that the pod was meant for. A rule comes before a lack of room. */
export function causesOnAllLiveNodes(groups: readonly CauseGroup[] = []): string[] {
  const [first, ...others] = ownPool(groups).filter((group) => !isOfDeadNodes(group))
  const isLack = (cause: string) => Number(/^(less than|too small) /.test(cause))
  return (first?.causes ?? [])
    .filter((cause, _, all) => !isMirrored(cause, all) && others.every(({ causes }) => causes.includes(cause)))
    .sort((a, b) => isLack(a) - isLack(b))
}

const POOL_RULES: Record<PoolRule, string> = {
  nodeSelector: 'nodeSelector',
  'node affinity': 'node affinity',
  taints: 'taints',
  resources: 'missing resources',
  devices: 'missing devices',
}

/** "290 nodes of other pools are ruled out by nodeSelector or taints." */
export function describeOtherPools(groups: readonly CauseGroup[]): string | undefined {
  const others = groups.filter(({ otherPool }) => otherPool)
  const count = sumOf(others, nodeCountOf)
  if (count === 0) return undefined
  const subject = `${plural(count, 'node')} of ${byCount(count, 'another pool is', 'other pools are')} ruled out`
  const [only, second] = distinct(others.flatMap(({ causes }) => causes))
  if (second === undefined) return `${subject}: ${only}.`
  const rules = Object.entries(POOL_RULES).filter(([rule]) =>
    others.some(({ otherPool }) => otherPool?.some((each) => each === rule)),
  )
  // Nodes that the pod's labels pick, and only a taint closes, may well be its own after all.
  const isPicking = rules.some(([rule]) => rule === 'nodeSelector' || rule === 'node affinity')
  const tainted = others.find(({ otherPool }) => isPicking && otherPool?.join() === 'taints')
  const aside = tainted ? ` (${nodeCountOf(tainted)} only by ${tainted.causes.join(' and ')})` : ''
  return `${subject} by ${rules
    .map(([, words]) => words)
    .join(', ')
    .replace(/, (?!.*, )/, ' or ')}${aside}.`
}

/** The causes that block a group of nodes, each with the first node's numbers and names as an example. */
export function describeCauses({ nodes, causes, details }: CauseGroup): { cause: string; example?: string }[] {
  return causes.flatMap((cause, position) => {
    if (isMirrored(cause, causes)) return []
    const detail = details[position] ?? cause
    // All that a taint's detail adds is that it is not tolerated.
    if (detail === cause || cause.startsWith('taint ')) return { cause }
    if (nodes.length === 1) return { cause: detail }
    const added = detail.startsWith(cause) ? detail.slice(cause.length).replace(/^\W+(here )?/, '') : detail
    return { cause, example: `on ${nodes[0]}: ${added}` }
  })
}
