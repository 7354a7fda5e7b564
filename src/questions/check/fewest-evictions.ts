import { seededTieBreaker } from '../../cluster/chance.js'
import { isMirror, type Pod } from '../../cluster/pod.js'
import { distinct, groupBy } from '../../kube/collections.js'
import { hasEphemeralVolume } from '../../kube/objects/pod.js'
import { listSome, plural } from '../../kube/wording.js'
import { mountsClaims } from '../../scheduler/volumes/pod-claims.js'
import type { Simulation } from '../../simulation/simulation.js'
import { definitionOf } from '../integration.js'
import type { BrokenRule, RunningPod } from '../verdict/broken-rules.js'
import { evictionSetsFor, setsOf } from './eviction-sets.js'
import { tryEvicting } from './eviction-trial.js'
import type { Finding } from './findings.js'

// Searches for the fewest evictions that mend a broken rule: the likeliest sets first, and then all smaller ones.

type Pods = readonly RunningPod[]
export type Mend = Pick<Finding, 'evictions' | 'noFix'>

/** How many sets may be ruled out by counting, for each one that may be tried. */
const SETS_PER_TRIAL = 50
const OTHER_TIE_BREAKS = seededTieBreaker(1)
const BY_CHANCE =
  'The scheduler picks at random among equal nodes, and some picks do not mend it. Check again afterwards.'
const VOLUME_PLUGINS = ['VolumeBinding', 'VolumeZone']

function isPinnedByVolume({ schedulers, cluster }: Simulation, { counts }: BrokenRule, { shape, node }: RunningPod) {
  // The replacement of a pod with an ephemeral volume gets a new one.
  if (!mountsClaims(shape) || hasEphemeralVolume(shape.spec)) return false
  const plugins = schedulers.schedulerFor(shape)?.pluginsFor(shape)
  const domain = counts.topology.domainAt(node.index)
  const others = cluster.nodes.filter(({ index }) => counts.topology.domainAt(index) !== domain)
  const isOutOfReach = (other: RunningPod['node']) =>
    plugins?.blockers(other).some(({ plugin }) => VOLUME_PLUGINS.includes(plugin))
  return others.length > 0 && others.every(isOutOfReach)
}

/** Why evicting the pod cannot put it in another domain. */
function whyImmovable(sim: Simulation, rule: BrokenRule, pod: RunningPod): string | undefined {
  const { shape } = pod
  if (shape.isDaemon || isMirror(pod)) return 'a DaemonSet or static pod comes back on its node'
  if (shape.isOwnerless) return 'a pod without an owner is not replaced'
  if (!pod.stored) return 'a pod that is yet to be made cannot be named'
  if (!sim.schedulers.schedulerFor(shape)) return `scheduler ${shape.schedulerName} is not modelled`
  if (isPinnedByVolume(sim, rule, pod)) return 'a volume pins the pod where it is'
  return sim.budgets.whyNotEvictable(pod)?.reason
}

/** Orders pods by how little their eviction costs: one that does not serve, no batch pod, no volume, the youngest. */
function cheapestFirst({ workloads }: Simulation, pods: Pods): Pods {
  const isBatch = (pod: Pod) => definitionOf(workloads.ownerOf(pod).root).isBatch === true
  return pods.toSorted(
    (a, b) =>
      Number(a.ready) - Number(b.ready) ||
      Number(isBatch(a)) - Number(isBatch(b)) ||
      Number(mountsClaims(a.shape)) - Number(mountsClaims(b.shape)) ||
      b.createdAt - a.createdAt ||
      b.id - a.id,
  )
}

