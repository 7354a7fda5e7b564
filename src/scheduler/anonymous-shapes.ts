import type { Cluster } from '../cluster/cluster.js'
import type { ClusterIndex } from '../cluster/cluster-index.js'
import type { PodShape } from '../cluster/pod-shape.js'
import { getOrCreate } from '../kube/collections.js'
import { asksForShare } from './devices/unknown-shares.js'
import { mountsClaims } from './volumes/pod-claims.js'

/** Whether it is a Job's pod that has no rule about other pods, and nothing that is named after it. */
function mayBeAnonymous(shape: PodShape): boolean {
  const { controller, spec } = shape
  if (controller?.kind !== 'Job' || spec.resourceClaims || mountsClaims(shape)) return false
  return !spec.affinity?.podAffinity && !spec.affinity?.podAntiAffinity && !spec.topologySpreadConstraints
}

/** The shapes of Jobs' pods without their labels, annotations and owner. Equal jobs have the same one, in any namespace. */
export class AnonymousShapes {
  readonly #cluster: Cluster
  readonly #byShape = new WeakMap<PodShape, PodShape>()
  /** By index, so that the shapes are freed along with it. */
  readonly #byKey = new WeakMap<ClusterIndex, Map<string, PodShape>>()

  constructor(cluster: Cluster) {
    this.#cluster = cluster
  }

  /** It is always the same for one shape. `undefined` if plugins read who the pod is. */
  of(shape: PodShape): PodShape | undefined {
    // The annotations of a pod that shares a GPU name the cards that it accepts.
    if (!mayBeAnonymous(shape) || asksForShare(shape, this.#cluster)) return undefined
    return getOrCreate(this.#byShape, shape, () => {
      const spec = { ...shape.spec, hostname: undefined, subdomain: undefined }
      const known = getOrCreate(this.#byKey, this.#cluster.index, () => new Map<string, PodShape>())
      return getOrCreate(known, JSON.stringify(spec), () =>
        shape.with({ labels: {}, annotations: undefined, controller: undefined, spec }),
      )
    })
  }
}
