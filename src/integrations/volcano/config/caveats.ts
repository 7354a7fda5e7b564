import type { Cluster } from '../../../cluster/cluster.js'
import type { PodShape } from '../../../cluster/pod-shape.js'
import { getOrCreate, own, type WeakCache } from '../../../kube/collections.js'
import type { Caveat } from '../../../kube/notes.js'
import { closest, didYouMean } from '../../../kube/suggest.js'
import { describeValue, listSome } from '../../../kube/wording.js'
import type { VolcanoGang } from '../gang.js'
import { DEFAULT_QUEUE, ROOT_QUEUE } from '../scheduler/queues.js'
import type { VolcanoConfig } from './config.js'
import type { FoundConfig } from './find-config.js'
import { ACTIONS, type Influence, type Part, PLUGINS, SWITCHES, UNKNOWN_PART } from './plugins.js'
import { DROPPED, type WrittenPart } from './written.js'

// What of a configuration is not modelled, and when that could change an answer.

/** A pod whose fate is asked about. */
export interface AskedPod {
  readonly shape: PodShape
  readonly gang: VolcanoGang | undefined
  readonly isPlaced: boolean
}

/** Something in a configuration that is not modelled. */
interface Gap {
  readonly decides: Influence
  readonly message: string
  /** Set if it has a say only about some pods or in some clusters. */
  appliesTo?(cluster: Cluster, shape: PodShape | undefined): boolean
}

const FIELDS = ['actions', 'tiers', 'plugins', 'configurations', 'name', 'arguments', ...SWITCHES]

/** The plugins that do nothing without objects of these kinds. */
const NEEDED_KINDS = { pdb: 'PodDisruptionBudget', resourcequota: 'ResourceQuota' } as const

function droppedIn(fields: object = {}): string[] {
  return Object.entries(fields).flatMap(([name, value]) => (value === DROPPED ? name : []))
}

/** Volcano ignores a field that it does not know. Unless it is a slip for a known one, a later release may know it. */
function unknownFields(fields: object, where: string, decides: Influence): Gap[] {
  return droppedIn(fields).map((name) => {
    const meant = closest(name, FIELDS)
    const field = `the field ${describeValue(name)}${where}`
    return meant
      ? { decides: 'nothing', message: `Volcano ignores ${field}: it is spelt ${meant}.` }
      : { decides, message: `Volcano's configuration has ${field}, which stowage does not know.` }
  })
}

function gapsOfPart(written: WrittenPart, noun: string, parts: Readonly<Record<string, Part>>): Gap[] {
  const { name } = written
  const known = own(parts, name)
  const { decides, isModelled } = known ?? UNKNOWN_PART
  if (!known)
    return [
      {
        decides,
        message: `Volcano's configuration has the unknown ${noun} ${describeValue(name)}${didYouMean(name, Object.keys(parts)) || '.'}`,
      },
    ]
  if (!isModelled) {
    const kind = own(NEEDED_KINDS, name)
    const appliesTo = ({ objects, coverage }: Cluster) => !kind || objects.count(kind) > 0 || !coverage.isComplete(kind)
    return decides === 'nothing'
      ? []
      : [{ decides, message: `Volcano runs the ${noun} ${name}, which is not modelled.`, appliesTo }]
  }
  const unknownArguments = droppedIn(written.arguments).map((key) => ({
    decides,
    message: `Volcano's ${noun} ${name} has the argument ${describeValue(key)}, which stowage does not know.`,
  }))
  return [...unknownFields(written, ` of the ${noun} ${name}`, decides), ...unknownArguments]
}

/** Volcano's source lets an action that evicts keep room for a pod that fits already, and allocate then passes it over. */
function gapsOfOrder({ actions }: VolcanoConfig): Gap[] {
  const early = actions.slice(0, Math.max(0, actions.indexOf('allocate')))
  const hasSeveralQueues = ({ objects }: Cluster) =>
    objects.list('Queue').some(({ metadata }) => metadata.name !== DEFAULT_QUEUE && metadata.name !== ROOT_QUEUE)
  return ['preempt', 'reclaim']
    .filter((action) => early.includes(action))
    .map((action) => ({
      decides: 'placement',
      message: `Volcano runs ${action} before allocate. Depending on its release, a pod that fits is then placed, as here, or stays pipelined for ever: put allocate first.`,
      appliesTo: (cluster) => action === 'preempt' || hasSeveralQueues(cluster),
    }))
}