/** A dump's names are taken as stored, so they may hold anything. */
function forShell(word: string): string {
  return /^[a-z\d][a-z\d.-]*$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`
}

function commandFor(batch: readonly Pod[]): string {
  return [...groupBy(batch, ({ shape }) => shape.namespace)]
    .map(
      ([namespace, pods]) =>
        `kubectl -n ${forShell(namespace)} delete pod ${pods.map(({ name }) => forShell(name)).join(' ')}`,
    )
    .join(' && ')
}

function describeObstacles(pods: Pods, obstacles: ReadonlyMap<Pod, string | undefined>): string {
  return [...groupBy(pods, (pod) => obstacles.get(pod))]
    .flatMap(([why, alike]) =>
      why
        ? `${why} (${listSome(
            alike.map(({ name }) => name),
            2,
          )})`
        : [],
    )
    .join('; ')
}

/** The fewest evictions that mend the rule in a trial, or why none was found. The simulation must have settled. */
export function fewestEvictions(sim: Simulation, rule: BrokenRule, maxTrials: number): Mend {
  const { pods, sets } = evictionSetsFor(rule, sim.cluster)
  const obstacles = new Map(pods.map((pod) => [pod, whyImmovable(sim, rule, pod)]))
  const movable = cheapestFirst(
    sim,
    pods.filter((pod) => !obstacles.get(pod)),
  )
  if (!sets.couldMend(movable)) {
    const crowded = new Set(rule.offenders.map(({ node }) => rule.counts.topology.domainAt(node.index)))
    const inTheWay = pods.filter(({ node }) => crowded.has(rule.counts.topology.domainAt(node.index)))
    const isUnknown = inTheWay.some(({ shape }) => !sim.schedulers.schedulerFor(shape))
    return {
      noFix: `${isUnknown ? 'No eviction can be tried' : 'No eviction mends it'}: ${describeObstacles(inTheWay, obstacles)}.`,
    }
  }

  const tried = new Set<string>()
  let firstFailure: string | undefined
  const attempt = (set: Pods) => {
    const key = set
      .map(({ id }) => id)
      .sort((a, b) => a - b)
      .join()
    if (tried.has(key)) return undefined
    tried.add(key)
    const trial = tryEvicting(sim, rule, set)
    firstFailure ??= trial.failure
    return trial.failure === undefined ? { set, ...trial } : undefined
  }

  let best: ReturnType<typeof attempt>
  let least: number | undefined
  for (const set of sets.likeliest(movable)) {
    least ??= sets.startsAtFewest ? set.length : 1
    best = attempt(set)
    if (best || tried.size >= maxTrials / 2) break
  }

  // Pods of one shape on one node are interchangeable.
  const groups = [...groupBy(movable, ({ node }) => node).values()].flatMap((onNode) => [
    ...groupBy(onNode, ({ shape }) => shape).values(),
  ])
  let setsLeft = maxTrials * SETS_PER_TRIAL
  const searchBelow = (limit: number): boolean => {
    for (let size = least ?? 1; size < limit; size++) {
      for (const set of setsOf(groups, size)) {
        if (setsLeft-- <= 0 || tried.size >= maxTrials) return false
        const found = sets.couldMend(set) ? attempt(set) : undefined
        best = found ?? best
        if (found) return true
      }
    }
    return true
  }
  const isExhaustive = searchBelow(best?.set.length ?? movable.length + 1)
  if (!best) {
    const lead = isExhaustive ? 'No eviction mends it' : `No eviction was found in ${plural(tried.size, 'trial')}`
    const reasons = [firstFailure?.replace(/\.$/, ''), describeObstacles(pods, obstacles)].filter(Boolean).join('; ')
    return { noFix: `${lead}${reasons && `: ${reasons}`}.` }
  }
  const { set, batches, caveats } = best
  const isByChance = tryEvicting(sim, rule, set, OTHER_TIE_BREAKS).failure !== undefined
  return {
    evictions: {
      pods: batches.flat().map(({ key }) => key),
      isFewest: isExhaustive,
      commands: batches.map(commandFor),
      caveats: distinct([...(isByChance ? [BY_CHANCE] : []), ...caveats]),
    },
  }
}
