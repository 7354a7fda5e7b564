// Groups and words the events of a run's timeline.
import { distinct } from '../../kube/collections.js'
import { plural } from '../../kube/wording.js'
import type { TimelineEvent } from '../../questions/results.js'
import type { Span, Tone } from '../document/model.js'
import { type Group, groupsOf } from '../groups.js'
import { someOf } from './names.js'

/** Events that have the same type and reason, and so are shown as one row. */
export type SimilarEvents = Readonly<Group<TimelineEvent>>

/** For each type of event: its verb, its tone, and the preposition between a pod and its node. */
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
  DrainCutShort: ['drain cut short', 'bad'],
  NodeFailed: ['failed', 'bad'],
  NodeRecovered: ['recovered', 'good'],
  NodeAdded: ['node added', 'good'],
  NodeDeleted: ['node deleted', 'strong'],
  JobStarted: ['started', 'good'],
  JobCompleted: ['completed', 'good'],
  JobFailed: ['job failed', 'bad'],
  JobSkipped: ['run skipped', 'unsure'],
}

function groupKey({ type, reason }: TimelineEvent): string {
  return `${type} ${reason}`
}

/** Groups the events that have the same time, type and reason. */
export function groupByInstant(events: readonly TimelineEvent[]): SimilarEvents[] {
  return groupsOf(events, ({ at }) => at).flatMap((instant) => groupsOf(instant, groupKey))
}

/** Groups events by type and reason, whatever their time. The scheduler's messages vary by pod, so they are dropped. */
export function groupOverRun(events: readonly TimelineEvent[]): SimilarEvents[] {
  const plain = events.map((event) => (event.type === 'Unschedulable' ? { ...event, reason: undefined } : event))
  return groupsOf(plain, groupKey)
}

export function eventVerb({ type }: TimelineEvent): Span {
  const [text, tone] = WORDS[type]
  return { text, tone }
}

function counted(events: SimilarEvents, field: 'pod' | 'node' | 'by' | 'workload', noun: string): string {
  const names = distinct(events.map((event) => event[field])).filter((name) => name !== undefined)
  const some = someOf(names, field === 'node' ? 30 : 60)
  return some === names.slice(0, 3).join(', ') ? some : `${plural(names.length, noun)} (${some})`
}

/** The text after the verb: which pods, on which nodes, and why. */
export function describeEvents(events: SimilarEvents): string {
  const [{ type, reason, disruption }] = events
  const [pods, nodes, by] = [
    counted(events, 'pod', 'pod'),
    counted(events, 'node', 'node'),
    counted(events, 'by', 'pod'),
  ]
  const subject =
    pods && nodes ? `${pods} ${WORDS[type][2]} ${nodes}` : pods || nodes || counted(events, 'workload', 'job')
  if (by) return `${subject} by ${by}`
  // The drain has its own row, so its evictions need no reason.
  if (disruption === 'EvictionByEvictionAPI') return subject
  return [subject, reason].filter(Boolean).join(': ')
}
