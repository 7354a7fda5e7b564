import type { Cluster } from '../../cluster/cluster.js'
import type { PodShape, ShapeFields } from '../../cluster/pod-shape.js'
import type { Cache } from '../../kube/collections.js'
import { getOrCreate, groupBy } from '../../kube/collections.js'
import type { Entry, ObjectOf } from '../../kube/kinds.js'
import { identityOf } from '../../kube/kinds.js'
import type { Notes } from '../../kube/notes.js'
import { controllerOf } from '../../kube/objects/meta.js'
import type { Container, PodSpec } from '../../kube/objects/pod.js'
import { selects } from '../../kube/selectors.js'
import { couldHaveMade, Template } from '../../kube/template.js'
import { DEFAULT_SCHEDULER } from '../../kube/well-known.js'

// No webhook is called. What a webhook did to running pods is used to predict what it will do to new ones.

type Configuration = ObjectOf<'MutatingWebhookConfiguration'>

/** How a running pod differs from the template that it was made from. */
interface Mutation {
  readonly shape: PodShape
  readonly workload: string | undefined
  readonly sidecars: readonly Container[]
  readonly initSidecars: readonly Container[]
  readonly hasOtherChanges: boolean
}

function namesAny(listed: readonly string[] | undefined, ...wanted: string[]): boolean {
  return listed?.some((each) => each === '*' || wanted.includes(each)) ?? false
}

/** Whether the configuration has a webhook that is called when this pod is created. */
function sees({ webhooks = [] }: Configuration, { namespace, labels }: ShapeFields, { objects }: Cluster): boolean {
  return webhooks.some(
    ({ rules = [], namespaceSelector = {}, objectSelector = {} }) =>
      rules.some(
        ({ apiGroups, operations, resources }) =>
          namesAny(apiGroups, '') && namesAny(operations, 'CREATE') && namesAny(resources, 'pods', 'pods/*', '*/*'),
      ) &&
      selects(namespaceSelector, objects.get('Namespace', namespace)?.metadata.labels) &&
      selects(objectSelector, labels),
  )
}

/** A summary of the pod's placement fields that Kubernetes' own admission never changes, for comparing specs. */
function placementOutline(spec: PodSpec, isDaemon: boolean): string {
  const { schedulerName, nodeSelector = {}, affinity, topologySpreadConstraints = [] } = spec
  return JSON.stringify([
    Object.keys(nodeSelector).length,
    topologySpreadConstraints.length,
    schedulerName || DEFAULT_SCHEDULER,
    isDaemon || Object.keys(affinity ?? {}).sort(),
  ])
}

function notAmong(containers: readonly Container[] = [], others: readonly Container[] = []): Container[] {
  return containers.filter(({ name }) => !others.some((other) => other.name === name))
}

function sidecarsOf({ sidecars, initSidecars }: Mutation): Container[] {
  return [...initSidecars, ...sidecars]
}

/** The values of the labels and annotations about injection. Many injectors see every pod, and decide by these. */
function injectionSettings({ labels, annotations }: ShapeFields): string[] {
  return Object.entries({ ...labels, ...annotations }).flatMap(([key, value]) =>
    /inject|sidecar/.test(key) ? value : [],
  )
}

const turnsOff = (setting: string) => /^(false|disabled)$/.test(setting)

/** Predicts a cluster's mutating webhooks. Build it before any apply, while owners have their stored templates. */
export class Webhooks {
  readonly #cluster: Cluster
  readonly #ownedByNamespace: ReadonlyMap<string, { shape: PodShape; owner: Entry }[]>
  readonly #mutationsByNamespace: Cache<string, Mutation[]> = new Map()

  constructor(cluster: Cluster) {
    this.#cluster = cluster
    const owned = [...cluster.shapes.all].flatMap((shape) => {
      const owner = this.#ownerOf(shape)
      return owner ? { shape, owner } : []
    })
    this.#ownedByNamespace = groupBy(owned, ({ shape }) => shape.namespace)
  }

