import type { Cluster } from '../cluster/cluster.js'
import type { PodShape } from '../cluster/pod-shape.js'
import { getOrCreate } from '../kube/collections.js'
import { POD_INDEX_LABEL, POD_NAME_LABEL } from '../kube/well-known.js'
import { DefaultSelectors } from './plugins/default-selector.js'
import { anonymizeVolumes } from './volumes/anonymous-claims.js'
import { mountOf, mountsClaims } from './volumes/pod-claims.js'

const ORDINAL_LABELS = [POD_NAME_LABEL, POD_INDEX_LABEL]

/**
 * Each pod of a StatefulSet has labels and claims of its own, and so a shape of its own, but nearly always the same
 * nodes suit them all. One stand-in shape, which has no pods, lets them share a ranking.
 */
export class SharedShapes {
  readonly #cluster: Cluster
  readonly #byLikeness = new Map<string, PodShape>()

  constructor(cluster: Cluster) {
    this.#cluster = cluster
  }

  /** A shape that every plugin judges as it does this one, as things are now. Only descriptions differ. */
  for(shape: PodShape): PodShape {
    const { spec, podName, namespace, controller, annotations } = shape
    const isSingular = podName !== undefined || controller?.kind === 'StatefulSet'
    if (!isSingular || shape.pods.size > 1 || shape.generatedClaims) return shape
    const volumes = mountsClaims(shape) ? anonymizeVolumes(shape, this.#cluster) : (spec.volumes ?? [])
    if (!volumes || volumes.some((volume) => 'ephemeral' in volume)) return shape
    const placement = JSON.stringify([spec.affinity, spec.topologySpreadConstraints])
    if (ORDINAL_LABELS.some((key) => placement.includes(key))) return shape

    const labels = Object.fromEntries(Object.entries(shape.labels).filter(([key]) => !ORDINAL_LABELS.includes(key)))
    const likeness = [namespace, controller, labels, annotations, { ...spec, volumes, hostname: undefined }]
    const standIn = getOrCreate(this.#byLikeness, JSON.stringify(likeness), () => {
      const mounts = volumes.map((volume) => ('claim' in volume ? mountOf(volume) : volume))
      return shape.with({ labels, podName: undefined, spec: { ...spec, volumes: mounts } })
    })
    return this.#areSelectedAlike(shape, standIn) ? standIn : shape
  }

  /** Another pod's affinity, or a Service, may single out one ordinal. */
  #areSelectedAlike(shape: PodShape, standIn: PodShape): boolean {
    const { podCounts: census } = this.#cluster.index
    const [terms, others] = [census.termsSelecting(shape), census.termsSelecting(standIn)]
    const selectorOf = (each: PodShape) => JSON.stringify(this.#cluster.part(DefaultSelectors).peersOf(each).query)
    const sameTerms = terms.length === others.length && terms.every((term) => others.includes(term))
    return sameTerms && selectorOf(shape) === selectorOf(standIn)
  }
}
