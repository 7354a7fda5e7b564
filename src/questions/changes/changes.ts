import { objectKeyOf } from '../../kube/kinds.js'
import type { Simulation } from '../../simulation/simulation.js'
import type { Changes, ObjectChange } from '../results.js'
import { locationOf } from '../setup.js'
import type { Before } from './before.js'
import { hasKnownPast, isChange, type Write } from './objects.js'
import { Room } from './room.js'

// Puts together what a run has changed, as a diff shows it.

function actionOf(write: Write, { cluster }: Simulation): ObjectChange['action'] | 'unchanged' {
  const { entry, before, after, templates } = write
  if (!after) return 'deleted'
  if (!hasKnownPast(write, cluster)) return 'unknown'
  if (isChange(write)) return before ? 'changed' : 'created'
  return entry.definition.hidesValues || templates === 'unknown' ? 'unknown' : 'unchanged'
}

/** Whether the write has made the object's controller replace pods. */
function restartsPods({ entry, before, after, templates }: Write, sim: Simulation, nextPodId: number): boolean {
  const workload = before && after && sim.workloads.findLive(objectKeyOf(entry))
  if (!workload) return false
  if (entry.kind === 'Pod') return workload.pods.some(({ id }) => id >= nextPodId)
  return templates === 'changed' && workload.rollout !== undefined
}

export function changesOf(sim: Simulation, { writes, nextPodId }: Before, roomBefore: Room): Changes {
  const objects: ObjectChange[] = []
  let unchanged = 0
  for (const write of writes) {
    const { kind, object, origin } = write.entry
    // The timeline has what steps and controllers do to nodes.
    if (kind === 'Node' && write.after && !origin) continue
    const restarts = restartsPods(write, sim, nextPodId)
    const action = restarts ? 'changed' : actionOf(write, sim)
    if (action === 'unchanged') {
      if (origin) unchanged++
      continue
    }
    objects.push({
      apiVersion: object.apiVersion,
      kind: object.kind,
      namespace: object.metadata.namespace,
      name: object.metadata.name,
      ...locationOf(origin),
      action,
      fields: action === 'changed' ? write.fields : undefined,
      restarts: restarts || undefined,
    })
  }
  const used = new Set(sim.pods.newOrPending.items.flatMap(({ id, node }) => (node && id >= nextPodId ? node : [])))
  const room = new Room(sim.cluster, roomBefore)
  return { objects, unchanged, requests: room.requestsSince(roomBefore), pools: room.poolsSince(roomBefore, used) }
}
