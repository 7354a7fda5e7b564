import type { Pod } from '../../cluster/pod.js'
import { PodShape } from '../../cluster/pod-shape.js'
import { distinct } from '../../kube/collections.js'
import type { Entry } from '../../kube/kinds.js'
import type { Container } from '../../kube/objects/pod.js'
import { listSome } from '../../kube/wording.js'
import type { Gang } from '../../scheduler/gangs/gang.js'
import { namedNodes } from '../../scheduler/plugins/node-affinity.js'
import { apply, applyAll } from '../../simulation/apply.js'
import { Gangs } from '../../simulation/gangs/gangs.js'
import type { Simulation } from '../../simulation/simulation.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import { blockedNodes, blockedOnOwnNode } from '../causes.js'
import { judgeGang, judgeGangOf } from '../gang-answers.js'
import { removePodNamed } from '../judgement.js'
import type { Original, Originals } from './originals.js'
import { PatchedObject } from './patched-object.js'
import { hintsForPod, locatePodSpec } from './pod-hints.js'
import type { TrialRunner, TrialState } from './search.js'
import { countedTrial, prepareTrial, trialContextOf } from './trial.js'
import type { TrialContext } from './trial-context.js'
import { WORK, type WorkBudget } from './work-budget.js'
import { hintsForGang, preparedPluginsFor, specOwnerOf } from './workload-hints.js'

/** A Pending pod for which `why` seeks fixes. */
export interface PodToFix {
  /** The object to patch: the pod's top owner, or the pod itself. */
  readonly original: Original
  /** The pod itself, if it is in the dump. */
  readonly stored: Pod | undefined
  /** What the user must also do once the object is patched. */
  readonly followUps: readonly string[]
}

/** Adds the containers that a webhook injected into the dump's pod, because its replacement will get them too. */
function withInjected(shape: PodShape, { spec }: PodShape): PodShape {
  const merged = (own: Container[] = [], stored: Container[] = []) => [
    ...own,
    ...stored.filter(({ name }) => !own.some((container) => container.name === name)),
  ]
  const containers = merged(shape.spec.containers, spec.containers)
  const initContainers = merged(shape.spec.initContainers, spec.initContainers)
  return new PodShape({ ...shape, spec: { ...shape.spec, containers, initContainers } })
}

/** Whether the object is the stored pod itself or its owner's owner, so that applying it would not reach that pod's workload. */
function bypassesWorkload(sim: Simulation, entry: Entry, stored: Pod): boolean {
  return entry.kind === 'Pod' || entry.kind !== specOwnerOf(sim, stored).key.kind
}

/** The pod's workload, once its object has been applied with any patch. */
function workloadOf(
  sim: Simulation,
  { original, stored }: PodToFix,
  patchedEntry: Entry | undefined,
): Workload | undefined {
  const entry = patchedEntry ?? original.entry
  if (!stored) return apply(sim, entry)
  if (!patchedEntry) return specOwnerOf(sim, stored)
  // `prepareTrial` has validated the patch.
  return bypassesWorkload(sim, entry, stored) ? sim.workloadSync.build(entry) : apply(sim, entry)
}

/** Creates one Pending pod of the workload, in place of the dump's pod if there is one. */
function newPodOf(sim: Simulation, workload: Workload, stored: Pod | undefined): Pod | undefined {
  const { namespace } = workload
  if (stored) sim.pods.remove(stored)
  const [sample] = workload.samplePods()
  if (!sample || sample.admitted.refusal !== undefined) return undefined
  const { shape } = sample.admitted
  removePodNamed(sim, namespace, sample.name)
  return sim.pods.create(workload, sample.name, stored ? withInjected(shape, stored.shape) : shape)
}

function feasibleNodes({ sim, work }: TrialContext, shape: PodShape): string[] {
  const { nodeName } = shape.spec
  if (nodeName) return sim.kubelets.rejectionOf(shape) ? [] : [nodeName]
  const plugins = preparedPluginsFor(sim, shape)
  work.spend(WORK.node * sim.cluster.nodes.length)
  return plugins?.possibleNodes.filter((node) => plugins.fitsOn(node)).map(({ name }) => name) ?? []
}

