import { isMirror, type Pod } from '../../cluster/pod.js'
import { distinct, sumOf } from '../../kube/collections.js'
import { keyOf } from '../../kube/objects/meta.js'
import { isExtendedResource } from '../../kube/requests.js'
import { plural } from '../../kube/wording.js'
import { targetOf } from '../../simulation/workloads/daemon-pods.js'
import { describeRoom } from '../changes/room.js'
import type { ClusterChange } from '../results.js'
import { type Change, describeFields } from './change.js'
import type { OwnerHistory } from './history.js'
import type { Readings } from './reading.js'
import { EarlierShapes, podDifferences } from './templates.js'
import type { Undoing } from './undoing.js'

// What has changed in each workload: that it exists, its size, its pods' requests and rules, and where they run.

function changeOf(
  history: OwnerHistory,
  type: ClusterChange['type'],
  words: string,
  rest: Omit<Change, 'description'>,
) {
  const nodes = distinct(rest.pods?.flatMap(({ node }) => node?.name ?? []) ?? [])
  return { description: { type, ...history.identity, summary: history.title + words }, history, nodes, ...rest }
}

/** " (+12 cpu, +24Gi memory)" */
function describeRequests(pods: readonly Pod[]): string {
  const resources = distinct(pods.flatMap(({ shape }) => [...shape.demands.requests.keys()]))
  const amounts = ['cpu', 'memory', ...resources.filter(isExtendedResource).sort()].flatMap((resource) => {
    const amount = sumOf(pods, ({ shape }) => shape.demands.requests.get(resource) ?? 0)
    return amount > 0 ? `${describeRoom(resource, amount)} ${resource}` : []
  })
  return amounts.length > 0 ? ` (+${amounts.join(', +')})` : ''
}

function growth(history: OwnerHistory, type: ClusterChange['type'], words: string, pods: readonly Pod[]): Change {
  const undo: Change['undo'] = [{ stage: 'pods', run: (undoing) => undoing.removePods(pods) }]
  return changeOf(history, type, words + describeRequests(pods), { pods, undo, isRoutine: type === 'rollout' })
}

function shrinkage(history: OwnerHistory, type: ClusterChange['type'], words: string, count: number): Change {
  const run = (undoing: Undoing) => {
    for (let restored = 0; restored < count; restored++) {
      const vacancy = undoing.takeVacancy(history)
      if (!vacancy) return
      undoing.restorePod(vacancy.earlier)
    }
  }
  return changeOf(history, type, words, { undo: [{ stage: 'old pods', run }] })
}

/** A workload that only one reading has. Its owner may be in both, as a CronJob is between its Jobs. */
function existence(history: OwnerHistory, [before, after]: Readings): Change[] {
  const { key, pods, desired } = history.owner
  const other = history.after ? before : after
  const isProven = other.lists(key.kind) || (pods.length > 0 && other.lists('Pod'))
  const hasStayed = other.entriesOf(key.kind).has(keyOf(key))
  if (!isProven || Math.max(desired, pods.length) === 0) return []
  const size = plural(Math.max(desired, pods.length), 'pod')
  const withSize = key.kind === 'Pod' ? '' : `, with ${size}`
  if (history.after) return [growth(history, 'added', hasStayed ? ` started ${size}` : ` added${withSize}`, pods)]
  return [shrinkage(history, 'removed', hasStayed ? ` ended ${size}` : ` removed${withSize}`, pods.length)]
}

function size(history: OwnerHistory): Change[] {
  const { before, after, arrived, isDaemon } = history
  // A DaemonSet's size follows from the nodes.
  if (!before || !after || isDaemon) return []
  const byPods = before.isInferred || after.isInferred
  const [from, to] = byPods ? [before.pods.length, after.pods.length] : [before.desired, after.desired]
  const surge = Math.max(0, Math.max(0, after.pods.length - to) - Math.max(0, before.pods.length - from))
  const newestFirst = [...arrived, ...after.pending].reverse()
  const added = newestFirst.slice(surge, surge + Math.max(0, Math.min(to - from, after.pods.length - surge - from)))
  const words = ` scaled from ${from} to ${to}`
  // A quota may refuse the extra pod of a rollout, which then does not exist.
  const isRefusedSurge = after.unmadeCount > 0 && after.pods.length >= to && before.unmadeCount === 0
  const rollsOut = ` rolls out, which takes ${plural(Math.max(1, surge), 'extra pod')}`
  return [
    ...(to > from ? [growth(history, 'scaled', words, added)] : []),
    ...(to < from ? [shrinkage(history, 'scaled', words, from - to)] : []),
    ...(surge > 0 || isRefusedSurge ? [growth(history, 'rollout', rollsOut, newestFirst.slice(0, surge))] : []),
  ]
}

