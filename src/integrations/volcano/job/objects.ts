import { claimFrom } from '../../../cluster/volumes/claims.js'
import type { Metadata } from '../../../kube/objects/meta.js'
import { podGroupSpecOf } from './group.js'
import { pluginsOf } from './plugins.js'
import type { JobState } from './state.js'

// The objects other than pods that Volcano's controller creates for a Job.

/** An object that the controller makes for a job, besides its pods and its PodGroup. */
interface Companion {
  readonly apiVersion: string
  readonly kind: string
  readonly metadata: Metadata
}

function metadataFor({ namespace, owner }: JobState, name: string): Metadata {
  return { name, namespace, ownerReferences: [owner] }
}

/** The claims that the job mounts, each once. New claims are numbered, where Volcano gives them a random suffix. */
export function claimsOf({ name, spec: { volumes = [] } }: JobState) {
  const claims = volumes.map(({ mountPath = '', volumeClaimName, volumeClaim }, position) => ({
    mountPath,
    claimName: volumeClaimName || `${name}-pvc-${position}`,
    template: volumeClaimName ? undefined : volumeClaim,
  }))
  return claims.filter((claim) => claim === claims.find(({ claimName }) => claimName === claim.claimName))
}

/**
 * A claim that the job names and that does not exist. If the dump has no claims at all, none counts as missing, and the
 * volume plugins say that they cannot tell.
 */
export function missingClaimOf(job: JobState): string | undefined {
  const { objects, coverage } = job.deps.cluster
  const isMissing = (name: string) =>
    !objects.get('PersistentVolumeClaim', name, job.namespace) && coverage.isComplete('PersistentVolumeClaim')
  return claimsOf(job).find(({ claimName, template }) => !template && isMissing(claimName))?.claimName
}

/** The job's new claims, and the objects that its plugins create. */
function companionsOf(job: JobState): Companion[] {
  const claims = claimsOf(job).flatMap(({ claimName, template }) =>
    template ? [claimFrom({ spec: template }, metadataFor(job, claimName), job.deps.cluster.objects)] : [],
  )
  const made = pluginsOf(job).flatMap(({ plugin, context }) => plugin.objects?.(context) ?? [])
  return [
    ...claims,
    ...made.map(({ apiVersion, kind, name, ...rest }) => ({
      apiVersion,
      kind,
      metadata: metadataFor(job, name),
      ...rest,
    })),
  ]
}

/** Stores the companions that do not exist yet. Pods mount them, and the Service affects how pods are spread. */
export function storeCompanions(job: JobState): void {
  const { cluster, api } = job.deps
  for (const object of companionsOf(job)) {
    if (!cluster.objects.get(cluster.registry.find(object).id, object.metadata.name, job.namespace)) api.create(object)
  }
}

/** All that the controller has made for a job besides its pods. */
export function objectsOf(job: JobState): object[] {
  const { gang, spec, deps } = job
  if (!gang.spec) return []
  const group = {
    apiVersion: 'scheduling.volcano.sh/v1beta1',
    kind: 'PodGroup',
    metadata: { ...metadataFor(job, gang.group.name), labels: job.metadata.labels },
    spec: podGroupSpecOf(spec, deps.cluster.objects),
    status: { phase: gang.phase },
  }
  return [group, ...companionsOf(job)]
}
