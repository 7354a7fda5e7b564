import { extended, gated, listOf, listWithoutNulls, open, struct, versioned } from '../layout.js'
import { nodeSelector, strings, taints, toleration } from './pod.js'

const selectors = listWithoutNulls(struct({}, { cel: struct({ string: 'expression' }) }))
const wanted = struct(
  { string: 'deviceClassName allocationMode', int64: 'count' },
  {
    selectors,
    tolerations: versioned({ added: 33 }, listOf(toleration)),
    capacity: versioned({ added: 34 }, 'object'),
  },
)
const exactRequest = extended(wanted, struct({ boolean: 'adminAccess' }))
const request = struct(
  { string: 'name' },
  { firstAvailable: gated('DRAPrioritizedList', listWithoutNulls(extended(wanted, struct({ string: 'name' })))) },
)

/** The layout of a claim's spec. v1beta1 has a request's fields beside its name, and later versions under `exactly`. */
export function resourceClaimSpec(version: 'v1beta1' | 'v1') {
  const devices = struct(
    { array: 'config' },
    {
      requests: listWithoutNulls(
        extended(request, version === 'v1beta1' ? exactRequest : struct({}, { exactly: exactRequest })),
      ),
      constraints: listWithoutNulls(
        struct(
          { string: 'matchAttribute' },
          { requests: strings, distinctAttribute: versioned({ added: 34 }, 'string') },
        ),
      ),
    },
  )
  return struct({}, { devices })
}

export const deviceClassSpec = struct(
  { array: 'config' },
  { selectors, extendedResourceName: gated('DRAExtendedResource', 'string') },
)

/** The layout of a device. It is open, since drivers write slices with whatever fields their release has. */
const device = open(struct({}, { taints, nodeSelector }))
export const resourceSliceSpec = open(
  struct({}, { nodeSelector, devices: listOf(extended(device, open(struct({}, { basic: device })))) }),
)

export const deviceTaintRuleSpec = struct(
  {},
  {
    deviceSelector: struct(
      { string: 'driver pool device' },
      { deviceClassName: versioned({ removed: 35 }, 'string'), selectors: versioned({ removed: 35 }, selectors) },
    ),
    taint: struct({ string: 'key value effect', time: 'timeAdded' }),
  },
)
