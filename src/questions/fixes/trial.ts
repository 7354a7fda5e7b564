import type { Cluster } from '../../cluster/cluster.js'
import { isCustom } from '../../kube/apply/strategies.js'
import { getOrCreate, sumOf, type WeakCache } from '../../kube/collections.js'
import type { Entry } from '../../kube/kinds.js'
import { objectKeyOf } from '../../kube/kinds.js'
import { refusals } from '../../kube/validation/validate.js'
import { applyAll } from '../../simulation/apply.js'
import { remove } from '../../simulation/remove.js'
import type { Simulation } from '../../simulation/simulation.js'
import type { FixHint } from './fix-change.js'
import type { Original, Originals } from './originals.js'
import { PatchedObject } from './patched-object.js'
import { pendingPodsOf, type TrialContext } from './trial-context.js'
import { WORK, type WorkBudget, workOfRun } from './work-budget.js'

/**
 * Whether the patch gives the API server a new reason to refuse the object. An object of the dump may fail validation
 * already: it was stripped, and admission has added to it.
 */
function addsRefusals(before: Entry, after: Entry, { features }: Cluster): boolean {
  const current = refusals(after, features)
  const old = current.length > 0 ? refusals(before, features).map(({ message }) => message) : []
  return current.some(({ message }) => !old.includes(message))
}

/**
 * Performs the changes' actions, and deletes the objects that must be created again, but for `kept`. Returns the
 * patched objects for the caller to apply, or `undefined` if the API server would refuse one.
 */
export function prepareTrial(sim: Simulation, changes: FixHint, kept?: Original): Map<Original, Entry> | undefined {
  const patchedObjects = PatchedObject.allOf(changes)
  const patchedEntries = new Map(
    patchedObjects.map((patched) => [patched.original, patched.decode(sim.cluster.registry)]),
  )
  if ([...patchedEntries].some(([original, entry]) => addsRefusals(original.entry, entry, sim.cluster)))
    return undefined
  for (const { original, needsRecreating } of patchedObjects) {
    const { entry } = original
    const { immutableTemplates, validateUpdate } = entry.definition
    // For other kinds, `apply` itself puts the new object in place of the old.
    const staysInTheWay = immutableTemplates ?? validateUpdate ?? isCustom(entry.definition)
    if (needsRecreating && original !== kept && staysInTheWay) remove(sim, objectKeyOf(entry))
  }
  for (const { perform } of changes) perform?.(sim)
  return patchedEntries
}

/** Lets the pods that are Pending already take the room that an action has made, as they would before the user goes on. */
export function settleActions(sim: Simulation, changes: FixHint): void {
  if (changes.some(({ perform }) => perform)) sim.loop.settleInstant()
}

/** Does what the changes have left for after the steps, and runs until nothing more changes. */
export function finishTrial(sim: Simulation, changes: FixHint): void {
  for (const { performAfterSteps } of changes) performAfterSteps?.(sim)
  sim.loop.settle()
}

/**
 * Makes the changes to a cluster on which the user's objects are applied already, and runs until nothing more changes.
 * Returns `false` if the API server would refuse a patch.
 */
export function amend(sim: Simulation, changes: FixHint): boolean {
  const patchedEntries = prepareTrial(sim, changes)
  if (!patchedEntries) return false
  settleActions(sim, changes)
  for (const { entry, exists } of patchedEntries.keys())
    if (!exists && entry.definition.immutableTemplates) remove(sim, objectKeyOf(entry))
  applyAll(sim, [...patchedEntries.values()])
  sim.loop.settle()
  return true
}

export function trialContextOf(
  sim: Simulation,
  work: WorkBudget,
  originals: Originals,
  changes: FixHint,
): TrialContext {
  return {
    sim,
    work,
    changes,
    patchedObjectOf(key) {
      const original = originals.find(key)
      return original && new PatchedObject(original, changes)
    },
  }
}

/** Every trial of a simulation starts from the same state, so they are counted once. */
const QUEUED_JOBS: WeakCache<Simulation, number> = new WeakMap()

function countQueuedJobs({ workloads, queues }: Simulation): number {
  const known = new Set([...workloads.withBaseline.value, ...workloads.involved])
  return sumOf(known, (each) => Number(queues.statusOf(each) !== undefined))
}

/** Runs `attempt`, undoes all that it did, and counts its work against the budget. */
export function countedTrial<T>(sim: Simulation, work: WorkBudget, attempt: () => T): T {
  const { cluster, workloads } = sim
  // Each kind of Pending pod is tried again after any change that could help it.
  const retried = new Set(pendingPodsOf(sim).map(({ shape }) => shape)).size
  // So is each job that waits in a queue.
  const queued = getOrCreate(QUEUED_JOBS, sim, () => countQueuedJobs(sim))
  const [{ index, lastChange }, involved] = [cluster, workloads.involved.size]
  return cluster.journal.trial(() => {
    cluster.journal.set(sim.timeline, 'isRecording', false)
    const result = attempt()
    const podMoves = cluster.lastChange.changes - lastChange.changes
    const reconciled = Math.max(0, workloads.involved.size - involved) + retried
    work.spend(WORK.trial + workOfRun({ podMoves, workloads: reconciled, nodes: cluster.nodesByName.size }))
    work.spend(WORK.queuedJob * queued)
    if (cluster.index !== index)
      work.spend(WORK.indexedPod * cluster.podsByKey.size + WORK.indexedNode * cluster.nodes.length)
    return result
  })
}
