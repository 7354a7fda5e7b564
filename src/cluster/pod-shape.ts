import type { Labels, OwnerReference } from '../kube/objects/meta.js'
import { type ClaimTemplate, type Container, isSidecar, type PodSpec } from '../kube/objects/pod.js'
import { type Amounts, ASSUMED_REQUESTS, podRequests, scoredWithoutSidecars } from '../kube/requests.js'
import { DEFAULT_SCHEDULER } from '../kube/well-known.js'
import type { Pod } from './pod.js'

/** A port that a pod takes on its node. */
export interface HostPort {
  readonly port: number
  readonly protocol: string
  readonly address: string
  readonly isOfSidecar: boolean
}

export const ANY_ADDRESS = '0.0.0.0'

/** The data that a `PodShape` is built from. */
export interface ShapeFields {
  readonly namespace: string
  readonly labels: Labels
  readonly annotations?: Labels | undefined
  /** The spec after admission. Its `nodeName` says nothing about where the shape's pods are. */
  readonly spec: PodSpec
  readonly controller?: OwnerReference | undefined
  /** Set if the shape belongs to a single pod, because it has claims that are named after that pod. */
  readonly podName?: string | undefined
  /** The ResourceClaims that were already made for that pod from templates, by their names in its spec. */
  readonly generatedClaims?: Labels | undefined
  /** The templates of the PersistentVolumeClaims that an operator makes along with the pod, by the claims' names. */
  readonly claimTemplates?: Readonly<Record<string, ClaimTemplate>> | undefined
}

function hostPortsOf({ ports = [] }: Container, isOfSidecar: boolean): HostPort[] {
  return ports.flatMap(({ hostPort: port, protocol, hostIP }) =>
    port ? { port, protocol: protocol || 'TCP', address: hostIP || ANY_ADDRESS, isOfSidecar } : [],
  )
}

/** The resources and host ports that a pod with this spec takes from its node. */
class Demands {
  readonly requests: Amounts
  /**
   * The requests for scoring this pod, with assumed amounts for containers that ask for no CPU or memory.
   * kube-scheduler ignores pod-level requests here.
   */
  readonly scoredRequests: Amounts
  /** The requests that count for this pod when its node is scored for other pods. */
  readonly scoredLoad: Amounts
  /** The same, for a release that leaves sidecars out of it. */
  readonly scoredLoadWithoutSidecars: Amounts
  readonly hostPorts: readonly HostPort[]

  constructor(spec: PodSpec) {
    this.requests = podRequests(spec)
    this.scoredRequests = podRequests({ ...spec, resources: undefined }, ASSUMED_REQUESTS)
    // With pod-level requests, upstream assumes an amount only for a resource that the pod does not ask for at all.
    this.scoredLoad = spec.resources?.requests
      ? new Map([...this.scoredRequests, ...this.requests])
      : this.scoredRequests
    const sidecars = spec.initContainers?.filter(isSidecar) ?? []
    this.scoredLoadWithoutSidecars =
      sidecars.length > 0 ? new Map([...this.scoredLoad, ...scoredWithoutSidecars(spec)]) : this.scoredLoad
    this.hostPorts = [
      ...sidecars.flatMap((sidecar) => hostPortsOf(sidecar, true)),
      ...(spec.containers ?? []).flatMap((container) => hostPortsOf(container, false)),
    ]
  }
}

/** Everything that scheduling knows about a pod except its name. Identical replicas share one shape. */
export class PodShape implements ShapeFields {
  readonly namespace: string
  readonly labels: Labels
  readonly annotations: Labels | undefined
  readonly spec: PodSpec
  readonly controller: OwnerReference | undefined
  readonly podName: string | undefined
  readonly generatedClaims: Labels | undefined
  readonly claimTemplates: ShapeFields['claimTemplates']
  readonly demands: Demands
  readonly priority: number
  readonly schedulerName: string
  /** The pods of this shape that exist, in no order to rely on. */
  readonly pods: ReadonlySet<Pod> = new Set()

  constructor(fields: ShapeFields, demands = new Demands(fields.spec)) {
    this.namespace = fields.namespace
    this.labels = fields.labels
    this.annotations = fields.annotations
    this.spec = fields.spec
    this.controller = fields.controller
    this.podName = fields.podName
    this.generatedClaims = fields.generatedClaims
    this.claimTemplates = fields.claimTemplates
    this.demands = demands
    this.priority = fields.spec.priority ?? 0
    this.schedulerName = fields.spec.schedulerName || DEFAULT_SCHEDULER
  }

  get isDaemon(): boolean {
    return this.controller?.kind === 'DaemonSet'
  }

  /** Whether no controller would replace such a pod. A static pod names its node as its controller. */
  get isOwnerless(): boolean {
    return !this.controller || this.controller.kind === 'Node'
  }

  /** A shape with the same containers and resources, but other labels, volumes or rules. */
  with(changes: Partial<ShapeFields>): PodShape {
    return new PodShape({ ...this, ...changes }, this.demands)
  }
}

/** What may be edited in a pod that exists. Nothing in it changes what the pod asks of a node. */
export interface PodEdit extends Partial<Pick<ShapeFields, 'labels' | 'annotations'>> {
  readonly spec?: Pick<
    PodSpec,
    'tolerations' | 'schedulingGates' | 'containers' | 'initContainers' | 'nodeSelector' | 'affinity'
  >
}
