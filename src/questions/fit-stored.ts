// `fit TYPE/NAME`: fits a workload that the cluster already has.
import { isNameOf } from '../kube/kind-names.js'
import type { Entry } from '../kube/kinds.js'
import { keyOf } from '../kube/objects/meta.js'
import { InputError } from '../kube/source.js'
import { workloadNamed } from '../simulation/named-workload.js'
import type { WorkloadName } from '../simulation/settings.js'
import type { Simulation } from '../simulation/simulation.js'
import type { Workload } from '../simulation/workloads/workload.js'
import { fitReplicas } from './fit-applied.js'
import { fitPodSet } from './fit-pod-set.js'
import { fitBehindGate } from './fit-queued.js'
import { type Fitted, fitMoreOf } from './fit-replicas.js'
import { largestGang } from './largest-gang.js'

export function storedWorkload(sim: Simulation, named: WorkloadName): Workload {
  const pod = isNameOf(sim.cluster.registry.get('Pod'), named.kind) && sim.cluster.podsByKey.get(keyOf(named))
  const owner = pod && sim.workloads.ownerOf(pod).root
  if (owner && owner.kind !== 'Pod') throw new InputError(`Pod ${keyOf(named)} belongs to ${owner.title}: give that`)
  const workload = workloadNamed(sim, named, 'fit', undefined)
  if (!workload) throw new InputError(`${named.kind} ${keyOf(named)} is refused; stowage plan says why`)
  if (workload.parent) throw new InputError(`${workload.title} belongs to ${workload.root.title}: give that`)
  return workload
}

/** The workload's object as if newly written under another name, so that applying it leaves the stored one alone. */
export function storedEntry({ cluster }: Simulation, workload: Workload): Entry | undefined {
  const entry = cluster.objects.find(workload.key)
  if (!entry) return undefined
  const { name, namespace, labels, annotations } = entry.object.metadata
  const metadata = { name: `${name}-copy`, namespace, labels, annotations }
  // A stored Pod names the node that it was given.
  const unbound = entry.kind === 'Pod' && { spec: { ...entry.object.spec, nodeName: undefined } }
  const object = { ...entry.object, ...unbound, metadata, status: undefined }
  return { ...entry, object, origin: { written: object, source: { file: 'the cluster' }, isStripped: true } } as Entry
}

/** How many more pods of a stored workload fit, or for a gang the largest that would start beside it. */
export function fitStored(sim: Simulation, named: WorkloadName, most: number): Fitted & { fits: number } {
  const workload = storedWorkload(sim, named)
  const copy = storedEntry(sim, workload)
  if (copy?.kind === 'Pod') return fitReplicas(sim, copy, most)
  if (workload.samplePods().length === 0)
    throw new InputError(`${workload.title} has no pod template: give the workload that makes its pods`)
  return (
    (copy && (largestGang(sim, copy, most) ?? fitBehindGate(sim, copy, most))) ??
    fitPodSet(sim, workload, most, sim.cluster.objects.find(workload.key)) ??
    fitMoreOf(sim, workload, most)
  )
}
