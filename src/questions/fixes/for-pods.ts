import type { Pod } from '../../cluster/pod.js'
import { PodShape } from '../../cluster/pod-shape.js'
import type { Resource } from '../../kube/kinds.js'
import { keyOf } from '../../kube/objects/meta.js'
import type { Container } from '../../kube/objects/pod.js'
import { listSome } from '../../kube/wording.js'
import { namedNodes } from '../../scheduler/plugins/node-affinity.js'
import { apply, applyAll } from '../../simulation/apply.js'
import type { Simulation } from '../../simulation/simulation.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import { workloadFor } from '../../simulation/workloads/workloads.js'
import { blockedNodes, blockedOnOwnNode } from '../causes.js'
import { takeOff } from '../judgement.js'
import type { PodAnswer } from '../results.js'
import { Draft } from './draft.js'
import { Effort, PRICE } from './effort.js'
import { chargedTrial, enact, worksiteOf } from './enact.js'
import { leadsFor, placeOfSpec } from './leads.js'
import type { Original, Originals } from './originals.js'
import { kubectl } from './remedies/commands.js'
import { type Rehearsal, type Scene, search } from './search.js'
import type { Worksite } from './site.js'

const EFFORT = { forAll: 2_000_000, forOne: 300_000 }

/** An answer of `why`, with the pod of the dump or the applied object that it is about. */
export type JudgedPod = { readonly answer: PodAnswer } & (
  | { readonly stored: Pod; readonly applied?: undefined }
  | { readonly stored?: undefined; readonly applied: Resource }
)

/** The object to patch, and the pod that it has made already if it is one of the dump. */
interface Subject {
  readonly original: Original
  readonly stored: Pod | undefined
}

/** The containers that a webhook gave the stored pod will be in its successor too. */
function withInjected(shape: PodShape, { spec }: PodShape): PodShape {
  const merged = (own: Container[] = [], stored: Container[] = []) => [
    ...own,
    ...stored.filter(({ name }) => !own.some((container) => container.name === name)),
  ]
  const containers = merged(shape.spec.containers, spec.containers)
  const initContainers = merged(shape.spec.initContainers, spec.initContainers)
  return new PodShape({ ...shape, spec: { ...shape.spec, containers, initContainers } })
}

/** The workload as it is once the subject's object, patched or not, is in force. */
function workloadOf(
  sim: Simulation,
  { original, stored }: Subject,
  patched: Resource | undefined,
): Workload | undefined {
  const resource = patched ?? original.resource
  const { namespace, name } = resource.object.metadata
  if (stored) sim.pods.remove(stored)
  if (resource.kind === 'Pod') takeOff(sim, namespace, name)
  // A stored pod has been through admission, after which validation may no longer take it.
  if (stored && resource.kind === 'Pod') return workloadFor(sim, resource)
  return stored && !patched ? sim.workloads.ownerOf(stored).root : apply(sim, resource)
}

function newPodOf(workload: Workload, { original, stored }: Subject, isPatched: boolean): Pod | undefined {
  const { sim, namespace } = workload
  if (stored && original.resource.kind === 'Pod' && !isPatched)
    return sim.pods.create(workload, stored.name, stored.shape)
  const [specimen] = workload.specimens()
  if (!specimen || specimen.admitted.refusal !== undefined) return undefined
  const { shape } = specimen.admitted
  takeOff(sim, namespace, specimen.name)
  return sim.pods.create(workload, specimen.name, stored ? withInjected(shape, stored.shape) : shape)
}

/** What the user must do besides for a pod of the dump, once its object is patched. */
function followUps(sim: Simulation, { original, stored }: Subject): string[] {
  const owner = stored && sim.workloads.ownerOf(stored).root
  if (!stored || !owner) return []
  if (original.resource.kind === 'StatefulSet') return [kubectl('delete', 'pod', '-n', owner.namespace, stored.name)]
  const isOwned = original.resource.kind === 'Pod' && owner.kind !== 'Pod'
  return isOwned
    ? [`make the same change in ${owner.title}, which the dump lacks, or its next pod will be as before`]
    : []
}

