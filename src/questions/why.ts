import { Pod } from '../cluster/pod.js'
import type { PodShape } from '../cluster/pod-shape.js'
import { trialKeepingNotes } from '../cluster/trials.js'
import type { DoubtCode, FindingCode } from '../kube/codes.js'
import { distinct } from '../kube/collections.js'
import type { Entry } from '../kube/kinds.js'
import { objectKeyOf } from '../kube/kinds.js'
import { keyOf } from '../kube/objects/meta.js'
import { makesPods } from '../kube/pod-templates.js'
import { apply, applyAll } from '../simulation/apply.js'
import type { Simulation } from '../simulation/simulation.js'
import type { Workload } from '../simulation/workloads/workload.js'
import type { MappedAnswer } from './answer.js'
import { mapCluster } from './cluster-map.js'
import { doubtsAboutApplied, doubtsAboutPlacing } from './doubts/doubts.js'
import { hiddenRefusal } from './doubts/hidden-refusal.js'
import { gapsInDump } from './doubts/input-gaps.js'
import { addFixesToPods, type JudgedPod } from './fixes/for-pods.js'
import { Originals } from './fixes/originals.js'
import { judgeGangOf, makeIfMember, podlessGang } from './gang-answers.js'
import type { Judgement } from './judgement.js'
import { judge, judgeMember, judgeRunning, NO_NODE_DETAILS, removePodNamed } from './judgement.js'
import { podsNamed, type Subject } from './pod-names.js'
import type { PodAnswer, WhyResult } from './results.js'
import { type Inputs, locationOf, type Simulated, setUp } from './setup.js'
import { type UnmadePods, unmadePods } from './unmade-pods.js'
import type { PodToPlace } from './verdict/effects.js'
import { PENDING, PREEMPTION, REFUSED, refusedCompanions } from './verdict/findings.js'
import type { Assessment, Policy, Raised } from './verdict/verdict.js'
import { about, unallowed, verdictOf } from './verdict/verdict.js'
import { warningsOn } from './verdict/warnings.js'

/** The inputs of `why`. */
export interface WhyInputs extends Inputs {
  /** Pods and workloads to judge, and whatever they need. */
  readonly changes?: readonly Entry[] | undefined
  /** Pods or workloads of the cluster. With neither these nor changes: every pod that is Pending or is refused. */
  readonly names?: readonly string[] | undefined
  readonly namespace?: string | undefined
  /** Whether to look for fixes. On unless turned off. */
  readonly fixes?: boolean | undefined
}

const FINDINGS: Partial<Record<PodAnswer['verdict'], Raised<FindingCode>>> = {
  pending: PENDING,
  refused: REFUSED,
  preempts: PREEMPTION,
}

/** Turns judgements into answers, and collects their findings and doubts. */
class Answers implements Assessment {
  readonly findings: Raised<FindingCode>[] = []
  readonly doubts: Raised<DoubtCode>[] = []
  readonly #sim: Simulation
  readonly #policy: Policy | undefined

  constructor(sim: Simulation, policy: Policy | undefined) {
    this.#sim = sim
    this.#policy = policy
  }

