import type { Cluster } from '../../cluster/cluster.js'
import { RETAKE_SNAPSHOT } from '../../cluster/coverage.js'
import { classNameOf, requestedBytes } from '../../cluster/volumes/claims.js'
import { type Entry, objectKeyOf } from '../../kube/kinds.js'
import type { Caveat } from '../../kube/notes.js'
import { keyOf } from '../../kube/objects/meta.js'
import type { VolumeClaimObject } from '../../kube/objects/storage.js'
import { checkSecurityLabels } from '../../kube/pod-security/policy.js'
import type { FieldPath } from '../../kube/source.js'
import { Field, type Refusal } from '../../kube/validation/field.js'
import { claimLimitViolation } from './limit-range.js'
import { quotaRuling } from './object-quota.js'
import type { QuotaDemand } from './quota-rules.js'
import { ADMITTED, type Ruling } from './ruling.js'

// The admission plugins that judge an applied object by the rest of the cluster. Pods have `pod-policy.ts`.

const CLAIM_SIZE = ['spec', 'resources', 'requests', 'storage']

/** The PersistentVolumeClaimResize plugin: only a StorageClass that says so lets a claim grow. */
function expansionRuling(claim: VolumeClaimObject, stored: VolumeClaimObject, { objects, coverage }: Cluster): Ruling {
  if (requestedBytes(claim) <= requestedBytes(stored)) return ADMITTED
  const name = classNameOf(stored)
  if (!name) return { refusal: 'cannot grow, since the claim has no StorageClass' }
  const entry = objects.entry('StorageClass', name)
  if (entry?.object.allowVolumeExpansion) return ADMITTED
  const isStripped = entry && !entry.origin && coverage.provenance.lacksAdmissionFields
  if (entry && !isStripped)
    return { refusal: `cannot grow, since StorageClass ${name} does not set allowVolumeExpansion` }
  if (!entry && coverage.isComplete('StorageClass'))
    return { refusal: `cannot grow, since StorageClass ${name} does not exist` }
  const advice = isStripped ? RETAKE_SNAPSHOT : coverage.howToAdd('StorageClass')
  const message = `PersistentVolumeClaim ${keyOf(claim.metadata)} can grow only if StorageClass ${name} sets allowVolumeExpansion, which the input does not show. ${advice}`
  return { caveat: { code: 'storage-not-in-dump', message } }
}

/** What each plugin says of a write, with the field that it is about. */
function rulingsOn(
  entry: Entry,
  before: Entry | undefined,
  cluster: Cluster,
  isWritten = false,
): [FieldPath, Ruling][] {
  const { definition, object } = entry
  const { namespace, name } = object.metadata
  if (entry.kind === 'Pod' || !namespace) return []
  const stored = before?.object
  const request = { definition, stored, subject: `${object.kind} ${name}`, mayBeCounted: true, isWritten }
  if (entry.kind !== 'PersistentVolumeClaim')
    return [[['metadata', 'name'], quotaRuling({ ...request, objects: [object] }, cluster)]]

  const claim = entry.object
  const old = before?.kind === entry.kind ? before.object : undefined
  return [
    [CLAIM_SIZE, old ? expansionRuling(claim, old, cluster) : ADMITTED],
    [
      CLAIM_SIZE,
      isSameSize(claim, old)
        ? ADMITTED
        : { refusal: claimLimitViolation(claim, cluster.objects.list('LimitRange', namespace)) },
    ],
    [CLAIM_SIZE, quotaRuling({ ...request, objects: [claim] }, cluster)],
  ]
}

/** kubectl sends nothing for a claim that has not changed, so a newer LimitRange never sees it. */
function isSameSize(claim: VolumeClaimObject, stored: VolumeClaimObject | undefined): boolean {
  return stored !== undefined && requestedBytes(claim) === requestedBytes(stored)
}

/** Why admission refuses a valid object. `entry` is as it would be stored: merged, and with its defaults. */
export function objectRefusals(entry: Entry, stored: Entry | undefined, cluster: Cluster): Refusal[] {
  return Field.judge((root) => {
    if (entry.kind === 'Namespace')
      checkSecurityLabels(entry.object.metadata.labels, stored?.object.metadata.labels, root.at('metadata', 'labels'))
    for (const [path, { refusal }] of rulingsOn(entry, stored, cluster)) if (refusal) root.at(...path).refuse(refusal)
  }).refusals
}

/** Why an object that `objectRefusals` lets pass may be refused all the same. `entry` is in the store by now. */
export function objectCaveats(entry: Entry, stored: Entry | undefined, cluster: Cluster): Caveat[] {
  return rulingsOn(entry, stored, cluster, true).flatMap(([, { caveat }]) => caveat ?? [])
}

/** The amount of a quota that has no room for an applied object, if there is one. */
export function quotaExceededBy(entry: Entry, cluster: Cluster): QuotaDemand | undefined {
  const rulings = rulingsOn(entry, cluster.objects.find(objectKeyOf(entry)), cluster)
  return rulings.map(([, { exceeded }]) => exceeded).find(Boolean)
}
