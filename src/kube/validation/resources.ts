import { own } from '../collections.js'
import { labelKeyProblem } from '../label-syntax.js'
import {
  type Container,
  isSidecar,
  type PodSpec,
  type ResourceList,
  type ResourceRequirements,
} from '../objects/pod.js'
import { amountOf, formatAmount, parseNanos, type Quantity, toMillis, toUnits } from '../quantity.js'
import { didYouMean } from '../suggest.js'
import type { Field, Syntax } from './field.js'

const CONTAINER_RESOURCES = ['cpu', 'memory', 'ephemeral-storage']
const HUGE_PAGES = 'hugepages-'

const isHugePages = (name: string) => name.startsWith(HUGE_PAGES)
export const isExtendedResource = (name: string) => name.includes('/') && !name.includes('kubernetes.io/')
export const mayOvercommit = (name: string) => !isExtendedResource(name) && !isHugePages(name)

export const containerResource: Syntax = (name) => {
  if (CONTAINER_RESOURCES.includes(name)) return undefined
  if (!name.includes('/') && !isHugePages(name))
    return `is no resource of Kubernetes, and has no vendor's prefix as in nvidia.com/gpu${didYouMean(name, CONTAINER_RESOURCES)}`
  if (isExtendedResource(name) && name.startsWith('requests.')) return 'must not start with "requests."'
  return labelKeyProblem(name)
}

const podResource: Syntax = (name) =>
  name === 'cpu' || name === 'memory' || isHugePages(name)
    ? undefined
    : 'cannot be set for a whole pod: only cpu, memory and huge pages can'

/** The server rounds amounts up to thousandths before it compares them. */
export function exceeds(amount: Quantity, bound: Quantity): boolean {
  const [millis, boundMillis] = [toMillis(amount), toMillis(bound)]
  if (millis !== boundMillis || Number.isSafeInteger(millis)) return millis > boundMillis
  return (parseNanos(amount) ?? 0n) > (parseNanos(bound) ?? 0n)
}

export function checkAmount(name: string, amount: Quantity, field: Field): void {
  const millis = toMillis(amount)
  if (millis < 0) field.refuse(`must not be negative, and is ${amount}`)
  else if ((isExtendedResource(name) || name === 'pods') && toUnits(amount) * 1000 !== millis)
    field.refuse(`must be a whole number, not ${amount}`)
}

function checkList(list: ResourceList, resource: Syntax, field: Field): void {
  for (const [name, amount] of Object.entries(list)) {
    const at = field.at(name)
    at.follows(name, resource)
    checkAmount(name, amount, at)
    if (isHugePages(name) && toUnits(amount) % toUnits(name.slice(HUGE_PAGES.length)) !== 0)
      at.refuse(`${amount} is no whole number of pages of that size`)
  }
}

export function checkResources(resources: ResourceRequirements, field: Field, resource = containerResource): void {
  const { requests = {}, limits = {} } = resources
  checkList(limits, resource, field.at('limits'))
  checkList(requests, resource, field.at('requests'))
  for (const [name, request] of Object.entries(requests)) {
    const limit = own(limits, name)
    if (limit === undefined) {
      if (!mayOvercommit(name)) field.at('limits').refuse(`${name} needs a limit equal to its request of ${request}`)
    } else if (!mayOvercommit(name) && (exceeds(request, limit) || exceeds(limit, request)))
      field.at('requests', name).refuse(`the request of ${request} must equal the limit of ${limit}`)
    else if (exceeds(request, limit))
      field.at('requests', name).refuse(`the request of ${request} is above the limit of ${limit}`)
  }
  const names = [...Object.keys(requests), ...Object.keys(limits)]
  if (names.some(isHugePages) && !names.includes('cpu') && !names.includes('memory'))
    field.refuse('huge pages need cpu or memory beside them')
}

export function checkOverhead(overhead: ResourceList | undefined, field: Field): void {
  if (overhead) checkList(overhead, containerResource, field)
}

/** The most that the containers need at any one time. */
function peakOf(spec: PodSpec, amountIn: (container: Container) => number): number {
  let [running, peak] = [0, 0]
  for (const container of spec.initContainers ?? []) {
    peak = Math.max(peak, running + amountIn(container))
    if (isSidecar(container)) running += amountIn(container)
  }
  for (const container of spec.containers ?? []) running += amountIn(container)
  return Math.max(peak, running)
}

/** `spec.resources`, the budget that a pod's containers share. On a pod, limits stand in for missing requests. */
export function checkPodResources(spec: PodSpec, isPod: boolean, field: Field): void {
  if (!spec.resources) return
  const { requests, limits } = spec.resources
  const at = field.at('resources')
  if (spec.os?.name === 'windows') at.refuse('cannot be set for a Windows pod')
  checkResources(spec.resources, at, podResource)

  for (const name of Object.keys({ ...requests, ...limits })) {
    const [request, limit] = [own(requests, name), own(limits, name)]
    const needed = peakOf(spec, ({ resources }) =>
      amountOf(name, own(resources?.requests, name) ?? (isPod ? own(resources?.limits, name) : 0) ?? 0),
    )
    const budget = request ?? (isPod ? limit : undefined)
    if (budget !== undefined && needed > amountOf(name, budget))
      at.at(request === undefined ? 'limits' : 'requests', name).refuse(
        `${budget} is less than the ${formatAmount(name, needed)} that the containers request`,
      )
    field.at('containers').each(spec.containers, ({ resources }, container) => {
      const ownLimit = own(resources?.limits, name)
      if (limit !== undefined && ownLimit !== undefined && exceeds(ownLimit, limit))
        at.at('limits', name).refuse(
          `${limit} is less than the limit of ${ownLimit} of container ${container.path.at(-1)}`,
        )
    })
  }
}
