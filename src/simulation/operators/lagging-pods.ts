import type { Container, PodSpec, PodTemplate } from '../../kube/objects/pod.js'
import { isQuantity, toMillis } from '../../kube/quantity.js'
import { isPartOf } from '../../kube/template.js'

// A stored object may be ahead of its pods, as when an update waits or has stalled. A lost pod is made from the object.

const AFFINITIES = ['nodeAffinity', 'podAffinity', 'podAntiAffinity'] as const

/** Only a larger request shows that the pod is behind: a smaller one may have been raised by a webhook. */
function asksMore({ resources: wanted }: Container, { resources: had }: Container): boolean {
  const requests = { ...had?.limits, ...had?.requests }
  return Object.entries({ ...wanted?.limits, ...wanted?.requests }).some(
    ([name, amount]) => isQuantity(amount) && toMillis(amount) > toMillis(requests[name] ?? 0),
  )
}

/** The fields in which the template asks more of a node than the pod does, as the pod would have them. */
function stricterFields(pod: PodSpec, wanted: PodSpec): [keyof PodSpec, unknown][] {
  const affinities = AFFINITIES.filter((kind) => !isPartOf(wanted.affinity?.[kind], pod.affinity?.[kind]))
  const containers = pod.containers?.map((container) => {
    const written = wanted.containers?.find(({ name }) => name === container.name)
    return written && asksMore(written, container) ? { ...container, resources: written.resources } : container
  })
  const affinity = { ...pod.affinity, ...Object.fromEntries(affinities.map((kind) => [kind, wanted.affinity?.[kind]])) }
  const fields: [keyof PodSpec, unknown][] = []
  if (affinities.length > 0) fields.push(['affinity', affinity])
  if (containers?.some((container, at) => container !== pod.containers?.[at])) fields.push(['containers', containers])
  for (const field of ['nodeSelector', 'topologySpreadConstraints'] as const)
    if (!isPartOf(wanted[field], pod[field])) fields.push([field, wanted[field]])
  return fields
}

/** The pod with the placement rules and requests of the template. `undefined` if it has them already. */
export function caughtUp({ metadata, spec = {} }: PodTemplate, template: PodTemplate): PodTemplate | undefined {
  const wanted = template.spec ?? {}
  const fields = stricterFields(spec, wanted)
  if (fields.length === 0) return undefined
  const added = wanted.tolerations?.filter((toleration) => !isPartOf([toleration], spec.tolerations)) ?? []
  return {
    metadata: { ...metadata, labels: { ...template.metadata?.labels, ...metadata?.labels } },
    spec: { ...spec, tolerations: [...added, ...(spec.tolerations ?? [])], ...Object.fromEntries(fields) },
  }
}
