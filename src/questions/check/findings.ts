import type { DoubtCode } from '../../kube/codes.js'
import type { Note } from '../../kube/notes.js'
import type { FieldPath } from '../../kube/source.js'
import type { Concern } from '../results.js'

/** The codes of errors: what the API server refuses. Each has an entry in docs/check.md, as does each warning. */
export const ERRORS = {
  refused: 'The API server refuses this object',
  'immutable-field': 'The API server refuses this change to a stored object',
}

/** The codes of warnings: what the API server accepts, and the author probably did not mean. They never change. */
export const WARNINGS = {
  'needs-later-release': 'A field or version that Kubernetes 1.34 does not have, where no release is known',
  'dropped-field': 'A field that the release accepts and does not store',
  'pods-refused': 'A workload that is accepted, while its pods are refused',
  'wildcard-toleration': 'A toleration of every taint outside a DaemonSet',
  'shadowed-toleration': 'A toleration whose seconds an earlier one overrides',
  'device-toleration-empty-key': 'A device toleration with an empty key and without Exists',
  'device-toleration-idle-seconds': 'A device toleration with seconds and without NoExecute',
  'device-toleration-without-effect': 'A device toleration that names no effect',
  'taint-rule-selects-all': 'A NoExecute rule for every device of the cluster',
  'taint-rule-selects-nothing': 'A DeviceTaintRule without a deviceSelector',
  'spread-misses-own-pods': 'A spread constraint that does not count its own pods',
  'anti-affinity-misses-own-pods': 'An anti-affinity term that selects neither its own pods nor any others',
  'anti-affinity-stalls-rollout': 'Anti-affinity with a rollout that can only surge',
  'namespace-selector-selects-all': 'An affinity term whose namespaceSelector the scheduler widens to every namespace',
  'budget-allows-no-eviction': 'A PodDisruptionBudget that blocks every drain',
  'volcano-limit-only': 'A Volcano Job that gives a GPU or the like only as a limit',
  'unmatched-toleration': 'A toleration for a taint that no node has',
  'unmatched-node-label': 'A node label that no node has',
  'unmatched-pod-label': 'Required affinity to pods that do not exist',
  'unmatched-topology-key': 'A topology key that no node has',
  'running-past-max-skew': 'Running pods that exceed the maxSkew of their own DoNotSchedule constraint',
  'running-against-anti-affinity': 'Running pods that break their own required anti-affinity',
}

/** The codes of the warnings about running pods, by the type of the rule that they break. */
export const CODES_OF_RULES = {
  spread: 'running-past-max-skew',
  'anti-affinity': 'running-against-anti-affinity',
} as const

type ErrorCode = keyof typeof ERRORS
type WarningCode = keyof typeof WARNINGS

/** The annotation that turns warnings off for one object. Its value is their codes, separated by commas. */
export const DISABLE_ANNOTATION = 'stowage.dev/disable-warnings'

/** Evictions that mended a broken rule in a trial: it then held, and no pod was left Pending or preempted. */
export interface Evictions {
  /** Each as `namespace/name`. There are none if what is under way in the cluster mends the rule. */
  pods: string[]
  /** False if the search ended before it had ruled out every smaller set. */
  isFewest: boolean
  /** The kubectl commands. Each has to wait until the pods that replace those of the last are Ready. */
  commands: string[]
  /** What the evictions cost, and what the trial had to assume. */
  caveats: string[]
}

/** An error or warning of `check`, about one field of one object, or of a workload's running pods. */
export interface Finding {
  /** `error` only where the API server refuses. */
  severity: 'error' | 'warning'
  code: ErrorCode | WarningCode
  kind: string
  namespace: string | null
  name: string
  field: string
  message: string
  /** `null` for a finding about running pods. */
  file: string | null
  line: number | null
  /** The chart file that Helm made the object from. */
  template?: string
  /** The running pods that break the rule, each as `namespace/name`. */
  pods?: string[]
  evictions?: Evictions
  /** For running pods without `evictions`: why none mends the rule. */
  noFix?: string
  /** Set for running pods if objects were checked too. They did not cause it, so it never fails the check. */
  preexisting?: true
  /** Set if `--allow` has accepted it. */
  allowed?: true
}

/** The result of `check`. */
export interface CheckResult {
  /** Whether every error and doubt, if there is any, was allowed. The command then exits 0. */
  ok: boolean
  /** How many objects were checked. */
  objects: number
  /** With a cluster: how many of its running pods were checked. */
  runningPods?: number
  findings: Finding[]
  /** What was not checked. If there is no error, a doubt that is not allowed makes the command exit 3. */
  doubts: Concern<DoubtCode>[]
  notes: Note[]
}

/** A warning as a rule reports it, with the path of the field in its object. */
export interface Warning {
  readonly code: WarningCode
  readonly path: FieldPath
  readonly message: string
}
