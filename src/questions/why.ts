import type { Pod } from '../cluster/pod.js'
import type { PodShape } from '../cluster/pod-shape.js'
import type { Resource } from '../kube/kinds.js'
import { keyOf } from '../kube/objects/meta.js'
import { scoreboard } from '../scheduler/scoreboard.js'
import type { Allowance } from '../scheduler/victims.js'
import { apply, applyAll, makesPods } from '../simulation/apply.js'
import type { Simulation } from '../simulation/simulation.js'
import { type BlockedNode, blockedNodes, blockedOnOwnNode, groupByCause } from './causes.js'
import { podsNamed } from './pod-names.js'
import type { PodAnswer, WhyResult } from './results.js'
import { type Answer, type Inputs, locationOf, setUp } from './setup.js'

export interface WhyInputs extends Inputs {
  /** Pods and workloads to judge, and whatever they need. */
  readonly changes?: readonly Resource[] | undefined
  /** Pods or workloads of the cluster. With neither these nor changes: every Pending pod. */
  readonly names?: readonly string[] | undefined
  readonly namespace?: string | undefined
  /** Whether to look for fixes. On unless turned off. */
  readonly fixes?: boolean | undefined
}

type Judgement = Omit<PodAnswer, 'namespace' | 'name'>

/** With no controller running, a budget allows what its status says. */
const storedAllowance: Allowance = (budget) => budget.status?.disruptionsAllowed ?? 0

const NOWHERE = { feasible: [], best: [], scores: {}, preemption: null, blockers: {}, causes: [], fixes: [] }

function explain(blocked: readonly BlockedNode[]): Pick<PodAnswer, 'blockers' | 'causes'> {
  const listed = blocked.map(({ node, blockers }) => [
    node.name,
    blockers.map((each) => ({ plugin: each.plugin, detail: each.describe().detail })),
  ])
  return { blockers: Object.fromEntries(listed), causes: groupByCause(blocked) }
}

function judgeSelfPlaced(sim: Simulation, shape: PodShape, nodeName: string): Judgement {
  const message = sim.kubelets.rejectionOf(shape) ?? null
  const feasible = message ? [] : [nodeName]
  return {
    verdict: message ? 'pending' : 'fits',
    message,
    ...NOWHERE,
    feasible,
    best: feasible,
    ...explain(blockedOnOwnNode(sim, shape)),
  }
}

/** One scheduling cycle for a Pending pod, with the reasons kept. */
function judge(sim: Simulation, pod: Pod): Judgement {
  const { shape } = pod
  if (shape.spec.nodeName) return judgeSelfPlaced(sim, shape, shape.spec.nodeName)
  const scheduler = sim.queue.schedulerFor(shape)
  if (!scheduler) return { verdict: 'unknown', message: sim.whyPending(pod).message, ...NOWHERE }

  return scheduler.withoutOwnNomination(pod, () => {
    const rules = scheduler.rulesFor(shape)
    const rows = scoreboard(rules)
    const refusal = rows.length === 0 ? sim.whyPending(pod) : undefined
    const preemption = refusal && scheduler.preemptionFor(shape, storedAllowance)
    return {
      verdict: !refusal ? 'fits' : refusal.uncertain ? 'unknown' : preemption ? 'preempts' : 'pending',
      message: refusal?.message ?? null,
      feasible: rows.toSorted((a, b) => a.node.index - b.node.index).map(({ node }) => node.name),
      best: rows.filter(({ total }) => total === rows[0]?.total).map(({ node }) => node.name),
      scores: Object.fromEntries(
        rows.map(({ node, byPlugin, total }) => [node.name, { ...Object.fromEntries(byPlugin), total }]),
      ),
      preemption: preemption ? { node: preemption.node.name, victims: preemption.victims.map(({ key }) => key) } : null,
      ...explain(blockedNodes(rules)),
      fixes: [],
    }
  })
}

function answerForStored(sim: Simulation, pods: readonly Pod[]): PodAnswer[] {
  const { cluster } = sim
  const firstOfShape = new Map<PodShape, PodAnswer>()
  return pods.map((pod) => {
    const identity = { namespace: pod.shape.namespace, name: pod.name, node: pod.node?.name }
    const isTypical = !pod.node && !pod.nominatedNode && pod.shape.controller !== undefined
    const sibling = isTypical ? firstOfShape.get(pod.shape) : undefined
    if (sibling) return { ...identity, verdict: sibling.verdict, message: sibling.message, sameAs: keyOf(sibling) }

    const answer = cluster.journal.trial(() => {
      cluster.unbind(pod)
      return { ...identity, ...judge(sim, pod) }
    })
    if (isTypical) firstOfShape.set(pod.shape, answer)
    return answer
  })
}

/** The object is applied, and one pod of it is made in place of any of that name; then all is undone. */
function answerForApplied(sim: Simulation, resource: Resource): PodAnswer[] {
  const { cluster, pods } = sim
  const { namespace = 'default', name } = resource.object.metadata
  const location = locationOf(resource.origin)
  const takeOff = (podName: string) => {
    const namesake = cluster.podsByKey.get(keyOf({ namespace, name: podName }))
    if (namesake) pods.remove(namesake)
  }
  return cluster.journal.trial(() => {
    if (resource.kind === 'Pod') takeOff(name)
    const workload = apply(sim, resource)
    if (!workload) return []
    const refusal = workload.refusal
    const specimens = refusal === undefined ? workload.specimens() : [{ name, admitted: { refusal } }]
    return specimens.map(({ name: podName, admitted }): PodAnswer => {
      const identity = { namespace, name: podName, ...location }
      if (admitted.refusal !== undefined)
        return { ...identity, verdict: 'refused', message: admitted.refusal, ...NOWHERE }
      return cluster.journal.trial(() => {
        takeOff(podName)
        return { ...identity, ...judge(sim, pods.create(workload, podName, admitted.shape)) }
      })
    })
  })
}

/** Judges each pod alone against the cluster as it is, with no controller running. */
export function why(inputs: WhyInputs): Answer<WhyResult, WhyInputs> {
  const { changes = [], names = [], namespace } = inputs
  const judged = changes.filter(makesPods)
  // For an applied pod whose owner is not there, the real scheduler would not find it either.
  const sim = setUp(inputs, { inferOwners: judged.length === 0 })
  const { cluster } = sim
  applyAll(
    sim,
    changes.filter((resource) => !makesPods(resource)),
  )
  for (const { refusal, kind, name } of sim.workloads.involved) {
    if (refusal) cluster.notes.add('refused', `${kind} ${name} would be refused, and is left out: ${refusal}`)
  }

  const isNamed = ({ object: { metadata } }: Resource, name: string) =>
    name === metadata.name || name === keyOf(metadata)
  const applied = judged.filter((resource) => names.length === 0 || names.some((name) => isNamed(resource, name)))
  const storedNames = names.filter((name) => !judged.some((resource) => isNamed(resource, name)))
  const asksForPending = names.length === 0 && judged.length === 0
  const stored = asksForPending ? sim.pods.newcomers : storedNames.flatMap((name) => podsNamed(sim, name, namespace))

  const pods = [...answerForStored(sim, stored), ...applied.flatMap((resource) => answerForApplied(sim, resource))]
  const ok = pods.every(({ verdict }) => verdict === 'fits' || verdict === 'unknown')
  return { result: { ok, nodes: cluster.nodes.length, pods, notes: cluster.notes.list() }, inputs, sim }
}
