import { wasUnready } from '../cluster/node.js'
import { Pod } from '../cluster/pod.js'
import type { PodShape } from '../cluster/pod-shape.js'
import { trialKeepingNotes } from '../cluster/trials.js'
import { getOrCreate, groupBy } from '../kube/collections.js'
import { type Entry, objectKeyOf } from '../kube/kinds.js'
import { keyOf } from '../kube/objects/meta.js'
import { isGated } from '../scheduler/gangs/gang.js'
import { applyAll } from '../simulation/apply.js'
import type { Simulation } from '../simulation/simulation.js'
import { type SamplePod, Workload } from '../simulation/workloads/workload.js'
import type { MappedAnswer } from './answer.js'
import { mapCluster } from './cluster-map.js'
import { doubtsAboutApplied } from './doubts/doubts.js'
import { hiddenRefusal } from './doubts/hidden-refusal.js'
import { gapsInDump } from './doubts/input-gaps.js'
import { addFixesToPods, type JudgedPod } from './fixes/for-pods.js'
import { Originals } from './fixes/originals.js'
import { judgeGangOf, makeIfMember } from './gang-answers.js'
import {
  findsNode,
  type Judgement,
  judge,
  judgeMember,
  judgeRunning,
  NO_NODE_DETAILS,
  removePodNamed,
} from './judgement.js'
import { answerForNodes } from './node-answers.js'
import type { Subject } from './pod-names.js'
import { awaitsResize, judgeResize, RESIZE_PENDING } from './resizes.js'
import type { PodAnswer, WhyResult } from './results.js'
import { type Inputs, locationOf, type Simulated, setUp } from './setup.js'
import { noteStalePods } from './stale-pods-note.js'
import type { UnmadePods } from './unmade-pods.js'
import { type Unreplaced, UnreplacedPods } from './unreplaced-pods.js'
import { refusedCompanions } from './verdict/findings.js'
import { about, verdictOf } from './verdict/verdict.js'
import { warningsOn } from './verdict/warnings.js'
import { Waits } from './waits.js'
import { Answers } from './why-answers.js'
import { applyAlone } from './why-applied.js'
import { type QueueOutcome, queueOutcomes, unseenJobs } from './why-queued.js'
import { scaleUpFor } from './why-scale-up.js'
import { addStartTimesToPods } from './why-start-times.js'
import { type Request, subjectsOf } from './why-subjects.js'
import { workloadsAmong } from './workload-objects.js'

/** The inputs of `why`. */
export interface WhyInputs extends Inputs, Request {
  /** Whether to look for fixes. On unless turned off. */
  readonly fixes?: boolean | undefined
}

/** Judges a pod on the nodes that exist, and if it fits none, asks the autoscalers. */
function judgePending(sim: Simulation, pod: Pod): Judgement {
  const judgement = judge(sim, pod)
  return judgement.verdict === 'pending' ? { ...judgement, ...scaleUpFor(sim, pod) } : judgement
}

/** What a pod that has a node is doing, if it does not simply run. */
function stateOf({ node, terminating, stored }: Pod): PodAnswer['state'] {
  if (!node) return undefined
  if (wasUnready(node)) return terminating ? 'stuck-terminating' : 'node-down'
  if (terminating) return 'terminating'
  return stored?.status?.phase === 'Pending' ? 'not-started' : undefined
}

function answerForUnreplaced(pods: readonly Pod[], unreplaced: UnreplacedPods, answers: Answers): PodAnswer[] {
  return [...groupBy(pods, (pod) => unreplaced.of(pod) as Unreplaced)].flatMap(([fate, alike]) => {
    const { message, causes = [], findings, doubts } = fate
    answers.findings.push(...findings)
    answers.doubts.push(...doubts)
    return alike.map(
      (pod, position): PodAnswer => ({
        namespace: pod.shape.namespace,
        name: pod.name,
        node: pod.node?.name,
        state: stateOf(pod),
        unreplaced: true,
        verdict: findings.length > 0 ? 'pending' : 'unknown',
        message,
        ...(position === 0 ? { ...NO_NODE_DETAILS, causes } : { sameAs: alike[0]?.key }),
      }),
    )
  })
}

/** What the answers for all subjects share. */
interface Context {
  readonly sim: Simulation
  readonly answers: Answers
  readonly waits: Waits
  readonly outcomes: ReadonlyMap<Workload | Entry, QueueOutcome>
}

function likeSibling(sibling: PodAnswer): Omit<PodAnswer, 'namespace' | 'name'> {
  const { verdict, message, gang, workload } = sibling
  return { verdict, message, gang, workload, sameAs: keyOf(sibling) }
}