  /** Records a judgement's findings and doubts. A doubt turns `fits` into `unknown`. Call it while the pod exists. */
  of({ caveat, ...judgement }: Judgement, workload: Workload, pod?: Pick<PodToPlace, 'shape' | 'isNew'>): Judgement {
    const { verdict } = judgement
    const { root } = workload
    const ofPod = pod
      ? doubtsAboutPlacing({
          ...pod,
          sim: this.#sim,
          workload: root,
          isPlaced: verdict === 'fits' || verdict === 'preempts',
        })
      : []
    const doubts = [...about(root, [caveat]), ...ofPod]
    this.findings.push(...about(root, [FINDINGS[verdict]]))
    this.doubts.push(...doubts)
    return verdict === 'fits' && unallowed(doubts, this.#policy).length > 0
      ? { ...judgement, verdict: 'unknown' }
      : judgement
  }
}

function answerForStored(sim: Simulation, pods: readonly Pod[], answers: Answers): JudgedPod[] {
  const firstOfShape = new Map<PodShape, PodAnswer>()
  const answerFor = (pod: Pod): PodAnswer => {
    const identity = { namespace: pod.shape.namespace, name: pod.name, node: pod.node?.name }
    const isTypical = !pod.node && !pod.nominatedNode && pod.shape.controller !== undefined
    const sibling = isTypical ? firstOfShape.get(pod.shape) : undefined
    if (sibling) {
      const { verdict, message, gang } = sibling
      return { ...identity, verdict, message, gang, sameAs: keyOf(sibling) }
    }

    const judgement = pod.node ? judgeRunning(sim, pod, pod.node) : judge(sim, pod)
    const answer = {
      ...identity,
      ...answers.of(judgement, sim.workloads.ownerOf(pod), { shape: pod.shape, isNew: !pod.stored }),
    }
    if (isTypical) firstOfShape.set(pod.shape, answer)
    return answer
  }
  return pods.map((pod) => ({ answer: answerFor(pod), stored: pod }))
}

function answerForUnmade({ workload, message, caveat }: UnmadePods, answers: Answers): PodAnswer {
  const judgement: Judgement = { verdict: caveat ? 'unknown' : 'refused', message, caveat, ...NO_NODE_DETAILS }
  return { namespace: workload.namespace, name: workload.name, ...answers.of(judgement, workload) }
}

function noteOneMore(
  sim: Simulation,
  { namespace, title, placed, missing, isChanged }: Workload,
  podName: string,
): void {
  const replacesPod = sim.cluster.podsByKey.has(keyOf({ namespace, name: podName }))
  if (replacesPod || placed === 0 || missing > 0 || isChanged) return
  const message = `${title} already runs as applied, so one more pod of it is judged. stowage plan tells what applying it does.`
  sim.cluster.notes.add('one-more-pod', message)
}

/** Judges an applied object in a trial: applies it, and makes each sample pod in place of any pod of that name. */
function answerForApplied(sim: Simulation, entry: Entry, answers: Answers): JudgedPod[] {
  const { cluster, pods } = sim
  const { namespace = 'default', name } = entry.object.metadata
  const location = locationOf(entry.origin)
  const stored = entry.origin && cluster.objects.find(objectKeyOf(entry))
  answers.doubts.push(...about(entry.object.metadata, [hiddenRefusal(stored, entry)]))
  const judged = trialKeepingNotes(cluster, () => {
    const doubted = sim.doubts.length
    if (entry.kind === 'Pod') removePodNamed(sim, namespace, name)
    const workload = entry.origin ? apply(sim, entry) : sim.workloads.find(objectKeyOf(entry))
    const refusal = workload?.refusal
    const samples = refusal === undefined ? workload?.samplePods() : [{ name, admitted: { refusal } }]
    answers.doubts.push(...sim.doubts.items.slice(doubted))
    if (!workload || !samples) return []
    return samples.map(({ name: podName, admitted }): PodAnswer => {
      const identity = { namespace, name: podName, ...location }
      const refused = (message: string) => ({
        ...identity,
        ...answers.of({ verdict: 'refused', message, ...NO_NODE_DETAILS }, workload),
      })
      if (admitted.refusal !== undefined) return refused(admitted.refusal)
      const pod = { shape: admitted.shape, isNew: true }
      const gang = judgeGangOf(sim, workload, admitted.shape)
      if (gang) return { ...identity, ...answers.of(judgeMember(gang, admitted.shape), workload, pod) }
      noteOneMore(sim, workload, podName)
      return trialKeepingNotes(cluster, () => {
        removePodNamed(sim, namespace, podName)
        const doubtedBefore = sim.doubts.length
        const objection = workload.refusalOf(admitted.shape, podName)
        answers.doubts.push(...sim.doubts.items.slice(doubtedBefore))
        if (objection) return refused(objection.message)
        return { ...identity, ...answers.of(judge(sim, pods.create(workload, podName, admitted.shape)), workload, pod) }
      })
    })
  })
  return judged.map((answer) => ({ answer, applied: entry }))
}

/** Judges each pod alone against the cluster as it is, with no controller running. */
export function why(inputs: WhyInputs): MappedAnswer<WhyResult> & Simulated<WhyInputs> {
  const { changes = [], names = [], namespace } = inputs
  const judged = changes.filter(makesPods)
  // For an applied pod whose owner is not there, the real scheduler would not find it either.
  const sim = setUp(inputs, { inferOwners: judged.length === 0 })
  const { cluster } = sim
  applyAll(
    sim,
    changes.filter((entry) => !makesPods(entry)),
  )
  const answers = new Answers(sim, inputs.policy)
  answers.findings.push(...refusedCompanions(sim), ...warningsOn(inputs, changes))

  const isNamed = ({ object: { metadata } }: Entry, name: string) => name === metadata.name || name === keyOf(metadata)
  const applied = judged.filter((entry) => names.length === 0 || names.some((name) => isNamed(entry, name)))
  const storedNames = names.filter((name) => !judged.some((entry) => isNamed(entry, name)))
  const asksForPending = names.length === 0 && judged.length === 0
  let unmade: UnmadePods[] | undefined
  const findUnmade = () => (unmade ??= unmadePods(sim))
  const stored: Subject[] = asksForPending
    ? [
        ...sim.pods.newOrPending,
        ...findUnmade(),
        ...sim.workloads.all().flatMap((workload) => podlessGang(sim, workload)),
      ]
    : distinct(storedNames.flatMap((name) => podsNamed(sim, name, namespace, findUnmade)))
  const members = new Map(judged.map((entry) => [entry, makeIfMember(sim, entry)]))
  const subjects = [...stored, ...applied.map((entry) => members.get(entry) ?? entry)]

  const judgedPods = [
    ...answerForStored(
      sim,
      subjects.filter((each) => each instanceof Pod),
      answers,
    ),
    ...subjects.flatMap((each) => ('object' in each ? answerForApplied(sim, each, answers) : [])),
  ]
  const refused = subjects.flatMap((each) => ('workload' in each ? answerForUnmade(each, answers) : []))
  answers.doubts.push(...sim.doubts, ...changes.flatMap((entry) => doubtsAboutApplied(sim, entry)))
  if (asksForPending) answers.doubts.push(...gapsInDump(cluster))
  const verdict = verdictOf(answers, inputs.policy, cluster.notes)

  if (inputs.fixes !== false) addFixesToPods(sim, new Originals(inputs.cluster, changes), judgedPods)
  const pods = [...judgedPods.map(({ answer }) => answer), ...refused]
  const result = { ...verdict, nodes: cluster.nodes.length, pods, notes: cluster.notes.list() }
  return { result, clusterMap: () => mapCluster(sim, sim), inputs, sim }
}
