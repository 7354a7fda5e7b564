import type { ResourceClaimSpec } from '../../kube/objects/devices.js'
import type { Toleration } from '../../kube/objects/pod.js'

// Reads a ResourceClaim's spec, of any API version, into one form.

/** One way to meet a request: its `exactly`, or an entry of its `firstAvailable`. */
export interface Alternative {
  /** As an allocation names it: `request`, or `request/subrequest`. */
  readonly name: string
  readonly className: string
  /** CEL expressions. */
  readonly selectors: readonly string[]
  readonly count: number | 'All'
  readonly adminAccess: boolean
  readonly tolerations: readonly Toleration[]
  readonly wantsCapacity: boolean
  /** The claim's constraints that cover it. */
  readonly constraints: readonly Constraint[]
  /** The path from the claim's spec to the map that has this alternative's fields. */
  readonly path: readonly (string | number)[]
  /** Set if it stands for an extended resource. It then applies only on nodes that have none of that. */
  readonly extendedResource?: string
}

/** A claim's `matchAttribute` or `distinctAttribute`: its devices must have the same or distinct values. */
export interface Constraint {
  /** Its place in the claim's `constraints`. */
  readonly position: number
  readonly attribute: string
  readonly values: 'same' | 'distinct'
}

/** One request of a claim, as its alternatives in order of preference. */
export type Request = readonly Alternative[]

export function expressionsOf(selectors: readonly { cel?: { expression?: string } }[] = []): string[] {
  return selectors.map(({ cel }) => cel?.expression ?? '')
}

export function requestsOf(spec: ResourceClaimSpec | undefined): Request[] {
  const { requests = [], constraints: written = [] } = spec?.devices ?? {}
  const constraints = written.map(({ requests: covered = [], matchAttribute, distinctAttribute }, position) => ({
    position,
    covered,
    attribute: matchAttribute ?? distinctAttribute ?? '',
    values: matchAttribute === undefined ? ('distinct' as const) : ('same' as const),
  }))

  return requests.map(({ name: requestName = '', exactly, firstAvailable = [], ...inline }, position) => {
    const ways = firstAvailable.length
      ? firstAvailable.map((way, rank) => ({ way, name: `${requestName}/${way.name}`, at: ['firstAvailable', rank] }))
      : [{ way: exactly ?? inline, name: requestName, at: exactly ? ['exactly'] : [] }]
    return ways.map(({ way, name, at }) => ({
      name,
      className: way.deviceClassName ?? '',
      selectors: expressionsOf(way.selectors),
      count: way.allocationMode === 'All' ? 'All' : way.count || 1,
      adminAccess: way.adminAccess ?? false,
      tolerations: way.tolerations ?? [],
      wantsCapacity: way.capacity !== undefined,
      constraints: constraints.filter(
        ({ covered }) => covered.length === 0 || covered.includes(requestName) || covered.includes(name),
      ),
      path: ['devices', 'requests', position, ...at],
    }))
  })
}
