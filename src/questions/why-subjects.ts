import type { Node } from '../cluster/node.js'
import type { Pod } from '../cluster/pod.js'
import { distinct } from '../kube/collections.js'
import { isNameOf } from '../kube/kind-names.js'
import type { ApiKind, Entry } from '../kube/kinds.js'
import { keyOf, type Labels } from '../kube/objects/meta.js'
import { templatesOf } from '../kube/pod-templates.js'
import { parseSelector, satisfiesAll } from '../kube/selectors.js'
import { InputError } from '../kube/source.js'
import { didYouMean } from '../kube/suggest.js'
import { describeValue } from '../kube/wording.js'
import type { Simulation } from '../simulation/simulation.js'
import type { Workload } from '../simulation/workloads/workload.js'
import { lookUp, podlessSubjects, podsNamed, type Scope, type Subject } from './pod-names.js'
import { awaitsResize } from './resizes.js'
import type { WhyResult } from './results.js'
import { type UnmadePods, unmadePods } from './unmade-pods.js'
import type { UnreplacedPods } from './unreplaced-pods.js'

// Works out what `why` is asked about, from kubectl's ways of naming things.

/**
 * What `why` is asked about. With nothing set: every pod that is Pending, refused, lost with its node or not resized,
 * and every job that waits in a queue.
 */
export interface Request extends Scope {
  /** Pods and workloads to judge, and whatever they need. */
  readonly changes?: readonly Entry[] | undefined
  /** Pods, workloads or nodes of the cluster, as kubectl takes them: names, `TYPE/NAME`, or a type and then any names. */
  readonly names?: readonly string[] | undefined
  /** As for `kubectl -l`. It selects pods, or objects of the type in `names`. */
  readonly selector?: string | undefined
}

export interface Subjects extends Pick<WhyResult, 'selection'> {
  readonly stored: readonly Subject[]
  readonly applied: readonly Entry[]
  readonly nodes?: readonly Node[] | undefined
  /** Whether the cluster was searched for pods in trouble, so that finding none says that there are none. */
  readonly isSurvey?: boolean
}

function isApplied({ definition, object: { metadata } }: Entry, wanted: string): boolean {
  const names = [metadata.name, keyOf(metadata)]
  const [type = '', ...rest] = wanted.split('/')
  return names.includes(wanted) || (isNameOf(definition, type) && names.includes(rest.join('/')))
}

class Finder {
  readonly #sim: Simulation
  readonly #request: Request
  readonly #judged: readonly Entry[]
  readonly #namespace: string | undefined
  readonly #selects: (labels: Labels | undefined) => boolean
  readonly #unreplaced: UnreplacedPods
  #unmade: UnmadePods[] | undefined

  constructor(sim: Simulation, request: Request, judged: readonly Entry[], unreplaced: UnreplacedPods) {
    const { selector, namespace, allNamespaces } = request
    const requirements = selector === undefined ? [] : parseSelector(selector)
    if (!requirements)
      throw new InputError(`expected a label selector such as app=web, found ${describeValue(selector)}`)
    this.#sim = sim
    this.#request = request
    this.#judged = judged
    this.#unreplaced = unreplaced
    this.#namespace = allNamespaces ? undefined : namespace
    this.#selects = (labels) => satisfiesAll(requirements, labels)
  }

  readonly #findUnmade = (): UnmadePods[] => (this.#unmade ??= unmadePods(this.#sim))

  readonly #isInTroubleOnNode = (pod: Pod): boolean => awaitsResize(pod) || this.#unreplaced.of(pod) !== undefined

  #isInScope(namespace: string): boolean {
    return namespace === (this.#namespace ?? namespace)
  }