/** The changed object that admission has put into a workload's new pods, if there is one. */
function admittedThrough({ owner }: OwnerHistory, objects: readonly Change[]): Change | undefined {
  const spec = owner.pods.at(-1)?.shape.spec
  return objects.find(({ entry, isAssumed, description: { namespace, name } }) => {
    if (entry?.kind === 'LimitRange') return namespace === owner.namespace && !isAssumed
    return entry?.kind === 'RuntimeClass' && name === spec?.runtimeClassName
  })
}

function template(history: OwnerHistory, readings: Readings, objects: readonly Change[]): Change[] {
  const { fields, isWritten, bearsOnPlacement } = podDifferences(history, readings)
  if (fields.length === 0) return []
  const { pods } = history.owner
  const shapes = new EarlierShapes(history, readings[0])
  const targets = new Set(history.isDaemon ? history.before?.pods.map(targetOf) : [])
  const isOnFurtherNode = (pod: Pod) =>
    history.isDaemon && !targets.has(targetOf(pod)) && readings[0].cluster.nodesByName.has(targetOf(pod))
  const run = (undoing: Undoing) => {
    if (isWritten) undoing.removePods(pods.filter(isOnFurtherNode))
    for (const pod of pods) {
      const shape = pod.gone ? undefined : shapes.of(pod)
      if (shape) undoing.cluster.reshape(pod, shape)
    }
  }
  const undo: Change['undo'] = [{ stage: 'pods', run }]
  const policy = isWritten ? undefined : admittedThrough(history, objects)
  if (
    policy &&
    fields.every(({ path }) => path.startsWith('spec.resources') || policy.entry?.kind === 'RuntimeClass')
  ) {
    policy.undo.push(...undo)
    return []
  }
  const words = `${isWritten ? ':' : ' has pods with'} ${describeFields(fields)}`
  const isRoutine = !bearsOnPlacement
  const change = changeOf(history, 'template', words, { pods, undo, isRoutine })
  return [{ ...change, description: { ...change.description, fields } }]
}

function moves(history: OwnerHistory): Change[] {
  const { before, arrived, left, isDaemon } = history
  if (!before || isDaemon || arrived.length === 0 || (left.length === 0 && before.pending.length === 0)) return []
  const run = (undoing: Undoing) => {
    for (const pod of arrived) if (!pod.gone) undoing.movePod(pod, undoing.takeVacancy(history)?.node)
  }
  const words = ` has ${plural(arrived.length, 'pod')} on other nodes than before`
  return [changeOf(history, 'moved', words, { pods: arrived, isRoutine: true, undo: [{ stage: 'moves', run }] })]
}

function readiness(history: OwnerHistory): Change[] {
  const placed = history.owner.pods.filter(({ node }) => node)
  const isReady = ({ ready }: Pod) => ready
  if (placed.length === 0 || placed.some(isReady) || !history.before?.pods.some(isReady)) return []
  const run = (undoing: Undoing) => {
    for (const pod of placed) undoing.setReady(pod, true)
  }
  return [changeOf(history, 'not-ready', ' has no Ready pod', { isRoutine: true, undo: [{ stage: 'pods', run }] })]
}

/** `objects` are the changes to other objects. One that admission has put into pods gets their undoing as well. */
export function workloadChanges(
  histories: readonly OwnerHistory[],
  readings: Readings,
  objects: readonly Change[],
): Change[] {
  const policies = objects.filter(({ entry }) => entry?.kind === 'LimitRange' || entry?.kind === 'RuntimeClass')
  return histories.flatMap((history) => {
    // A static pod comes and goes with its node.
    if (history.owner.pods.some(isMirror)) return []
    if (!history.before || !history.after) return existence(history, readings)
    return [...template(history, readings, policies), ...size(history), ...readiness(history), ...moves(history)]
  })
}
