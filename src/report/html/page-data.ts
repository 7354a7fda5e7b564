import type { ClusterMap } from '../../questions/cluster-map.js'
import type { Note, ServingSample, TimelineEvent } from '../../questions/results.js'
import type { Tone } from '../document/model.js'
import type { NodeSet } from './node-sets.js'

// The data that is embedded in the HTML report as JSON. It is already in words: the script in app/ only lays it out.

export type { Tone }

/** A set of nodes to highlight on the cluster map, with a label. If a node has two marks, the first is shown. */
export interface Mark {
  /** Chooses the colour. */
  kind: 'stays' | 'chosen' | 'fits' | 'costly' | 'lost'
  label: string
  nodes: NodeSet
}

/** Nodes that a pod does not fit, all for the same reasons. */
export interface BlockedGroup {
  nodes: NodeSet
  causes: { cause: string; example?: string }[]
  /** The node that the examples are about. */
  first?: string
}

/** One paragraph under "Why" in a subject's details: what goes wrong, and on which nodes. */
export interface Explanation {
  /** The workload or pods that it is about, if not the subject itself. */
  about?: string
  message: string
  blocks: BlockedGroup[]
}

/** A suggested fix, worded for the page. The fields are those of a result's `Fix`. */
export interface FixDetails {
  summary: string
  tried: string
  patches: { target: string; diff: string[] }[]
  actions: string[]
  givesUp: string[]
}

/** The scheduler's score of one node for a pod, and each plugin's share of it. */
export interface Score {
  node: string
  total: number
  parts: [plugin: string, score: number][]
}

/** One entry in the page's list of results: a workload, a pod, a drain or a trial. Picking it shows its details. */
export interface Subject {
  /** The heading that it is listed under. */
  group: string
  kind: string
  name: string
  tone: Tone
  /** How it ends up, in a few words. */
  outcome: string
  /** A count to show beside the name, such as `2/3`. */
  tally?: string
  /** Where it was written, such as `web.yaml:12`. */
  location?: string
  facts: [label: string, value: string][]
  findings: Explanation[]
  /** The suggested fixes. */
  remedies: FixDetails[]
  /** Why there is no fix. */
  noFix?: string
  /** Its index in `ClusterMap.workloads`, if it has or had a pod on a node. */
  workload?: number
  marks: Mark[]
  serving?: ServingSample[]
  /** The scores of a pod's best nodes. */
  scores?: Score[]
}

/** One row of the event log: events of the same time and subject that differ only in their pod and node. */
export interface EventGroup {
  at: number
  /** An index into `History.kinds`. */
  kind: number
  /** An index into `PageData.subjects`. */
  subject?: number
  pods: string[]
  /** Indexes into `ClusterMap.nodes`, one for each pod if there are pods. -1 is a node that the map lacks. */
  nodes: number[]
  /** For each preempted pod, the one that took its room. */
  by?: string[]
  /** For the events of jobs, their titles. */
  jobs?: string[]
}

/** The events of a run. */
export interface History {
  /** Each distinct type and reason of event, stored once. */
  kinds: Pick<TimelineEvent, 'type' | 'reason' | 'disruption'>[]
  /** The rows of the event log, in time order. */
  episodes: EventGroup[]
}

/** The table that `survive` shows: a row for each trial, and a column for each workload that breaks in any. */
export interface Matrix {
  /** The heading of the first column, such as `Lost zone`. */
  heading: string
  /** Sorted so that what breaks in the most trials comes first. */
  columns: { kind: string; name: string }[]
  rows: { subject: number; cells: { column: number; tone: Tone; text: string }[] }[]
}

/** Everything that one HTML report shows. */
export interface PageData {
  command: 'plan' | 'why' | 'simulate' | 'survive'
  tone: Tone
  verdict: string
  /** What was asked. */
  question: string
  /** The counts beside the verdict, such as "12 nodes". */
  figures: { value: number; label: string; tone?: Tone }[]
  subjects: Subject[]
  map: ClusterMap
  /** The marks that the map shows while no subject is picked. */
  marks: Mark[]
  /** Set for `plan` and `simulate`, whose map has a before and an after. */
  history?: History
  matrix?: Matrix
  /** The findings and doubts. */
  concerns: { tone: Tone; text: string }[]
  notes: Note[]
}
