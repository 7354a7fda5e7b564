import type { ClusterResult, ClustersResult } from '../clusters.js'
import type { FitResult } from './fit.js'
import type { Fix, Patch } from './fixes.js'
import type { Problem, SimulationResult, WorkloadResult } from './run.js'
import type { SurviveResult, Trial } from './survive.js'
import type { PodAnswer, WhyResult } from './why.js'

/** Any object of a brief result may have this, at any depth. */
export interface Shortened {
  /** For each of the object's lists that is cut short or dropped: how many of its items are left out. */
  leftOut?: Record<string, number>
}

/** A fix whose patches have no `diff`. A patch's operations are never cut. */
export interface BriefFix extends Omit<Fix, 'patches'>, Shortened {
  patches: Omit<Patch, 'diff'>[]
}

/** An object whose `causes` have only the nodes that the pod was meant for. */
export interface BriefCauses extends Shortened {
  /** How many nodes of other pools are ruled out. */
  otherPoolNodes?: number
}

/** One pod, which stands for all that share its answer. */
export interface BriefPod extends Omit<PodAnswer, 'scores' | 'blockers' | 'fixes'>, BriefCauses {
  /** How many more pods have this answer: its identical siblings, or the rest of its gang. */
  morePods?: number
  fixes?: BriefFix[]
}

/** A workload without its history. */
export interface BriefWorkload extends Omit<WorkloadResult, 'serving' | 'zones' | 'problems' | 'fixes'>, Shortened {
  problems: (Problem & BriefCauses)[]
  fixes: BriefFix[]
}

/** A workload that was in trouble before. `stowage why` has its causes. */
export type BriefAlreadyShort = Pick<
  WorkloadResult,
  'kind' | 'namespace' | 'name' | 'desired' | 'placed' | 'preexisting'
>

/** Something with fixes, such as a drain. */
export type WithBriefFixes<T> = Omit<T, 'fixes'> & Shortened & { fixes?: BriefFix[] }

/** What `why -o brief` prints. */
export interface BriefWhyResult extends Omit<WhyResult, 'pods'>, Shortened {
  /** How many of all the judged pods have each verdict. */
  counts: Record<string, number>
  /** Those that do not fit come first. */
  pods: BriefPod[]
}

/** What `plan -o brief` and `simulate -o brief` print. */
export interface BriefSimulationResult
  extends Omit<SimulationResult, 'changes' | 'workloads' | 'alreadyShort' | 'pods' | 'events' | 'drains'>,
    Shortened {
  /** How many of all the workloads have each verdict. */
  counts: Record<string, number>
  /** Only those that have a problem or are not `ok`. Findings come first, and among them those with a fix. */
  workloads: BriefWorkload[]
  alreadyShort: BriefAlreadyShort[]
  /** Those that hang come first. */
  drains: WithBriefFixes<SimulationResult['drains'][number]>[]
}

/** A trial of `survive`. */
export interface BriefTrial extends Omit<Trial, 'workloads' | 'drains'>, Shortened {
  workloads: BriefWorkload[]
  drains: BriefSimulationResult['drains']
}

/** What `survive -o brief` prints. */
export interface BriefSurviveResult
  extends Omit<SurviveResult, 'trials' | 'weakest' | 'withoutFinding' | 'alreadyShort'>,
    Shortened {
  /** How many trials there were, and how many of them were survived. */
  counts: { trials: number; survived: number }
  /** Only those that were not survived, or have a doubt. */
  trials: BriefTrial[]
  weakest: WithBriefFixes<SurviveResult['weakest'][number]>[]
  withoutFinding: WithBriefFixes<SurviveResult['weakest'][number]>[]
  alreadyShort: BriefAlreadyShort[]
}

/** What `fit -o brief` prints. */
export interface BriefFitResult extends Omit<FitResult, 'nodes'>, BriefCauses {}

/** What `plan --clusters -o brief` prints. */
export interface BriefClustersResult extends Omit<ClustersResult, 'clusters'>, Shortened {
  /** Worst first. Only the first few that do not pass have a `result`; `leftOut.results` counts the others. */
  clusters: (Omit<ClusterResult, 'result'> & { result?: BriefSimulationResult })[]
}
