import type { ShapeFields } from '../../../cluster/pod-shape.js'
import { distinct } from '../../../kube/collections.js'
import type { Labels } from '../../../kube/objects/meta.js'
import { allContainers, type Container, type PodSpec, type Volume } from '../../../kube/objects/pod.js'
import { isQuantity, type Quantity, toMillis } from '../../../kube/quantity.js'
import { valueAt, withValueAt } from '../../../kube/shape-check.js'
import { specDigest } from '../../../kube/spec-digest.js'
import { DEFAULT_SCHEDULER } from '../../../kube/well-known.js'
import { listSome } from '../../../kube/wording.js'

// What admission outside Kubernetes' own plugins did to a pod, as data, and how it is done to another.

/** A pod as its controller hands it to the API server. */
export type Written = Pick<ShapeFields, 'labels' | 'spec'>

/** A request or limit that was set. `written` is what the template or a LimitRange had, if anything. */
export interface Amount {
  readonly container: string
  readonly side: 'requests' | 'limits'
  readonly resource: string
  readonly written: Quantity | undefined
  readonly value: Quantity
}

/** A field of the spec that was set, or an item that was added to one of its lists. */
export interface Rule {
  readonly path: readonly string[]
  /** How messages name it. */
  readonly title: string
  readonly isItem: boolean
  readonly written?: unknown
  readonly value: unknown
}

export interface Mutation {
  readonly containers: readonly Container[]
  readonly initContainers: readonly Container[]
  /** The volumes and labels that came with the rest. */
  readonly volumes: readonly Volume[]
  readonly labels: Labels
  readonly amounts: readonly Amount[]
  readonly rules: readonly Rule[]
}

export const NO_MUTATION: Mutation = {
  containers: [],
  initContainers: [],
  volumes: [],
  labels: {},
  amounts: [],
  rules: [],
}

export function injectedBy({ initContainers, containers }: Mutation): Container[] {
  return [...initContainers, ...containers]
}

/** Whether it leaves a pod's spec as it is. Labels do not count, since anyone may add them to a running pod. */
export function changesNothing({ containers, initContainers, amounts, rules }: Mutation): boolean {
  return containers.length + initContainers.length + amounts.length + rules.length === 0
}

export function notAmong<T extends { name?: string }>(items: readonly T[] = [], others: readonly T[] = []): T[] {
  return items.filter(({ name }) => !others.some((other) => other.name === name))
}

/** Whether two parts of a pod spec mean the same, however they are spelt. */
export function areAlike(a: unknown, b: unknown): boolean {
  if (typeof a === 'string' && typeof b === 'string') return a === b
  return a === b || JSON.stringify(a) === JSON.stringify(b) || specDigest({ part: a }) === specDigest({ part: b })
}

/** A field of a spec. The server fills in the default scheduler, which counts as none. */
export function fieldAt(spec: PodSpec, path: readonly string[]): unknown {
  const value = valueAt(spec, path)
  return path[0] === 'schedulerName' && value === DEFAULT_SCHEDULER ? undefined : value
}

export function isSameAmount(a: Quantity | undefined, b: Quantity | undefined): boolean {
  return a === b || (isQuantity(a) && isQuantity(b) && toMillis(a) === toMillis(b))
}

export function isSameRule(a: Rule, b: Rule): boolean {
  return a.title === b.title && areAlike(a.value, b.value)
}

function titleOfAmount({ container, side, resource }: Amount): string {
  return `the ${resource} ${side === 'requests' ? 'request' : 'limit'} of ${container}`
}

/** A pod after a mutation, with the titles of what it gained and of what could not be done to it. */
export interface Mutated {
  readonly pod: ShapeFields
  readonly gained: readonly string[]
  /** What the template now writes otherwise than when it was overwritten. */
  readonly conflicts: readonly string[]
}

/** What comes of one amount or rule: the new spec, a conflict, or nothing because the template has its own say. */
type Outcome = PodSpec | 'conflict' | undefined

function withAmount(spec: PodSpec, { container, side, resource, written, value }: Amount): Outcome {
  const list = spec.containers?.some(({ name }) => name === container) ? 'containers' : 'initContainers'
  const position = spec[list]?.findIndex(({ name }) => name === container) ?? -1
  if (position < 0) return undefined
  const path = [list, position, 'resources', side, resource]
  const present = valueAt(spec, path) as Quantity | undefined
  if (isSameAmount(present, value)) return undefined
  if (isSameAmount(present, written)) return withValueAt(spec, path, value)
  return written === undefined ? undefined : 'conflict'
}

function withRule(spec: PodSpec, { path, isItem, written, value }: Rule): Outcome {
  const present = fieldAt(spec, path)
  if (isItem) {
    const items = Array.isArray(present) ? present : []
    return items.some((item) => areAlike(item, value)) ? undefined : withValueAt(spec, path, [...items, value])
  }
  if (areAlike(present, value)) return undefined
  return areAlike(present, written) ? withValueAt(spec, path, value) : 'conflict'
}

function requestsAboveLimits(spec: PodSpec, amounts: readonly Amount[]): Amount[] {
  return amounts.filter(({ container, resource }) => {
    const { requests, limits } = allContainers(spec).find(({ name }) => name === container)?.resources ?? {}
    const [request, limit] = [requests?.[resource], limits?.[resource]]
    return request !== undefined && limit !== undefined && toMillis(request) > toMillis(limit)
  })
}

/** Does to a pod what was done to another. The pod has its defaults, and is returned itself if it gains nothing. */
export function withMutation(pod: ShapeFields, mutation: Mutation): Mutated {
  let { spec } = pod
  const [gained, conflicts]: [string[], string[]] = [[], []]
  const take = (title: string, outcome: Outcome) => {
    if (outcome === 'conflict') conflicts.push(title)
    else if (outcome) {
      spec = outcome
      gained.push(title)
    }
  }

  const containers = notAmong(mutation.containers, allContainers(spec))
  const initContainers = notAmong(mutation.initContainers, allContainers(spec))
  const names = [...initContainers, ...containers].map(({ name }) => name ?? '')
  if (names.length > 0) {
    const volumes = [...(spec.volumes ?? []), ...notAmong(mutation.volumes, spec.volumes)]
    take(`${names.length > 1 ? 'containers' : 'container'} ${listSome(names)}`, {
      ...spec,
      containers: [...(spec.containers ?? []), ...containers],
      initContainers:
        initContainers.length > 0 ? [...initContainers, ...(spec.initContainers ?? [])] : spec.initContainers,
      volumes: volumes.length > 0 ? volumes : undefined,
    })
  }
  for (const amount of mutation.amounts) take(titleOfAmount(amount), withAmount(spec, amount))
  conflicts.push(...requestsAboveLimits(spec, mutation.amounts).map(titleOfAmount))
  for (const rule of mutation.rules) take(rule.title, withRule(spec, rule))

  const keys = Object.keys(mutation.labels).filter((key) => !Object.hasOwn(pod.labels, key))
  if (keys.length > 0) gained.push(`${keys.length > 1 ? 'labels' : 'label'} ${listSome(keys, 2)}`)
  const mutated = gained.length > 0 ? { ...pod, labels: { ...mutation.labels, ...pod.labels }, spec } : pod
  return { pod: mutated, gained: distinct(gained), conflicts: distinct(conflicts) }
}
