import { extended, gated, type Layout, listWithoutNulls, struct } from '../layout.js'
import { withSpecAndStatus } from './objects.js'
import { labelSelector } from './pod.js'

const reference = struct({ string: 'apiVersion kind name' })
const target = struct({ string: 'type', quantity: 'value averageValue', int32: 'averageUtilization' })
const metric = struct({ string: 'name' }, { selector: labelSelector })

const metricSpec = struct(
  { string: 'type' },
  {
    resource: struct({ string: 'name' }, { target }),
    containerResource: struct({ string: 'name container' }, { target }),
    pods: struct({}, { metric, target }),
    object: struct({}, { describedObject: reference, metric, target }),
    external: struct({}, { metric, target }),
  },
)

const rules = struct(
  { int32: 'stabilizationWindowSeconds', string: 'selectPolicy' },
  {
    tolerance: gated('HPAConfigurableTolerance', 'quantity'),
    policies: listWithoutNulls(struct({ string: 'type', int32: 'value periodSeconds' })),
  },
)

const bounds = struct({ int32: 'minReplicas maxReplicas' }, { scaleTargetRef: reference })
const behavior = struct({}, { scaleUp: rules, scaleDown: rules })
const V1 = withSpecAndStatus(extended(bounds, struct({ int32: 'targetCPUUtilizationPercentage' })))
const V2 = withSpecAndStatus(extended(bounds, struct({}, { metrics: listWithoutNulls(metricSpec), behavior })))

export function horizontalPodAutoscalerLayout(apiVersion: string): Layout {
  return apiVersion === 'autoscaling/v1' ? V1 : V2
}
