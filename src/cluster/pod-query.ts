import { distinct, getOrCreate, own, sumOf } from '../kube/collections.js'
import type { LabelSelector, Labels, Requirement } from '../kube/objects/meta.js'
import { requirementsOf, satisfiesAll } from '../kube/selectors.js'
import type { PodShape } from './pod-shape.js'

/** Selects pods by namespace and labels. */
export interface PodQuery {
  /** `undefined` means every namespace. */
  readonly namespaces: readonly string[] | undefined
  readonly requirements: readonly Requirement[]
}

export const NO_PODS: PodQuery = { namespaces: [], requirements: [] }

export function podsSelectedBy(selector: LabelSelector | undefined, namespace: string): PodQuery {
  return selector ? { namespaces: [namespace], requirements: requirementsOf(selector) } : NO_PODS
}

/** The query for the pods that all of these queries select. */
export function podsInAll(queries: readonly PodQuery[]): PodQuery {
  const scopes = queries.flatMap(({ namespaces }) => (namespaces ? [namespaces] : []))
  return {
    namespaces: scopes[0]?.filter((namespace) => scopes.every((scope) => scope.includes(namespace))),
    requirements: queries.flatMap(({ requirements }) => requirements),
  }
}

/** The parts of a pod that a query looks at. */
interface Labelled {
  readonly namespace: string
  readonly labels: Labels
}

export function isSelected({ namespaces, requirements }: PodQuery, { namespace, labels }: Labelled): boolean {
  return (namespaces?.includes(namespace) ?? true) && satisfiesAll(requirements, labels)
}

function smallest<T>(choices: T[], sizeOf: (choice: T) => number): T | undefined {
  return choices.reduce<T | undefined>((best, next) => (best && sizeOf(best) <= sizeOf(next) ? best : next), undefined)
}

function equalities({ requirements }: PodQuery): Requirement[] {
  return requirements.filter(({ operator }) => operator === 'In')
}

/** All known pod shapes, indexed so that the shapes that a query selects are found without a scan. */
export class ShapeIndex {
  readonly all = new Set<PodShape>()
  readonly #byNamespace = new Map<string, PodShape[]>()
  /** Shapes by label key and value. A key is indexed from the first time that a query asks for it. */
  readonly #byLabel = new Map<string, Map<string, PodShape[]>>()

  add(shape: PodShape): void {
    this.all.add(shape)
    getOrCreate(this.#byNamespace, shape.namespace, () => []).push(shape)
    for (const key in shape.labels) {
      const byValue = this.#byLabel.get(key)
      if (byValue) this.#addByLabel(byValue, key, shape)
    }
  }

  /** Forgets every shape that fails the test. */
  retain(test: (shape: PodShape) => boolean): void {
    const kept = [...this.all].filter(test)
    for (const index of [this.all, this.#byNamespace, this.#byLabel]) index.clear()
    for (const shape of kept) this.add(shape)
  }

  #addByLabel(byValue: Map<string, PodShape[]>, key: string, shape: PodShape): void {
    const value = own(shape.labels, key)
    if (value !== undefined) getOrCreate(byValue, value, () => []).push(shape)
  }

  #byValueOf(key: string): Map<string, PodShape[]> {
    return getOrCreate(this.#byLabel, key, () => {
      const byValue = new Map<string, PodShape[]>()
      for (const shape of this.all) this.#addByLabel(byValue, key, shape)
      return byValue
    })
  }

  selectedBy(query: PodQuery): PodShape[] {
    const bucketsOf = (index: Map<string, PodShape[]>, keys: readonly string[]) =>
      distinct(keys).map((key) => index.get(key) ?? [])
    const ways = equalities(query).map(({ key, values = [] }) => bucketsOf(this.#byValueOf(key), values))
    if (query.namespaces) ways.push(bucketsOf(this.#byNamespace, query.namespaces))
    const narrowest = smallest(ways, (buckets) => sumOf(buckets, ({ length }) => length))
    return (narrowest ?? [[...this.all]]).flatMap((bucket) => bucket.filter((shape) => isSelected(query, shape)))
  }
}

interface IndexedItem<T> {
  readonly query: PodQuery
  readonly item: T
}

/** Items that each have a pod query, indexed so that the items that select a given pod are found without a scan. */
export class QueryIndex<T> {
  /** An entry is kept under the `key=value`s of one `In` requirement, else under its namespaces, else under `''`. */
  readonly #buckets = new Map<string, IndexedItem<T>[]>()
  size = 0

  add(query: PodQuery, item: T): void {
    const ways = equalities(query).map(({ key, values = [] }) => values.map((value) => `${key}=${value}`))
    const sizeOf = (keys: string[]) => sumOf(keys, (key) => this.#buckets.get(key)?.length ?? 0)
    for (const key of new Set(smallest(ways, sizeOf) ?? query.namespaces ?? [''])) {
      getOrCreate(this.#buckets, key, () => []).push({ query, item })
    }
    this.size++
  }

  selecting(pod: Labelled): T[] {
    if (this.size === 0) return []
    const keys = ['', pod.namespace, ...Object.entries(pod.labels).map(([key, value]) => `${key}=${value}`)]
    const items: T[] = []
    for (const key of keys) {
      for (const { query, item } of this.#buckets.get(key) ?? []) if (isSelected(query, pod)) items.push(item)
    }
    return items
  }
}
