import type { DoubtCode, FindingCode } from '../kube/codes.js'
import type { Caveat } from '../kube/notes.js'
import type { Named } from '../kube/objects/meta.js'
import type { Simulation } from '../simulation/simulation.js'
import type { Workload } from '../simulation/workloads/workload.js'
import { doubtsAboutPlacing } from './doubts/doubts.js'
import { findsNode, type Judgement, NO_NODE_DETAILS } from './judgement.js'
import type { PodAnswer } from './results.js'
import type { PodToPlace } from './verdict/effects.js'
import { FRAGMENTED, PENDING, PREEMPTION, QUEUED, REFUSED } from './verdict/findings.js'
import { type Assessment, about, type Policy, type Raised, unallowed } from './verdict/verdict.js'
import type { QueueOutcome } from './why-queued.js'

const FINDINGS: Partial<Record<PodAnswer['verdict'], Raised<FindingCode>>> = {
  pending: PENDING,
  refused: REFUSED,
  preempts: PREEMPTION,
}

function findingFor({ verdict, queue }: Judgement): Raised<FindingCode> | undefined {
  if (verdict !== 'pending' || !queue) return FINDINGS[verdict]
  return queue.waits ? { ...QUEUED, code: 'pending' } : queue.fragmented ? FRAGMENTED : PENDING
}

type PodToJudge = Pick<PodToPlace, 'shape' | 'isNew'> & { readonly dissent?: Caveat | undefined }

/** A pod's own judgement, with what its job's queue has to add, or to say in its place. */
function withOutcome(own: Judgement, outcome: QueueOutcome | undefined): Judgement {
  if (!outcome) return own
  const { facts, judgement } = outcome
  if (judgement) return { ...own, caveat: undefined, ...judgement, ...facts }
  return own.verdict === 'fits' ? own : { ...own, ...facts }
}

/** Turns judgements into answers, and collects their findings and doubts. */
export class Answers implements Assessment {
  readonly findings: Raised<FindingCode>[] = []
  readonly doubts: Raised<DoubtCode>[] = []
  readonly #sim: Simulation
  readonly #policy: Policy | undefined

  constructor(sim: Simulation, policy: Policy | undefined) {
    this.#sim = sim
    this.#policy = policy
  }

  /** A doubt turns `fits` into `unknown`, and the real cluster's `dissent` does so to `preempts` too. */
  #record(
    { caveat, poolCaveats = [], ...judgement }: Judgement,
    subject: Named,
    others: readonly Raised<DoubtCode>[],
    dissent: Caveat | undefined,
  ): Judgement {
    const ofDissent = about(subject, [findsNode(judgement) ? dissent : undefined])
    const doubts = [...about(subject, [caveat, ...poolCaveats]), ...ofDissent, ...others]
    const isUnknown = unallowed(judgement.verdict === 'fits' ? doubts : ofDissent, this.#policy).length > 0
    if (!isUnknown) this.findings.push(...about(subject, [findingFor(judgement)]))
    this.doubts.push(...doubts)
    return isUnknown ? { ...judgement, verdict: 'unknown' } : judgement
  }

  /** Records a judgement's findings and doubts. Call it while the pod exists. */
  of(own: Judgement, { root }: Workload, pod?: PodToJudge, outcome?: QueueOutcome): Judgement {
    const judgement = withOutcome(own, outcome)
    const isPlaced = findsNode(judgement)
    const ofPod = pod ? doubtsAboutPlacing({ ...pod, sim: this.#sim, workload: root, isPlaced }) : []
    return this.#record(judgement, root, [...ofPod, ...(outcome?.doubts ?? [])], pod?.dissent)
  }

  /** The same for a job that has no pod to judge but for its queue's run. */
  ofJob(job: Named, outcome: QueueOutcome, dissent?: Caveat): Judgement {
    const judgement = withOutcome({ verdict: 'fits', message: null, ...NO_NODE_DETAILS }, outcome)
    return this.#record(judgement, job, outcome.doubts, dissent)
  }
}
