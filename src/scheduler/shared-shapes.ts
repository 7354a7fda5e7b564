import type { Cluster } from '../cluster/cluster.js'
import type { PodShape } from '../cluster/pod-shape.js'
import { getOrCreate, own } from '../kube/collections.js'
import type { Requirement } from '../kube/objects/meta.js'
import type { ApiExtension } from '../kube/registry.js'
import { COMPLETION_INDEX, POD_INDEX_LABEL, POD_NAME_LABEL } from '../kube/well-known.js'
import { AnonymousShapes } from './anonymous-shapes.js'
import { DefaultSelectors } from './plugins/default-selector.js'
import { anonymizeVolumes } from './volumes/anonymous-claims.js'
import { mountOf, mountsClaims } from './volumes/pod-claims.js'

/** The labels that differ between the pods of a StatefulSet or an Indexed Job. */
const ORDINAL_LABELS = [POD_NAME_LABEL, POD_INDEX_LABEL, COMPLETION_INDEX]

/** The part of an integration that names further labels of that sort. */
export interface OrdinalLabels extends ApiExtension {
  readonly ordinalLabels?: readonly string[]
}

/**
 * Lets pods that differ only in their names share one `Ranking`. Each pod of a StatefulSet has labels and claims of its
 * own, and so a shape of its own, yet nearly always the same nodes suit them all. They are scheduled by one shared
 * shape, which has no pods and leaves those differences out. So are the pods of Jobs that ask for the same.
 */
export class SharedShapes {
  readonly #cluster: Cluster
  readonly #ordinalLabels: readonly string[]
  readonly #byKey = new Map<string, PodShape>()

  constructor(cluster: Cluster) {
    const integrations: readonly OrdinalLabels[] = cluster.registry.integrations
    this.#cluster = cluster
    this.#ordinalLabels = [...ORDINAL_LABELS, ...integrations.flatMap(({ ordinalLabels = [] }) => ordinalLabels)]
  }

  /**
   * A shared shape that every plugin now filters and scores as it does `shape`; else `shape` itself. The text of their
   * blockers may differ.
   */
  for(shape: PodShape): PodShape {
    const anonymous = this.acrossJobs(shape)
    return anonymous === shape ? this.#acrossOrdinals(shape) : anonymous
  }

  /** The shape that the pods of equal Jobs share, unless something selects them by label; else `shape` itself. */
  acrossJobs(shape: PodShape): PodShape {
    const anonymous = this.#cluster.part(AnonymousShapes).of(shape)
    return anonymous && this.#areSelectedAlike(shape, anonymous, this.#peersOf(shape)) ? anonymous : shape
  }

  #peersOf(shape: PodShape): readonly Requirement[] {
    return this.#cluster.part(DefaultSelectors).peersOf(shape).query.requirements
  }

  #acrossOrdinals(shape: PodShape): PodShape {
    const { spec, podName, namespace, controller } = shape
    const hasIndex = own(shape.annotations, COMPLETION_INDEX) !== undefined
    const isPerPod = podName !== undefined || controller?.kind === 'StatefulSet' || hasIndex
    if (!isPerPod || shape.pods.size > 1 || shape.generatedClaims) return shape
    const volumes = mountsClaims(shape) ? anonymizeVolumes(shape, this.#cluster) : (spec.volumes ?? [])
    if (!volumes || volumes.some((volume) => 'ephemeral' in volume)) return shape
    const placement = JSON.stringify([spec.affinity, spec.topologySpreadConstraints])
    if (this.#ordinalLabels.some((label) => placement.includes(label))) return shape

    // A pod counts among its own peers, so it keeps a label by which they are selected.
    const requirements = this.#peersOf(shape)
    const isKept = (name: string) => !this.#ordinalLabels.includes(name) || requirements.some(({ key }) => key === name)
    const labels = Object.fromEntries(Object.entries(shape.labels).filter(([name]) => isKept(name)))
    const annotations = hasIndex ? { ...shape.annotations, [COMPLETION_INDEX]: '' } : shape.annotations
    const key = [namespace, controller, labels, annotations, { ...spec, volumes, hostname: undefined }]
    const shared = getOrCreate(this.#byKey, JSON.stringify(key), () => {
      const mounts = volumes.map((volume) => ('claim' in volume ? mountOf(volume) : volume))
      return shape.with({ labels, podName: undefined, spec: { ...spec, volumes: mounts } })
    })
    return this.#areSelectedAlike(shape, shared, requirements) ? shared : shape
  }

  /** Whether the same affinity terms and Services select both shapes. One of them may select a single ordinal. */
  #areSelectedAlike(shape: PodShape, shared: PodShape, peers: readonly Requirement[]): boolean {
    const { podCounts } = this.#cluster.index
    const [terms, others] = [podCounts.termsSelecting(shape), podCounts.termsSelecting(shared)]
    const sameTerms = terms.length === others.length && terms.every((term) => others.includes(term))
    const ofShared = this.#peersOf(shared)
    return sameTerms && (peers.length + ofShared.length === 0 || JSON.stringify(peers) === JSON.stringify(ofShared))
  }
}
