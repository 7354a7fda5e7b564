import { extended, listOf, listWithoutNulls, open, struct } from '../layout.js'
import { nodeSelector, strings, taints, toleration } from './pod.js'

const selectors = listWithoutNulls(struct({}, { cel: struct({ string: 'expression' }) }))
const wanted = struct(
  { string: 'deviceClassName allocationMode', int64: 'count', object: 'capacity' },
  { selectors, tolerations: listOf(toleration) },
)
const exactRequest = extended(wanted, struct({ boolean: 'adminAccess' }))
const request = struct(
  { string: 'name' },
  { firstAvailable: listWithoutNulls(extended(wanted, struct({ string: 'name' }))) },
)

/** The layout of a claim's spec. v1beta1 has a request's fields beside its name, and later versions under `exactly`. */
export function resourceClaimSpec(version: 'v1beta1' | 'v1') {
  const devices = struct(
    { array: 'config' },
    {
      requests: listWithoutNulls(
        extended(request, version === 'v1beta1' ? exactRequest : struct({}, { exactly: exactRequest })),
      ),
      constraints: listWithoutNulls(struct({ string: 'matchAttribute distinctAttribute' }, { requests: strings })),
    },
  )
  return struct({}, { devices })
}

export const deviceClassSpec = struct({ string: 'extendedResourceName', array: 'config' }, { selectors })

/** The layout of a device. It is open, since drivers write slices with whatever fields their release has. */
const device = open(struct({}, { taints, nodeSelector }))
export const resourceSliceSpec = open(
  struct({}, { nodeSelector, devices: listOf(extended(device, open(struct({}, { basic: device })))) }),
)

export const deviceTaintRuleSpec = struct(
  {},
  {
    deviceSelector: struct({ string: 'deviceClassName driver pool device' }, { selectors }),
    taint: struct({ string: 'key value effect', time: 'timeAdded' }),
  },
)
