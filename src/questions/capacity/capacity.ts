import type { Cluster } from '../../cluster/cluster.js'
import type { Node } from '../../cluster/node.js'
import type { DoubtCode } from '../../kube/codes.js'
import { compareText, groupBy } from '../../kube/collections.js'
import type { Entry } from '../../kube/kinds.js'
import type { Requirement } from '../../kube/objects/meta.js'
import { formatRequirements, satisfiesAll } from '../../kube/selectors.js'
import { InputError } from '../../kube/source.js'
import { didYouMean } from '../../kube/suggest.js'
import { plural } from '../../kube/wording.js'
import { absentDevices } from '../../scheduler/devices/caveats.js'
import { noteSharedDevices } from '../../scheduler/devices/unknown-shares.js'
import { poolNameOf } from '../../simulation/autoscaling/pool-name.js'
import { withSizes } from '../../simulation/scaling/steps.js'
import { asksForSizes } from '../../simulation/settings.js'
import type { Simulation } from '../../simulation/simulation.js'
import type { Answer } from '../answer.js'
import { forbidden } from '../doubts/forbidden-kinds.js'
import { gapsInDump } from '../doubts/input-gaps.js'
import { noteAutoscalers, withFixedNodes } from '../fixed-nodes.js'
import type { CapacityResult, NamedResource, QueueTrees } from '../results/capacity.js'
import { type Inputs, setUp } from '../setup.js'
import { applyStep } from '../simulate.js'
import { effectsOf } from '../verdict/effects.js'
import { outcomeOfRun } from '../verdict/variations.js'
import { type Assessment, type Raised, verdictOf } from '../verdict/verdict.js'
import { warningsOn } from '../verdict/warnings.js'
import { requestsOf } from './amounts.js'
import { GROUPINGS, POD_GROUPINGS } from './groupings.js'
import { Measurement } from './measurement.js'
import { sharesOn } from './shares.js'

/** The inputs of `capacity`. */
export interface CapacityInputs extends Inputs {
  /** `node`, `zone`, `pool`, `namespace`, `queue`, or the key of a label of nodes or else of pods. `pool` by default. */
  readonly by?: string | undefined
  /** Counts only the nodes that match. */
  readonly selector?: readonly Requirement[] | undefined
  /** The objects to apply first. */
  readonly changes?: readonly Entry[] | undefined
}

type Breakdown = Pick<CapacityResult, 'total' | 'groups' | 'shares' | 'sharedDevices'>

/** What gives each node the name of its group. `undefined` if `by` groups pods. */
function nodeGrouping(sim: Simulation, by: string): ((node: Node) => string | undefined) | undefined {
  if (by === 'node') return ({ name }) => name
  if (by === 'zone') return ({ zone }) => zone
  if (by === 'pool') return (node) => poolNameOf(sim, node)
  const labelOf = (node: Node) => node.label(by)
  return !POD_GROUPINGS.includes(by) && sim.cluster.nodes.some((node) => labelOf(node) !== undefined)
    ? labelOf
    : undefined
}

function breakdownOf(sim: Simulation, { by = 'pool', selector = [] }: CapacityInputs): Breakdown {
  const nodes = sim.cluster.nodes.filter(({ labels }) => satisfiesAll(selector, labels))
  const nameOf = nodeGrouping(sim, by)
  const measurement = new Measurement(sim)
  const total = measurement.of(nodes)
  const groups = [...(nameOf ? groupBy(nodes, nameOf) : [])]
    .sort(([a], [b]) => Number(a === undefined) - Number(b === undefined) || compareText(a ?? '', b ?? ''))
    .map(([name, members]) => ({ name: name ?? null, ...measurement.of(members) }))
  const shares = nameOf ? [] : sharesOn(sim, nodes, by, total)
  return { total, groups, shares, sharedDevices: measurement.sharedDevices }
}

/** Throws if the selector or the label names nothing. The changes may bring what it names, so they come first. */
function refuseMisnamed(sim: Simulation, { by = 'pool', selector }: CapacityInputs, { total }: Breakdown): void {
  const { nodes, shapes } = sim.cluster
  if (selector && total.nodeCount === 0) throw new InputError(`no node has the labels ${formatRequirements(selector)}`)
  if (GROUPINGS.includes(by)) return
  const labelled = [...nodes, ...[...shapes.all].filter(({ pods }) => pods.size > 0)]
  const keys = new Set(labelled.flatMap(({ labels }) => Object.keys(labels)))
  if (!keys.has(by))
    throw new InputError(`no node or pod has the label ${by}${didYouMean(by, [...GROUPINGS, ...keys])}`)
}

