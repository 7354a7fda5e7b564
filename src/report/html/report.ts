import type { ClusterMap } from '../../questions/cluster-map.js'
import type { Note, ServingSample, TimelineEvent } from '../../questions/results.js'
import type { Tone } from '../document/model.js'
import type { NodeSet } from './node-sets.js'

// All that the page is given. Results are put into words before they get here; the page only lays them out.

export type { Tone }

/** Nodes to point out on the map. Of two marks on one node, the first shows. */
export interface Mark {
  kind: 'stays' | 'chosen' | 'fits' | 'costly' | 'lost'
  label: string
  nodes: NodeSet
}

/** Nodes that are blocked for the same reasons. */
export interface Block {
  nodes: NodeSet
  causes: { cause: string; example?: string }[]
  /** The node that the examples are about. */
  first?: string
}

export interface Finding {
  /** What it is about, if that is not just its subject. */
  about?: string
  message: string
  blocks: Block[]
}

export interface Remedy {
  summary: string
  tried: string
  patches: { target: string; diff: string[] }[]
  actions: string[]
  givesUp: string[]
}

export interface Score {
  node: string
  total: number
  parts: [plugin: string, score: number][]
}

/** Something that can be picked from the list: a workload, a pod, a drain or a trial. */
export interface Subject {
  /** The heading that it is listed under. */
  group: string
  kind: string
  name: string
  tone: Tone
  outcome: string
  /** Such as `2/3`. */
  tally?: string
  location?: string
  facts: [label: string, value: string][]
  findings: Finding[]
  remedies: Remedy[]
  noFix?: string
  /** Its place in the map's workloads, if it has or had a pod on a node. */
  workload?: number
  marks: Mark[]
  serving?: ServingSample[]
  /** Of the best nodes. */
  scores?: Score[]
}

/** Events of one instant and one subject that differ only in their pod and node. */
export interface Episode {
  at: number
  /** Its place in the history's kinds. */
  kind: number
  /** Its place in the subjects. */
  subject?: number
  pods: string[]
  /** Places in the map's nodes. If there are pods too, one for each: -1 for a node that the map lacks. */
  nodes: number[]
  /** For each preempted pod, the one that took its room. */
  by?: string[]
}

export interface History {
  kinds: Pick<TimelineEvent, 'type' | 'reason' | 'disruption'>[]
  episodes: Episode[]
}

export interface Matrix {
  /** What stands down the side, such as `Lost zone`. */
  heading: string
  /** What breaks in any trial, the weakest first. */
  columns: { kind: string; name: string }[]
  rows: { subject: number; cells: { column: number; tone: Tone; text: string }[] }[]
}

export interface Report {
  command: 'plan' | 'why' | 'simulate' | 'survive'
  tone: Tone
  verdict: string
  /** What was asked. */
  question: string
  figures: { value: number; label: string; tone?: Tone }[]
  subjects: Subject[]
  map: ClusterMap
  /** For the map while no subject is picked. */
  marks: Mark[]
  /** Only for a question in which time passes, whose map has a before and an after. */
  history?: History
  matrix?: Matrix
  /** The findings and doubts. */
  concerns: { tone: Tone; text: string }[]
  notes: Note[]
}
