import type { Cluster } from '../../../cluster/cluster.js'
import { JournalledList } from '../../../cluster/journalled.js'
import type { Pod } from '../../../cluster/pod.js'
import type { PodShape, ShapeFields } from '../../../cluster/pod-shape.js'
import { type Cache, getOrCreate, groupBy, own, type WeakCache } from '../../../kube/collections.js'
import { type Entry, identityOf, objectKeyOf } from '../../../kube/kinds.js'
import { allContainers, type PodObject } from '../../../kube/objects/pod.js'
import { podSetOfMember } from '../../../kube/pod-set-members.js'
import { podSetsOf } from '../../../kube/pod-templates.js'
import { REVISION_HASH_LABEL } from '../../../kube/well-known.js'
import type { NamespacePlugins } from '../namespace-plugins.js'
import { ownersOf } from '../owners.js'
import type { PodMutator } from '../pod-mutator.js'
import { findMutation, type StoredPolicy, storedPolicyOf } from './find-mutation.js'
import { type InjectionSettings, settingsOfTemplate } from './injection-settings.js'
import { type Amount, injectedBy, isSameRule, type Mutation, type Written } from './mutation.js'
import { contradicts, hasUnexplainedContainers, type TemplateEvidence, templateEvidence } from './template-evidence.js'

/** The parts of admission whose rules are known, and so are not learnt from running pods. */
export interface KnownAdmission {
  readonly mutators: readonly PodMutator[]
  readonly namespacePlugins: NamespacePlugins
}

/** How many pods of a template are compared with it. A DaemonSet may have thousands. */
const MOST_COMPARED = 5

/** The pods of the input that belong to one template. */
interface PodsOfTemplate extends TemplateEvidence {
  readonly podSet: string
  /** The pod that replacements copy, with its shape in the input. */
  readonly model: Pod
  readonly shape: PodShape
  /** All pods of the model's controller. */
  readonly siblings: readonly Pod[]
  /** Whether something known, and no webhook, chose their CPU and memory. */
  readonly isResourced: boolean
}

/** What was done to the running pods of one template. */
export interface Example {
  /** Names the workload, and the pod set if it has several. */
  readonly podSet: string
  readonly namespace: string
  readonly template: Written
  readonly settings: InjectionSettings
  /** Whether `settings` has the template's annotations, which a snapshot may leave out. */
  readonly knowsAnnotations: boolean
  /** When the newest pod was made. */
  readonly createdAt: number
  readonly mutation: Mutation
  /** Whether some pods have rules that others lack. `mutation` has only the shared ones. */
  readonly isUneven: boolean
}

/** Either a pod was mutated, or the template has been edited since it was made. */
type Difference =
  { readonly isEdited: false; readonly mutation: Mutation } | { readonly isEdited: true; readonly template: Written }

function isResized({ metadata, status }: PodObject): boolean {
  return (metadata.generation ?? 1) > 1 || Boolean(status?.conditions?.some(({ type }) => type === 'PodResizePending'))
}

const isResizable = ({ resource }: Amount) => resource === 'cpu' || resource === 'memory'
const isSameEntry = (a: Amount, b: Amount) =>
  a.container === b.container && a.side === b.side && a.resource === b.resource

function namesInjectedBy(mutation: Mutation): string {
  return injectedBy(mutation)
    .map(({ name }) => name)
    .join()
}

/** Newest first. Without times, a pod that was given containers says more than one that was not. */
function byRecency(a: Pod, b: Pod): number {
  const size = ({ shape }: Pod) => allContainers(shape.spec).length
  return b.createdAt - a.createdAt || (a.shape === b.shape ? 0 : size(b) - size(a))
}