function gapsOfOptions(config: VolcanoConfig): Gap[] {
  const unmodelled = (what: string) => `Volcano runs ${what}, which is not modelled.`
  const gaps: Gap[] = []
  if (config.plugin('drf')?.isEnabled('enableHierarchy'))
    gaps.push({ decides: 'placement', message: unmodelled('the plugin drf with enableHierarchy') })
  if (config.actions.includes('preempt') && config.argumentsOf('preempt').flag('enableTopologyAwarePreemption'))
    gaps.push({ decides: 'victims', message: unmodelled('preempt with enableTopologyAwarePreemption') })
  if (config.plugin('capacity')) {
    const limitsDevices = ({ objects }: Cluster) =>
      objects
        .list('Queue')
        .some(({ spec }) => Object.keys(spec?.capability ?? {}).some((name) => name.includes('deviceclass/')))
    const appliesTo: Gap['appliesTo'] = (cluster, shape) =>
      Boolean(shape?.spec.resourceClaims) && limitsDevices(cluster)
    gaps.push({ decides: 'placement', message: "A Queue's capability for a DeviceClass is not modelled.", appliesTo })
  }
  return gaps
}

const gapsByConfig: WeakCache<VolcanoConfig, Gap[]> = new WeakMap()

function gapsIn(config: VolcanoConfig): Gap[] {
  const { written, actions } = config
  const { tiers = [], configurations = [] } = written
  const actionOf = (name: string) => configurations.find((each) => each.name === name) ?? { name }
  const evicts = actions.some((name) => own(ACTIONS, name)?.decides === 'victims')
  const gaps = [
    ...[written, ...tiers].flatMap((fields) => unknownFields(fields, '', 'placement')),
    ...actions.flatMap((name) => gapsOfPart(actionOf(name), 'action', ACTIONS)),
    ...tiers.flatMap(({ plugins = [] }) => plugins.flatMap((each) => gapsOfPart(each, 'plugin', PLUGINS))),
    ...gapsOfOrder(config),
    ...gapsOfOptions(config),
  ]
  return gaps.filter(({ decides }) => decides !== 'victims' || evicts)
}

/** Without a configuration, Queues that have parents are a sign that it is not the installer's. */
function nestedQueues({ objects }: Cluster): Caveat | undefined {
  const nested = objects.list('Queue').filter(({ spec }) => (spec?.parent || ROOT_QUEUE) !== ROOT_QUEUE)
  if (nested.length === 0) return undefined
  const message = `Queues have parents (${listSome(nested.map(({ metadata }) => metadata.name))}), which suggests Volcano's capacity plugin, but its configuration is not in the input. Add its ConfigMap, or pass --volcano-config.`
  return { code: 'volcano-configuration', message }
}

function matters(decides: Influence, pod: AskedPod | undefined): boolean {
  if (decides === 'placement' || decides === 'nothing' || !pod) return decides === 'placement'
  // Scores matter to a pod that lacks room, since other choices might have left it some.
  return !pod.isPlaced || (decides === 'victims' && (pod.gang?.evictions ?? 0) > 0)
}

/** The doubts that the configuration leaves about a pod, or else about what queues hold. What cannot matter is a note. */
export function configCaveats(cluster: Cluster, found: FoundConfig, pod?: AskedPod): (Caveat | undefined)[] {
  const { config, isAssumed, caveat } = found
  if (isAssumed) return [nestedQueues(cluster)]
  const gaps = getOrCreate(gapsByConfig, config, () => gapsIn(config))
  const caveats = gaps
    .filter(({ appliesTo }) => appliesTo?.(cluster, pod?.shape) !== false)
    .map(({ decides, message }): Caveat | undefined => {
      if (matters(decides, pod)) return { code: 'volcano-configuration', message }
      cluster.notes.add('volcano-unmodelled', message)
      return undefined
    })
  return [caveat, ...caveats]
}
