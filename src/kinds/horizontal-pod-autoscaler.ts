import { horizontalPodAutoscaler } from '../kube/objects/autoscaling.js'
import { checkHorizontalPodAutoscaler } from '../kube/validation/autoscaling.js'
import { horizontalPodAutoscalerLayout } from '../kube/validation/layouts/autoscaling.js'
import { AUTOSCALER_RISK } from '../questions/doubts/pod-autoscalers.js'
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
  layout: horizontalPodAutoscalerLayout,
  validate: checkHorizontalPodAutoscaler,
  replicaBounds({ spec = {} }) {
    const { scaleTargetRef: { apiVersion = '', kind = '', name = '' } = {}, minReplicas = 1, behavior } = spec
    return {
      target: { apiVersion, kind, name },
      min: minReplicas,
      max: spec.maxReplicas ?? Number.POSITIVE_INFINITY,
      isOffAtZero: minReplicas > 0,
      behavior,
    }
  },
  whenForbidden: AUTOSCALER_RISK,
}
