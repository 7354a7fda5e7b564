import { distinct } from '../kube/collections.js'
import type { Notes } from '../kube/notes.js'
import { checkShape } from '../kube/shape-check.js'
import { type Document, type FieldPath, InputError } from '../kube/source.js'
import { didYouMean } from '../kube/suggest.js'
import { DEFAULT_SCHEDULER } from '../kube/well-known.js'
import { plural } from '../kube/wording.js'
import { readPluginArgs } from './configuration/plugin-args.js'
import { checkPluginSets, EXTENSION_POINTS, type ExtensionPoint, pluginsAt } from './configuration/plugin-sets.js'
import { configuration, configurationType, type PluginSets, type WrittenProfile } from './configuration/schema.js'
import { unmodelledIn } from './configuration/unmodelled.js'
import { defaultProfile } from './default-profile.js'
import type { Plugin } from './plugin.js'
import type { Profile } from './profile.js'

export const GKE_PACKING_SCHEDULER = 'gke.io/optimize-utilization-scheduler'

/** The plugin with `filter` off. Its `preFilter` can still turn a pod away, say for a missing claim. */
function withoutNodeFilters({ name, prepare }: Plugin): Plugin {
  return { name, prepare: (shape, cluster) => ({ ...prepare(shape, cluster), filters: [], hasFilterError: false }) }
}

/** Turns the default plugins on and off, and gives them their order and weights. */
function arrange(standard: Profile, sets: PluginSets): Profile {
  const byName = new Map(standard.plugins.map((each) => [each.plugin.name, each]))
  const defaults = [...EXTENSION_POINTS.keys()].map((name) => ({ name, weight: byName.get(name)?.weight }))
  const namesAt = (point: ExtensionPoint) => pluginsAt(point, sets, defaults).map(({ name }) => name)
  const gates = namesAt('preEnqueue').filter((name) => name === 'SchedulingGates')
  const filtering = [...gates, ...namesAt('filter')]
  const preFiltering = namesAt('preFilter')
  const weights = new Map(pluginsAt('score', sets, defaults).map(({ name, weight }) => [name, weight || 1]))

  const plugins = distinct([...filtering, ...preFiltering, ...weights.keys()]).flatMap((name) => {
    const plugin = byName.get(name)?.plugin
    if (!plugin) return []
    const weight = weights.get(name) ?? 0
    if (filtering.includes(name)) return { plugin, filters: true, weight }
    return { plugin: withoutNodeFilters(plugin), filters: preFiltering.includes(name), weight }
  })
  return { plugins, preempts: namesAt('postFilter').includes('DefaultPreemption') }
}

function noteUnknownPlugins(name: string, { plugins = {}, pluginConfig = [] }: WrittenProfile, notes: Notes): void {
  const listed = Object.values(plugins).flatMap(({ enabled = [], disabled = [] } = {}) => [...enabled, ...disabled])
  for (const plugin of [...listed, ...pluginConfig].map((each) => each.name)) {
    if (plugin === '*' || EXTENSION_POINTS.has(plugin)) continue
    const ending = didYouMean(plugin, EXTENSION_POINTS.keys()) || '.'
    const message = `Profile ${name} names the plugin ${plugin}, which Kubernetes 1.34 lacks. It is left out${ending}`
    notes.add('unknown-plugin', message)
  }
}

function readProfile(written: WrittenProfile, document: Document, at: FieldPath): Profile {
  const { plugins: sets = {} } = written
  checkPluginSets(sets, document.source, [...at, 'plugins'])
  return arrange(defaultProfile(readPluginArgs(written, document, at)), sets)
}

function readConfiguration(document: Document, notes: Notes): Map<string, Profile> {
  checkShape(configurationType, document)
  const { profiles = [], extenders = [], percentageOfNodesToScore } = checkShape(configuration, document)
  if (extenders.length > 0) {
    const message = `The scheduler has ${plural(extenders.length, 'extender')}, which may rule out nodes or prefer others. No extender is called.`
    notes.add('scheduler-extender', message)
  }

  const byName = new Map<string, Profile>()
  for (const [position, written] of (profiles.length > 0 ? profiles : [{}]).entries()) {
    const at = ['profiles', position]
    const name = written.schedulerName ?? (profiles.length > 1 ? '' : DEFAULT_SCHEDULER)
    if (!name || byName.has(name)) {
      const problem = name ? `an earlier profile is named ${name} too` : 'each of several profiles needs a name'
      throw new InputError(problem, document.source, [...at, 'schedulerName'])
    }
    byName.set(name, { ...readProfile(written, document, at), ...unmodelledIn(name, written, extenders) })
    noteUnknownPlugins(name, written, notes)
    const share = written.percentageOfNodesToScore ?? percentageOfNodesToScore
    if (share && share < 100) {
      const message = `Above 100 nodes, profile ${name} stops looking once ${share}% of them fit. Here every node is scored.`
      notes.add('node-sampling', message)
    }
  }
  return byName
}

/**
 * Reads a KubeSchedulerConfiguration, if there is one. Returns a function that gives the profile for a `schedulerName`,
 * or `undefined` for an unknown scheduler.
 */
export function readProfiles(
  config: Document | undefined,
  notes: Notes,
): (schedulerName: string) => Profile | undefined {
  const profiles = config ? readConfiguration(config, notes) : new Map([[DEFAULT_SCHEDULER, defaultProfile()]])
  const assumptions = new Map<string, string>()
  const assume = (name: string, profile: Profile, message: string) => {
    assumptions.set(name, message)
    profiles.set(name, profile)
  }
  return (name) => {
    if (name === DEFAULT_SCHEDULER && !profiles.has(name)) {
      const message = `The scheduler configuration has no profile ${name}. Its pods get kube-scheduler's defaults. Add the profile of the scheduler that serves them.`
      assume(name, { ...defaultProfile(), unknownFilters: [{ code: 'assumed-profile', message }] }, message)
    } else if (name === GKE_PACKING_SCHEDULER && !profiles.has(name)) {
      const packing = defaultProfile({ NodeResourcesFit: { scoringStrategy: { type: 'MostAllocated' } } })
      assume(name, packing, `${name} is taken as kube-scheduler with the MostAllocated scoring strategy.`)
    }
    // The note is added on every call, since the trial that first added it may have been undone.
    const assumption = assumptions.get(name)
    if (assumption) notes.add('assumed-profile', assumption)
    return profiles.get(name)
  }
}
