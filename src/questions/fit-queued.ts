// `fit` for a workload behind a gate. Only the gate knows how many pods its quota allows, and on which nodes.
import type { Entry } from '../kube/kinds.js'
import { valueAt, withValueAt } from '../kube/shape-check.js'
import { apply } from '../simulation/apply.js'
import type { Simulation } from '../simulation/simulation.js'
import type { Fitted } from './fit-replicas.js'
import { largestRun } from './largest-gang.js'

export function renamed(entry: Entry, suffix: string): Entry {
  const { metadata } = entry.object
  return {
    ...entry,
    object: { ...entry.object, metadata: { ...metadata, name: `${metadata.name}-${suffix}` } },
  } as Entry
}

/** Builds the objects that run so many pods like the entry's at once. `undefined` if its kind has no one such number. */
function sizesOf(entry: Entry): ((size: number) => Entry[]) | undefined {
  if (entry.kind === 'Pod') return (size) => Array.from({ length: size }, (_, index) => renamed(entry, `${index + 1}`))
  const { scalePath, podSets } = entry.definition
  const [first, second] = podSets?.(entry.object) ?? []
  const jobSpec = entry.kind === 'Job' || entry.kind === 'CronJob' ? first?.path?.slice(0, -1) : undefined
  const paths = jobSpec ? ['parallelism', 'completions'].map((field) => [...jobSpec, field]) : scalePath && [scalePath]
  if (!paths || second) return undefined
  const resized = <T>(object: T, size: number): T =>
    paths.reduce(
      (each, path, position) =>
        position === 0 || valueAt(each, path) !== undefined ? withValueAt(each, path, size) : each,
      object,
    )
  return (size) => [{ ...entry, object: resized(entry.object, size) } as Entry]
}

/**
 * How many pods like the entry's a gate admits and the nodes hold, beside all that run. `undefined` if no gate governs
 * it, or it cannot be resized. It has not been applied, and the cluster is left as it was.
 */
export function fitBehindGate(sim: Simulation, entry: Entry, most: number): (Fitted & { fits: number }) | undefined {
  const { cluster, queues } = sim
  const { gate } = queues
  if (!gate) return undefined
  const { kind, object } = entry
  const fresh = cluster.objects.entry(kind, object.metadata.name, object.metadata.namespace)
    ? renamed(entry, 'copy')
    : entry
  const isGoverned = cluster.journal.trial(() => {
    const workload = apply(sim, fresh)
    return workload && workload.refusal === undefined && gate.statusOf(workload)
  })
  const sizes = isGoverned ? sizesOf(fresh) : undefined
  return sizes && largestRun(sim, sizes, 1, most)
}
