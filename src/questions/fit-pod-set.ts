import { trialKeepingNotes } from '../cluster/trials.js'
import { isCustom } from '../kube/apply/strategies.js'
import { sumOf } from '../kube/collections.js'
import { type Entry, identityOf, type ObjectKey } from '../kube/kinds.js'
import { valueAt, withValueAt } from '../kube/shape-check.js'
import { type FieldPath, formatPath, isSamePath } from '../kube/source.js'
import { plural } from '../kube/wording.js'
import { Owner } from '../simulation/operators/owner.js'
import { MAX_PODS } from '../simulation/settings.js'
import type { Simulation } from '../simulation/simulation.js'
import type { Workload } from '../simulation/workloads/workload.js'
import {
  assessSize,
  countByName,
  type Fitted,
  fitMoreOf,
  NONE_FITS,
  type Stop,
  whyOnlyByPreempting,
} from './fit-replicas.js'
import { largestSize, type SizeTrial } from './largest-size.js'
import type { FitResult } from './results.js'
import { about } from './verdict/verdict.js'
import { allPodSetsOf } from './workload-objects.js'
import { hasProblem, WorkloadResults } from './workload-results.js'

// `fit` for a workload with several pod sets, or whose replicas are groups of pods. Only its controller knows which
// pods one more replica needs, and in what order, so each size is run.

/** The field that `fit` raises, and the object that has it. */
interface CountField {
  readonly key: ObjectKey
  readonly path: FieldPath
  readonly title: string | undefined
}

function podSetsNow({ cluster: { objects } }: Simulation, { key }: Workload) {
  const entry = objects.find(key)
  return entry ? allPodSetsOf(entry, objects) : []
}

/** The count of the largest pod set, or of the last among equals, which is where workers usually stand. */
function countFieldOf(sim: Simulation, workload: Workload): CountField | undefined {
  const all = podSetsNow(sim, workload)
  const counted = all.flatMap(({ key, podSet: { countPath: path, count = 1, title } }) =>
    path ? [{ key, path, count, title }] : [],
  )
  const largest = counted.toSorted((a, b) => a.count - b.count).at(-1)
  if (!largest) return undefined
  const isWhole = counted.filter(({ path }) => isSamePath(path, largest.path)).length === all.length
  return { ...largest, title: isWhole ? undefined : largest.title }
}

/** One workload at other values of one count. */
class Resizing {
  readonly #sim: Simulation
  readonly #workload: Workload
  readonly #field: CountField

  constructor(sim: Simulation, workload: Workload, field: CountField) {
    this.#sim = sim
    this.#workload = workload
    this.#field = field
  }

