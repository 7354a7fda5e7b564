// `fit -f`: fits a workload that the user applies.
import { type Entry, objectKeyOf } from '../kube/kinds.js'
import { InputError } from '../kube/source.js'
import { apply } from '../simulation/apply.js'
import type { Simulation } from '../simulation/simulation.js'
import { fitPodSet } from './fit-pod-set.js'
import { fitBehindGate, renamed } from './fit-queued.js'
import { type Fitted, fitMoreOf } from './fit-replicas.js'

/** How many pods of the applied template fit beside all that run, the workload's own included. */
export function fitReplicas(sim: Simulation, entry: Entry, most: number): Fitted & { fits: number } {
  const queued = fitBehindGate(sim, entry, most)
  if (queued) return queued
  const { name } = entry.object.metadata
  // A Pod that already exists is kept, and copies of it are counted.
  const stored = sim.cluster.objects.find(objectKeyOf(entry))
  const isTaken = entry.kind === 'Pod' && stored !== undefined
  const workload = apply(sim, isTaken ? renamed(entry, 'copy') : entry)
  if (!workload)
    throw new InputError(`${entry.object.kind} ${name} belongs to another workload: give that`, entry.origin?.source)
  return fitPodSet(sim, workload, most, stored) ?? fitMoreOf(sim, workload, most)
}
