import type { Cluster } from '../cluster/cluster.js'
import { claimsDevices } from '../cluster/devices/extended-resources.js'
import { own } from '../kube/collections.js'
import type { Kind, KubeObject } from '../kube/kinds.js'
import type { Caveat } from '../kube/notes.js'
import * as objects from '../kube/objects/devices.js'
import { keyOf } from '../kube/objects/meta.js'
import { slimClaimTemplate } from '../kube/slim.js'
import {
  checkClaimSpec,
  checkDeviceClass,
  checkDeviceTaintRule,
  checkResourceSlice,
} from '../kube/validation/devices.js'
import type { Layout } from '../kube/validation/layout.js'
import { struct } from '../kube/validation/layout.js'
import {
  deviceClassSpec,
  deviceTaintRuleSpec,
  resourceClaimSpec,
  resourceSliceSpec,
} from '../kube/validation/layouts/devices.js'
import { withSpec, withSpecAndStatus } from '../kube/validation/layouts/objects.js'
import { metadata } from '../kube/validation/layouts/pod.js'
import { claimWarnings, taintRuleWarnings } from '../questions/check/device-warnings.js'
import type { ForbiddenKindRisk, KindDefinition } from '../questions/integration.js'
import { requestsOf } from '../scheduler/devices/requests.js'
import { stampedRule, stampedSlice } from '../simulation/admission/device-taints.js'
import { TAINTING_KINDS } from '../simulation/controllers/device-taint-eviction.js'

// The kinds of Dynamic Resource Allocation.

const group = 'resource.k8s.io'
const ADMIN_ACCESS_LABEL = 'resource.kubernetes.io/admin-access'

/** The risk of not being allowed to list a device kind. A change to any of `TAINTING_KINDS` may evict pods. */
function riskOf(kind: Kind): ForbiddenKindRisk {
  return {
    risk: 'where pods that claim devices can run is uncertain',
    concerns: ({ shape, sim }) => claimsDevices(shape, sim.cluster),
    changesInDoubt: [kind, ...TAINTING_KINDS],
  }
}

/** Chooses by API version a layout that contains a claim's spec, which differs between v1beta1 and later versions. */
function aroundClaimSpec(wrap: (spec: Layout) => Layout): (apiVersion: string) => Layout {
  const [beta1, later] = [wrap(resourceClaimSpec('v1beta1')), wrap(resourceClaimSpec('v1'))]
  return (apiVersion) => (apiVersion === `${group}/v1beta1` ? beta1 : later)
}

function adminAccessCaveats(
  { kind, metadata }: KubeObject,
  spec: objects.ResourceClaimSpec | undefined,
  cluster: Cluster,
): Caveat[] {
  const { namespace = '' } = metadata
  const asksForIt = requestsOf(spec).some((request) => request.some(({ adminAccess }) => adminAccess))
  const labels = cluster.objects.get('Namespace', namespace)?.metadata.labels
  if (!asksForIt || own(labels, ADMIN_ACCESS_LABEL) === 'true') return []
  const message = `${kind} ${keyOf(metadata)} asks for admin access, which is refused unless Namespace ${namespace} has the label ${ADMIN_ACCESS_LABEL}=true.`
  return [{ code: 'admin-access', message }]
}

export const DEVICE_CLASS: KindDefinition<'DeviceClass'> = {
  id: 'DeviceClass',
  group,
  kind: 'DeviceClass',
  plural: 'deviceclasses',
  namespaced: false,
  schema: objects.deviceClass,
  layout: () => withSpec(deviceClassSpec),
  validate: checkDeviceClass,
  whenForbidden: riskOf('DeviceClass'),
}

export const RESOURCE_SLICE: KindDefinition<'ResourceSlice'> = {
  id: 'ResourceSlice',
  group,
  kind: 'ResourceSlice',
  plural: 'resourceslices',
  namespaced: false,
  schema: objects.resourceSlice,
  timestamps: ({ spec }) =>
    (spec.devices ?? []).flatMap((device) => (device.basic ?? device).taints ?? []).map(({ timeAdded }) => timeAdded),
  layout: () => withSpec(resourceSliceSpec),
  validate: checkResourceSlice,
  mutate: (slice, _stored, { now }) => stampedSlice(slice, now),
  whenForbidden: riskOf('ResourceSlice'),
}

export const RESOURCE_CLAIM: KindDefinition<'ResourceClaim'> = {
  id: 'ResourceClaim',
  group,
  kind: 'ResourceClaim',
  plural: 'resourceclaims',
  namespaced: true,
  schema: objects.resourceClaim,
  layout: aroundClaimSpec(withSpecAndStatus),
  validate: ({ apiVersion, spec }, root) => checkClaimSpec(spec, apiVersion, root.at('spec')),
  caveats: (claim, _before, cluster) => adminAccessCaveats(claim, claim.spec, cluster),
  whenForbidden: riskOf('ResourceClaim'),
  warnings: ({ object }) => claimWarnings(object.spec, ['spec']),
  mutableFields: /^metadata/,
}

export const RESOURCE_CLAIM_TEMPLATE: KindDefinition<'ResourceClaimTemplate'> = {
  id: 'ResourceClaimTemplate',
  group,
  kind: 'ResourceClaimTemplate',
  plural: 'resourceclaimtemplates',
  namespaced: true,
  schema: objects.resourceClaimTemplate,
  slim: ({ spec }) => slimClaimTemplate(spec),
  layout: aroundClaimSpec((spec) => withSpec(struct({}, { metadata, spec }))),
  validate: ({ apiVersion, spec }, root) => checkClaimSpec(spec?.spec, apiVersion, root.at('spec', 'spec')),
  caveats: (template, _before, cluster) => adminAccessCaveats(template, template.spec?.spec, cluster),
  whenForbidden: riskOf('ResourceClaimTemplate'),
  warnings: ({ object }) => claimWarnings(object.spec?.spec, ['spec', 'spec']),
  mutableFields: /^metadata/,
}

export const DEVICE_TAINT_RULE: KindDefinition<'DeviceTaintRule'> = {
  id: 'DeviceTaintRule',
  group,
  version: 'v1alpha3',
  kind: 'DeviceTaintRule',
  plural: 'devicetaintrules',
  namespaced: false,
  schema: objects.deviceTaintRule,
  timestamps: ({ spec }) => [spec.taint.timeAdded],
  layout: () => withSpecAndStatus(deviceTaintRuleSpec),
  validate: checkDeviceTaintRule,
  mutate: (rule, stored, { now }) => stampedRule(rule, stored, now),
  whenForbidden: riskOf('DeviceTaintRule'),
  warnings: taintRuleWarnings,
}