  #resize(replicas: number): void {
    const { key, path } = this.#field
    this.#sim.api.update(key.kind, key, (object) => withValueAt(object, path, replicas))
  }

  /** How many pods the count stands for at this value, after any bounds of the kind's own. */
  podsAt(replicas: number): number {
    const { key, path } = this.#field
    return this.#sim.cluster.journal.trial(() => {
      this.#resize(replicas)
      const sized = podSetsNow(this.#sim, this.#workload).filter(
        (each) =>
          identityOf(each.key) === identityOf(key) && each.podSet.countPath && isSamePath(each.podSet.countPath, path),
      )
      return sumOf(sized, ({ podSet }) => podSet.count ?? 1)
    })
  }

  /** The pods of one replica. It is asked at several sizes, since the kind's bounds may hold the pods at any one. */
  podsPerReplica(base: number): number {
    const { key, path } = this.#field
    const written = Number(valueAt(this.#sim.cluster.objects.find(key)?.object, path) ?? 1)
    const growths = [1, base + 1, written, written + 1].map((at) => this.podsAt(at) - this.podsAt(Math.max(0, at - 1)))
    return growths.findLast((pods) => pods > 0) ?? 1
  }

  /** Whether the controller would make the pods of a further replica. It does not for a job that is suspended or over. */
  isFollowedAbove(base: number): boolean {
    const desiredAt = (replicas: number) =>
      this.#sim.cluster.journal.trial(() => {
        this.run(replicas)
        return this.#workload.desired
      })
    const grown = desiredAt(base + 1)
    return grown > 0 && (base === 0 || this.podsAt(base + 1) === this.podsAt(base) || grown > desiredAt(base))
  }

  /** Runs the workload at this size, in a trial. If that does not fit, returns a way to ask why not. */
  run(replicas: number): (() => Stop) | undefined {
    const { pods, loop, podAutoscalers } = this.#sim
    const [workload, { key, path }] = [this.#workload, this.#field]
    const disrupted = pods.disrupted.length
    const { scalePath } = workload.definition
    if (scalePath && identityOf(key) === identityOf(workload.key) && isSamePath(path, scalePath))
      podAutoscalers.leaveAlone(workload, replicas)
    this.#resize(replicas)
    loop.settle()
    const preemption = whyOnlyByPreempting(this.#sim, disrupted)
    if (preemption) return () => preemption
    if (hasProblem(workload))
      return () => new WorkloadResults(this.#sim).of(workload).problems[0] ?? { message: 'It stays short of replicas.' }
    return workload.placed < this.podsAt(replicas)
      ? () => ({
          message: `With ${formatPath(path)}: ${replicas}, it would run only ${plural(workload.placed, 'pod')}.`,
        })
      : undefined
  }
}

/** The object that a workload has made to run most of its pods, and that can be resized in its place. */
function largestChildOf(workload: Workload): Workload | undefined {
  const children = workload instanceof Owner ? workload.liveChildren : []
  return children
    .filter(({ key, definition }) => key.kind !== workload.key.kind && isCustom(definition))
    .toSorted((a, b) => a.desired - b.desired)
    .at(-1)
}

/** The value of the count in the cluster. `stored` gives an object as it was before the workload was applied. */
function replicasBefore(workload: Workload, { key, path }: CountField, stored: (key: ObjectKey) => Entry | undefined) {
  const written = valueAt(stored(key)?.object, path)
  return stored(workload.key) ? (typeof written === 'number' ? written : 1) : 0
}

/** Finds how many replicas can be added to `base`. Runs are costly, so each is also read for the answer. */
function search(
  sim: Simulation,
  workload: Workload,
  resizing: Resizing,
  { base, podsEach, most }: { base: number; podsEach: number; most: number },
): Fitted & { fits: number } {
  const { cluster } = sim
  const last = Math.min(most, Math.floor(MAX_PODS / 2 / podsEach))
  const bound = Math.floor(resizing.podsAt(base + last) / podsEach) - base
  const running = new Set(workload.allPods)
  const runs = new Map<number, Pick<Fitted, 'findings' | 'doubts' | 'nodes'> & { stop: Stop | undefined }>()
  const runWith = (more: number) =>
    trialKeepingNotes(cluster, (): SizeTrial => {
      const stop = resizing.run(base + more)?.()
      const nodes = stop ? [] : workload.allPods.flatMap((pod) => (running.has(pod) ? [] : (pod.node ?? [])))
      runs.set(more, { ...assessSize(sim, workload.root, stop ? 0 : more), nodes: countByName(nodes), stop })
      return { runs: !stop, guess: more - Math.ceil(workload.missing / podsEach) }
    })
  // Placing single pods needs no controller, and comes close.
  const singly = cluster.journal.trial(() => fitMoreOf(sim, workload, last * podsEach).fits)
  const fits = largestSize(1, Math.min(last, bound), runWith, Math.floor(singly / podsEach))
  const { findings = about(workload.root, [NONE_FITS]), doubts = [], nodes = {} } = runs.get(Math.max(1, fits)) ?? {}
  const atBound: Stop = { message: `Its own bounds allow no more than ${plural(base + fits, 'replica')}.` }
  const stop = fits === last ? undefined : (runs.get(fits + 1)?.stop ?? atBound)
  return { findings, doubts, fits, message: stop?.message ?? null, causes: stop?.causes ?? [], nodes }
}

/**
 * How many more replicas of the workload's largest pod set run beside its other pods. `undefined` if each replica is
 * one pod and there are no others, or if it would make no pods now: single pods are then counted.
 */
export function fitPodSet(
  sim: Simulation,
  workload: Workload,
  most: number,
  before: Entry | undefined,
): (Fitted & { fits: number }) | undefined {
  const { cluster } = sim
  const field = workload.refusal === undefined ? countFieldOf(sim, workload) : undefined
  if (!field) return undefined
  const resizing = new Resizing(sim, workload, field)
  const base = replicasBefore(workload, field, (key) =>
    identityOf(key) === identityOf(workload.key) ? before : cluster.objects.find(key),
  )
  const podsEach = resizing.podsPerReplica(base)
  if (podsEach === 1 && podSetsNow(sim, workload).length === 1) return undefined
  const counted: FitResult['counted'] = { field: formatPath(field.path), podSet: field.title, podsEach }
  if (!resizing.isFollowedAbove(base)) {
    const child = largestChildOf(workload)
    const hasPodSet = child && field.title !== undefined && countFieldOf(sim, child)?.title === field.title
    const ofChild = hasPodSet ? fitPodSet(sim, child, most, cluster.objects.find(child.key)) : undefined
    return ofChild && { ...ofChild, counted }
  }

  return { ...search(sim, workload, resizing, { base, podsEach, most }), counted }
}
