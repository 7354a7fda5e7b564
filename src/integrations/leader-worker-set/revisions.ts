import { own } from '../../kube/collections.js'
import type { Entry, PodSet } from '../../kube/kinds.js'
import type { Labels } from '../../kube/objects/meta.js'
import type { PodTemplate } from '../../kube/objects/pod.js'
import { areEqual } from '../../kube/overlay.js'
import { couldHaveMade, Template } from '../../kube/template.js'
import type { Comparison } from '../../kube/template-digests.js'
import {
  EXCLUSIVE_ANNOTATION,
  type LeaderWorkerSetObject,
  NAME_LABEL,
  REVISION_LABEL,
  replicasOf,
  SIZE_ANNOTATION,
  SUBGROUP_EXCLUSIVE_ANNOTATION,
  SUBGROUP_SIZE_ANNOTATION,
  SUBGROUP_TYPE_ANNOTATION,
  sizeOf,
  WORKER_INDEX_LABEL,
} from './objects.js'

// The templates of a LeaderWorkerSet's groups, and what counts as a new revision of them.

const AT = ['spec', 'leaderWorkerTemplate']

export function podSetsOfGroups(object: LeaderWorkerSetObject): PodSet[] {
  const [replicas, size] = [replicasOf(object), sizeOf(object)]
  const [path, countPath] = [
    [...AT, 'workerTemplate'],
    ['spec', 'replicas'],
  ]
  if (!object.spec.leaderWorkerTemplate.leaderTemplate) return [{ path, countPath, count: replicas * size }]
  const isLeader: PodSet['includes'] = ({ labels }) => own(labels, WORKER_INDEX_LABEL) === '0'
  return [
    { path: [...AT, 'leaderTemplate'], countPath, count: replicas, title: 'leader', includes: isLeader },
    { path, countPath, count: replicas * (size - 1), title: 'worker', includes: (pod) => !isLeader(pod) },
  ]
}

/** The two templates of a group. */
export interface GroupTemplates {
  readonly leader: Template
  readonly worker: Template
}

/** One revision of the groups. Its leader's template is that of the leaders' StatefulSet. */
export interface GroupRevision extends GroupTemplates {
  /** The value of the revision label. */
  readonly key: string
  /** The object that it was made of. Absent for one that only the StatefulSets of the input show. */
  readonly entry?: Entry<'LeaderWorkerSet'> | undefined
}

export function templatesOf(entry: Entry<'LeaderWorkerSet'>): GroupTemplates {
  const [leader, worker = leader] = Template.allOf(entry) as [Template, Template?]
  return { leader, worker }
}

/** What the controller tells its pod webhook. */
export function podAnnotationsOf(object: LeaderWorkerSetObject): Labels {
  const { annotations } = object.metadata
  const policy = object.spec.leaderWorkerTemplate.subGroupPolicy
  const all = {
    [SIZE_ANNOTATION]: String(sizeOf(object)),
    [EXCLUSIVE_ANNOTATION]: own(annotations, EXCLUSIVE_ANNOTATION),
    [SUBGROUP_SIZE_ANNOTATION]: policy && String(policy.subGroupSize),
    [SUBGROUP_TYPE_ANNOTATION]: policy && (policy.subGroupPolicyType ?? 'LeaderWorker'),
    [SUBGROUP_EXCLUSIVE_ANNOTATION]: policy && own(annotations, SUBGROUP_EXCLUSIVE_ANNOTATION),
  }
  return Object.fromEntries(Object.entries(all).flatMap(([key, value]) => (value ? [[key, value]] : [])))
}

export function withMetadata({ metadata, spec }: PodTemplate, labels: Labels, annotations: Labels): PodTemplate {
  return {
    metadata: { labels: { ...metadata?.labels, ...labels }, annotations: { ...metadata?.annotations, ...annotations } },
    spec,
  }
}

export function revisionOf(entry: Entry<'LeaderWorkerSet'>, key: string): GroupRevision {
  const { leader, worker } = templatesOf(entry)
  const labels = { [NAME_LABEL]: entry.object.metadata.name, [WORKER_INDEX_LABEL]: '0', [REVISION_LABEL]: key }
  const template = withMetadata(leader.object, labels, podAnnotationsOf(entry.object))
  return { key, entry, worker, leader: new Template(template, leader.digests) }
}

/** The rest of what a revision records. A change to any of it replaces every group. */
function settingsOf(object: LeaderWorkerSetObject): unknown {
  const { leaderWorkerTemplate, networkConfig } = object.spec
  const {
    restartPolicy = 'RecreateGroupOnPodRestart',
    subGroupPolicy,
    volumeClaimTemplates = [],
  } = leaderWorkerTemplate
  return [
    sizeOf(object),
    leaderWorkerTemplate.leaderTemplate !== undefined,
    restartPolicy === 'Default' ? 'None' : restartPolicy,
    subGroupPolicy?.subGroupPolicyType ?? 'LeaderWorker',
    volumeClaimTemplates.map(({ metadata }) => metadata?.name),
    networkConfig?.subdomainPolicy ?? 'Shared',
  ]
}

function worstOf(comparisons: readonly Comparison[]): Comparison {
  return comparisons.includes('changed') ? 'changed' : comparisons.includes('unknown') ? 'unknown' : 'same'
}

/** Compares a written template with that of a StatefulSet, to which the controller has added. */
function compareWithStored(stored: Template, written: Template): Comparison {
  const labels = Object.entries(written.object.metadata?.labels ?? {})
  if (labels.some(([key, value]) => own(stored.object.metadata?.labels, key) !== value)) return 'changed'
  const comparison = stored.compareSpec(written)
  const followsLeader =
    own(stored.object.metadata?.annotations, EXCLUSIVE_ANNOTATION) && stored.object.spec?.nodeSelector
  return comparison === 'changed' && followsLeader && couldHaveMade(written.object, stored.object.spec ?? {})
    ? 'unknown'
    : comparison
}

/** Whether an object asks for other groups than those of a revision. */
export function compareWith(revision: GroupRevision, entry: Entry<'LeaderWorkerSet'>): Comparison {
  const now = templatesOf(entry)
  if (revision.entry) {
    if (!areEqual(settingsOf(revision.entry.object), settingsOf(entry.object))) return 'changed'
    const was = templatesOf(revision.entry)
    // Scaling leaves the templates as they are, however little is known of them.
    const compare = (old: Template, fresh: Template) => (old.object === fresh.object ? 'same' : old.compare(fresh))
    return worstOf([compare(was.leader, now.leader), compare(was.worker, now.worker)])
  }
  const size = own(revision.leader.object.metadata?.annotations, SIZE_ANNOTATION)
  if (size !== undefined && Number(size) !== sizeOf(entry.object)) return 'changed'
  const ofLeader = compareWithStored(revision.leader, now.leader)
  const hasOwnWorkers = now.worker !== now.leader && sizeOf(entry.object) > 1
  return hasOwnWorkers ? worstOf([ofLeader, compareWithStored(revision.worker, now.worker)]) : ofLeader
}