function answerForStored({ sim, answers, waits, outcomes }: Context, pods: readonly Pod[]): JudgedPod[] {
  // Siblings share a judgement. They share an answer too, unless the real scheduler has treated them differently.
  const byShape = new Map<PodShape, { judgement: Judgement; firsts: Map<string | undefined, PodAnswer> }>()
  const firstsBehindGate = new Map<Workload, PodAnswer>()
  const answerFor = (pod: Pod): PodAnswer => {
    const identity = { namespace: pod.shape.namespace, name: pod.name, node: pod.node?.name, state: stateOf(pod) }
    const waiting = waits.of(pod)
    const owner = sim.workloads.ownerOf(pod)
    const { root } = owner
    const outcome = pod.node ? undefined : outcomes.get(root)
    if (outcome?.standsForPods && isGated(pod)) {
      const first = firstsBehindGate.get(root)
      const judgement = first ? likeSibling(first) : answers.ofJob(root, outcome, waits.dissentOnJob(root))
      const answer = { ...identity, ...judgement, waiting }
      if (!first) firstsBehindGate.set(root, answer)
      return answer
    }
    const isTypical = !pod.node && !pod.nominatedNode && pod.shape.controller !== undefined
    const judgeIt = () => ({
      judgement: pod.node ? judgeRunning(sim, pod, pod.node) : judgePending(sim, pod),
      firsts: new Map<string | undefined, PodAnswer>(),
    })
    const { judgement, firsts } = isTypical ? getOrCreate(byShape, pod.shape, judgeIt) : judgeIt()
    const dissent = findsNode(judgement) ? waits.dissentOn(pod, judgement) : undefined
    const sibling = firsts.get(dissent?.code)
    if (sibling) return { ...identity, ...likeSibling(sibling), waiting }
    const toPlace = { shape: pod.shape, isNew: !pod.stored, dissent }
    // A pod that is through the gate has nothing to do with those that wait at it.
    const own = outcome?.standsForPods ? undefined : outcome
    const answer = { ...identity, ...answers.of(judgement, owner, toPlace, own), waiting }
    firsts.set(dissent?.code, answer)
    return answer
  }
  return pods.map((pod) => ({ answer: answerFor(pod), owner: sim.workloads.ownerOf(pod).root, stored: pod }))
}

/** The answer for a job of the cluster that has no pod to show for its wait. */
function answerForQueued({ answers, waits, outcomes }: Context, job: Workload): JudgedPod[] {
  const outcome = outcomes.get(job)
  if (!outcome?.judgement) return []
  const { namespace, name, metadata } = job
  const waiting = metadata.creationTimestamp ? waits.since(metadata.creationTimestamp) : undefined
  const answer = { namespace, name, ...answers.ofJob(job, outcome, waits.dissentOnJob(job)), waiting }
  return [{ answer, owner: job, unmade: job }]
}

function answerForResize(sim: Simulation, pod: Pod, answers: Answers, waits: Waits): PodAnswer {
  answers.findings.push(...about(sim.workloads.ownerOf(pod).root, [RESIZE_PENDING]))
  return { namespace: pod.shape.namespace, name: pod.name, node: pod.node?.name, ...judgeResize(sim, pod, waits) }
}

