// Sentences about the pods that `why` judged.
import { keyOf } from '../../kube/objects/meta.js'
import { plural } from '../../kube/wording.js'
import type { PodAnswer, WhyResult } from '../../questions/results.js'
import { bad, good, type Span, unsure } from '../document/model.js'
import { type Group, groupsOf } from '../groups.js'
import { headlineOf } from './concerns.js'
import { byCount, someOf, withSiblings } from './names.js'
import { causesCoverMessage, describeMessage, fitsNone } from './problems.js'

function fitsSome(feasible: number, nodes: number): string {
  if (feasible < nodes) return `fits ${feasible} of ${nodes} nodes`
  return nodes === 1 ? 'fits the only node' : `fits any of ${nodes} nodes`
}

/** Groups the pods that share one explanation: identical replicas, or the members of a gang that cannot start. */
export function groupIdenticalPods(pods: readonly PodAnswer[]): Group<PodAnswer>[] {
  return groupsOf(pods, (pod) => (pod.gang ? `gang ${pod.gang} ${pod.message}` : (pod.sameAs ?? keyOf(pod))))
}

export function nameOfGroup([pod, ...alike]: Group<PodAnswer>): string {
  return pod.gang ? `gang ${pod.gang}` : withSiblings(keyOf(pod), alike.length)
}

/** What becomes of a pod, in a few words that follow its name. */
export function podOutcome({ verdict, node, feasible = [], message, causes, gang }: PodAnswer, nodes: number): Span {
  if (verdict === 'fits') return good(node ? `runs on ${node}` : fitsSome(feasible.length, nodes))
  if (verdict === 'refused') return bad('is refused')
  if (gang) return verdict === 'unknown' ? unsure('may or may not start') : bad('cannot start')
  const prefix = node ? `runs on ${node}, but a pod like it ` : ''
  if (verdict === 'preempts') return unsure(`${prefix}fits only by preempting`)
  if (verdict === 'unknown') return unsure(`${prefix}may or may not fit`)
  return bad(`${prefix}${causesCoverMessage(message ?? '', causes) ? fitsNone(nodes) : 'stays Pending'}`)
}

/** Where a pod that fits would go. The real scheduler picks one of the best at random. */
function describeChoice({ node, best = [], feasible = [], scores }: PodAnswer): string {
  const [first = ''] = best
  const equals = `one of ${best.length} equal nodes`
  if (!scores || Object.keys(scores).length === 0) return `It names its node, ${first}, so no scheduler is asked.`
  if (feasible.length === 1) return `${first} is the only node that it fits.`
  if (node && best.includes(node)) return `${node} is ${best.length > 1 ? equals : 'still the best node'} for it.`
  const verb = node ? 'If made again, it would go' : 'It goes'
  return best.length > 1 ? `${verb} to ${equals}: ${someOf(best)}.` : `${verb} to ${first}, which scores highest.`
}

export function explainPod(pod: PodAnswer): string {
  const { verdict, message, preemption, causes } = pod
  if (message === null) return `${verdict === 'unknown' ? 'But for the doubts: ' : ''}${describeChoice(pod)}`
  if (!preemption) return describeMessage(`${verdict === 'unknown' ? 'Cannot tell: ' : ''}${message}`, causes)
  const { node, victims } = preemption
  return `It would take ${node}, by preempting ${plural(victims.length, 'pod')}: ${someOf(victims, 200)}.`
}

/** The report's first sentence. */
export function whyVerdict(result: WhyResult): Span {
  const summary = summaryOf(result)
  const hasMisfit = result.pods.some(({ verdict }) => verdict !== 'fits' && verdict !== 'unknown')
  if (hasMisfit && result.doubts.every(({ allowed }) => allowed) && !result.ok) return summary
  return headlineOf(result, hasMisfit ? summary : undefined, (names) => `where ${names} would go`) ?? summary
}

function summaryOf({ pods, nodes }: WhyResult): Span {
  const [first, second] = groupIdenticalPods(pods)
  const only = first?.[0]
  if (!only) return good('No pod is Pending. To see why one runs where it does, name it: stowage why NAME')
  if (pods.length === 1 || (only.gang && !second)) {
    const { text, tone } = podOutcome(only, nodes)
    return { text: `${only.gang ? `Gang ${only.gang}` : keyOf(only)} ${text}.`, tone }
  }
  const count = (wanted: PodAnswer['verdict']) => pods.filter(({ verdict }) => verdict === wanted).length
  if (count('fits') === pods.length) return good(`Each of the ${pods.length} pods fits.`)
  if (count('pending') === pods.length)
    return bad(`${pods.length === 2 ? 'Neither' : 'None'} of the ${pods.length} pods can be placed.`)
  const phrases = [
    ['pending', 'cannot be placed', 'cannot be placed'],
    ['refused', 'is refused', 'are refused'],
    ['preempts', 'must preempt', 'must preempt'],
    ['unknown', 'may or may not fit', 'may or may not fit'],
    ['fits', 'fits', 'fit'],
  ] as const
  const parts = phrases
    .filter(([verdict]) => count(verdict) > 0)
    .map(([verdict, one, many]) => `${count(verdict)} ${byCount(count(verdict), one, many)}`)
  return (count('pending') + count('refused') > 0 ? bad : unsure)(`Of ${pods.length} pods, ${parts.join(', ')}.`)
}
