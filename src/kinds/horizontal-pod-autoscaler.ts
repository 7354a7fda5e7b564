import { horizontalPodAutoscaler } from '../kube/objects/autoscaling.js'
import type { KindDefinition } from '../questions/integration.js'

export const HORIZONTAL_POD_AUTOSCALER: KindDefinition<'HorizontalPodAutoscaler'> = {
  id: 'HorizontalPodAutoscaler',
  group: 'autoscaling',
  version: 'v2',
  kind: 'HorizontalPodAutoscaler',
  plural: 'horizontalpodautoscalers',
  shortNames: ['hpa'],
  namespaced: true,
  schema: horizontalPodAutoscaler,
}
