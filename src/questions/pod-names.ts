import type { Pod } from '../cluster/pod.js'
import { distinct } from '../kube/collections.js'
import { isNameOf } from '../kube/kind-names.js'
import type { ApiKind, Entry } from '../kube/kinds.js'
import { keyOf } from '../kube/objects/meta.js'
import { InputError } from '../kube/source.js'
import { closest } from '../kube/suggest.js'
import { listSome } from '../kube/wording.js'
import type { Simulation } from '../simulation/simulation.js'
import type { Workload } from '../simulation/workloads/workload.js'
import { podlessGang } from './gang-answers.js'
import type { UnmadePods } from './unmade-pods.js'

/** The pods of a workload to judge: its Pending ones, or else one that runs if it `lacksNone`. */
function podsToJudge({ allPods }: Workload, lacksNone: boolean): Pod[] {
  const live = allPods.filter((pod) => !pod.terminating)
  const pending = live.filter((pod) => !pod.node)
  return pending.length > 0 || !lacksNone ? pending : live.slice(0, 1)
}

/**
 * Picks the match in `namespace`. Without `-n`, it picks the one in `default`, or else in the only namespace with one.
 */
function pick<T>(
  matches: T[],
  namespaceOf: (match: T) => string,
  wanted: string,
  namespace: string | undefined,
): T | undefined {
  const local = matches.find((match) => namespaceOf(match) === (namespace ?? 'default'))
  if (local || namespace) return local
  const namespaces = distinct(matches.map(namespaceOf)).sort()
  if (namespaces.length > 1)
    throw new InputError(`${wanted} is in several namespaces (${listSome(namespaces)}); choose one with -n`)
  return matches[0]
}

/** What `why` can judge: a pod, the object of a gang that has no pods yet, or pods that are refused. */
export type Subject = Pod | Entry | UnmadePods

/** What `name`, `namespace/name` or `kind/name` refers to. `unmade` is called only for a workload. */
export function podsNamed(
  sim: Simulation,
  wanted: string,
  namespace: string | undefined,
  unmade: () => UnmadePods[],
): Subject[] {
  const { cluster, workloads } = sim
  const exact = cluster.podsByKey.get(wanted)
  if (exact) return [exact]
  const [name = '', prefix] = wanted.split('/').reverse()
  const isMeant = (kind: ApiKind) => !prefix || isNameOf(kind, prefix)

  const allPods = [...cluster.podsByKey.values()]
  const namesakes = isMeant(cluster.registry.get('Pod')) ? allPods.filter((pod) => pod.name === name) : []
  const pod = pick(namesakes, ({ shape }) => shape.namespace, wanted, namespace)
  if (pod) return [pod]

  const named = workloads.all().filter((each) => each.name === name)
  const inPrefix = named.find((each) => each.namespace === prefix)
  const ofKind = named.filter((each) => isMeant(each.definition))
  const workload = inPrefix ?? pick(ofKind, (each) => each.namespace, wanted, namespace)
  const refused = workload ? unmade().filter((each) => each.workload === workload.root) : []
  const pods = workload
    ? [...refused, ...podsToJudge(workload, refused.length === 0), ...podlessGang(sim, workload)]
    : []
  if (pods.length > 0) return pods
  if (workload) throw new InputError(`${workload.kind} ${keyOf(workload)} has no pods to judge; stowage plan says why`)

  const names = allPods.map((each) => each.name)
  const meant = allPods.find((each) => each.name === name)?.key ?? closest(name, names)
  throw new InputError(
    `the cluster has no unfinished pod or workload ${wanted}${meant ? `; did you mean ${meant}?` : ''}`,
  )
}
