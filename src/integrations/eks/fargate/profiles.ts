import type { Cluster } from '../../../cluster/cluster.js'
import { Node } from '../../../cluster/node.js'
import type { PodShape, ShapeFields } from '../../../cluster/pod-shape.js'
import { groupBy, own } from '../../../kube/collections.js'
import type { Labels } from '../../../kube/objects/meta.js'
import { ADDED_BY_CONTROLLERS } from '../../../kube/pod-labels.js'

export const FARGATE_SCHEDULER = 'fargate-scheduler'
export const FARGATE_WEBHOOK = '0500-amazon-eks-fargate-mutation.amazonaws.com'
export const PROFILE_LABEL = 'eks.amazonaws.com/fargate-profile'
/** A label on nodes. As an annotation with the value `ec2`, it keeps a pod off Fargate. */
const COMPUTE_TYPE = 'eks.amazonaws.com/compute-type'
/** The labels that change with each release, and which no profile is taken to select. */
const RELEASE_LABELS = ['app.kubernetes.io/version', 'helm.sh/chart']

export function isFargateNode(node: Node): boolean {
  return node.label(COMPUTE_TYPE) === 'fargate'
}

/** Whether a selector that matches the labels `some` has to match `all` too. */
function areAmong(some: Labels, all: Labels): boolean {
  const isSelectable = (key: string) =>
    key !== PROFILE_LABEL && !ADDED_BY_CONTROLLERS.test(key) && !RELEASE_LABELS.includes(key)
  return Object.entries(some).every(([key, value]) => !isSelectable(key) || own(all, key) === value)
}

/** The pods of the input that have one shape, and run on Fargate. */
interface Example {
  readonly shape: PodShape
  /** Their nodes as they were read, which stay as they are when the real ones change or go. */
  readonly nodes: readonly Node[]
}

/**
 * What running pods show of the Fargate profiles. A profile selects pods by namespace and labels, and is kept outside
 * the cluster.
 */
export class FargateProfiles {
  /** Whether the cluster has any profile. */
  readonly areUsed: boolean
  readonly #onFargate: ReadonlyMap<string, readonly Example[]>
  /** By namespace, the running pods that no profile selected. */
  readonly #elsewhere: ReadonlyMap<string, readonly PodShape[]>

  /** Build it before anything is applied. */
  constructor({ nodesByName, coverage, objects, shapes }: Cluster) {
    this.areUsed =
      coverage.schedulers.has(FARGATE_SCHEDULER) ||
      objects.get('MutatingWebhookConfiguration', FARGATE_WEBHOOK) !== undefined ||
      [...nodesByName.values()].some(isFargateNode)
    const nodesOf = ({ pods }: PodShape) => [...pods].flatMap(({ node }) => node ?? [])
    const running = (this.areUsed ? [...shapes.all] : []).filter(
      (shape) => !shape.isDaemon && nodesOf(shape).length > 0,
    )
    const examples = running
      .filter(({ schedulerName }) => schedulerName === FARGATE_SCHEDULER)
      .map((shape) => ({ shape, nodes: nodesOf(shape).map(({ object }) => new Node(object)) }))
    this.#onFargate = groupBy(examples, ({ shape }) => shape.namespace)
    this.#elsewhere = groupBy(
      running.filter(({ schedulerName }) => schedulerName !== FARGATE_SCHEDULER),
      ({ namespace }) => namespace,
    )
  }

  /** The nodes of the running pods whose profile has to select this pod too. Empty if none is known to. */
  nodesOfPodsLike({ namespace, labels }: ShapeFields): Node[] {
    const wanted = own(labels, PROFILE_LABEL)
    return (this.#onFargate.get(namespace) ?? [])
      .filter(({ shape }) => areAmong(shape.labels, labels) && (!wanted || own(shape.labels, PROFILE_LABEL) === wanted))
      .flatMap(({ nodes }) => nodes)
  }

  /**
   * Whether a profile selects the pod. It is `likely` beside other pods on Fargate, and `unknown` in a namespace where
   * nothing runs.
   */
  selects(pod: ShapeFields): 'yes' | 'likely' | 'unknown' | 'no' {
    const { namespace, labels, annotations, controller, spec } = pod
    if (controller?.kind === 'DaemonSet' || spec.nodeName || own(annotations, COMPUTE_TYPE) === 'ec2') return 'no'
    if (this.nodesOfPodsLike(pod).length > 0) return 'yes'
    if (own(labels, PROFILE_LABEL)) return 'likely'
    const others = this.#elsewhere.get(namespace) ?? []
    if (!this.#onFargate.has(namespace)) return others.length > 0 ? 'no' : 'unknown'
    return others.some((other) => areAmong(labels, other.labels)) ? 'no' : 'likely'
  }
}
