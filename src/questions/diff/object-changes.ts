import { compareText, distinct } from '../../kube/collections.js'
import { type ApiKind, type Entry, type Kind, titleOf } from '../../kube/kinds.js'
import { withNameLabel } from '../../kube/namespaces.js'
import { controllerOf } from '../../kube/objects/meta.js'
import { SYSTEM_PRIORITIES } from '../../kube/well-known.js'
import { differences, writtenPart } from '../changes/fields.js'
import type { FieldChange } from '../results.js'
import { type Change, describeFields } from './change.js'
import { type NodeTurnover, nodeOfObject } from './node-turnover.js'
import type { Reading } from './reading.js'

// Compares the objects that are neither nodes nor workloads: quotas, budgets, classes, volumes, claims and the like.

/** The kinds that are compared elsewhere, or only record what pods do. */
const NOT_HERE: readonly Kind[] = ['Node', 'ResourceSlice', 'ControllerRevision', 'VolumeAttachment']
/** The kinds whose objects come and go all day, and seldom matter to where a pod goes. */
const ROUTINE: readonly Kind[] = ['Namespace', 'Service', 'ServiceAccount', 'Secret', 'ConfigMap', 'CSIStorageCapacity']
/** The kinds of which a new object can hold pods back. A new one of any other kind is there for new pods to use. */
const RESTRICTING: readonly Kind[] = [
  'ResourceQuota',
  'LimitRange',
  'DeviceTaintRule',
  'MutatingWebhookConfiguration',
  'ValidatingWebhookConfiguration',
]
/** The kinds whose labels a selector or a policy reads. */
const LABELLED: readonly Kind[] = ['Namespace', 'PersistentVolume']
/** The fields that are added when a claim is bound. */
const OF_BINDING = /^spec\.(volumeName|claimRef)|\/(bind-completed|selected-node)\]$/

function isComparedAsObject({ id, podSets }: ApiKind): boolean {
  return !podSets && !NOT_HERE.includes(id)
}

export function isRoutineKind(kind: Kind): boolean {
  return ROUTINE.includes(kind)
}

function asStored(entry: Entry): Entry {
  return entry.kind === 'Namespace' ? { ...entry, object: withNameLabel(entry.object) } : entry
}

function fieldsOf(before: Entry, after: Entry): FieldChange[] {
  if (after.definition.hidesValues) return []
  const all = differences('', writtenPart(before), writtenPart(after))
  const wasBound = all.some(({ path, change }) => change === 'added' && /^spec\.(volumeName|claimRef)/.test(path))
  const fields = all
    .filter(({ path }) => LABELLED.includes(after.kind) || !path.startsWith('metadata.labels'))
    .filter(({ path, change }) => !(wasBound && change === 'added' && OF_BINDING.test(path)))
  const isGoing = after.object.metadata.deletionTimestamp && !before.object.metadata.deletionTimestamp
  return isGoing ? [{ path: 'metadata.deletionTimestamp', change: 'added' }, ...fields] : fields
}

/** Whether a controller has made the object for pods, with which it comes and goes. */
function followsPods({ kind, definition, object }: Entry): boolean {
  const owner = controllerOf(object.metadata)
  return owner !== undefined && (owner.kind === 'Pod' || kind === 'ResourceClaim' || 'controller' in definition)
}

function changeOf(before: Entry | undefined, after: Entry | undefined, isAssumed: boolean): Change[] {
  const entry = (after ?? before) as Entry
  const fields = before && after ? fieldsOf(before, after) : undefined
  const mayHinder = before ? after || entry.kind !== 'Namespace' : RESTRICTING.includes(entry.kind)
  if (fields?.length === 0 || (isAssumed && !mayHinder)) return []
  const type = fields ? 'changed' : after ? 'added' : 'removed'
  const title = titleOf(entry)
  const summary = fields ? `${title}: ${describeFields(fields)}` : `${title} ${isAssumed ? 'added, it seems' : type}`
  const { kind, metadata } = entry.object
  const [earlier, later] = before ? [[before], []] : [[], [entry]]
  return [
    {
      description: { type, kind, namespace: metadata.namespace, name: metadata.name, summary, fields },
      entry,
      isAssumed,
      isRoutine: isAssumed || (isRoutineKind(entry.kind) && !(fields && entry.kind === 'Namespace')),
      undo: mayHinder ? [{ stage: 'objects', run: (undoing) => undoing.swapObjects(earlier, later) }] : [],
    },
  ]
}

/** An object that only one reading has counts as removed only if the other lists its kind. */
export function objectChanges(before: Reading, after: Reading, turnover: NodeTurnover): Change[] {
  return after.cluster.registry.kinds.filter(isComparedAsObject).flatMap(({ id }) => {
    const [earlier, later] = [before.entriesOf(id), after.entriesOf(id)]
    return distinct([...earlier.keys(), ...later.keys()])
      .sort(compareText)
      .flatMap((key) => {
        const [old, fresh] = [earlier.get(key), later.get(key)].map((entry) => entry && asStored(entry))
        const entry = (fresh ?? old) as Entry
        if (followsPods(entry) || turnover.cameOrWent(nodeOfObject(entry)) || (!fresh && !after.lists(id))) return []
        // Every cluster has these, whether or not a dump does.
        if (id === 'PriorityClass' && Object.hasOwn(SYSTEM_PRIORITIES, key)) return []
        return changeOf(old, fresh, !old && !before.lists(id))
      })
  })
}