function stateOfGang(context: TrialContext, gang: Gang, starts: boolean, shapes: readonly PodShape[]): TrialState {
  const nodes = () => distinct(shapes.flatMap((shape) => feasibleNodes(context, shape))).sort()
  context.work.spend(WORK.podMove * (gang.spec?.minMember ?? 0))
  return {
    success: starts ? { nodes: nodes(), tried: 'the gang starts' } : undefined,
    hints: () => hintsForGang(context, gang),
  }
}

function stateOfPod(context: TrialContext, patched: PatchedObject, pod: Pod, stored: Pod | undefined): TrialState {
  const { sim, work } = context
  const { shape } = pod
  const [gang, judgement] = [sim.cluster.part(Gangs).of(pod), judgeGang(sim, pod)]
  if (gang && judgement) return stateOfGang(context, gang, judgement.verdict === 'fits', [shape])

  // A DaemonSet's pod is useful only on its own node.
  const ownNodes = shape.isDaemon ? namedNodes((stored ?? pod).shape.spec) : undefined
  const isWanted = (name: string) => ownNodes?.has(name) ?? true
  const nodes = feasibleNodes(context, shape).filter(isWanted)
  const blocked = () => {
    const plugins = shape.spec.nodeName ? undefined : preparedPluginsFor(sim, shape)
    const wanted = sim.cluster.nodes.filter(({ name }) => isWanted(name))
    work.spend(WORK.blockedNode * wanted.length)
    return plugins ? blockedNodes(plugins, wanted) : blockedOnOwnNode(sim, shape)
  }
  return {
    success: nodes.length > 0 ? { nodes, tried: `fits on ${listSome(nodes)}` } : undefined,
    hints: () => hintsForPod({ ...context, shape, wanted: 1, ...locatePodSpec(patched, shape) }, blocked()),
  }
}

function trialStateOf(
  context: TrialContext,
  toFix: PodToFix,
  patched: PatchedObject,
  patchedEntry: Entry | undefined,
): TrialState | undefined {
  const { sim } = context
  const { original, stored } = toFix
  const { kind, object } = original.entry
  const isAsStored = stored && !patchedEntry && bypassesWorkload(sim, original.entry, stored)
  if (isAsStored) {
    sim.cluster.nominate(stored, undefined)
    return stateOfPod(context, patched, stored, stored)
  }
  if (kind === 'Pod') removePodNamed(sim, object.metadata.namespace, object.metadata.name)
  const workload = workloadOf(sim, toFix, patchedEntry)
  if (!workload || workload.refusal !== undefined) return undefined
  if (workload.gang) {
    const shapes = workload
      .samplePods()
      .flatMap(({ admitted }) => (admitted.refusal === undefined ? admitted.shape : []))
    const starts = shapes.length > 0 && shapes.every((shape) => judgeGangOf(sim, workload, shape)?.verdict === 'fits')
    return stateOfGang(context, workload.gang, starts, shapes)
  }
  const pod = newPodOf(sim, workload, stored)
  return pod && stateOfPod(context, patched, pod, stored)
}

/** Runs the trials for `why`. Each judges one new pod of the patched object alone, with no controller running. */
export function podTrialRunner(sim: Simulation, originals: Originals, toFix: PodToFix, work: WorkBudget): TrialRunner {
  const { original, followUps } = toFix
  return (changes, read) =>
    countedTrial(sim, work, () => {
      const patchedEntries = prepareTrial(sim, changes)
      if (!patchedEntries) return undefined
      const own = patchedEntries.get(original)
      applyAll(
        sim,
        [...patchedEntries.values()].filter((entry) => entry !== own),
      )
      const state = trialStateOf(
        trialContextOf(sim, work, originals, changes),
        toFix,
        new PatchedObject(original, changes),
        own,
      )
      return (
        state && read(own && state.success ? { ...state, success: { ...state.success, actions: followUps } } : state)
      )
    })
}
