import type { Cluster } from '../../cluster/cluster.js'
import { RETAKE_SNAPSHOT } from '../../cluster/coverage.js'
import { LaterObjects, MADE_LATER } from '../../cluster/later-objects.js'
import { OriginalCluster } from '../../cluster/original-cluster.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { type Cache, getOrCreate } from '../../kube/collections.js'
import { identityOf } from '../../kube/kinds.js'
import { keyOf } from '../../kube/objects/meta.js'
import { accountOf, DEFAULT_ACCOUNT } from '../../kube/objects/pod.js'
import { didYouMean } from '../../kube/suggest.js'
import { ADMITTED, type Ruling } from './ruling.js'

/** The name of the pod's ServiceAccount, if the store lacks it. Every namespace gets the default one. */
export function absentAccountOf({ spec, namespace }: PodShape, { objects }: Cluster): string | undefined {
  const name = accountOf(spec)
  return name === DEFAULT_ACCOUNT || objects.get('ServiceAccount', name, namespace) ? undefined : name
}

/** The ServiceAccount admission plugin: it refuses a pod whose account does not exist. */
export class ServiceAccounts {
  readonly #cluster: Cluster
  /** By `namespace/name` of an absent account. A ruling depends only on the input. */
  readonly #rulings: Cache<string, Ruling> = new Map()

  constructor(cluster: Cluster) {
    this.#cluster = cluster
  }

  rulingOn(shape: PodShape): Ruling {
    const name = absentAccountOf(shape, this.#cluster)
    if (name === undefined) return ADMITTED
    const key = { kind: 'ServiceAccount', namespace: shape.namespace, name } as const
    if (this.#cluster.deleted.has(identityOf(key))) return { refusal: `ServiceAccount ${keyOf(key)} has been deleted` }
    const ruling = getOrCreate(this.#rulings, keyOf(key), () => this.#whenAbsent(shape.namespace, name))
    const isReleased = ruling === ADMITTED ? undefined : this.#cluster.part(LaterObjects).exists(key)
    if (isReleased === false) return { refusal: `ServiceAccount ${keyOf(key)} ${MADE_LATER}` }
    return isReleased && !ruling.refusal ? ADMITTED : ruling
  }

  #whenAbsent(namespace: string, name: string): Ruling {
    const { coverage } = this.#cluster
    const { source, lacksAdmissionFields } = coverage.provenance
    const original = this.#cluster.part(OriginalCluster)
    const title = `ServiceAccount ${namespace}/${name}`
    const listed = original.objectsIn(namespace, 'ServiceAccount').map(({ metadata }) => metadata.name)

    const missing = { refusal: `${title} is in neither the cluster nor the files${didYouMean(name, listed)}` }
    // Every namespace has an account, so a dump with none in this one has left them out.
    const isListed = listed.length > 0 || (source === 'live' && coverage.isComplete('ServiceAccount'))
    if (isListed) return missing
    if (original.shapesIn(namespace).some(({ spec }) => accountOf(spec) === name)) return ADMITTED
    const isWhole = source === 'hand' ? !lacksAdmissionFields : original.lacksNamespace(namespace)
    if (isWhole) return missing
    // A forbidden kind has a doubt of its own.
    if (coverage.isForbidden('ServiceAccount')) return ADMITTED
    const advice = lacksAdmissionFields ? RETAKE_SNAPSHOT : coverage.howToAdd('ServiceAccount')
    const message = `${title} is in neither input, and its pods are refused unless the cluster has it. ${advice}`
    return { caveat: { code: 'no-service-accounts', message } }
  }
}
