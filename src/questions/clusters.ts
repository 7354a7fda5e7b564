// The answer of `plan --clusters`: the plans of several clusters, under one verdict.
import type { Answer, PlanAnswer } from './answer.js'
import type { Note, SimulationResult } from './results.js'
import { type ExitCode, exitCodeOf, worstOf } from './verdict/exit-code.js'

/** Why a cluster could not be planned. */
export interface ClusterError {
  /** What `plan` would print for this cluster alone, with the file, line and field. */
  message: string
  file?: string
  line?: number
  field?: string
}

/** How the plan of one of several clusters ended. */
export interface ClusterResult {
  /** Its name in the file of `--clusters`. */
  name: string
  /** What `plan` would exit with for this cluster alone. */
  exitCode: ExitCode
  /** What `plan` would print for this cluster alone. Absent if there is an `error`. */
  result?: SimulationResult
  error?: ClusterError
}

/** The result of `plan --clusters`. */
export interface ClustersResult {
  /** Whether every cluster was planned, and all is well in each. */
  ok: boolean
  /** The worst of the clusters' exit codes: 2, then 1, then 3, then 0. */
  exitCode: ExitCode
  /** In the order of the file. */
  clusters: ClusterResult[]
  /** What was assumed about the clusters together. Each cluster's result has its own notes. */
  notes: Note[]
}

/** One cluster's plan, or why it has none. */
export type ClusterOutcome = { readonly name: string } & (
  | { readonly plan: PlanAnswer; readonly error?: never }
  | { readonly plan?: never; readonly error: ClusterError }
)

/** The answer to `plan --clusters`. */
export interface ClustersAnswer extends Answer<ClustersResult> {
  readonly outcomes: readonly ClusterOutcome[]
}

export function exitCodeOfCluster({ plan }: ClusterOutcome): ExitCode {
  return plan ? exitCodeOf(plan.result) : 2
}

/** A copy of a plan's answer that does not hold on to its simulation, so that only one cluster is in memory at a time. */
export function detached({ result, clusterFiles, ownersOfDisrupted }: PlanAnswer): PlanAnswer {
  const copy = structuredClone({ result, owners: ownersOfDisrupted() })
  return { result: copy.result, clusterFiles, ownersOfDisrupted: () => copy.owners }
}

export function clustersAnswer(outcomes: readonly ClusterOutcome[], notes: Note[]): ClustersAnswer {
  const clusters = outcomes.map((outcome): ClusterResult => {
    const { name, plan, error } = outcome
    return { name, exitCode: exitCodeOfCluster(outcome), result: plan?.result, error }
  })
  const exitCode = worstOf(clusters.map((each) => each.exitCode))
  return { result: { ok: exitCode === 0, exitCode, clusters, notes }, outcomes }
}
