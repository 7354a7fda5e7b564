import { allContainers, type PodSpec, type ResourceList } from './objects/pod.js'
import { formatAmount } from './quantity.js'
import { type Amounts, canBeSetForWholePod, containerTotals, isHugePages } from './requests.js'

function asList(amounts: Amounts, keep: (resource: string) => boolean): ResourceList {
  const kept = [...amounts].filter(([resource]) => keep(resource))
  return Object.fromEntries(kept.map(([resource, amount]) => [resource, formatAmount(resource, amount)]))
}

function defaultWholePodResources(spec: PodSpec): void {
  const { resources } = spec
  if (!resources || Object.keys({ ...resources.limits, ...resources.requests }).length === 0) return
  const hugePages = asList(containerTotals(spec, 'limits'), (name) => isHugePages(name) && !resources.requests?.[name])
  const limits = { ...hugePages, ...resources.limits }
  if (Object.keys(limits).length === 0) return

  // What the containers request together wins over the pod's limit.
  const summed = asList(containerTotals(spec, 'requests'), (name) => canBeSetForWholePod(name) && !isHugePages(name))
  resources.limits = limits
  resources.requests = { ...limits, ...summed, ...resources.requests }
}

/** Fills in, in place, the defaults that the API server gives a Pod (but not a template) and that scheduling reads. */
export function defaultPodSpec(spec: PodSpec): void {
  for (const { resources, ports = [] } of allContainers(spec)) {
    if (resources?.limits) resources.requests = { ...resources.limits, ...resources.requests }
    if (spec.hostNetwork) for (const port of ports) port.hostPort ||= port.containerPort
  }
  defaultWholePodResources(spec)
}
