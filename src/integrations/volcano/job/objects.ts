import { claimFrom } from '../../../cluster/volumes/claims.js'
import type { Metadata } from '../../../kube/objects/meta.js'
import { podGroupSpecOf } from './group.js'
import { pluginsOf } from './plugins.js'
import type { JobState } from './state.js'

/** An object that the controller makes for a job, besides its pods and its PodGroup. */
interface Companion {
  readonly apiVersion: string
  readonly kind: string
  readonly metadata: Metadata
}

function metadataFor({ namespace, owner }: JobState, name: string): Metadata {
  return { name, namespace, ownerReferences: [owner] }
}

/** The real names of new claims end at random. A claim that is named twice is mounted once. */
export function claimsOf({ name, spec: { volumes = [] } }: JobState) {
  const claims = volumes.map(({ mountPath = '', volumeClaimName, volumeClaim }, position) => ({
    mountPath,
    claimName: volumeClaimName || `${name}-pvc-${position}`,
    template: volumeClaimName ? undefined : volumeClaim,
  }))
  return claims.filter((claim) => claim === claims.find(({ claimName }) => claimName === claim.claimName))
}

/** A dump without any claims is left to the volume plugins, which say that they cannot tell. */
export function missingClaimOf(job: JobState): string | undefined {
  const { objects, coverage } = job.deps.cluster
  const isMissing = (name: string) =>
    !objects.get('PersistentVolumeClaim', name, job.namespace) && coverage.isComplete('PersistentVolumeClaim')
  return claimsOf(job).find(({ claimName, template }) => !template && isMissing(claimName))?.claimName
}

/** The claims, and what the plugins make. */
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

/** Pods mount them, and the Service makes them spread. */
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
