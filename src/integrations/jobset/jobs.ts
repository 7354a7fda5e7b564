import { own, sumOf } from '../../kube/collections.js'
import { digest } from '../../kube/digest.js'
import type { PodSet } from '../../kube/kinds.js'
import type { Labels } from '../../kube/objects/meta.js'
import {
  allContainers,
  type ClaimTemplate,
  type PodSpec,
  type PodTemplate,
  type Volume,
} from '../../kube/objects/pod.js'
import type { JobObject } from '../../kube/objects/workloads.js'
import { areEqual } from '../../kube/overlay.js'
import { valueAt } from '../../kube/shape-check.js'
import type { FieldPath } from '../../kube/source.js'
import {
  EXCLUSIVE_ANNOTATION,
  JOB_INDEX_LABEL,
  JOB_KEY_LABEL,
  type JobSetObject,
  type JobSetSpec,
  LABEL_PREFIX,
  NAME_LABEL,
  NODE_SELECTOR_ANNOTATION,
  REPLICATED_JOB_LABEL,
  type ReplicatedJob,
  replicatedJobsOf,
} from './objects.js'

// The Jobs that a JobSet asks for.

export function replicasOf({ replicas = 1 }: ReplicatedJob): number {
  return replicas
}

export function jobNameOf(set: { readonly name: string }, { name }: ReplicatedJob, index: number): string {
  return `${set.name}-${name}-${index}`
}

export function jobKeyOf(namespace: string | undefined, jobName: string): string {
  return digest(`${namespace}/${jobName}`)
}

/** How many pods each of its Jobs runs at a time. */
export function podsPerJob({ template }: ReplicatedJob): number {
  const { parallelism = 1, completions = parallelism } = template?.spec ?? {}
  return Math.min(parallelism, completions)
}

/** The pod sets of a JobSet's spec, which an object has at `at`. */
export function podSetsOfJobs(spec: JobSetSpec | undefined, at: FieldPath): PodSet[] {
  return (spec?.replicatedJobs ?? []).map((each, position) => ({
    path: [...at, 'replicatedJobs', position, 'template', 'spec', 'template'],
    count: replicasOf(each) * podsPerJob(each),
    countPath: [...at, 'replicatedJobs', position, 'replicas'],
    title: `replicated job ${each.name}`,
    includes: ({ labels }) => own(labels, REPLICATED_JOB_LABEL) === each.name,
  }))
}

/** A replicated job with what the webhook fills in. */
export function withDefaults(replicatedJob: ReplicatedJob): ReplicatedJob {
  const { template } = replicatedJob
  const pod = template?.spec?.template
  const podSpec = { ...pod?.spec, restartPolicy: pod?.spec?.restartPolicy || 'OnFailure' }
  const completionMode = template?.spec?.completionMode ?? 'Indexed'
  const spec = { ...template?.spec, completionMode, template: { ...pod, spec: podSpec } }
  return { ...replicatedJob, template: { ...template, spec } }
}

function labelsOf(set: JobSetObject, replicatedJob: ReplicatedJob, index: number, restarts: number): Labels {
  const { metadata } = set
  const { name, groupName = 'default' } = replicatedJob
  const all = replicatedJobsOf(set)
  const group = all.filter((each) => (each.groupName ?? 'default') === groupName)
  const indexIn = (list: ReplicatedJob[]) => index + sumOf(list.slice(0, list.indexOf(replicatedJob)), replicasOf)
  const further = {
    'restart-attempt': restarts,
    'replicatedjob-replicas': replicasOf(replicatedJob),
    'global-replicas': sumOf(all, replicasOf),
    'job-global-index': indexIn(all),
    'group-name': groupName,
    'group-replicas': sumOf(group, replicasOf),
    'job-group-index': indexIn(group),
  }
  return {
    [NAME_LABEL]: metadata.name,
    [REPLICATED_JOB_LABEL]: name,
    [JOB_INDEX_LABEL]: String(index),
    [JOB_KEY_LABEL]: jobKeyOf(metadata.namespace, jobNameOf(metadata, replicatedJob, index)),
    ...Object.fromEntries(Object.entries(further).map(([key, value]) => [LABEL_PREFIX + key, String(value)])),
  }
}

/** The annotations that ask for exclusive placement. Those of a replicated job go before the JobSet's. */
export function exclusivePlacementOf(set: JobSetObject, { template }: ReplicatedJob): Labels {
  const asking = [set.metadata.annotations, template?.metadata?.annotations].filter(
    (annotations) => own(annotations, EXCLUSIVE_ANNOTATION) !== undefined,
  )
  const entries = asking.flatMap((annotations) => Object.entries(annotations ?? {}))
  return Object.fromEntries(entries.filter(([key]) => key === EXCLUSIVE_ANNOTATION || key === NODE_SELECTOR_ANNOTATION))
}