interface Requests {
  readonly resources: readonly (NamedResource & { requested: number; requestedBefore?: number })[]
}

function addRequestedBefore(now: Requests, before: Requests | undefined): void {
  for (const each of now.resources)
    each.requestedBefore = before?.resources.find(({ resource }) => resource === each.resource)?.requested ?? 0
}

/** Applies the changes, lets the cluster settle, and measures it beside how it was. */
function afterChanges(sim: Simulation, inputs: CapacityInputs): { breakdown: Breakdown; assessment: Assessment } {
  const { changes = [] } = inputs
  const steps = withSizes(applyStep(changes, inputs.pruned), inputs.settings)
  const before = breakdownOf(sim, inputs)
  const { findings, doubts } = outcomeOfRun(sim, inputs, () => effectsOf(sim, steps)).outcome
  const breakdown = breakdownOf(sim, inputs)
  const earlier = new Map([...before.groups, ...before.shares].map((each) => [each.name, each]))
  addRequestedBefore(breakdown.total, before.total)
  for (const each of [...breakdown.groups, ...breakdown.shares]) addRequestedBefore(each, earlier.get(each.name))
  return { breakdown, assessment: { findings: [...findings, ...warningsOn(inputs, changes)], doubts } }
}

/** The doubts about whether all is there that takes room, or that is there to be taken. */
function doubtsAboutInput(cluster: Cluster): Raised<DoubtCode>[] {
  const unlisted = (['Pod', 'ResourceSlice'] as const).filter((kind) => cluster.coverage.isForbidden(kind))
  const hasDevices = cluster.objects.count('ResourceSlice') > 0
  const claimsSome = [...cluster.shapes.all].some(({ pods, spec }) => pods.size > 0 && spec.resourceClaims?.length)
  return [
    ...gapsInDump(cluster),
    ...unlisted.map((kind) => forbidden(cluster, kind, 'some of what the nodes have or hold is not counted')),
    (hasDevices && claimsSome && absentDevices(cluster, 'ResourceClaim')) || [],
  ].flat()
}

function noteUncounted({ cluster: { coverage, notes }, placedAtStart }: Simulation): void {
  const [absent, placed] = [coverage.podsOnAbsentNodes.length, placedAtStart.value.length]
  if (absent > 0)
    notes.add(
      'absent-node',
      `${plural(absent, 'pod runs', 'pods run')} on nodes that the input lacks. Neither is counted.`,
    )
  if (placed > 0)
    notes.add(
      'placed-at-start',
      `${plural(placed, 'Pending pod fits a node, and is', 'Pending pods fit a node, and are')} counted there.`,
    )
}

function queuesIn({ queues }: Simulation): QueueTrees[] {
  return queues.systems
    .map((each) => ({ system: each.name, roots: each.usage() }))
    .filter(({ roots }) => roots.length > 0)
}

function pendingIn({ cluster, pods }: Simulation): CapacityResult['pending'] {
  const pending = pods.newOrPending.items.filter(({ node, gone, terminating }) => !node && !gone && !terminating)
  const requests = [...requestsOf(cluster, pending)].filter(([resource, amount]) => resource !== 'pods' && amount > 0)
  return { pods: pending.length, requests: Object.fromEntries(requests) }
}

/** What is requested, free and stranded on the nodes that exist. No time passes, unless changes are applied. */
export function capacity(inputs: CapacityInputs): Answer<CapacityResult> {
  const { by = 'pool', changes = [], pruned = [], policy } = inputs
  const sim = setUp(withFixedNodes(inputs), { recordsEvents: false })
  const { cluster } = sim
  sim.start()
  const { breakdown, assessment } =
    changes.length + pruned.length > 0 || asksForSizes(inputs.settings)
      ? afterChanges(sim, inputs)
      : { breakdown: breakdownOf(sim, inputs), assessment: undefined }
  refuseMisnamed(sim, inputs, breakdown)
  noteUncounted(sim)
  noteSharedDevices(cluster)
  noteAutoscalers(sim)
  const queues = by === 'queue' ? queuesIn(sim) : undefined
  const aboutQueues = queues ? sim.queues.systems.flatMap((each) => each.usageCaveats?.() ?? []) : []
  const doubts = [...doubtsAboutInput(cluster), ...aboutQueues, ...(assessment?.doubts ?? [])]
  const verdict = verdictOf({ findings: assessment?.findings ?? [], doubts }, policy, cluster.notes)
  return { result: { ...verdict, by, ...breakdown, queues, pending: pendingIn(sim), notes: cluster.notes.list() } }
}