function answerForUnmade({ workload, message, caveat }: UnmadePods, answers: Answers): JudgedPod {
  const judgement: Judgement = { verdict: caveat ? 'unknown' : 'refused', message, caveat, ...NO_NODE_DETAILS }
  const { namespace, name } = workload
  return { answer: { namespace, name, ...answers.of(judgement, workload) }, owner: workload, unmade: workload }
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

/**
 * Judges an applied object in a trial: applies it, and makes each sample pod in place of any pod of that name.
 * Of the `others` that are judged, it sees only those that its operator reads.
 */
function answerForApplied(
  { sim, answers, waits, outcomes }: Context,
  entry: Entry,
  others: readonly Entry[],
): JudgedPod[] {
  const { cluster, pods } = sim
  const { namespace = 'default', name } = entry.object.metadata
  const location = locationOf(entry.origin)
  const stored = entry.origin && cluster.objects.find(objectKeyOf(entry))
  answers.doubts.push(...about(entry.object.metadata, [hiddenRefusal(stored, entry)]))
  const dissent = waits.dissentOnPodsOf(objectKeyOf(entry))
  return trialKeepingNotes(cluster, () => {
    const doubted = sim.doubts.length
    const { workload, companions } = applyAlone(sim, entry, others)
    const refusal = workload?.refusal
    const samples = refusal === undefined ? workload?.samplePods() : [{ name, admitted: { refusal } }]
    answers.doubts.push(...sim.doubts.items.slice(doubted))
    if (!workload || !samples) return []
    if (entry.origin) noteStalePods(sim, workload)
    const outcome = outcomes.get(entry.origin ? entry : workload.root)
    const answerFor = ({ name: podName, admitted }: SamplePod): PodAnswer => {
      const identity = { namespace, name: podName, ...location }
      const refused = (message: string) => ({
        ...identity,
        ...answers.of({ verdict: 'refused', message, ...NO_NODE_DETAILS }, workload),
      })
      if (admitted.refusal !== undefined) return refused(admitted.refusal)
      const pod = { shape: admitted.shape, isNew: true, dissent }
      const gang = judgeGangOf(sim, workload, admitted.shape)
      if (gang) return { ...identity, ...answers.of(judgeMember(gang, admitted.shape), workload, pod, outcome) }
      noteOneMore(sim, workload, podName)
      return trialKeepingNotes(cluster, () => {
        removePodNamed(sim, namespace, podName)
        const doubtedBefore = sim.doubts.length
        const objection = workload.refusalOf(admitted.shape, podName)
        answers.doubts.push(...sim.doubts.items.slice(doubtedBefore))
        if (objection) return refused(objection.message)
        return {
          ...identity,
          ...answers.of(judgePending(sim, pods.create(workload, podName, admitted.shape)), workload, pod, outcome),
        }
      })
    }
    const judged = outcome?.standsForPods
      ? [{ namespace, name, ...location, ...answers.ofJob(workload.root, outcome) }]
      : samples.map(answerFor)
    return judged.map((answer) => ({ answer, owner: workload.root, applied: entry, companions }))
  })
}

/** Judges each pod alone against the cluster as it is, with no controller running. Only queues take their turn. */
export function why(inputs: WhyInputs): MappedAnswer<WhyResult> & Simulated<WhyInputs> {
  const { changes = [] } = inputs
  const judged = workloadsAmong(changes)
  const isJudged = new Set(judged)
  const companions = changes.filter((entry) => !isJudged.has(entry))
  // For an applied pod whose owner is not there, the real scheduler would not find it either.
  const sim = setUp(inputs, { inferOwners: judged.length === 0 })
  const { cluster } = sim
  const waits = new Waits(sim, inputs, { isChanged: companions.length > 0 })
  applyAll(sim, companions)
  const answers = new Answers(sim, inputs.policy)
  answers.findings.push(...refusedCompanions(sim), ...warningsOn(inputs, changes))

  const unreplaced = new UnreplacedPods(sim)
  const { stored: allStored, applied, nodes, isSurvey, selection } = subjectsOf(sim, inputs, judged, unreplaced)
  const isLost = (subject: Subject): subject is Pod => subject instanceof Pod && unreplaced.of(subject) !== undefined
  const lost = answerForUnreplaced(allStored.filter(isLost), unreplaced, answers)
  const stored = allStored.filter((subject): boolean => !isLost(subject))
  const ofNodes = nodes && answerForNodes(sim, nodes, waits, inputs)
  const members = new Map(judged.map((entry) => [entry, makeIfMember(sim, entry)]))
  const subjects = [...stored, ...applied.map((entry) => members.get(entry) ?? entry)]
  const storedPods = subjects.filter((each) => each instanceof Pod)

  const context = { sim, answers, waits, outcomes: queueOutcomes(sim, subjects, judged) }
  const judgedPods = [
    ...answerForStored(
      context,
      storedPods.filter((pod) => !awaitsResize(pod)),
    ),
    ...subjects.flatMap((each) => (each instanceof Workload ? answerForQueued(context, each) : [])),
    ...subjects.flatMap((each) => ('object' in each ? answerForApplied(context, each, judged) : [])),
  ]
  const resized = storedPods.filter(awaitsResize).map((pod) => answerForResize(sim, pod, answers, waits))
  const refused = subjects.flatMap((each) => ('workload' in each ? answerForUnmade(each, answers) : []))
  for (const finding of ofNodes?.findings ?? []) answers.findings.push(finding)
  for (const doubt of ofNodes?.doubts ?? []) answers.doubts.push(doubt)
  answers.doubts.push(...sim.doubts, ...changes.flatMap((entry) => doubtsAboutApplied(sim, entry)))
  if (isSurvey || nodes) answers.doubts.push(...gapsInDump(cluster))
  if (isSurvey) answers.doubts.push(...unseenJobs(sim))
  addStartTimesToPods(sim, inputs, companions, judgedPods)
  const verdict = verdictOf(answers, inputs.policy, cluster.notes)

  if (inputs.fixes !== false) addFixesToPods(sim, new Originals(inputs.cluster, changes), [...judgedPods, ...refused])
  const result = {
    ...verdict,
    nodes: cluster.nodes.length,
    pods: [...judgedPods.map(({ answer }) => answer), ...lost, ...resized, ...refused.map(({ answer }) => answer)],
    nodeAnswers: ofNodes?.answers,
    selection,
    notes: cluster.notes.list(),
  }
  return { result, clusterMap: () => mapCluster(sim, sim), inputs, sim }
}
