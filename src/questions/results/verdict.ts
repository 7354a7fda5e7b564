import type { DoubtCode, FindingCode } from '../../kube/codes.js'
import type { KindsFile } from '../../kube/kinds-file.js'

/** A finding (something that goes wrong) or a doubt (something unknown that could change the verdict). */
export interface Concern<Code extends string = string> {
  /** A stable code, which `--allow` takes. */
  code: Code
  /** For a doubt: what is unknown, and how to settle it. */
  message: string
  /** The workloads that it is about, each as `namespace/name`. Empty if it is about the question as a whole. */
  workloads: string[]
  /** For a doubt about an undeclared kind: a guess at the `--kinds` file that would settle it. */
  declaration?: KindsFile
  /** Set if `--allow` has accepted it. */
  allowed?: true
}

/** The fields that every result starts with. */
export interface Verdict {
  /** Whether every finding and doubt, if there is any, was allowed. The command then exits 0. */
  ok: boolean
  /** What goes wrong. A finding that is not allowed makes the command exit 1. */
  findings: Concern<FindingCode>[]
  /** What could change the verdict. If there is no finding, a doubt that is not allowed makes the command exit 3. */
  doubts: Concern<DoubtCode>[]
}
