import type { Pod } from '../../cluster/pod.js'
import { PodShape } from '../../cluster/pod-shape.js'
import { distinct } from '../../kube/collections.js'
import type { Container } from '../../kube/objects/pod.js'
import { listSome } from '../../kube/wording.js'
import { namedNodes } from '../../scheduler/plugins/node-affinity.js'
import { Gangs } from '../../simulation/gangs/gangs.js'
import type { Simulation } from '../../simulation/simulation.js'
import { removePodNamed } from '../judgement.js'
import { launchFor } from '../why-scale-up.js'
import { freeRoomForPods } from './changes/whole-nodes.js'
import { eachAlone, type FixHint } from './fix-change.js'
import type { Originals } from './originals.js'
import { PatchedObject } from './patched-object.js'
import type { TrialRunner } from './search.js'
import { findWorkload } from './success-checks.js'
import { countedTrial, prepareTrial, trialContextOf } from './trial.js'
import { WORK, type WorkBudget } from './work-budget.js'
import { hintsForShape, preparedPluginsFor, specOwnerOf } from './workload-hints.js'
import { applyOver, unpatchedCompanions, type WorkloadToFix } from './workload-trial.js'

// Tries changes on pods alone, as `why` judges them: against the cluster as it is, with no workload's controller.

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

/** Whether no controller would bring a patch to the pod: the patch is to the pod itself, or to its Job's CronJob. */
function isOutOfReach(sim: Simulation, { original, pod }: WorkloadToFix): boolean {
  const kind = original?.entry.kind
  return kind === 'Pod' || (pod !== undefined && kind !== specOwnerOf(sim, pod).key.kind)
}

/** Whether the changes have to be tried on pods alone. A gang is always tried as a whole. */
export function isTriedAlone(sim: Simulation, toFix: WorkloadToFix): boolean {
  const { original, pod } = toFix
  return original !== undefined && isOutOfReach(sim, toFix) && !(pod && sim.cluster.part(Gangs).of(pod))
}

/**
 * Makes the changes, and returns the Pending pods to judge: `alike`, or new ones in their place if their object is
 * patched. Without `alike`, one pod of each pod set. `undefined` if the API server would refuse something.
 */
function podsAfter(
  sim: Simulation,
  toFix: WorkloadToFix,
  alike: readonly Pod[],
  changes: FixHint,
): readonly Pod[] | undefined {
  const { key, original, pod, unapplied } = toFix
  const isBuilt = pod !== undefined && isOutOfReach(sim, toFix)
  const patchedEntries = prepareTrial(sim, changes, isBuilt ? original : undefined)
  if (!patchedEntries) return undefined
  const own = original && patchedEntries.get(original)
  const applied = isBuilt ? undefined : (own ?? unapplied)
  applyOver(sim, [
    ...unpatchedCompanions(toFix, patchedEntries),
    ...[...patchedEntries.values()].filter((entry) => entry !== own),
    ...(applied ? [applied] : []),
  ])
  // A claim that was patched may get its volume at once.
  if ([...patchedEntries.values()].some(({ kind }) => kind === 'PersistentVolumeClaim')) sim.volumeClaims.run()
  for (const each of alike) sim.cluster.nominate(each, undefined)
  if (pod && !own) return alike

  for (const each of alike) sim.pods.remove(each)
  const workload = isBuilt && own ? sim.workloadSync.build(own) : findWorkload(sim, key)
  if (!workload || workload.refusal !== undefined) return undefined
  const pods = workload.samplePods().flatMap(({ name, admitted }) =>
    (isBuilt ? alike.map((each) => each.name) : [name]).map((podName) => {
      if (admitted.refusal !== undefined) return undefined
      removePodNamed(sim, workload.namespace, podName)
      return sim.pods.create(workload, podName, pod ? withInjected(admitted.shape, pod.shape) : admitted.shape)
    }),
  )
  return pods.every((each) => each !== undefined) ? pods : undefined
}

function feasibleNodes(sim: Simulation, { shape }: Pod, { pod }: WorkloadToFix): string[] {
  const { nodeName } = shape.spec
  if (nodeName) return sim.kubelets.rejectionOf(shape) ? [] : [nodeName]
  const plugins = preparedPluginsFor(sim, shape)
  const feasible = plugins?.possibleNodes.filter((node) => plugins.fitsOn(node)).map(({ name }) => name) ?? []
  // A DaemonSet's pod is of use only on its own node.
  const ownNodes = pod?.shape.isDaemon ? namedNodes(pod.shape.spec) : undefined
  return ownNodes ? feasible.filter((name) => ownNodes.has(name)) : feasible
}

/** The nodes that a new pod of the workload fits once the changes are made, as `why` would then list them. */
export function nodesOpenedBy(sim: Simulation, toFix: WorkloadToFix, changes: FixHint): string[] {
  return sim.cluster.journal.trial(() => {
    const pods = podsAfter(sim, toFix, toFix.pod ? [toFix.pod] : [], changes) ?? []
    return distinct(pods.flatMap((pod) => feasibleNodes(sim, pod, toFix)))
  })
}

/** Places the pods one after another. Returns the first that finds no node. */
function firstUnplaced(sim: Simulation, pods: readonly Pod[]): Pod | undefined {
  return pods.find((pod) => {
    const scheduler = sim.schedulers.backEndFor(pod.shape).explainerFor(pod.shape)
    const node = scheduler?.bestNode(pod.shape)
    if (node) sim.pods.bind(pod, node, scheduler)
    return !node
  })
}

/** Runs the trials for a bare pod, or for the identical Pending pods of an owner that cannot be patched. */
export function podTrialRunner(
  sim: Simulation,
  originals: Originals,
  toFix: WorkloadToFix,
  work: WorkBudget,
): TrialRunner {
  const { original, pod } = toFix
  const owner = pod && sim.workloads.ownerOf(pod)
  const alike =
    owner?.pods.filter(({ shape, node, terminating }) => shape === pod?.shape && !node && !terminating) ?? []
  return (changes, read) =>
    countedTrial(sim, work, () => {
      const pods = podsAfter(sim, toFix, alike, changes)
      const [first] = pods ?? []
      if (!pods || !first) return undefined
      work.spend(WORK.node * sim.cluster.nodes.length)
      const nodes = feasibleNodes(sim, first, toFix)
      const misfit = nodes.length === 0 ? first : pods.length > 1 ? firstUnplaced(sim, pods) : undefined
      const newNode = misfit && launchFor(sim, misfit)?.scaleUp?.node
      const unplaced = newNode ? undefined : misfit
      const fits = pods.length > 1 ? `its ${pods.length} Pending pods fit` : `fits on ${listSome(nodes)}`
      const tried = newNode ? `gets a new node in pool ${newNode.pool}` : fits
      const [context, patched] = [
        trialContextOf(sim, work, originals, changes),
        original && new PatchedObject(original, changes),
      ]
      return read({
        success: unplaced ? undefined : { nodes, tried },
        hints: () => [
          ...hintsForShape(context, patched, (unplaced ?? first).shape, pods.length),
          ...eachAlone(freeRoomForPods(context, sim.workloads.ownerOf(first).root, pods)),
        ],
      })
    })
}
