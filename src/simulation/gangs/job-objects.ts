import { claimFrom } from '../../cluster/volumes/claims.js'
import { type Entry, kindOf } from '../../kube/kinds.js'
import type { Metadata } from '../../kube/objects/meta.js'
import { podGroupSpecOf } from './job-group.js'
import { pluginsOf } from './job-plugins.js'
import type { VolcanoJob } from './volcano-job.js'

interface Companion {
  readonly apiVersion: string
  readonly kind: string
  readonly metadata: Metadata
}

function metadataFor({ namespace, owner }: VolcanoJob, name: string): Metadata {
  return { name, namespace, ownerReferences: [owner] }
}

/** The real names of new claims end at random. A claim that is named twice is mounted once. */
export function claimsOf({ name, spec: { volumes = [] } }: VolcanoJob) {
  const claims = volumes.map(({ mountPath = '', volumeClaimName, volumeClaim }, position) => ({
    mountPath,
    claimName: volumeClaimName || `${name}-pvc-${position}`,
    template: volumeClaimName ? undefined : volumeClaim,
  }))
  return claims.filter((claim) => claim === claims.find(({ claimName }) => claimName === claim.claimName))
}

/** A dump without any claims is left to the volume plugins, which say that they cannot tell. */
export function missingClaimOf(job: VolcanoJob): string | undefined {
  const { objects, coverage } = job.sim.cluster
  const isMissing = (name: string) =>
    !objects.get('PersistentVolumeClaim', name, job.namespace) && coverage.isComplete('PersistentVolumeClaim')
  return claimsOf(job).find(({ claimName, template }) => !template && isMissing(claimName))?.claimName
}

/** The claims, and what the plugins make. */
function companionsOf(job: VolcanoJob): Companion[] {
  const claims = claimsOf(job).flatMap(({ claimName, template }) =>
    template ? [claimFrom({ spec: template }, metadataFor(job, claimName), job.sim.cluster.objects)] : [],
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
export function storeCompanions(job: VolcanoJob): void {
  const { cluster, controllers } = job.sim
  for (const object of companionsOf(job)) {
    const entry = { kind: kindOf(object.apiVersion, object.kind), object } as Entry
    if (entry.kind === 'Other' || cluster.objects.get(entry.kind, object.metadata.name, job.namespace)) continue
    cluster.objects.put(entry)
    for (const controller of controllers) controller.objectChanged?.(undefined, entry)
  }
}

/** All that the controller has made for a job besides its pods. */
export function objectsOf(job: VolcanoJob): object[] {
  const { gang, spec, sim } = job
  if (!gang.terms) return []
  const group = {
    apiVersion: 'scheduling.volcano.sh/v1beta1',
    kind: 'PodGroup',
    metadata: { ...metadataFor(job, gang.group.name), labels: job.metadata.labels },
    spec: podGroupSpecOf(spec, sim.cluster.objects),
    status: { phase: gang.phase },
  }
  return [group, ...companionsOf(job)]
}
