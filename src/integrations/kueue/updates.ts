import type { Cluster } from '../../cluster/cluster.js'
import { own } from '../../kube/collections.js'
import { decodeApplied } from '../../kube/decode.js'
import type { Entry } from '../../kube/kinds.js'
import type { PodSpec, PodTemplate } from '../../kube/objects/pod.js'
import { areEqual } from '../../kube/overlay.js'
import { podSetsOf } from '../../kube/pod-templates.js'
import { valueAt, withValueAt } from '../../kube/shape-check.js'
import { type FieldPath, isSamePath } from '../../kube/source.js'
import type { Refusal } from '../../kube/validation/field.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import { Injectable, joined } from './injection.js'
import type { QueuedJob } from './jobs/queued-job.js'
import { SuspendedJob } from './jobs/suspended-job.js'
import { isKueues, MIN_PARALLELISM_ANNOTATION, PRIORITY_CLASS_LABEL, QUEUE_LABEL } from './labels.js'
import { podSetsIn, type QueuedPodSet } from './pod-sets.js'
import { isSuspended } from './scope.js'

// What Kueue makes of an update to an object that it manages.

/** The fields of a stored template that Kueue has written, each as a path and its value. */
function editsIn({ metadata, spec = {} }: PodTemplate, written: PodSpec, applied: PodTemplate): [FieldPath, unknown][] {
  const entries = (path: FieldPath, map: object | undefined, isEdit: (key: string) => boolean) =>
    Object.entries(map ?? {})
      .filter(([key]) => isEdit(key) && valueAt(applied, [...path, key]) === undefined)
      .map(([key, value]): [FieldPath, unknown] => [[...path, key], value])
  const items = <T>(field: 'tolerations' | 'schedulingGates', added: T[] = []): [FieldPath, unknown][] => {
    const own = (applied.spec?.[field] ?? []) as T[]
    const all = joined(own, added)
    return all.length > own.length ? [[['spec', field], all]] : []
  }
  return [
    ...entries(['metadata', 'labels'], metadata?.labels, isKueues),
    ...entries(['metadata', 'annotations'], metadata?.annotations, isKueues),
    ...entries(['spec', 'nodeSelector'], spec.nodeSelector, (key) => own(written.nodeSelector, key) === undefined),
    ...items(
      'tolerations',
      spec.tolerations?.filter((each) => !written.tolerations?.includes(each)),
    ),
    ...items(
      'schedulingGates',
      spec.schedulingGates?.filter(({ name }) => isKueues(name)),
    ),
  ]
}

/** The stored parallelism of a partly admitted Job, if the applied one is what it asked for in the first place. */
function admittedParallelism(applied: Entry, stored: Entry, job: QueuedJob | undefined): [FieldPath, unknown][] {
  if (applied.kind !== 'Job' || stored.kind !== 'Job' || !job?.podSets[0]?.minCount) return []
  const isAsBefore = applied.object.spec.parallelism === job.stored?.spec?.podSets?.[0]?.count
  return isAsBefore ? [[['spec', 'parallelism'], stored.object.spec.parallelism]] : []
}

/** An applied object with the fields that Kueue has written into the stored one's templates. */
export function keepingEdits(applied: Entry, stored: Entry, job: QueuedJob | undefined, cluster: Cluster): Entry {
  const { origin } = applied
  const storedSets = podSetsOf(stored)
  const ofTemplates = podSetsOf(applied).flatMap(({ path }) => {
    const position = storedSets.findIndex((each) => path && each.path && isSamePath(each.path, path))
    const [was, now] = [stored, applied].map(({ object }) => path && (valueAt(object, path) as PodTemplate | undefined))
    if (!path || !was || !now || position < 0) return []
    const { spec = {} } = was
    const recorded = job?.stored?.spec?.podSets?.find(({ name }) => name === job.podSets[position]?.name)?.template
      ?.spec
    const wasInjected = job && (job instanceof SuspendedJob ? job.wasInjected : path.length === 0)
    const written = wasInjected ? cluster.part(Injectable).removedFrom(spec, recorded ?? {}) : spec
    return editsIn(was, written, now).map(([field, value]): [FieldPath, unknown] => [[...path, ...field], value])
  })
  const edits = [...ofTemplates, ...admittedParallelism(applied, stored, job)]
  if (!origin || origin.isStripped || edits.length === 0) return applied
  const written = edits.reduce((object, [path, value]) => withValueAt(object, path, value), origin.written)
  const decoded = decodeApplied(
    { value: written, source: origin.source },
    cluster.registry,
    applied.object.metadata.namespace,
  )
  return { ...decoded, origin: { ...origin, written } }
}

