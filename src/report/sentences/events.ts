import { distinct } from '../../kube/collections.js'
import { plural } from '../../kube/wording.js'
import type { TimelineEvent } from '../../questions/results.js'
import type { Span, Tone } from '../document/model.js'
import { type Group, groupsOf } from '../groups.js'
import { someOf } from './names.js'

/** Events with one type and reason. */
export type LikeEvents = Readonly<Group<TimelineEvent>>

/** What happened, and the word that leads to the node of a pod's event. */
const WORDS: Record<TimelineEvent['type'], readonly [string, Tone?, string?]> = {
  Scheduled: ['placed', 'good', 'on'],
  Unschedulable: ['Pending', 'bad', 'on'],
  Preempted: ['preempted', 'unsure', 'on'],
  Evicted: ['evicted', 'unsure', 'from'],
  EvictionBlocked: ['blocked', 'bad', 'on'],
  Deleted: ['deleted', undefined, 'from'],
  Tainted: ['tainted', 'strong'],
  Untainted: ['untainted', 'strong'],
  Cordoned: ['cordoned', 'strong'],
  Uncordoned: ['uncordoned', 'strong'],
  DrainStarted: ['draining', 'strong'],
  Drained: ['drained', 'good'],
  DrainGaveUp: ['drain hangs', 'bad'],
  NodeFailed: ['failed', 'bad'],
  NodeRecovered: ['recovered', 'good'],
  NodeAdded: ['node added', 'good'],
  NodeDeleted: ['node deleted', 'strong'],
}

function likeness({ type, reason }: TimelineEvent): string {
  return `${type} ${reason}`
}

/** Each instant's like events together, in the order in which the first of each happened. */
export function foldEvents(events: readonly TimelineEvent[]): LikeEvents[] {
  return groupsOf(events, ({ at }) => at).flatMap((instant) => groupsOf(instant, likeness))
}

/** The same over the whole run. The scheduler's messages are left out, since their counts change from pod to pod. */
export function foldOverTime(events: readonly TimelineEvent[]): LikeEvents[] {
  const plain = events.map((event) => (event.type === 'Unschedulable' ? { ...event, reason: undefined } : event))
  return groupsOf(plain, likeness)
}

export function eventVerb({ type }: TimelineEvent): Span {
  const [text, tone] = WORDS[type]
  return { text, tone }
}

function counted(events: LikeEvents, field: 'pod' | 'node' | 'by', noun: string): string {
  const names = distinct(events.map((event) => event[field])).filter((name) => name !== undefined)
  const some = someOf(names, field === 'node' ? 30 : 60)
  return some === names.slice(0, 3).join(', ') ? some : `${plural(names.length, noun)} (${some})`
}

/** What follows the verb: to whom it happened, where and why. */
export function describeEvents(events: LikeEvents): string {
  const [{ type, reason, disruption }] = events
  const [pods, nodes, by] = [
    counted(events, 'pod', 'pod'),
    counted(events, 'node', 'node'),
    counted(events, 'by', 'pod'),
  ]
  const subject = pods && nodes ? `${pods} ${WORDS[type][2]} ${nodes}` : pods || nodes
  if (by) return `${subject} by ${by}`
  // The line of the drain says why.
  if (disruption === 'EvictionByEvictionAPI') return subject
  return [subject, reason].filter(Boolean).join(': ')
}
