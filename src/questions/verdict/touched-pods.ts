import type { Cluster } from '../../cluster/cluster.js'
import { mayAskForDevices } from '../../cluster/devices/extended-resources.js'
import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { claimNamesOf } from '../../cluster/volumes/claims.js'
import { distinct, groupBy } from '../../kube/collections.js'
import { isConditionTaint } from '../../kube/condition-taints.js'
import { type Entry, type Kind, objectKeyOf } from '../../kube/kinds.js'
import { makesPods } from '../../kube/pod-templates.js'
import { selects } from '../../kube/selectors.js'
import { valueAt } from '../../kube/shape-check.js'
import { formatTaint } from '../../kube/tolerations.js'
import { REQUIRED } from '../../kube/well-known.js'
import { mountsClaims } from '../../scheduler/volumes/pod-claims.js'
import { configNeedsOf } from '../../simulation/controllers/missing-config.js'
import type { Simulation } from '../../simulation/simulation.js'
import { hasKnownPast, isChange, type Write } from '../changes/objects.js'

// Works out which running pods a change to other objects could keep from being made, placed or started again.

type Concerns = (pod: Pod, write: Write) => boolean

const nameOf = ({ entry }: Write) => entry.object.metadata.name
const isDefaultClass = (entry: Entry | undefined) => entry?.kind === 'PriorityClass' && entry.object.globalDefault
const noPod: Concerns = () => false
const needsConfig: Concerns = ({ shape }, write) =>
  configNeedsOf(shape.spec).some(({ kind, name }) => kind === write.entry.kind && name === nameOf(write))
/** A DeviceClass may stand in for an extended resource, before the write or after it. */
const usesDevices: Concerns = ({ shape }) => Boolean(shape.spec.resourceClaims?.length) || mayAskForDevices(shape)
const usesVolumes: Concerns = ({ shape }) => mountsClaims(shape)

/**
 * An object concerns every pod of its namespace, or every pod if it has none. These kinds concern fewer, which only
 * saves trials: a kind that is missing here is still safe. Nodes and workloads have rules of their own, below.
 */
const CONCERNS: Partial<Record<Kind, Concerns>> = {
  Service: noPod,
  PodDisruptionBudget: noPod,
  HorizontalPodAutoscaler: noPod,
  Secret: needsConfig,
  ConfigMap: needsConfig,
  PersistentVolumeClaim: (pod, write) => claimNamesOf(pod).includes(nameOf(write)),
  PersistentVolume: (pod, write) => {
    const claim = valueAt(write.before?.object, ['spec', 'claimRef', 'name'])
    return claimNamesOf(pod).some((name) => claim === undefined || name === claim)
  },
  StorageClass: usesVolumes,
  CSIDriver: usesVolumes,
  DeviceClass: usesDevices,
  DeviceTaintRule: usesDevices,
  ResourceSlice: usesDevices,
  ResourceClaim: usesDevices,
  ResourceClaimTemplate: usesDevices,
  RuntimeClass: ({ shape }, write) => shape.spec.runtimeClassName === nameOf(write),
  PriorityClass: ({ shape }, write) =>
    shape.spec.priorityClassName === nameOf(write) || [write.before, write.after].some(isDefaultClass),
}

/** The namespaces in which the Services of admission webhooks are. */
function webhookNamespaces({ objects }: Cluster): Set<unknown> {
  const kinds = ['MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration'] as const
  const webhooks = kinds.flatMap((kind) => objects.list(kind)).flatMap((each) => valueAt(each, ['webhooks']) ?? [])
  return new Set(webhooks.flatMap((webhook) => valueAt(webhook, ['clientConfig', 'service', 'namespace']) ?? []))
}

/** Whether the write may leave a Service without a pod. */
function mayStopServing({ entry, before }: Write, { workloads }: Simulation): boolean {
  if (!before) return false
  return entry.kind === 'Service' || (makesPods(entry) && !workloads.findLive(objectKeyOf(entry))?.available)
}

/** How a node has changed for the pods on it, as text that is empty if it has not. A cordon or a failure is no change. */
function changeToNode({ before, after, fields }: Write): string {
  if (before?.kind !== 'Node' || after?.kind !== 'Node') return ''
  const [old = [], taints = []] = [before, after].map(({ object }) =>
    (object.spec?.taints ?? [])
      .filter((taint) => !isConditionTaint(taint) && taint.effect !== 'PreferNoSchedule')
      .map(formatTaint),
  )
  const others = fields.filter(({ path }) => /^(metadata\.labels|status)/.test(path))
  return [...taints.filter((taint) => !old.includes(taint)), ...others.map((field) => JSON.stringify(field))].join()
}

