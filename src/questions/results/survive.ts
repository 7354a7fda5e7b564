import type { DoubtCode, FindingCode } from '../../kube/codes.js'
import type { Note } from '../../kube/notes.js'
import type { DrainResult, NewNode, WorkloadResult } from './run.js'
import type { Verdict } from './verdict.js'

/** The result of losing one node, zone, device pool or value of a label. */
export interface Trial {
  target: string
  /** Whether every finding of the trial, if there is any, was allowed. */
  survived: boolean
  /** The codes of the trial's findings that were not allowed. `doubts` has those of its doubts. */
  findings: FindingCode[]
  doubts: DoubtCode[]
  /** The nodes that failed or were drained, or whose devices were lost. */
  nodes: string[]
  /** The workloads that were left short, or whose verdict is `unknown`. */
  workloads: WorkloadResult[]
  /** The drains that did not complete. */
  drains: DrainResult[]
  /** Workloads that recover, but for a while have no pod serving. */
  outages: { workload: string; seconds: number }[]
  newNodes: NewNode[]
}

/** The result of `survive`. */
export interface SurviveResult extends Verdict {
  /** What each trial loses: `node`, `zone`, `device-pool` or a label's key. */
  each: string
  by: 'fail' | 'drain'
  /** The trials, worst first. */
  trials: Trial[]
  /** The failures by workload and cause. The failure that occurs in the most trials comes first. */
  weakest: { workload: string; cause: string; targets: string[] }[]
  /** Workloads that had a problem before any trial. They are `preexisting` unless an applied object caused it. */
  alreadyShort: WorkloadResult[]
  notes: Note[]
}
