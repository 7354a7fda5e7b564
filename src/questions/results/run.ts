import type { Note } from '../../kube/notes.js'
import type { ServingSample } from '../../kube/serving.js'
import type { TimelineEvent } from '../../simulation/events.js'
import type { CauseGroup } from './causes.js'
import type { Changes, ClusterSummary } from './changes.js'
import type { PoolDrift } from './drift.js'
import type { Fix } from './fixes.js'
import type { Location } from './location.js'
import type { MaintenanceResult } from './maintenance.js'
import type { NodeChange } from './nodes.js'
import type { QueueResult } from './queues.js'
import type { Concern, Verdict } from './verdict.js'

/** One thing that keeps a workload from running as asked. */
export interface Problem {
  code:
    | 'pending'
    | 'cannot-tell'
    | 'cannot-start'
    | 'standstill'
    | 'refused'
    | 'quota'
    | 'lost'
    | 'failed'
    | 'eviction-loop'
    | 'gang'
    | 'queued'
    | 'no-pool'
  message: string
  /** The pods that have the problem. */
  pods?: string[]
  /** For Pending pods: what blocks them on each node. */
  causes?: CauseGroup[]
  /** Set if the workload is well for now, and would have the problem once it loses a pod, is resumed or starts. */
  when?: 'pod-lost' | 'resumed' | 'started'
}

/** The state of one workload at the end of a run. */
export interface WorkloadResult extends Location {
  apiVersion: string
  kind: string
  /** How reports name the workload's kind, if `kind` alone would mislead, as in `volcano job`. */
  label?: string
  /** Set if the workload runs one pod on each node, as a DaemonSet does. */
  perNode?: true
  /** For an applied hook of Helm or Argo CD: its events, such as `pre-upgrade`. */
  hook?: string
  namespace: string
  name: string
  desired: number
  /** The pods that have a node at the end, old and new revisions together. */
  placed: number
  pending: number
  /** Placed pods of the newest revision. */
  updated: number
  rollout: 'complete' | 'stalled' | null
  /**
   * For a rollout that goes in steps: the most pods that it asks for at once, old and new together, and the step at
   * which it first does. If it stalls, the steps that it does not reach count too.
   */
  peak?: { pods: number; step: string }
  /** For a rollout that goes in steps and stalls: the step at which it sticks, such as `step 3 of 4 (setWeight: 50)`. */
  stuckAt?: string
  /** `unknown`: stowage cannot tell, and a doubt says why. The numbers are then those of one possible outcome. */
  verdict: 'ok' | 'short' | 'refused' | 'unknown'
  /**
   * What the run did to the workload. It is `new`, `changed` or `unchanged` if it was applied, and `affected` if not.
   * It is `unknown` if it was applied and may differ in what the input leaves out, such as an env value.
   */
  change: 'new' | 'changed' | 'unchanged' | 'unknown' | 'affected' | 'deleted'
  /** Whether the workload would have been at least as short without the change. If so, it is not a finding. */
  preexisting: boolean
  /** Whether Kueue or a Volcano queue has admitted all of it; `null` if no queue governs it. */
  admitted: boolean | null
  /** The ResourceFlavors that it was given, sorted, each once. */
  flavors: string[]
  /** Set if a queue governs it. */
  queue?: QueueResult
  /** The second at which it has its pods, once jobs end; `null` if never, or if nothing says when others end. */
  startsAt: number | null
  /** The jobs whose ends it waits for, as `Kind namespace/name`. */
  waitsFor: string[]
  /** Set if it is a job that runs to its end within `--until`. */
  completed?: true
  /** Placed pods by zone. */
  zones: Record<string, number>
  /** The fewest pods that were available at any moment. This and `shortFor` leave out a new workload's start-up. */
  fewestServing: number
  /** For how many seconds fewer pods were available than desired; `null` if that never ends. */
  shortFor: number | null
  /** Each change in the number of available pods. */
  serving: ServingSample[]
  /** How many new nodes of each pool the workload's pods run on. */
  newNodes?: Record<string, number>
  problems: Problem[]
  fixes: Fix[]
  /** Set if there is no fix: what was tried in vain, or why nothing was. */
  noFix?: string
}

/** The state of one pod at the end of a run. */
export interface PodResult {
  namespace: string
  name: string
  /** `Kind namespace/name` */
  workload: string
  node: string | null
  /** Why the pod is Pending, or placed and unable to start; else `null`. */
  message: string | null
  /** The DRA devices that were allocated to the pod, as `driver/pool/device`. */
  devices?: string[]
}

/** How the drain of one node ended. */
export interface DrainResult {
  node: string
  /** False if it hangs, or if the node goes before the last pod has stopped. */
  completed: boolean
  startedAt: number
  endedAt: number
  /** The flags without which `kubectl drain` would refuse. */
  flags: string[]
  /** The pods that stayed on the node, and why. */
  stuck: { pod: string; reason: string; budgets: string[] }[]
  /** Set if the node was deleted first: the pods that died with it, unevicted or within their grace period. */
  killed?: string[]
  fixes: Fix[]
  /** Set if there is no fix: what was tried in vain, or why nothing was. */
  noFix?: string
}

/** A node that the autoscaler added. */
export interface NewNode {
  name: string
  pool: string
  /** The node in whose place a `replace` step put it. */
  replaces?: string
  /** When the node joined the cluster, in seconds from the start. */
  at: number
  /** Absent, like `zone`, if the node has no such label. */
  instanceType?: string
  zone?: string
  /** `on-demand`, `spot` or `reserved`. */
  capacityType?: string
  /** For an hour. Absent if it is not known. */
  price?: number
}

/** What repeating a run with random tie-breaks showed. */
export interface Luck {
  trials: number
  /**
   * The workloads and drains whose verdict differs between trials, each with a `--seed` that shows the failure. There
   * is no seed if only the run that breaks ties by name failed.
   */
  depends: { subject: string; failed: number; seed?: number }[]
}

/** The code of a warning about how a run ends. */
export type WarningCode = 'budget-allows-no-eviction' | 'spread-exceeded'

/** The result of `plan` or `simulate`. */
export interface SimulationResult extends Verdict {
  /** What runs as asked, but is probably not meant. `--fail-on warning` makes findings of these. */
  warnings: Concern<WarningCode>[]
  cluster: ClusterSummary
  /** With `--until`: the second at which the run stops. */
  until?: number
  changes: Changes
  /** The workloads that were applied or changed, had a pod on a node that a step names, or may not get a new pod. */
  workloads: WorkloadResult[]
  /** Other workloads, which had a problem before the change and still have one. */
  alreadyShort: WorkloadResult[]
  /** The pods that were made, moved or left Pending. */
  pods: PodResult[]
  events: TimelineEvent[]
  /** The pods that a drain never got to evict: their eviction was refused to the end, or they died with their node. */
  blocked: string[]
  drains: DrainResult[]
  /** How each `replace`, `reboot` and `interrupt` step went, if there is one. */
  maintenance?: MaintenanceResult[]
  /** Every node that was launched, even one that ends empty or is deleted again. */
  newNodes: NewNode[]
  /** Set if a node came or went. */
  nodeChange?: NodeChange
  /** Set if a change to a pool has drifted its nodes. */
  drift?: PoolDrift[]
  /** With `--trials`: the verdicts that depend on how ties are broken. */
  luck?: Luck
  notes: Note[]
}