/** The shapes whose required pod affinity selects a kind of pod of which none is left. */
function withLostAffinity({ shapes }: Cluster): Set<PodShape> {
  const emptied = [...shapes.all].filter(({ pods }) => pods.size === 0)
  const needsOne = ({ spec, pods }: PodShape) =>
    pods.size > 0 &&
    spec.affinity?.podAffinity?.[REQUIRED]?.some(
      ({ labelSelector }) => labelSelector && emptied.some(({ labels }) => selects(labelSelector, labels)),
    )
  return new Set([...shapes.all].filter(needsOne))
}

/** The writes of a run, arranged to tell which pods they concern. */
export class Touches {
  /** The writes that concern the pods of each namespace, and under `undefined` those of all. */
  readonly #byNamespace: ReadonlyMap<string | undefined, readonly Write[]>
  readonly #byNode = new Map<Node, string>()
  /** Whether a webhook, which may see the pods of any namespace, may have lost its server. */
  readonly #concernsAll: boolean
  /** The pods whose affinity a changed or deleted workload has met, and their namespaces. */
  readonly #followers: ReadonlySet<PodShape>
  readonly #ofFollowers: ReadonlySet<string>

  constructor(sim: Simulation, writes: readonly Write[]) {
    const { cluster } = sim
    // Nothing in the simulation reads an object of an unknown kind.
    const changes = writes.filter(
      (write) => !write.entry.definition.isUnknown && (isChange(write) || !hasKnownPast(write, cluster)),
    )
    const policies = changes.filter(
      ({ entry }) => !makesPods(entry) && entry.kind !== 'Node' && CONCERNS[entry.kind] !== noPod,
    )
    this.#byNamespace = groupBy(policies, ({ entry: { kind, object } }) =>
      kind === 'Namespace' ? object.metadata.name : object.metadata.namespace,
    )
    for (const write of changes) {
      const [node, change] = [cluster.nodesByName.get(nameOf(write)), changeToNode(write)]
      if (node && change) this.#byNode.set(node, change)
    }
    const changesWorkload = changes.some(({ entry, before }) => before && makesPods(entry))
    this.#followers = changesWorkload ? withLostAffinity(cluster) : new Set()
    this.#ofFollowers = new Set([...this.#followers].map(({ namespace }) => namespace))
    const serving = webhookNamespaces(cluster)
    this.#concernsAll = changes.some(
      (write) => serving.has(write.entry.object.metadata.namespace) && mayStopServing(write, sim),
    )
  }

  /** Whether any pod of the namespace could be concerned. */
  reach(namespace: string): boolean {
    return (
      this.#concernsAll ||
      this.#byNode.size > 0 ||
      this.#ofFollowers.has(namespace) ||
      [namespace, undefined].some((each) => this.#byNamespace.has(each))
    )
  }

  /** Of one workload's pods, the first that each write concerns. */
  throughPolicy(pods: readonly Pod[], namespace: string): Pod[] {
    const writes = [namespace, undefined].flatMap((each) => this.#byNamespace.get(each) ?? [])
    const concerned = writes.flatMap(
      (write) => pods.find((pod) => CONCERNS[write.entry.kind]?.(pod, write) ?? true) ?? [],
    )
    const first = pods.find(({ shape }) => this.#concernsAll || this.#followers.has(shape))
    return distinct(first ? [first, ...concerned] : concerned)
  }

  /** Of one workload's pods, those on changed nodes. One stands for all of its shape and zone whose nodes changed alike. */
  throughNodes(pods: readonly Pod[]): Pod[] {
    const changeUnder = ({ node }: Pod) => (node && this.#byNode.get(node)) ?? ''
    // A DaemonSet wants no pod on a node whose labels or taints keep it off, so only less room can harm it.
    const onChanged = pods.filter((pod) =>
      pod.shape.isDaemon ? changeUnder(pod).includes('"status.') : changeUnder(pod),
    )
    return [...groupBy(onChanged, ({ shape }) => shape).values()].flatMap((alike) =>
      [...groupBy(alike, (pod) => `${pod.node?.zone} ${changeUnder(pod)}`).values()].flatMap((each) =>
        each.slice(0, 1),
      ),
    )
  }
}
