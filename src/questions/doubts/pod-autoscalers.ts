import type { DoubtCode } from '../../kube/codes.js'
import { sumOf } from '../../kube/collections.js'
import { type Entry, type ObjectKey, objectKeyOf, titleOf } from '../../kube/kinds.js'
import { controllerOf, keyOf } from '../../kube/objects/meta.js'
import { autoscalerOf, type PodAutoscaler, sizeUnder, targetOf } from '../../simulation/scaling/bounds.js'
import { isScalable, replicasOf } from '../../simulation/scaling/scale.js'
import type { HpaLevel } from '../../simulation/settings.js'
import type { Simulation } from '../../simulation/simulation.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import type { ForbiddenKindRisk } from '../integration.js'
import { about, type Raised } from '../verdict/verdict.js'
import { forbidden } from './forbidden-kinds.js'

// The doubts about horizontal autoscalers that the input lacks, or whose targets the simulation cannot resize.

type Doubt = Raised<DoubtCode>

/** A workload that shrinks has no pod to place, so `doubtsAboutSize` raises this in place of `concerns`. */
export const AUTOSCALER_RISK: ForbiddenKindRisk = {
  risk: 'an autoscaler may give a workload another size',
  concerns: () => false,
}

function forbiddenAutoscalers({ cluster, podAutoscalers }: Simulation): Doubt[] {
  return podAutoscalers.kinds
    .filter((kind) => cluster.coverage.isForbidden(kind))
    .map((kind) => forbidden(cluster, kind))
}

/** The doubts about a workload that has a new size, which an autoscaler that may not be listed could undo. */
export function doubtsAboutSize(sim: Simulation, workload: Workload): Doubt[] {
  const { isNew, isChanged, deleted, serving, desired } = workload
  const isResized = isChanged && serving.some((sample) => sample.desired !== desired)
  return (isNew || isResized) && !deleted && isScalable(workload) ? about(workload, forbiddenAutoscalers(sim)) : []
}

/** How many pods an owner whose controller is not modelled wants, by itself or through the workloads that it owns. */
function podsWantedBy({ cluster, workloads }: Simulation, key: ObjectKey): number {
  const owned = cluster.objects.dependentsOf(key).map((entry) => workloads.findLive(objectKeyOf(entry)))
  return sumOf([workloads.findLive(key, 'unmodelled'), ...owned], (workload) => workload?.desired ?? 0)
}

/** An autoscaler whose target is absent or not modelled gets a doubt if it would resize that, and otherwise a note. */
function doubtsAboutTarget(sim: Simulation, autoscaler: PodAutoscaler): Doubt[] {
  const { cluster, podAutoscalers, workloads } = sim
  const { objects, coverage, registry, notes } = cluster
  const key = podAutoscalers.keyOfTarget(autoscaler)
  if (podAutoscalers.workloadOf(autoscaler) || workloads.find(key, 'refused')) return []
  const { isUnknown, scalePath } = registry.get(key.kind)
  const pods = podsWantedBy(sim, key)
  const exists = pods > 0 || objects.find(key) !== undefined
  const size = sizeUnder([autoscaler], pods, podAutoscalers.level.value)
  const [title, target] = [titleOf(autoscaler.entry), `${autoscaler.target.kind} ${keyOf(key)}`]
  const mayBeScaled = exists ? isUnknown : (isUnknown || scalePath) && !coverage.isComplete(key.kind)
  if (mayBeScaled && size !== pods) {
    const message = isUnknown
      ? `${title} would scale ${target} from ${pods} to ${size}, and the controller of that kind is not modelled. Plan a Deployment with pods like those in its place.`
      : `${title} would scale ${target} to ${size}, and the input lacks that. ${coverage.howToAdd(key.kind)}`
    return [{ code: 'pod-autoscaler', message, subject: key }]
  }
  const reason = !exists ? 'is not in the input' : isUnknown ? 'keeps its size' : 'cannot be scaled by it'
  notes.add('pod-autoscaler', `The target of ${title}, ${target} of ${autoscaler.target.apiVersion}, ${reason}.`)
  return []
}

/** The doubts about an applied object, if it is an autoscaler that acts. */
export function doubtsAboutAutoscaler(sim: Simulation, applied: Entry): Doubt[] {
  const autoscaler = autoscalerOf(applied)
  const acting = autoscaler && sim.podAutoscalers.byTarget().get(targetOf(autoscaler))
  const stored = acting?.find(({ entry }) => entry.origin === applied.origin)
  return stored ? doubtsAboutTarget(sim, stored) : []
}

/** An autoscaler that another one made leaves a target at 0 alone, and its absent owner may well not. */
function doubtsAboutOwner({ cluster, podAutoscalers }: Simulation, autoscaler: PodAutoscaler): Doubt[] {
  const owner = controllerOf(autoscaler.entry.object.metadata)
  const kind = owner && cluster.registry.find(owner).id
  const workload = podAutoscalers.workloadOf(autoscaler)
  if (!kind || !podAutoscalers.kinds.includes(kind) || !workload || replicasOf(workload) !== 0) return []
  const message = `The input lacks the ${owner.kind} that may start it from 0 replicas. ${cluster.coverage.howToAdd(kind)}`
  return [{ code: 'pod-autoscaler', message, subject: workload }]
}

/** The doubts about `--hpa min` and `--hpa max`, which concern every autoscaler of the cluster. */
export function doubtsAboutLevel(sim: Simulation, level: HpaLevel = 'current'): Doubt[] {
  if (level === 'current') return []
  const { coverage, notes } = sim.cluster
  const all = [...sim.podAutoscalers.byTarget().values()].flat()
  const doubts = [
    ...forbiddenAutoscalers(sim),
    ...all.flatMap((autoscaler) => doubtsAboutTarget(sim, autoscaler)),
    ...(level === 'max' ? all.flatMap((autoscaler) => doubtsAboutOwner(sim, autoscaler)) : []),
  ]
  // Other autoscalers work through one of this kind, so it is the one that a dump must have.
  const kind = 'HorizontalPodAutoscaler'
  if (!coverage.isComplete(kind) && !coverage.isForbidden(kind)) {
    const message = `The dump has no ${kind}, so the ${level}imum of its workloads is unknown. ${coverage.howToAdd(kind)}`
    return [...doubts, { code: 'pod-autoscaler', message }]
  }
  if (all.length === 0 && doubts.length === 0 && !sim.podAutoscalers.hasSelfScaling.value)
    notes.add('pod-autoscaler', `No workload is autoscaled, so none has a ${level}imum to go to.`)
  return doubts
}
