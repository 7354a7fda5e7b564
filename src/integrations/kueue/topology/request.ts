import { own } from '../../../kube/collections.js'
import { fieldsWith, type Infer, integer, list, text } from '../../../kube/objects/fields.js'
import type { Labels } from '../../../kube/objects/meta.js'
import type { PodSpec, Toleration } from '../../../kube/objects/pod.js'
import type { Amounts } from '../../../kube/requests.js'
import { tryShape } from '../../../kube/shape-check.js'

/** The annotations with which a pod template asks for a topology. */
export const ANNOTATIONS = {
  required: 'kueue.x-k8s.io/podset-required-topology',
  preferred: 'kueue.x-k8s.io/podset-preferred-topology',
  unconstrained: 'kueue.x-k8s.io/podset-unconstrained-topology',
  sliceLevel: 'kueue.x-k8s.io/podset-slice-required-topology',
  sliceSize: 'kueue.x-k8s.io/podset-slice-size',
  slices: 'kueue.x-k8s.io/podset-slice-required-topology-constraints',
  group: 'kueue.x-k8s.io/podset-group-name',
} as const

export const TOPOLOGY_GATE = 'kueue.x-k8s.io/topology'

/** What topology-aware scheduling reads of a ResourceFlavor. */
export interface TopologyFlavor {
  readonly name: string
  readonly nodeLabels: Labels
  readonly tolerations: readonly Toleration[]
  /** The Topology that it names. The levels are node labels, from the widest to the narrowest. */
  readonly topology?: { readonly name: string; readonly levels: readonly string[] } | undefined
}

/** What topology-aware scheduling reads of a pod set. */
export interface TopologyPodSet {
  readonly name: string
  readonly count: number
  /** Of one pod, whether or not a quota covers them. */
  readonly requests: Amounts
  readonly spec: PodSpec
  /** Of the template. */
  readonly annotations?: Labels | undefined
}

const slice = fieldsWith({ topology: text, size: integer }, {})
/** Each `size` pods must share one domain of the level `topology`. */
export type Slice = Infer<typeof slice>

export type TopologyRequest = (
  | { readonly mode: 'required' | 'preferred'; readonly level: string }
  | { readonly mode: 'unconstrained'; readonly level?: undefined }
) & {
  /** From the outermost inwards. */
  readonly slices: readonly Slice[]
}

/** The slices that the annotation's JSON lists, or `undefined` if it is no such list. */
export function parseSlices(json: string): Slice[] | undefined {
  try {
    return tryShape(list(slice), JSON.parse(json))
  } catch {
    return undefined
  }
}

function slicesOf(annotations: Labels | undefined): Slice[] {
  const json = own(annotations, ANNOTATIONS.slices)
  if (json !== undefined) return parseSlices(json) ?? []
  const topology = own(annotations, ANNOTATIONS.sliceLevel)
  return topology === undefined ? [] : [{ topology, size: Number(own(annotations, ANNOTATIONS.sliceSize)) }]
}

/** A template without annotations is unconstrained. */
export function requestOf(annotations: Labels | undefined): TopologyRequest {
  const slices = slicesOf(annotations).filter(({ size }) => size >= 1)
  for (const mode of ['required', 'preferred'] as const) {
    const level = own(annotations, ANNOTATIONS[mode])
    if (level !== undefined) return { mode, level, slices }
  }
  return { mode: 'unconstrained', slices }
}

const REQUESTS = [
  ANNOTATIONS.required,
  ANNOTATIONS.preferred,
  ANNOTATIONS.unconstrained,
  ANNOTATIONS.sliceLevel,
  ANNOTATIONS.slices,
]

/** Kueue takes a pod for which this holds to be covered by a reservation, and does not count its requests again. */
export function asksForTopology(annotations: Labels | undefined): boolean {
  return annotations !== undefined && REQUESTS.some((key) => own(annotations, key) !== undefined)
}

/** The group in which a leader's pod set is placed together with its workers', on the same flavors. */
export function podSetGroupOf({ annotations }: Pick<TopologyPodSet, 'annotations'>): string | undefined {
  const group = own(annotations, ANNOTATIONS.group)
  return group !== undefined && requestOf(annotations).level !== undefined ? group : undefined
}

/** The first level that the request names and the topology lacks. */
export function missingLevel({ level, slices }: TopologyRequest, levels: readonly string[]): string | undefined {
  return [level, ...slices.map(({ topology }) => topology)].find((each) => each !== undefined && !levels.includes(each))
}

/** Why Kueue skips this flavor for the pod set, as far as topologies go. */
export function flavorMismatch(
  { annotations }: Pick<TopologyPodSet, 'annotations'>,
  { name, topology }: TopologyFlavor,
  hasOnlyTopologyFlavors: boolean,
): string | undefined {
  if (!asksForTopology(annotations)) {
    if (!topology || hasOnlyTopologyFlavors) return undefined
    return `flavor ${name} takes only pods that ask for a topology, since the queue has flavors without one`
  }
  if (!topology) return `the pods ask for a topology, and flavor ${name} has none`
  const missing = missingLevel(requestOf(annotations), topology.levels)
  return missing === undefined ? undefined : `topology ${topology.name} of flavor ${name} has no level ${missing}`
}

/** What admission adds to the template of a pod set that has been assigned domains. */
export function topologyInjection({ annotations }: Pick<TopologyPodSet, 'annotations'>) {
  const added: Labels = requestOf(annotations).level === undefined ? { [ANNOTATIONS.unconstrained]: 'true' } : {}
  return { annotations: added, schedulingGates: [{ name: TOPOLOGY_GATE }] }
}
