import type { Journal } from '../cluster/journal.js'
import { JournalledList } from '../cluster/journalled.js'
import type { Node } from '../cluster/node.js'
import type { Pod } from '../cluster/pod.js'
import type { Clock } from './clock.js'
import type { EventType, TimelineEvent } from './events.js'

/** The events of a run, in order. */
export class Timeline {
  readonly events: JournalledList<TimelineEvent>
  /** False for questions that show no timeline, and within the trials for fixes. */
  readonly isRecording: boolean
  readonly #clock: Clock

  constructor(journal: Journal, clock: Clock, isRecording: boolean) {
    this.events = new JournalledList(journal)
    this.isRecording = isRecording
    this.#clock = clock
  }

  record(
    type: EventType,
    pod: Pod | undefined,
    node: Node | undefined,
    reason?: string,
    more?: Partial<TimelineEvent>,
  ): void {
    if (!this.isRecording) return
    const event = { at: this.#clock.elapsed, type, pod: pod?.key, node: node?.name, reason }
    this.events.push(more ? { ...event, ...more } : event)
  }
}
