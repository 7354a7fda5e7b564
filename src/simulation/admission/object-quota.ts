import type { Cluster } from '../../cluster/cluster.js'
import { RETAKE_SNAPSHOT } from '../../cluster/coverage.js'
import { OriginalCluster } from '../../cluster/original-cluster.js'
import type { Pod } from '../../cluster/pod.js'
import type { DoubtCode } from '../../kube/codes.js'
import { own } from '../../kube/collections.js'
import type { ApiKind, Kind, KubeObject } from '../../kube/kinds.js'
import { keyOf } from '../../kube/objects/meta.js'
import type { ResourceQuotaObject } from '../../kube/objects/policy.js'
import { describeAmount, type Quantity, toUnits } from '../../kube/quantity.js'
import { ObjectTotals } from './object-totals.js'
import { addUsage, usageUnder } from './object-usage.js'
import { ADMITTED, type Ruling } from './ruling.js'

// The ResourceQuota admission plugin, for objects other than pods.

/** A write that quotas have to allow: new objects of one kind in one namespace, or one that replaces `stored`. */
export interface QuotaRequest {
  readonly definition: ApiKind
  readonly objects: readonly KubeObject[]
  readonly stored?: KubeObject | undefined
  /** How a message names the objects. */
  readonly subject: string
  /** Whether a quota's `status.used` may count these very objects, or ones that have gone since. */
  readonly mayBeCounted?: boolean
  /** Whether the store has the objects already. */
  readonly isWritten?: boolean
  /** The pod that the objects are for, if it exists already. */
  readonly pod?: Pod | undefined
}

const CODES: Partial<Record<Kind, DoubtCode>> = {
  PersistentVolumeClaim: 'storage-not-in-dump',
  ResourceClaim: 'devices-absent',
  ServiceAccount: 'no-service-accounts',
}

function codeFor({ id, isUnknown, podSets }: ApiKind, { coverage }: Cluster): DoubtCode {
  if (coverage.isForbidden(id)) return 'forbidden-kind'
  return CODES[id] ?? (isUnknown ? 'custom-resource' : podSets ? 'inferred-owner' : 'config-not-in-dump')
}

/** How much of one amount the objects that the input lacks use. `undefined` if nothing tells. */
function unlistedUse(quota: ResourceQuotaObject, name: string, { id }: ApiKind, cluster: Cluster): number | undefined {
  const { source, kinds, lacksAdmissionFields } = cluster.coverage.provenance
  if (cluster.part(OriginalCluster).lacksNamespace(quota.metadata.namespace ?? '')) return 0
  if (lacksAdmissionFields && name.startsWith('services.')) return undefined
  if (kinds[id] === 'listed' || kinds[id] === 'absent') return 0
  const used = own(quota.status?.used, name)
  if (used !== undefined) return toUnits(used)
  return source === 'hand' ? 0 : undefined
}

/** One amount of a quota, and how much more of it a write needs. */
interface Charge {
  readonly quota: ResourceQuotaObject
  readonly name: string
  readonly hard: Quantity
  readonly needed: number
}

function chargesOf({ definition, objects, stored }: QuotaRequest, cluster: Cluster): Charge[] {
  return cluster.objects.list('ResourceQuota', objects[0]?.metadata.namespace ?? '').flatMap((quota) => {
    const change = addUsage(new Map(), stored ? usageUnder(quota, definition, stored) : [], -1)
    for (const object of objects) addUsage(change, usageUnder(quota, definition, object))
    return Object.entries(quota.spec?.hard ?? {})
      .map(([name, hard]) => ({ quota, name, hard, needed: change.get(name) ?? 0 }))
      .filter(({ needed }) => needed > 0)
  })
}

function rulingOn({ quota, name, hard, needed }: Charge, request: QuotaRequest, cluster: Cluster): Ruling {
  const { definition, subject, mayBeCounted, isWritten, pod } = request
  const { coverage } = cluster
  const { source, lacksAdmissionFields } = coverage.provenance
  const total = cluster.part(ObjectTotals).under(quota, definition, pod).get(name) ?? 0
  const known = isWritten ? total - needed : total
  const unlisted = unlistedUse(quota, name, definition, cluster)
  const used = known + (unlisted ?? 0)
  const room = toUnits(hard) - needed
  if (unlisted !== undefined && used <= room) return ADMITTED

  const resource = name.endsWith('requests.storage') ? 'storage' : name
  const describe = (amount: number) => describeAmount(resource, amount)
  const isCertain = known > room || (unlisted !== undefined && (!mayBeCounted || source === 'hand'))
  if (isCertain) {
    const problem = `${subject} needs ${describe(needed)} of ${name}, and ${describe(used)} of ${hard} is used`
    return {
      refusal: `ResourceQuota ${quota.metadata.name}: ${problem}`,
      exceeded: { quota, name, resource, needed, used },
    }
  }
  const limit = `ResourceQuota ${keyOf(quota.metadata)} allows ${hard} of ${name}`
  const unknown =
    unlisted === undefined
      ? `${limit}, and the input does not show how much is used.`
      : `${limit}, and ${describe(unlisted)} is used by objects that the input lacks. Unless it replaces one of those, a new ${definition.kind} is refused.`
  const ofKind = definition.isUnknown ? 'Try it with kubectl apply --dry-run=server.' : coverage.howToAdd(definition.id)
  return {
    caveat: {
      code: codeFor(definition, cluster),
      message: `${unknown} ${lacksAdmissionFields ? RETAKE_SNAPSHOT : ofKind}`,
    },
  }
}

/** Whether the quotas of their namespace have room for the objects. A write that needs no more always passes. */
export function quotaRuling(request: QuotaRequest, cluster: Cluster): Ruling {
  const rulings = chargesOf(request, cluster).map((charge) => rulingOn(charge, request, cluster))
  return rulings.find(({ refusal }) => refusal) ?? rulings.find(({ caveat }) => caveat) ?? ADMITTED
}
