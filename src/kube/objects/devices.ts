import {
  fields,
  fieldsWith,
  flag,
  type Infer,
  integer,
  list,
  mapOf,
  quantity,
  quantityMap,
  text,
  texts,
} from './fields.js'
import { header, templateMetadata } from './meta.js'
import { nodeSelector, taint, toleration } from './pod.js'

// One schema takes every version of resource.k8s.io. v1beta1 nests a device's fields under `basic`, and has a
// request's fields beside its name where later versions have them under `exactly`.

const selectors = list(fields({ cel: fields({ expression: text }) }))
const counters = mapOf(fieldsWith({ value: quantity }, {}))
const reach = { nodeName: text, nodeSelector, allNodes: flag }

export const deviceClass = fieldsWith(header, { spec: fields({ selectors, extendedResourceName: text }) })
export type DeviceClassObject = Infer<typeof deviceClass>

const attribute = fields({ int: integer, bool: flag, string: text, version: text })
export type DeviceAttribute = Infer<typeof attribute>

const deviceFields = {
  ...reach,
  attributes: mapOf(attribute),
  capacity: counters,
  consumesCounters: list(fields({ counterSet: text, counters })),
  taints: list(taint),
  allowMultipleAllocations: flag,
}

export const resourceSlice = fieldsWith(
  {
    ...header,
    spec: fieldsWith(
      { driver: text, pool: fieldsWith({ name: text }, { generation: integer, resourceSliceCount: integer }) },
      {
        ...reach,
        perDeviceNodeSelection: flag,
        sharedCounters: list(fieldsWith({ name: text }, { counters })),
        devices: list(fieldsWith({ name: text }, { ...deviceFields, basic: fields(deviceFields) })),
      },
    ),
  },
  {},
)
export type ResourceSliceObject = Infer<typeof resourceSlice>

const requestFields = {
  deviceClassName: text,
  selectors,
  allocationMode: text,
  count: integer,
  adminAccess: flag,
  tolerations: list(toleration),
  capacity: fields({ requests: quantityMap }),
}

const resourceClaimSpec = fields({
  devices: fields({
    requests: list(
      fields({
        name: text,
        ...requestFields,
        exactly: fields(requestFields),
        firstAvailable: list(fields({ name: text, ...requestFields })),
      }),
    ),
    constraints: list(fields({ requests: texts, matchAttribute: text, distinctAttribute: text })),
  }),
})
export type ResourceClaimSpec = Infer<typeof resourceClaimSpec>

const allocatedDevice = fieldsWith(
  { driver: text, pool: text, device: text },
  { request: text, adminAccess: flag, tolerations: list(toleration) },
)
export type AllocatedDevice = Infer<typeof allocatedDevice>

export const resourceClaim = fieldsWith(header, {
  spec: resourceClaimSpec,
  status: fields({
    allocation: fields({ devices: fields({ results: list(allocatedDevice) }), nodeSelector }),
    reservedFor: list(fields({ resource: text, name: text, uid: text })),
  }),
})
export type ResourceClaimObject = Infer<typeof resourceClaim>

export const resourceClaimTemplate = fieldsWith(header, {
  spec: fields({ metadata: templateMetadata, spec: resourceClaimSpec }),
})

export const deviceTaintRule = fieldsWith(
  {
    ...header,
    spec: fieldsWith(
      { taint },
      { deviceSelector: fields({ deviceClassName: text, driver: text, pool: text, device: text, selectors }) },
    ),
  },
  {},
)
export type DeviceTaintRuleObject = Infer<typeof deviceTaintRule>