  /** The kinds that a word names. Like kubectl, it takes the first of each name, and a list with commas. */
  #kindsOf(word: string): ApiKind[] | undefined {
    const { cluster, workloads } = this.#sim
    const owners = Array.from(workloads.unsorted, ({ definition }) => definition)
    const known = distinct([...cluster.registry.kinds, ...owners])
    const kinds = word.split(',').map((name) => known.find((kind) => isNameOf(kind, name)))
    return kinds.every((kind) => kind !== undefined) ? kinds : undefined
  }

  /** Whether a pod or workload goes by this name, in any namespace that the request covers. */
  #exists(wanted: string): boolean {
    const scope = this.#namespace ? { namespace: this.#namespace } : { allNamespaces: true }
    return this.#judged.some((entry) => isApplied(entry, wanted)) || lookUp(this.#sim, wanted, scope).length > 0
  }

  /** The name of the node in `node/NAME`, unless that is a pod or workload in a namespace called `node`. */
  #nodeNameIn(wanted: string): string | undefined {
    const [type = '', ...rest] = wanted.split('/')
    const isNode = rest.length > 0 && this.#kindsOf(type)?.[0]?.id === 'Node'
    const name = rest.join('/')
    return isNode && (this.#sim.cluster.nodesByName.has(name) || !this.#exists(wanted)) ? name : undefined
  }

  /** The kinds that the first word stands for. A pod or workload of that very name wins, unless the rest rules it out. */
  #leadingKinds([first = '', ...rest]: readonly string[]): ApiKind[] | undefined {
    const kinds = first.includes('/') ? undefined : this.#kindsOf(first)
    if (!kinds || this.#request.selector !== undefined || !this.#exists(first)) return kinds
    const isOfKind = (name: string) =>
      kinds[0]?.id === 'Node' ? this.#sim.cluster.nodesByName.has(name) : this.#exists(`${first}/${name}`)
    if (rest.length > 0) return rest.every(isOfKind) ? kinds : undefined
    const message = `${first} is taken as the name of a pod or workload. For the type, write ${kinds[0]?.kind}.`
    this.#sim.cluster.notes.add('name-like-type', message)
    return undefined
  }

  find(): Subjects {
    const { names = [], selector } = this.#request
    const kinds = this.#leadingKinds(names)
    const [type, ...rest] = names
    const wanted = kinds ? rest.flatMap((name) => (type ?? '').split(',').map((each) => `${each}/${name}`)) : names
    const other = kinds?.find(({ id, podSets, isUnknown }) => id !== 'Node' && !podSets && !isUnknown)
    const namesJobs = () => wanted.length > 0 && wanted.every((name) => this.#exists(name))
    if (other && !this.#sim.workloads.all().some(({ definition }) => definition === other) && !namesJobs())
      throw new InputError(`why explains pods, workloads and nodes, and no ${other.kind}`)
    if (wanted.length > 0 && selector !== undefined)
      throw new InputError('give either names or a selector; only a type, such as pods, may come with -l')
    if (wanted.length > 0) return this.#named(wanted)
    if (kinds?.some(({ id }) => id === 'Node')) {
      if (kinds.length > 1) throw new InputError('ask about nodes by themselves: stowage why nodes')
      return this.#withNodes(this.#selectedNodes(), { stored: [], applied: this.#judged })
    }
    return this.#judged.length > 0 ? { stored: [], applied: this.#selectedEntries(kinds) } : this.#survey(kinds)
  }

  #named(names: readonly string[]): Subjects {
    const nodeNames = names.map((name) => this.#nodeNameIn(name))
    const others = names.filter((_, position) => nodeNames[position] === undefined)
    const judged = this.#judged
    const storedNames = others.filter((name) => !judged.some((entry) => isApplied(entry, name)))
    const pods = {
      stored: distinct(
        storedNames.flatMap((name) => podsNamed(this.#sim, name, this.#request, this.#findUnmade, this.#unreplaced)),
      ),
      applied: judged.filter((entry) => others.length === 0 || others.some((name) => isApplied(entry, name))),
    }
    const nodes = distinct(nodeNames.flatMap((name) => (name === undefined ? [] : this.#nodeNamed(name))))
    return nodes.length > 0 ? this.#withNodes(nodes, pods) : pods
  }

  #nodeNamed(name: string): Node {
    const { nodesByName } = this.#sim.cluster
    const node = nodesByName.get(name)
    if (!node) throw new InputError(`the cluster has no node ${name}${didYouMean(name, [...nodesByName.keys()])}`)
    return node
  }

  /** Adds nodes to the subjects, and with them their pods that wait for a resize or will not be replaced. */
  #withNodes(nodes: readonly Node[], { stored, applied }: Subjects): Subjects {
    this.#checkNamespace()
    const troubled = nodes.flatMap(({ pods }) =>
      pods.filter((pod) => this.#isInScope(pod.shape.namespace) && this.#isInTroubleOnNode(pod)),
    )
    return { nodes, stored: distinct([...stored, ...troubled]), applied }
  }

  #selectedNodes(): Node[] {
    const nodes = this.#sim.cluster.nodes.filter(({ labels }) => this.#selects(labels))
    if (nodes.length === 0) throw new InputError(`the cluster has no nodes with ${this.#request.selector}`)
    return nodes
  }

  /** Such as "deployments with app=web in shop". */
  #describe(kinds: readonly ApiKind[] | undefined, namespace?: string): string {
    const { selector } = this.#request
    const what = kinds?.map(({ plural }) => plural).join(' or ') ?? 'pods'
    return `${what}${selector === undefined ? '' : ` with ${selector}`}${namespace ? ` in ${namespace}` : ''}`
  }

  #selectedEntries(kinds: readonly ApiKind[] | undefined): Entry[] {
    const entries = this.#judged.filter(
      ({ definition, object }) => (kinds?.includes(definition) ?? true) && this.#selects(object.metadata.labels),
    )
    if (entries.length === 0)
      throw new InputError(
        `the files have no ${this.#describe(kinds).replace(/^pods/, kinds ? 'pods' : 'pods or workloads')}`,
      )
    return entries
  }

  /** A misspelt namespace has no Pending pod either, and must not pass for one where all is well. */
  #checkNamespace(): void {
    const { objects } = this.#sim.cluster
    const namespace = this.#namespace
    if (namespace === undefined || objects.get('Namespace', namespace)) return
    if (this.#judged.some(({ object }) => object.metadata.namespace === namespace)) return
    const names = objects.list('Namespace').map(({ metadata }) => metadata.name)
    throw new InputError(`the cluster has no namespace ${namespace}${didYouMean(namespace, names)}`)
  }

  /** Whether the pods that a workload would make have the selected labels. */
  #wouldMakeSelected({ key }: Workload): boolean {
    if (this.#request.selector === undefined) return true
    const entry = this.#sim.cluster.objects.find(key)
    return entry !== undefined && templatesOf(entry).some(({ metadata }) => this.#selects(metadata?.labels))
  }

  /** The pods in trouble among those that the kinds, the selector and the namespace choose. */
  #survey(kinds: readonly ApiKind[] | undefined): Subjects {
    const { cluster, workloads, pods } = this.#sim
    const { selector } = this.#request
    this.#checkNamespace()
    const asksForPods = kinds?.some(({ id }) => id === 'Pod') ?? true
    const inScope = workloads.all().filter(({ namespace }) => this.#isInScope(namespace))
    const owners = new Set(
      inScope.filter(({ definition, metadata }) => kinds?.includes(definition) && this.#selects(metadata.labels)),
    )
    const isOwned = (workload: Workload | undefined): boolean =>
      workload !== undefined && (owners.has(workload) || isOwned(workload.parent))
    const isChosen = (pod: Pod) =>
      (asksForPods && this.#isInScope(pod.shape.namespace) && this.#selects(pod.shape.labels)) ||
      isOwned(workloads.ownerOf(pod))
    const roots = new Set([...owners].map(({ root }) => root))
    const lacksChosen = (workload: Workload) =>
      roots.has(workload.root) ||
      (asksForPods && this.#isInScope(workload.namespace) && this.#wouldMakeSelected(workload))

    const chosen = [...cluster.podsByKey.values()].filter(isChosen)
    const stored = [
      ...pods.newOrPending.items.filter(isChosen),
      ...chosen.filter(this.#isInTroubleOnNode),
      ...this.#findUnmade().filter(({ workload }) => lacksChosen(workload)),
      ...inScope.flatMap((workload) => podlessSubjects(this.#sim, workload).filter(() => lacksChosen(workload))),
    ]
    const description = this.#describe(kinds, this.#namespace)
    if (description === 'pods') return { stored, applied: [], isSurvey: true }
    const mustMatch = selector !== undefined || !asksForPods
    if (mustMatch && chosen.length + stored.length + owners.size === 0)
      throw new InputError(`the cluster has no ${asksForPods ? 'unfinished ' : ''}${description}`)
    return {
      stored,
      applied: [],
      isSurvey: true,
      selection: { description: asksForPods ? description : `pods of ${description}`, pods: chosen.length },
    }
  }
}

/** `judged` are the objects among the changes that make pods. Throws if a name or a selector matches nothing. */
export function subjectsOf(
  sim: Simulation,
  request: Request,
  judged: readonly Entry[],
  unreplaced: UnreplacedPods,
): Subjects {
  return new Finder(sim, request, judged, unreplaced).find()
}