/** Whether an update changes what an object asks of its queue. */
export function asksForOtherQuota(before: Entry, after: Entry, cluster: Cluster): boolean {
  const asked = (entry: Entry) =>
    podSetsIn(entry, cluster).map(({ count, requests }) => [count, Object.fromEntries(requests)])
  return !areEqual(asked(before), asked(after))
}

function labelRefusals(stored: Entry, merged: Entry, isRunning: boolean): Refusal[] {
  const refuse = (key: string, message: string) => [{ path: ['metadata', 'labels', key], message: `Kueue ${message}` }]
  const [[wasQueue, wasClass], [queue, priorityClass]] = [stored, merged].map(({ object: { metadata } }) =>
    [QUEUE_LABEL, PRIORITY_CLASS_LABEL].map((key) => own(metadata.labels, key)),
  ) as [string[], string[]]
  if (isRunning && wasQueue !== queue) return refuse(QUEUE_LABEL, 'does not let a running workload change its queue')
  if (wasClass && !priorityClass) return refuse(PRIORITY_CLASS_LABEL, 'does not let a workload lose its priority class')
  return isRunning && !wasClass && priorityClass
    ? refuse(PRIORITY_CLASS_LABEL, 'does not let a running workload gain a priority class')
    : []
}

/** What Kueue's webhook refuses in an update of a suspended job. A job that it holds is suspended. */
export function jobRefusals(stored: Entry, merged: Entry, workload: Workload): Refusal[] {
  const isRunning = !workload.isHeld && workload.active > 0 && !isSuspended(merged)
  const [was, now] = [stored, merged].map(({ object }) => valueAt(object, ['spec', 'parallelism']))
  if (isRunning && was !== now && own(stored.object.metadata.annotations, MIN_PARALLELISM_ANNOTATION))
    return [
      {
        path: ['spec', 'parallelism'],
        message: 'Kueue does not let it change while a Job with job-min-parallelism runs',
      },
    ]
  return labelRefusals(stored, merged, isRunning)
}

/** With its requests, these make a pod of a group what its Workload has reserved quota for. */
const FIXED_FIELDS = [
  'nodeSelector',
  'affinity',
  'tolerations',
  'topologySpreadConstraints',
  'runtimeClassName',
  'resourceClaims',
] as const

function changedField(was: QueuedPodSet | undefined, now: QueuedPodSet | undefined): string | undefined {
  if (!areEqual(Object.fromEntries(was?.requests ?? []), Object.fromEntries(now?.requests ?? []))) return 'requests'
  const unlessEmpty = (value: object | string = '') => (Object.keys(value).length > 0 ? value : undefined)
  return FIXED_FIELDS.find((field) => !areEqual(unlessEmpty(was?.spec[field]), unlessEmpty(now?.spec[field])))
}

/** What Kueue's webhook refuses in an update of a Deployment, StatefulSet or LeaderWorkerSet. */
export function gatedRefusals(stored: Entry, merged: Entry, workload: Workload, cluster: Cluster): Refusal[] {
  if (!own(merged.object.metadata.labels, QUEUE_LABEL))
    return [{ path: ['metadata', 'labels', QUEUE_LABEL], message: 'Kueue does not let a workload leave its queue' }]
  const ofLabels = labelRefusals(stored, merged, workload.available > 0)
  if (stored.kind === 'Deployment' || ofLabels.length > 0) return ofLabels
  const [was = [], now = []] = [stored, merged].map((entry) => podSetsIn(entry, cluster))
  const [from, to] = [was[0]?.count, now[0]?.count]
  if (stored.kind === 'StatefulSet' && from && to && from !== to)
    return [{ path: ['spec', 'replicas'], message: 'Kueue lets a StatefulSet be scaled only to zero or from zero' }]
  return podSetsOf(merged).flatMap(({ path }, position) => {
    const field = changedField(was[position], now[position])
    const message = `Kueue does not let the ${field} of a ${stored.object.kind}'s pods change`
    return path && field ? { path, message } : []
  })
}