/** The pods of the input, as evidence of what admission does. They are compared with their templates on first use. */
export class RunningPods {
  readonly #cluster: Cluster
  readonly #policy: StoredPolicy
  readonly #mutators: readonly PodMutator[]
  readonly #all: JournalledList<PodsOfTemplate>
  readonly #indexes: Cache<'podSet' | 'namespace', ReadonlyMap<string, PodsOfTemplate[]>> = new Map()
  readonly #mutations: WeakCache<PodShape, Mutation> = new WeakMap()
  readonly #examples: Cache<PodsOfTemplate, readonly Example[]> = new Map()
  readonly #byNamespace: Cache<string, readonly Example[]> = new Map()

  constructor(cluster: Cluster, { mutators, namespacePlugins }: KnownAdmission) {
    this.#cluster = cluster
    this.#policy = storedPolicyOf(cluster.objects, namespacePlugins)
    this.#mutators = mutators
    this.#all = new JournalledList(cluster.journal)
  }

  /** Call it only while the cluster is loaded, when owners have their stored templates. */
  add(model: Pod, siblings: readonly Pod[], template: Written, isResourced: boolean): void {
    const { shape } = model
    const [owner, ...above] = ownersOf(shape, this.#cluster)
    if (!owner) return
    const evidence = templateEvidence([owner, ...above], template, shape, this.#cluster)
    const podSet = podSetOf(shape, above.at(-1) ?? owner)
    this.#all.push({ ...evidence, podSet, model, shape, siblings: [...siblings], isResourced })
  }

  #where(field: 'podSet' | 'namespace', value: string): readonly PodsOfTemplate[] {
    const build = () => groupBy(this.#all, (each) => (field === 'podSet' ? each.podSet : each.shape.namespace))
    return getOrCreate(this.#indexes, field, build).get(value) ?? []
  }

  #ofSameWorkload(pod: ShapeFields): readonly PodsOfTemplate[] {
    const top = ownersOf(pod, this.#cluster).at(-1)
    return top ? this.#where('podSet', podSetOf(pod, top)) : []
  }

  #mutationOf({ template, shape: { controller } }: PodsOfTemplate, shape: PodShape, pod: PodObject): Mutation {
    return getOrCreate(this.#mutations, shape, () => {
      const addedByKind = controller && this.#cluster.registry.find(controller).addedPodLabels
      const found = findMutation(template, pod, this.#policy, addedByKind)
      return this.#mutators.reduce((left, mutator) => mutator.withoutOwnChanges?.(left, shape) ?? left, found)
    })
  }

  #newestOf({ siblings, shape, holder }: PodsOfTemplate): Pod[] {
    const revisionOf = ({ labels }: PodShape) => own(labels, REVISION_HASH_LABEL)
    const { includes } = podSetsOf(holder).find((each) => each.includes?.(shape)) ?? {}
    const alike = siblings.filter(
      (pod) => revisionOf(pod.shape) === revisionOf(shape) && includes?.(pod.shape) !== false,
    )
    const newest = alike.sort(byRecency).slice(0, MOST_COMPARED)
    // A resize leaves the shape's other pods as they were, so one of each shape is enough.
    return newest.filter((pod, position) => newest.findIndex((other) => other.shape === pod.shape) === position)
  }

  #exampleOf(pods: PodsOfTemplate): Example | undefined {
    const { podSet, template, holder, madeThePod, isResourced } = pods
    if (madeThePod === 'no') return undefined
    const compared = this.#newestOf(pods).flatMap(({ stored, createdAt, shape }) => {
      if (!stored) return []
      const hasOwnSize = isResourced || isResized(stored)
      if (madeThePod === 'likely' && contradicts(stored.spec, template.spec, shape.isDaemon, hasOwnSize)) return []
      return { createdAt, hasOwnSize, mutation: this.#mutationOf(pods, shape, stored) }
    })
    const [newest] = compared
    if (!newest) return undefined
    const alike = compared.filter(({ mutation }) => namesInjectedBy(mutation) === namesInjectedBy(newest.mutation))
    const isInAll = (has: (mutation: Mutation) => boolean) => alike.every(({ mutation }) => has(mutation))
    const sized = alike.find(({ hasOwnSize }) => !hasOwnSize)
    // A webhook treats replicas alike. An amount or label that only some have came later.
    const amounts = (
      sized ? sized.mutation.amounts : newest.mutation.amounts.filter((each) => !isResizable(each))
    ).filter((amount) => isInAll((other) => other.amounts.some((each) => isSameEntry(each, amount))))
    const labels = Object.entries(newest.mutation.labels).filter(([key, value]) =>
      isInAll((other) => own(other.labels, key) === value),
    )
    const rules = newest.mutation.rules.filter((rule) =>
      isInAll((other) => other.rules.some((each) => isSameRule(each, rule))),
    )
    return {
      podSet,
      namespace: pods.shape.namespace,
      template,
      settings: settingsOfTemplate(holder, template.labels),
      knowsAnnotations: holder.digests !== undefined,
      createdAt: newest.createdAt,
      mutation: { ...newest.mutation, amounts, rules, labels: Object.fromEntries(labels) },
      isUneven: !isInAll((other) => other.rules.length === rules.length),
    }
  }

  #newestExample(templates: readonly PodsOfTemplate[]): Example | undefined {
    const examples = templates.flatMap((each) =>
      getOrCreate(this.#examples, each, () => [this.#exampleOf(each) ?? []].flat()),
    )
    const size = ({ mutation }: Example) => injectedBy(mutation).length
    return examples.sort((a, b) => a.createdAt - b.createdAt || size(a) - size(b)).at(-1)
  }

  /** What was done to the newest pods of this pod's workload. */
  ofWorkload(pod: ShapeFields): Example | undefined {
    return this.#newestExample(this.#ofSameWorkload(pod))
  }

  /** An example for each workload of a namespace, newest first. */
  inNamespace(namespace: string): readonly Example[] {
    return getOrCreate(this.#byNamespace, namespace, () =>
      [...groupBy(this.#where('namespace', namespace), ({ podSet }) => podSet).values()]
        .map((all) => all.filter(({ holder, template, shape }) => !hasUnexplainedContainers(holder, template, shape)))
        .flatMap((templates) => this.#newestExample(templates) ?? [])
        .sort((a, b) => b.createdAt - a.createdAt),
    )
  }

  /** The shapes of the workload's running pods, for one whose templates are unknown. */
  shapesOfWorkload(pod: ShapeFields): PodShape[] {
    return this.#ofSameWorkload(pod).map(({ shape }) => shape)
  }

  /** How a pod that replacements copy differs from its template; `undefined` if only the pod shows what that was. */
  differenceOf(shape: PodShape): Difference | undefined {
    const pods = this.#ofSameWorkload(shape).find((each) => each.shape === shape)
    const stored = pods?.model.stored
    // The template of an inferred ReplicaSet is the pod itself, so nothing could be taken out of it.
    if (!pods || !stored || pods.madeThePod === 'no' || pods.holder.kind === 'Deployment') return undefined
    const { template, holder, madeThePod, isResourced } = pods
    if (
      madeThePod === 'surely' ||
      !contradicts(stored.spec, template.spec, shape.isDaemon, isResourced || isResized(stored))
    )
      return { isEdited: false, mutation: this.#mutationOf(pods, shape, stored) }
    // Other kinds may still make pods of the older template.
    return holder.kind === 'ReplicaSet' || holder.kind === 'ReplicationController'
      ? { isEdited: true, template }
      : undefined
  }
}

function podSetOf(pod: ShapeFields, top: Entry): string {
  const { labels, annotations, spec } = pod
  const podSets = podSetsOf(top)
  const podSet = podSets.length > 1 ? podSetOfMember(top.object, podSets, { labels, annotations, spec }) : undefined
  return `${identityOf(objectKeyOf(top))} ${podSet ? (podSet.title ?? podSets.indexOf(podSet)) : ''}`
}
