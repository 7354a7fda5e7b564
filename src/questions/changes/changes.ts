import { objectKeyOf } from '../../kube/kinds.js'
import { isAssembled, podSetsOf } from '../../kube/pod-templates.js'
import type { Simulation } from '../../simulation/simulation.js'
import type { Changes, FieldChange, ObjectChange } from '../results.js'
import { locationOf } from '../setup.js'
import type { Before } from './before.js'
import { hasKnownPast, isChange, type Write } from './objects.js'
import { Room } from './room.js'

// Puts together what a run has changed, as a diff shows it.

const IN_UNREAD_FIELD: FieldChange = { path: 'spec', change: 'changed' }

function actionOf(write: Write, { cluster, workloads }: Simulation): ObjectChange['action'] | 'unchanged' {
  const { entry, before, after, templates } = write
  if (!after) return 'deleted'
  if (!hasKnownPast(write, cluster)) return 'unknown'
  if (isChange(write)) return before ? 'changed' : 'created'
  const mayDiffer = templates === 'unknown' || workloads.findLive(objectKeyOf(entry))?.mayHaveChanged
  return entry.definition.hidesValues || mayDiffer ? 'unknown' : 'unchanged'
}

/** Whether the write has made the object's controller replace pods. */
function restartsPods({ entry, before, after, templates }: Write, sim: Simulation, nextPodId: number): boolean {
  const workload = before && after && sim.workloads.findLive(objectKeyOf(entry))
  if (!workload) return false
  if (entry.kind === 'Pod') return workload.pods.some(({ id }) => id >= nextPodId)
  // An operator that builds its pods from single fields may restart them for a change outside any template.
  const isChanged = templates === 'changed' || (workload.isChanged && podSetsOf(entry).some(isAssembled))
  return isChanged && workload.rollout !== undefined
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
      fields:
        action !== 'changed' ? undefined : write.fields.length > 0 || kind === 'Pod' ? write.fields : [IN_UNREAD_FIELD],
      restarts: restarts || undefined,
    })
  }
  const used = new Set(sim.pods.newOrPending.items.flatMap(({ id, node }) => (node && id >= nextPodId ? node : [])))
  const room = new Room(sim.cluster, roomBefore)
  return { objects, unchanged, requests: room.requestsSince(roomBefore), pools: room.poolsSince(roomBefore, used) }
}
