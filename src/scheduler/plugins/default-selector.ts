import type { Cluster } from '../../cluster/cluster.js'
import { type PodQuery, podsSelectedBy, QueryIndex } from '../../cluster/pod-query.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import type { LabelSelector, Labels, Requirement } from '../../kube/objects/meta.js'
import { requirementsOf } from '../../kube/selectors.js'

/** The query for a pod's peers, and a check for whether it is outdated. Without requirements, there are none. */
interface Peers {
  readonly query: PodQuery
  hasChanged(): boolean
}

/** Finds a pod's peers, which the default spread constraints count: the pods that its Services and its owner select. */
export class DefaultSelectors {
  readonly #cluster: Cluster
  readonly #services: () => QueryIndex<Labels>
  readonly #revision: () => number
  readonly #byShape = new WeakMap<PodShape, Peers>()

  constructor(cluster: Cluster) {
    this.#cluster = cluster
    this.#revision = cluster.objects.revisionOf('Service', 'ReplicationController', 'ReplicaSet', 'StatefulSet')
    this.#services = cluster.objects.derived(['Service'], () => {
      const services = new QueryIndex<Labels>()
      for (const { metadata, spec } of cluster.objects.list('Service')) {
        const matchLabels = spec?.selector
        if (matchLabels) services.add(podsSelectedBy({ matchLabels }, metadata.namespace ?? ''), matchLabels)
      }
      return services
    })
  }

  #ownerSelector({ controller, namespace }: PodShape): LabelSelector | undefined {
    const { objects } = this.#cluster
    const { kind, name = '', apiVersion } = controller ?? {}
    if (kind === 'ReplicationController') return { matchLabels: objects.get(kind, name, namespace)?.spec.selector }
    const isBuiltIn = (kind === 'ReplicaSet' || kind === 'StatefulSet') && (apiVersion ?? 'apps/v1') === 'apps/v1'
    return isBuiltIn ? objects.get(kind, name, namespace)?.spec.selector : undefined
  }

  #requirementsFor(shape: PodShape): Requirement[] {
    const services = this.#services().selecting(shape)
    const matchLabels = Object.fromEntries(services.flatMap((selector) => Object.entries(selector)))
    return [...requirementsOf({ matchLabels }), ...requirementsOf(this.#ownerSelector(shape) ?? {})]
  }

  peersOf(shape: PodShape): Peers {
    const known = this.#byShape.get(shape)
    if (known && !known.hasChanged()) return known
    const peers = this.#findPeers(shape)
    this.#byShape.set(shape, peers)
    return peers
  }

  #findPeers(shape: PodShape): Peers {
    const requirements = this.#requirementsFor(shape)
    let checkedAt = this.#revision()
    return {
      query: { namespaces: [shape.namespace], requirements },
      hasChanged: () => {
        if (checkedAt === this.#revision()) return false
        if (JSON.stringify(this.#requirementsFor(shape)) !== JSON.stringify(requirements)) return true
        checkedAt = this.#revision()
        return false
      },
    }
  }
}
