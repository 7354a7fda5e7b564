import { fields, fieldsWith, type Infer, list, quantityMap, text, texts } from '../../kube/objects/fields.js'
import { header } from '../../kube/objects/meta.js'

const containerPolicy = fields({
  containerName: text,
  mode: text,
  minAllowed: quantityMap,
  maxAllowed: quantityMap,
  controlledResources: texts,
  controlledValues: text,
})
export type ContainerPolicy = Infer<typeof containerPolicy>

const containerRecommendation = fields({
  containerName: text,
  target: quantityMap,
  uncappedTarget: quantityMap,
  lowerBound: quantityMap,
  upperBound: quantityMap,
})
export type ContainerRecommendation = Infer<typeof containerRecommendation>

export const verticalPodAutoscaler = fieldsWith(header, {
  spec: fields({
    targetRef: fields({ apiVersion: text, kind: text, name: text }),
    updatePolicy: fields({ updateMode: text }),
    resourcePolicy: fields({ containerPolicies: list(containerPolicy) }),
  }),
  status: fields({ recommendation: fields({ containerRecommendations: list(containerRecommendation) }) }),
})
export type VpaObject = Infer<typeof verticalPodAutoscaler>

declare module '../../kube/kinds.js' {
  interface ObjectTypes {
    VerticalPodAutoscaler: VpaObject
  }
}

export function updateModeOf({ spec }: VpaObject): string {
  return spec?.updatePolicy?.updateMode || 'Recreate'
}

export function recommendationsOf({ status }: VpaObject): ContainerRecommendation[] {
  return status?.recommendation?.containerRecommendations ?? []
}

/** The policy that names the container, or else that of `*`. The two are not merged. */
export function policyFor({ spec }: VpaObject, container: string | undefined): ContainerPolicy {
  const policies = spec?.resourcePolicy?.containerPolicies ?? []
  return (
    policies.find(({ containerName }) => containerName === container) ??
    policies.findLast(({ containerName }) => containerName === '*') ??
    {}
  )
}

export const RESOURCES = ['cpu', 'memory'] as const
export type Resource = (typeof RESOURCES)[number]

/** The recommendation for a container's resource, unless its policy leaves that alone. */
export function recommendationFor(
  vpa: VpaObject,
  container: string | undefined,
  resource: Resource,
): ContainerRecommendation | undefined {
  const { mode, controlledResources } = policyFor(vpa, container)
  if (mode === 'Off' || controlledResources?.includes(resource) === false) return undefined
  return recommendationsOf(vpa).find(({ containerName }) => containerName === container)
}