function sceneOf(worksite: Worksite, draft: Draft, { shape }: Pod, stored: Pod | undefined, effort: Effort): Scene {
  const { sim } = worksite
  const stuck = { ...worksite, shape, wanted: 1, ...placeOfSpec(draft, shape) }
  const proofOn = (nodes: string[]) => (nodes.length > 0 ? { nodes, tried: `fits on ${listSome(nodes)}` } : undefined)
  const { nodeName } = shape.spec
  if (nodeName) {
    const proof = proofOn(sim.kubelets.rejectionOf(shape) ? [] : [nodeName])
    return { proof, leads: () => leadsFor(stuck, blockedOnOwnNode(sim, shape)) }
  }

  const rules = sim.queue.schedulerFor(shape)?.rulesFor(shape)
  // A daemon's pod is of no use on another node than its own.
  const home = stored?.shape.controller?.kind === 'DaemonSet' ? namedNodes(stored.shape.spec) : undefined
  const isWanted = ({ name }: { name: string }) => home?.has(name) ?? true
  effort.spend(PRICE.node * sim.cluster.nodes.length)
  return {
    proof: proofOn(
      rules?.hopefuls.filter((node) => isWanted(node) && rules.admits(node)).map(({ name }) => name) ?? [],
    ),
    leads() {
      const nodes = sim.cluster.nodes.filter(isWanted)
      effort.spend(PRICE.blockedNode * nodes.length)
      return rules ? leadsFor(stuck, blockedNodes(rules, nodes)) : []
    },
  }
}

function rehearsalFor(sim: Simulation, originals: Originals, subject: Subject, effort: Effort): Rehearsal {
  const { original, stored } = subject
  const actions = followUps(sim, subject)
  return (remedies, read) =>
    chargedTrial(sim, effort, () => {
      const patched = enact(sim, remedies)
      if (!patched) return undefined
      const own = patched.get(original)
      applyAll(
        sim,
        [...patched.values()].filter((resource) => resource !== own),
      )
      const workload = workloadOf(sim, subject, own)
      const pod = workload && workload.refusal === undefined && newPodOf(workload, subject, own !== undefined)
      if (!pod) return undefined
      const { proof, leads } = sceneOf(
        worksiteOf(sim, originals, remedies),
        new Draft(original, remedies),
        pod,
        stored,
        effort,
      )
      return read({ proof: proof && own ? { ...proof, actions } : proof, leads })
    })
}

/** For a pod of the dump: its top owner, or the pod itself if the dump lacks that. */
function originalOf(sim: Simulation, originals: Originals, { stored, applied }: JudgedPod): Original | undefined {
  if (applied) return originals.of(applied)
  const owner = originals.stored(sim.workloads.ownerOf(stored).root)
  return owner ?? originals.stored({ kind: 'Pod', namespace: stored.shape.namespace, name: stored.name })
}

/** Gives each Pending pod its fixes, or the reason why it has none. One search serves all pods of a workload. */
export function addFixesToPods(sim: Simulation, originals: Originals, judged: readonly JudgedPod[]): void {
  const whole = new Effort(EFFORT.forAll)
  const searched = new Map<Workload | Resource, PodAnswer>()
  for (const each of judged) {
    const { answer, stored, applied } = each
    if (answer.verdict !== 'pending' || answer.sameAs) continue
    const owner = applied ?? sim.workloads.ownerOf(stored).root
    const first = searched.get(owner)
    const original = originalOf(sim, originals, each)
    if (stored?.node) answer.noFix = `It has a node already, so it needs no fix until it leaves ${stored.node.name}.`
    else if (first) answer.noFix = `Fixes are looked for once for a workload: see ${keyOf(first)}.`
    else if (original) {
      const effort = whole.share(EFFORT.forOne)
      Object.assign(answer, search(rehearsalFor(sim, originals, { original, stored }, effort), effort))
      searched.set(owner, answer)
    }
  }
}
