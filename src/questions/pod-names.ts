import { Pod } from '../cluster/pod.js'
import { distinct, groupBy } from '../kube/collections.js'
import { isNameOf } from '../kube/kind-names.js'
import type { ApiKind, Entry } from '../kube/kinds.js'
import { keyOf } from '../kube/objects/meta.js'
import { InputError } from '../kube/source.js'
import { closest } from '../kube/suggest.js'
import { listSome } from '../kube/wording.js'
import type { Simulation } from '../simulation/simulation.js'
import type { Workload } from '../simulation/workloads/workload.js'
import { byIdentity } from '../simulation/workloads/workloads.js'
import { podlessGang } from './gang-answers.js'
import { awaitsResize } from './resizes.js'
import type { UnmadePods } from './unmade-pods.js'
import type { UnreplacedPods } from './unreplaced-pods.js'

/**
 * The pods of a workload to judge: those that wait for a node or a resize, or are not replaced while their node is
 * down. Without any, one that runs if it `lacksNone`.
 */
function podsToJudge({ allPods }: Workload, lacksNone: boolean, unreplaced: UnreplacedPods): Pod[] {
  const live = allPods.filter((pod) => !pod.terminating)
  const waiting = allPods.filter((pod) => (!pod.terminating && !pod.node) || awaitsResize(pod) || unreplaced.of(pod))
  return waiting.length > 0 || !lacksNone ? waiting : live.slice(0, 1)
}

/** Where to look for a name: `-n` and `-A`. */
export interface Scope {
  readonly namespace?: string | undefined
  /** Whether to look in every namespace, whatever `namespace` says. */
  readonly allNamespaces?: boolean | undefined
}

/**
 * Picks the match in `namespace`, or with `-A` all. Without either, it picks the one in `default`, or else in the only
 * namespace with one.
 */
function pick<T>(matches: T[], namespaceOf: (match: T) => string, wanted: string, scope: Scope): T[] {
  const { namespace, allNamespaces } = scope
  if (allNamespaces) return [...groupBy(matches, namespaceOf).values()].flatMap((alike) => alike.slice(0, 1))
  const local = matches.find((match) => namespaceOf(match) === (namespace ?? 'default'))
  if (local || namespace) return local ? [local] : []
  const namespaces = distinct(matches.map(namespaceOf)).sort()
  if (namespaces.length > 1)
    throw new InputError(
      `${wanted} is in several namespaces (${listSome(namespaces)}); choose one with -n, or all with -A`,
    )
  return matches.slice(0, 1)
}

/** What `why` can judge: a pod, the object of a gang that has no pods yet, pods that are refused, or a queued job. */
export type Subject = Pod | Entry | UnmadePods | Workload

/** What there is to judge of a top owner that waits without a Pending pod to show for it: as a gang, or in a queue. */
export function podlessSubjects(sim: Simulation, workload: Workload): Subject[] {
  const gang = podlessGang(sim, workload)
  if (gang.length > 0 || workload.parent || sim.queues.statusOf(workload)?.isAdmitted !== false) return gang
  const hasPendingPod = workload.allPods.some(({ node, terminating }) => !node && !terminating)
  return !hasPendingPod && (workload.missing > 0 || sim.queues.whyQueued(workload)) ? [workload] : []
}

/** The queued jobs that own an object of this name, such as the one that stands for them in their queue. */
function jobsOwning({ cluster, workloads, queues }: Simulation, name: string, isMeant: (kind: ApiKind) => boolean) {
  const { objects, registry } = cluster
  if (queues.systems.length === 0) return []
  const entries = objects.kinds
    .flatMap((kind) => objects.entries(kind))
    .filter(({ definition, object }) => object.metadata.name === name && isMeant(definition))
  const owners = entries.flatMap(({ object: { metadata } }) =>
    (metadata.ownerReferences ?? []).flatMap((owner) => {
      const key = registry.keyOfOwner(owner, metadata.namespace)
      const pod = key.kind === 'Pod' ? cluster.podsByKey.get(keyOf(key)) : undefined
      return (pod ? workloads.ownerOf(pod) : workloads.findLive(key))?.root ?? []
    }),
  )
  return distinct(owners).filter((job) => queues.statusOf(job))
}

/** The pods and workloads that `name`, `namespace/name`, `kind/name` or `kind/namespace/name` refers to. */
export function lookUp(sim: Simulation, wanted: string, outer: Scope): (Pod | Workload)[] {
  const { cluster, workloads } = sim
  const exact = cluster.podsByKey.get(wanted)
  if (exact) return [exact]
  const parts = wanted.split('/')
  const name = parts.at(-1) ?? ''
  const prefix = parts.length > 1 ? parts[0] : undefined
  const scope = parts.length > 2 ? { namespace: parts.slice(1, -1).join('/') } : outer
  const isMeant = (kind: ApiKind) => !prefix || isNameOf(kind, prefix)

  const namesakes = isMeant(cluster.registry.get('Pod'))
    ? [...cluster.podsByKey.values()].filter((pod) => pod.name === name)
    : []
  const pods = pick(namesakes, ({ shape }) => shape.namespace, wanted, scope)
  if (pods.length > 0 && !scope.allNamespaces) return pods

  const named = [...workloads.unsorted].filter((each) => each.name === name).sort(byIdentity)
  const inPrefix = named.find((each) => keyOf(each) === wanted)
  if (inPrefix) return [inPrefix]
  const hasNoSuchPod = (workload: Workload) => !pods.some(({ shape }) => shape.namespace === workload.namespace)
  const ofKind = named.filter((each) => isMeant(each.definition) && hasNoSuchPod(each))
  const candidates = pods.length + ofKind.length > 0 ? ofKind : jobsOwning(sim, name, isMeant)
  return [...pods, ...pick(candidates, (each) => each.namespace, wanted, scope)]
}

function notFound({ cluster, workloads }: Simulation, wanted: string): InputError {
  const name = wanted.split('/').at(-1) ?? ''
  const pods = [...cluster.podsByKey.values()]
  const roots = workloads.all().filter(({ parent }) => !parent)
  const workload = roots.find((each) => each.name === name)
  const meant =
    pods.find((each) => each.name === name)?.key ??
    (workload && `${workload.kind.toLowerCase()}/${workload.name} -n ${workload.namespace}`) ??
    (cluster.nodesByName.has(name) ? `node/${name}` : undefined) ??
    closest(name, distinct([...roots, ...pods].map((each) => each.name)))
  return new InputError(
    `the cluster has no unfinished pod or workload ${wanted}${meant ? `; did you mean ${meant}?` : ''}`,
  )
}

/** What there is to judge for a name. `unmade` is called only for a workload. */
export function podsNamed(
  sim: Simulation,
  wanted: string,
  scope: Scope,
  unmade: () => UnmadePods[],
  unreplaced: UnreplacedPods,
): Subject[] {
  const found = lookUp(sim, wanted, scope)
  const subjects = found.flatMap((each): Subject[] => {
    if (each instanceof Pod) return [each]
    const refused = unmade().filter(({ workload }) => workload === each.root)
    const podless = [each, each.root].map((workload) => podlessSubjects(sim, workload)).find(({ length }) => length > 0)
    return [...refused, ...podsToJudge(each, refused.length === 0 && !podless, unreplaced), ...(podless ?? [])]
  })
  if (subjects.length > 0) return subjects
  const [idle] = found
  if (!idle || idle instanceof Pod) throw notFound(sim, wanted)
  throw new InputError(`${idle.kind} ${keyOf(idle)} has no pods to judge; stowage plan says why`)
}
