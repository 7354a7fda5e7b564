import { fields, fieldsWith, type Infer, integer, text } from './fields.js'
import { header } from './meta.js'

export const scaleTargetRef = fields({ apiVersion: text, kind: text, name: text })

const scalingRules = fields({ selectPolicy: text })
export const scalingBehavior = fields({ scaleUp: scalingRules, scaleDown: scalingRules })
export type ScalingBehavior = Infer<typeof scalingBehavior>

export const horizontalPodAutoscaler = fieldsWith(header, {
  spec: fields({ scaleTargetRef, minReplicas: integer, maxReplicas: integer, behavior: scalingBehavior }),
})
export type HorizontalPodAutoscalerObject = Infer<typeof horizontalPodAutoscaler>