  #ownerOf({ controller, namespace }: ShapeFields): Entry | undefined {
    const { objects, registry } = this.#cluster
    return controller && objects.find(registry.keyOfOwner(controller, namespace))
  }

  #workloadOf(pod: ShapeFields): string | undefined {
    const owner = this.#ownerOf(pod)
    const top = (owner && controllerOf(owner.object.metadata)) ?? pod.controller
    return top && identityOf(this.#cluster.registry.keyOfOwner(top, pod.namespace))
  }

  #mutationOf(shape: PodShape, owner: Entry): Mutation | undefined {
    const [template, other] = Template.allOf(owner)
    if (!template || other || template.isFromPod) return undefined
    const { spec, isDaemon } = shape
    const written = template.object.spec ?? {}
    return {
      shape,
      workload: this.#workloadOf(shape),
      sidecars: notAmong(spec.containers, written.containers),
      initSidecars: notAmong(spec.initContainers, written.initContainers),
      hasOtherChanges:
        placementOutline(written, isDaemon) !== placementOutline(spec, isDaemon) ||
        !couldHaveMade(template.object, spec, isDaemon),
    }
  }

  #mutationsIn(namespace: string): Mutation[] {
    return getOrCreate(this.#mutationsByNamespace, namespace, () =>
      (this.#ownedByNamespace.get(namespace) ?? []).flatMap(({ shape, owner }) => this.#mutationOf(shape, owner) ?? []),
    )
  }

  #ofSameWorkload(pod: ShapeFields): Mutation[] {
    const workload = this.#workloadOf(pod)
    return this.#mutationsIn(pod.namespace).filter((mutation) => mutation.workload === workload)
  }

  #seeing(pod: ShapeFields): Configuration[] {
    return this.#cluster.objects.list('MutatingWebhookConfiguration').filter((each) => sees(each, pod, this.#cluster))
  }

  /** The pod's spec, with the containers that were injected into the running pods of its workload. */
  withSidecars(pod: ShapeFields, notes: Notes): PodSpec {
    const { coverage } = this.#cluster
    const { spec, namespace } = pod
    const mayBeSeen = !coverage.isComplete('MutatingWebhookConfiguration') || this.#seeing(pod).length > 0
    if (!mayBeSeen || injectionSettings(pod).some(turnsOff)) return spec
    const example = this.#ofSameWorkload(pod).findLast((each) => !each.hasOtherChanges && sidecarsOf(each).length > 0)
    if (!example) return spec
    const { containers = [], initContainers = [] } = spec
    const added = (sidecars: readonly Container[]) => notAmong(sidecars, [...containers, ...initContainers])
    const names = added(sidecarsOf(example)).map(({ name }) => name)
    if (names.length === 0) return spec
    notes.add(
      'injected-sidecar',
      `Running pods in ${namespace} have ${names.join(' and ')}, which their template lacks. New pods of the same workload are taken to get that too.`,
    )
    return {
      ...spec,
      containers: [...containers, ...added(example.sidecars)],
      initContainers: [...added(example.initSidecars), ...initContainers],
    }
  }

  /** The webhook configurations that match a new pod, and whose effect on it no running pod shows. */
  unpredictableFor(pod: ShapeFields): Configuration[] {
    const isPredictable = (configuration: Configuration) => {
      const passed = ({ shape }: Mutation) => sees(configuration, shape, this.#cluster)
      const own = this.#ofSameWorkload(pod).filter(passed)
      if (own.length > 0) return own.every(({ hasOtherChanges }) => !hasOtherChanges)
      const neighbours = this.#mutationsIn(pod.namespace).filter(passed)
      return neighbours.length > 0 && neighbours.every((each) => !each.hasOtherChanges && sidecarsOf(each).length === 0)
    }
    return this.#seeing(pod).filter((each) => !injectionSettings(pod).every(turnsOff) || !isPredictable(each))
  }
}
