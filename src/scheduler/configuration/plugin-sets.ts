import { type FieldPath, InputError, type Source } from '../../kube/source.js'
import { firstRepeat } from './plugin-args.js'
import type { PluginSets } from './schema.js'

export type ExtensionPoint = Exclude<keyof PluginSets, 'multiPoint'>

export interface Choice {
  readonly name: string
  readonly weight?: number | undefined
}

const FILTERS: readonly ExtensionPoint[] = ['preFilter', 'filter']
const SCORES: readonly ExtensionPoint[] = ['preScore', 'score']

/** Every plugin of kube-scheduler, and where it can run. All are on by default. */
export const EXTENSION_POINTS = new Map<string, readonly ExtensionPoint[]>([
  ['SchedulingGates', ['preEnqueue']],
  ['PrioritySort', ['queueSort']],
  ['NodeUnschedulable', ['filter']],
  ['NodeName', ['filter']],
  ['TaintToleration', ['filter', ...SCORES]],
  ['NodeAffinity', [...FILTERS, ...SCORES]],
  ['NodePorts', FILTERS],
  ['NodeResourcesFit', [...FILTERS, ...SCORES]],
  ['VolumeRestrictions', FILTERS],
  ['NodeVolumeLimits', FILTERS],
  ['VolumeBinding', [...FILTERS, ...SCORES, 'reserve', 'preBind']],
  ['VolumeZone', FILTERS],
  ['PodTopologySpread', [...FILTERS, ...SCORES]],
  ['InterPodAffinity', [...FILTERS, ...SCORES]],
  ['DynamicResources', ['preEnqueue', ...FILTERS, 'postFilter', 'reserve', 'preBind']],
  ['DefaultPreemption', ['preEnqueue', 'postFilter']],
  ['NodeResourcesBalancedAllocation', SCORES],
  ['ImageLocality', ['score']],
  ['DefaultBinder', ['bind']],
])

function named(choices: readonly Choice[], name: string): Choice | undefined {
  return choices.find((choice) => choice.name === name)
}

/** A default that is named again keeps its place but not its weight; one that was disabled first moves to the end. */
function multiPointOf({ multiPoint }: PluginSets, defaults: readonly Choice[]): Choice[] {
  const { enabled = [], disabled = [] } = multiPoint ?? {}
  const kept = named(disabled, '*') ? [] : defaults.filter(({ name }) => !named(disabled, name))
  return [
    ...kept.map((choice) => named(enabled, choice.name) ?? choice),
    ...enabled.filter(({ name }) => !named(kept, name)),
  ]
}

/** The plugins that run at one extension point, in order. What is said there overrides `multiPoint`. */
export function pluginsAt(point: ExtensionPoint, sets: PluginSets, defaults: readonly Choice[]): Choice[] {
  const { enabled = [], disabled = [] } = sets[point] ?? {}
  const inherited = multiPointOf(sets, defaults).filter(
    ({ name }) => EXTENSION_POINTS.get(name)?.includes(point) && !named(disabled, name) && !named(disabled, '*'),
  )
  return [
    ...enabled.filter(({ name }) => named(inherited, name)),
    ...inherited.filter(({ name }) => !named(enabled, name)),
    ...enabled.filter(({ name }) => !named(inherited, name)),
  ]
}

/** Refuses the lists with which kube-scheduler would not start. */
export function checkPluginSets(sets: PluginSets, source: Source, at: FieldPath): void {
  for (const [point, { enabled = [] } = {}] of Object.entries(sets)) {
    const refuse = (problem: string, position: number) => {
      throw new InputError(problem, source, [...at, point, 'enabled', position, 'name'])
    }
    const repeat = firstRepeat(enabled.map(({ name }) => name))
    if (repeat >= 0) refuse('this plugin is enabled twice', repeat)
    for (const [position, { name }] of enabled.entries()) {
      const points = EXTENSION_POINTS.get(name)
      if (point !== 'multiPoint' && points && !points.some((each) => each === point)) {
        refuse(`${name} is no ${point} plugin; it runs at ${points.join(', ')}`, position)
      }
    }
  }
}
