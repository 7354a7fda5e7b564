import type { Pod } from '../../cluster/pod.js'
import { PodShape } from '../../cluster/pod-shape.js'
import { distinct } from '../../kube/collections.js'
import type { Entry } from '../../kube/kinds.js'
import type { Container } from '../../kube/objects/pod.js'
import { listSome } from '../../kube/wording.js'
import type { Gang } from '../../scheduler/gangs/gang.js'
import { namedNodes } from '../../scheduler/plugins/node-affinity.js'
import { apply, applyAll } from '../../simulation/apply.js'
import type { Simulation } from '../../simulation/simulation.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import { workloadFor } from '../../simulation/workloads/workloads.js'
import { blockedNodes, blockedOnOwnNode } from '../causes.js'
import { judgeGang, judgeGangOf } from '../gang-answers.js'
import { takeOff } from '../judgement.js'
import { Draft } from './draft.js'
import { type Effort, PRICE } from './effort.js'
import { chargedTrial, enact, worksiteOf } from './enact.js'
import { leadsFor, placeOfSpec } from './leads.js'
import type { Original, Originals } from './originals.js'
import type { Rehearsal, Scene } from './search.js'
import type { Worksite } from './site.js'
import { leadsForGang, makerOf, rulesOf } from './workload-leads.js'

/** The object to patch, and the pod that it has made already if it is one of the dump. */
export interface Subject {
  readonly original: Original
  readonly stored: Pod | undefined
  /** What the user must do besides, once the object is patched. */
  readonly followUps: readonly string[]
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
function workloadOf(sim: Simulation, { original, stored }: Subject, patched: Entry | undefined): Workload | undefined {
  const entry = patched ?? original.entry
  if (!stored) return apply(sim, entry)
  if (!patched) return makerOf(sim, stored)
  // These two cannot be applied again as they are stored. `enact` has seen to it that the patch adds no fault.
  return entry.kind === 'Pod' || entry.kind === 'CronJob' ? workloadFor(sim, entry) : apply(sim, entry)
}

function newPodOf(workload: Workload, stored: Pod | undefined): Pod | undefined {
  const { sim, namespace } = workload
  if (stored) sim.pods.remove(stored)
  const [sample] = workload.samplePods()
  if (!sample || sample.admitted.refusal !== undefined) return undefined
  const { shape } = sample.admitted
  takeOff(sim, namespace, sample.name)
  return sim.pods.create(workload, sample.name, stored ? withInjected(shape, stored.shape) : shape)
}

function openNodes({ sim, effort }: Worksite, shape: PodShape): string[] {
  const { nodeName } = shape.spec
  if (nodeName) return sim.kubelets.rejectionOf(shape) ? [] : [nodeName]
  const rules = rulesOf(sim, shape)
  effort.spend(PRICE.node * sim.cluster.nodes.length)
  return rules?.hopefuls.filter((node) => rules.admits(node)).map(({ name }) => name) ?? []
}

function sceneOfGang(worksite: Worksite, gang: Gang, starts: boolean, shapes: readonly PodShape[]): Scene {
  const nodes = () => distinct(shapes.flatMap((shape) => openNodes(worksite, shape))).sort()
  worksite.effort.spend(PRICE.podMove * (gang.terms?.minMember ?? 0))
  return {
    proof: starts ? { nodes: nodes(), tried: 'the gang starts' } : undefined,
    leads: () => leadsForGang(worksite, gang),
  }
}

function sceneOfPod(worksite: Worksite, draft: Draft, pod: Pod, stored: Pod | undefined): Scene {
  const { sim, effort } = worksite
  const { shape } = pod
  const [gang, judgement] = [sim.gangs.of(pod), judgeGang(sim, pod)]
  if (gang && judgement) return sceneOfGang(worksite, gang, judgement.verdict === 'fits', [shape])

  // A daemon's pod is of no use on another node than its own.
  const home = shape.isDaemon ? namedNodes((stored ?? pod).shape.spec) : undefined
  const isWanted = (name: string) => home?.has(name) ?? true
  const nodes = openNodes(worksite, shape).filter(isWanted)
  const blocked = () => {
    const rules = shape.spec.nodeName ? undefined : rulesOf(sim, shape)
    const wanted = sim.cluster.nodes.filter(({ name }) => isWanted(name))
    effort.spend(PRICE.blockedNode * wanted.length)
    return rules ? blockedNodes(rules, wanted) : blockedOnOwnNode(sim, shape)
  }
  return {
    proof: nodes.length > 0 ? { nodes, tried: `fits on ${listSome(nodes)}` } : undefined,
    leads: () => leadsFor({ ...worksite, shape, wanted: 1, ...placeOfSpec(draft, shape) }, blocked()),
  }
}

function sceneOf(worksite: Worksite, subject: Subject, draft: Draft, patched: Entry | undefined): Scene | undefined {
  const { sim } = worksite
  const { original, stored } = subject
  const { kind, object } = original.entry
  const isAsStored = stored && !patched && (kind === 'Pod' || kind === 'CronJob')
  if (isAsStored) {
    sim.cluster.nominate(stored, undefined)
    return sceneOfPod(worksite, draft, stored, stored)
  }
  if (kind === 'Pod') takeOff(sim, object.metadata.namespace, object.metadata.name)
  const workload = workloadOf(sim, subject, patched)
  if (!workload || workload.refusal !== undefined) return undefined
  if (workload.gang) {
    const shapes = workload
      .samplePods()
      .flatMap(({ admitted }) => (admitted.refusal === undefined ? admitted.shape : []))
    const starts = shapes.length > 0 && shapes.every((shape) => judgeGangOf(sim, workload, shape)?.verdict === 'fits')
    return sceneOfGang(worksite, workload.gang, starts, shapes)
  }
  const pod = newPodOf(workload, stored)
  return pod && sceneOfPod(worksite, draft, pod, stored)
}

/** Judges one new pod of the patched object as `why` does: alone, and with no controller running. */
export function podRehearsal(sim: Simulation, originals: Originals, subject: Subject, effort: Effort): Rehearsal {
  const { original, followUps } = subject
  return (remedies, read) =>
    chargedTrial(sim, effort, () => {
      const patched = enact(sim, remedies)
      if (!patched) return undefined
      const own = patched.get(original)
      applyAll(
        sim,
        [...patched.values()].filter((entry) => entry !== own),
      )
      const scene = sceneOf(worksiteOf(sim, effort, originals, remedies), subject, new Draft(original, remedies), own)
      return scene && read(own && scene.proof ? { ...scene, proof: { ...scene.proof, actions: followUps } } : scene)
    })
}
