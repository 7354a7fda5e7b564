import type { Labels, OwnerReference } from '../kube/objects/meta.js'
import { isSidecar, type PodSpec } from '../kube/objects/pod.js'
import { type Amounts, ASSUMED_REQUESTS, podRequests } from '../kube/requests.js'
import { DEFAULT_SCHEDULER } from '../kube/well-known.js'
import type { Pod } from './pod.js'

export interface HostPort {
  readonly port: number
  readonly protocol: string
  readonly address: string
}

export const ANY_ADDRESS = '0.0.0.0'

export interface ShapeFields {
  readonly namespace: string
  readonly labels: Labels
  readonly annotations?: Labels | undefined
  /** After admission. Its `nodeName` says nothing about where the shape's pods are. */
  readonly spec: PodSpec
  readonly controller?: OwnerReference | undefined
  /** Set if the shape is one pod's alone, because it has claims that are named after that pod. */
  readonly podName?: string | undefined
  /** The ResourceClaims that were already made for that pod from templates, by their names in its spec. */
  readonly generatedClaims?: Labels | undefined
}

/** What a spec takes from a node. */
class Demands {
  readonly requests: Amounts
  /** With assumed amounts for containers that ask for no CPU or memory. Upstream passes over pod-level requests here. */
  readonly scoredRequests: Amounts
  /** What the pod weighs in other pods' scores, once it is on a node. */
  readonly scoredLoad: Amounts
  readonly hostPorts: readonly HostPort[]

  constructor(spec: PodSpec) {
    this.requests = podRequests(spec)
    this.scoredRequests = podRequests({ ...spec, resources: undefined }, ASSUMED_REQUESTS)
    // With pod-level requests, upstream assumes an amount only for a resource that the pod does not ask for at all.
    this.scoredLoad = spec.resources?.requests
      ? new Map([...this.scoredRequests, ...this.requests])
      : this.scoredRequests
    this.hostPorts = [...(spec.initContainers ?? []).filter(isSidecar), ...(spec.containers ?? [])]
      .flatMap((container) => container.ports ?? [])
      .flatMap(({ hostPort, protocol, hostIP }) =>
        hostPort ? [{ port: hostPort, protocol: protocol || 'TCP', address: hostIP || ANY_ADDRESS }] : [],
      )
  }
}

/** All that scheduling knows of a pod but its name, worked out once and shared by its identical siblings. */
export class PodShape implements ShapeFields {
  readonly namespace: string
  readonly labels: Labels
  readonly annotations: Labels | undefined
  readonly spec: PodSpec
  readonly controller: OwnerReference | undefined
  readonly podName: string | undefined
  readonly generatedClaims: Labels | undefined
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

  /** A sibling with the same containers and resources, but other labels, volumes or rules. */
  with(changes: Partial<ShapeFields>): PodShape {
    return new PodShape({ ...this, ...changes }, this.demands)
  }
}

/** What may be edited in a pod that exists. Nothing in it changes what the pod asks of a node. */
export interface PodEdit extends Partial<Pick<ShapeFields, 'labels' | 'annotations'>> {
  readonly spec?: Pick<PodSpec, 'tolerations' | 'schedulingGates' | 'containers' | 'initContainers'>
}
