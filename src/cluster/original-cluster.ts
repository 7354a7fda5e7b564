import { getOrCreate, groupBy } from '../kube/collections.js'
import type { ApiKind, Kind, KubeObject } from '../kube/kinds.js'
import type { Cluster } from './cluster.js'
import type { PodShape } from './pod-shape.js'

/**
 * The pods, namespaces, ServiceAccounts and workloads as they were read, whatever the run has done to them since. What
 * the API server has admitted before shows what it will admit again. It has to be made before the first change.
 */
export class OriginalCluster {
  /** The kinds that make pods from templates. */
  readonly workloadKinds: readonly ApiKind[]
  readonly #shapes: readonly PodShape[]
  readonly #objects: ReadonlyMap<Kind, readonly KubeObject[]>
  readonly #byNamespace = new Map<Kind, ReadonlyMap<string | undefined, KubeObject[]>>()
  #shapesByNamespace: ReadonlyMap<string, PodShape[]> | undefined
  #namespaces: ReadonlyMap<string, KubeObject> | undefined
  readonly #hasAllNamespaces: boolean

  constructor({ shapes, objects, registry, coverage }: Cluster) {
    this.workloadKinds = registry.kinds.filter(({ id, podSets }) => podSets && id !== 'Pod')
    const kinds: Kind[] = ['Namespace', 'ServiceAccount', ...this.workloadKinds.map(({ id }) => id)]
    this.#shapes = [...shapes.all]
    this.#objects = new Map(kinds.map((kind) => [kind, objects.list(kind)]))
    this.#hasAllNamespaces = coverage.isComplete('Namespace')
  }

  shapesIn(namespace: string): readonly PodShape[] {
    this.#shapesByNamespace ??= groupBy(this.#shapes, (shape) => shape.namespace)
    return this.#shapesByNamespace.get(namespace) ?? []
  }

  objectsIn(namespace: string, kind: Kind): readonly KubeObject[] {
    const group = () => groupBy(this.#objects.get(kind) ?? [], ({ metadata }) => metadata.namespace)
    return getOrCreate(this.#byNamespace, kind, group).get(namespace) ?? []
  }

  namespace(name: string): KubeObject | undefined {
    this.#namespaces ??= new Map(this.#objects.get('Namespace')?.map((object) => [object.metadata.name, object]))
    return this.#namespaces.get(name)
  }

  /** Whether the namespace is known not to have existed, so that it holds only what the run has put there. */
  lacksNamespace(name: string): boolean {
    return this.#hasAllNamespaces && !this.namespace(name)
  }
}
