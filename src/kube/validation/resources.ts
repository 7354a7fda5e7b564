import { own } from '../collections.js'
import { labelKeyProblem } from '../label-syntax.js'
import type { PodSpec, ResourceList, ResourceRequirements } from '../objects/pod.js'
import { amountOf, formatAmount, parseNanos, type Quantity, toMillis, toUnits } from '../quantity.js'
import { canBeSetForWholePod, containerTotals, isExtendedResource, isHugePages } from '../requests.js'
import { didYouMean } from '../suggest.js'
import type { Field, Syntax } from './field.js'

const CONTAINER_RESOURCES = ['cpu', 'memory', 'ephemeral-storage']

const mayOvercommit = (name: string) => !isExtendedResource(name) && !isHugePages(name)

const containerResource: Syntax = (name) => {
  if (CONTAINER_RESOURCES.includes(name)) return undefined
  if (!name.includes('/') && !isHugePages(name)) {
    return `is no resource of Kubernetes, and has no vendor's prefix as in nvidia.com/gpu${didYouMean(name, CONTAINER_RESOURCES)}`
  }
  if (name.startsWith('requests.') && !name.includes('kubernetes.io/')) return 'must not start with "requests."'
  return labelKeyProblem(name)
}

const podResource: Syntax = (name) =>
  canBeSetForWholePod(name) ? undefined : 'cannot be set for a whole pod: only cpu, memory and huge pages can'

/** Whether an amount is above a bound. The server rounds both up to thousandths before it compares them. */
export function exceeds(amount: Quantity, bound: Quantity): boolean {
  const [millis, boundMillis] = [toMillis(amount), toMillis(bound)]
  if (millis !== boundMillis || Number.isSafeInteger(millis)) return millis > boundMillis
  return (parseNanos(amount) ?? 0n) > (parseNanos(bound) ?? 0n)
}

export function checkAmount(name: string, amount: Quantity, field: Field): void {
  const millis = toMillis(amount)
  if (millis < 0) {
    field.refuse(`must not be negative, and is ${amount}`)
  } else if ((isExtendedResource(name) || name === 'pods') && toUnits(amount) * 1000 !== millis) {
    field.refuse(`must be a whole number, not ${amount}`)
  }
}

function checkList(list: ResourceList, resource: Syntax, field: Field): void {
  for (const [name, amount] of Object.entries(list)) {
    const at = field.at(name)
    at.follows(name, resource)
    checkAmount(name, amount, at)
    if (isHugePages(name) && toUnits(amount) % toUnits(name.slice('hugepages-'.length)) !== 0) {
      at.refuse(`${amount} is no whole number of pages of that size`)
    }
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
    } else if (!mayOvercommit(name) && (exceeds(request, limit) || exceeds(limit, request))) {
      field.at('requests', name).refuse(`the request of ${request} must equal the limit of ${limit}`)
    } else if (exceeds(request, limit)) {
      field.at('requests', name).refuse(`the request of ${request} is above the limit of ${limit}`)
    }
  }
  const names = [...Object.keys(requests), ...Object.keys(limits)]
  if (names.some(isHugePages) && !names.includes('cpu') && !names.includes('memory')) {
    field.refuse('huge pages need cpu or memory beside them')
  }
}

export function checkOverhead(overhead: ResourceList | undefined, field: Field): void {
  if (overhead) checkList(overhead, containerResource, field)
}

/** Checks `spec.resources`, the pod-level resources that the containers share. */
export function checkPodResources(spec: PodSpec, field: Field): void {
  if (!spec.resources) return
  const { requests = {}, limits = {} } = spec.resources
  if (spec.os?.name === 'windows') field.refuse('cannot be set for a Windows pod')
  if ('claims' in spec.resources) field.at('claims').refuse('can be set only for a container')
  checkResources(spec.resources, field, podResource)

  const checkCovers = (side: 'requests' | 'limits', name: string, budget: Quantity) => {
    const needed = containerTotals(spec, side).get(name) ?? 0
    if (needed > amountOf(name, budget)) {
      field.at(side, name).refuse(`${budget} is less than the containers' ${formatAmount(name, needed)} together`)
    }
  }
  for (const [name, request] of Object.entries(requests)) checkCovers('requests', name, request)
  for (const [name, limit] of Object.entries(limits)) {
    const above = spec.containers?.find(({ resources }) => exceeds(own(resources?.limits, name) ?? 0, limit))
    if (isHugePages(name)) checkCovers('limits', name, limit)
    else if (above) field.at('limits', name).refuse(`${limit} is less than the limit of container ${above.name}`)
  }
}