/** The spec of a pod that goes only to the nodes which somebody has labelled and tainted for its Job. */
function onOwnNodes(spec: PodSpec, namespace: string | undefined, jobName: string): PodSpec {
  const toleration = { key: `alpha.${LABEL_PREFIX}no-schedule`, operator: 'Exists', effect: 'NoSchedule' }
  return {
    ...spec,
    nodeSelector: { ...spec.nodeSelector, [`alpha.${LABEL_PREFIX}namespaced-job`]: `${namespace}_${jobName}` },
    tolerations: [...(spec.tolerations ?? []), toleration],
  }
}

/** A claim that all Jobs of a JobSet share. */
export interface SharedClaim {
  readonly volumeName: string
  readonly claimName: string
  readonly template: ClaimTemplate
  readonly isRetained: boolean
}

export function sharedClaimsOf({ metadata, spec }: JobSetObject): SharedClaim[] {
  return (spec?.volumeClaimPolicies ?? []).flatMap(({ templates = [], retentionPolicy }) =>
    templates.map((template) => {
      const volumeName = template.metadata?.name ?? ''
      const isRetained = retentionPolicy?.whenDeleted === 'Retain'
      return { volumeName, claimName: `${volumeName}-${metadata.name}`, template, isRetained }
    }),
  )
}

/** A stored template has lost its volume mounts, so those of an `earlier` Job of the name count too. */
function withSharedClaims(spec: PodSpec, set: JobSetObject, earlier: PodSpec | undefined): PodSpec {
  const mounts = allContainers(spec).flatMap((each) => (valueAt(each, ['volumeMounts']) ?? []) as Volume[])
  const names = [...mounts, ...(earlier?.volumes ?? [])].map(({ name }) => name)
  const added = sharedClaimsOf(set)
    .filter(({ volumeName }) => names.includes(volumeName))
    .map(({ volumeName, claimName }) => ({ name: volumeName, persistentVolumeClaim: { claimName } }))
  return added.length > 0 ? { ...spec, volumes: [...(spec.volumes ?? []), ...added] } : spec
}

interface Attempt {
  readonly restarts: number
  /** The pod spec of the Job that this one takes the place of. */
  readonly earlier?: PodSpec | undefined
}

/** One Job of a replicated job, without its owner. */
export function jobOf(set: JobSetObject, replicatedJob: ReplicatedJob, index: number, attempt: Attempt): JobObject {
  const { namespace } = set.metadata
  const name = jobNameOf(set.metadata, replicatedJob, index)
  const { metadata, spec: { template: pod, ...written } = {} } = withDefaults(replicatedJob).template ?? {}
  const labels = labelsOf(set, replicatedJob, index, attempt.restarts)
  const placement = exclusivePlacementOf(set, replicatedJob)
  const podSpec = withSharedClaims(pod?.spec ?? {}, set, attempt.earlier)
  const template = {
    metadata: {
      labels: { ...pod?.metadata?.labels, ...labels },
      annotations: { ...pod?.metadata?.annotations, ...placement },
    },
    spec: NODE_SELECTOR_ANNOTATION in placement ? onOwnNodes(podSpec, namespace, name) : podSpec,
  }
  // With neither count given, the API server makes both 1.
  const completions = written.completions ?? (written.parallelism === undefined ? 1 : undefined)
  return {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: {
      name,
      namespace,
      labels: { ...metadata?.labels, ...labels },
      annotations: { ...metadata?.annotations, ...placement },
    },
    spec: { ...written, completions, suspend: false, template },
  }
}

/** The template of a Job that is resumed. It gains what the JobSet's was given meanwhile, and loses nothing. */
export function resumed({ metadata, spec }: PodTemplate, fresh: PodTemplate): PodTemplate {
  const joined = <T>(old: T[] = [], added: T[] = []) => [
    ...old,
    ...added.filter((item) => !old.some((each) => areEqual(each, item))),
  ]
  const written = Object.entries(fresh.metadata?.labels ?? {}).filter(([key]) => !key.startsWith(LABEL_PREFIX))
  return {
    metadata: { ...metadata, labels: { ...metadata?.labels, ...Object.fromEntries(written) } },
    spec: {
      ...spec,
      nodeSelector: { ...spec?.nodeSelector, ...fresh.spec?.nodeSelector },
      tolerations: joined(spec?.tolerations, fresh.spec?.tolerations),
      schedulingGates: joined(spec?.schedulingGates, fresh.spec?.schedulingGates),
    },
  }
}
