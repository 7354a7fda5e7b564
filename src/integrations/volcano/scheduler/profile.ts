import { defaultProfile, type PluginArgs } from '../../../scheduler/default-profile.js'
import type { Plugin } from '../../../scheduler/plugin.js'
import { allocationScorer, CPU_AND_MEMORY } from '../../../scheduler/plugins/resource-scoring.js'
import type { Profile } from '../../../scheduler/profile.js'
import type { Arguments, VolcanoConfig } from '../config/config.js'
import { deviceShare } from '../devices/device-share.js'
import { NETWORK_PLUGIN, networkScores } from '../topology/scores.js'
import { binpack, weightIn } from './binpack.js'

/**
 * Scores are integers here, and some of Volcano's are not. Binpack's nearly cancels the least-allocated score, so its
 * fraction often decides. All scores are scaled by this, to keep such fractions.
 */
export const STEPS_PER_POINT = 1000

/** The filters that apply under any configuration. */
const ALWAYS = ['SchedulingGates', 'NodeResourcesFit']

/** The filters of `predicates`, each with the middle of its `predicate.…Enable` switch. It has no VolumeRestrictions. */
const PREDICATES: Readonly<Record<string, string>> = {
  NodeAffinity: 'NodeAffinity',
  NodePorts: 'NodePorts',
  TaintToleration: 'TaintToleration',
  InterPodAffinity: 'PodAffinity',
  NodeVolumeLimits: 'NodeVolumeLimits',
  VolumeZone: 'VolumeZone',
  PodTopologySpread: 'PodTopologySpread',
  VolumeBinding: 'VolumeBinding',
  DynamicResources: 'DynamicResourceAllocation',
}

/** The scores of `nodeorder`, each with the start of its `….weight` argument. The defaults are kube-scheduler's. */
const NODE_ORDER: Readonly<Record<string, string>> = {
  NodeResourcesFit: 'leastrequested',
  MostAllocated: 'mostrequested',
  NodeResourcesBalancedAllocation: 'balancedresource',
  NodeAffinity: 'nodeaffinity',
  InterPodAffinity: 'podaffinity',
  TaintToleration: 'tainttoleration',
  ImageLocality: 'imagelocality',
  PodTopologySpread: 'podtopologyspread',
}

/** Where Volcano sets kube-scheduler's plugins up in another way. Only a node can give it an extended resource. */
const PLUGIN_ARGS: PluginArgs = {
  NodeResourcesFit: { ignoresDeviceClasses: true },
  NodeResourcesBalancedAllocation: { resources: [...CPU_AND_MEMORY, { name: 'nvidia.com/gpu' }] },
  InterPodAffinity: { hardPodAffinityWeight: 0 },
}

const mostAllocated: Plugin = {
  name: 'MostAllocated',
  prepare: (shape, { index }) => ({ scorer: allocationScorer({ type: 'MostAllocated' }, shape, index.resources) }),
}

/** A plugin's arguments, if it is configured and may score nodes. */
function scoring(config: VolcanoConfig, name: string): Arguments | undefined {
  const plugin = config.plugin(name)
  return plugin?.isEnabled('enableNodeOrder') ? plugin.arguments : undefined
}

/** Whether Volcano runs the filter of one of kube-scheduler's plugins. */
export function runsFilter(config: VolcanoConfig, name: string): boolean {
  const predicates = config.plugin('predicates')
  if (ALWAYS.includes(name)) return true
  if (name === 'VolumeRestrictions' || !predicates?.isEnabled('enablePredicate')) return false
  return !PREDICATES[name] || predicates.arguments.flag(`predicate.${PREDICATES[name]}Enable`) !== false
}

function weightOf(config: VolcanoConfig, name: string, usual: number): number {
  if (name === 'DynamicResources') return scoring(config, 'predicates') ? 1 : 0
  const nodeOrder = scoring(config, 'nodeorder')
  if (!nodeOrder || !NODE_ORDER[name]) return 0
  return Math.max(0, nodeOrder.integer(`${NODE_ORDER[name]}.weight`) ?? usual)
}

/** The filters and scores that a configuration of Volcano has. With a `stepsPerPoint` of 1, scores are whole points. */
export function volcanoProfile(config: VolcanoConfig, stepsPerPoint: number, args?: PluginArgs): Profile {
  const NodeResourcesFit = { ...PLUGIN_ARGS.NodeResourcesFit, ...args?.NodeResourcesFit }
  const usual = [
    ...defaultProfile({ ...PLUGIN_ARGS, ...args, NodeResourcesFit }).plugins,
    { plugin: mostAllocated, weight: 0 },
  ]
  const plugins = usual.map(({ plugin, weight }) => ({
    plugin,
    filters: runsFilter(config, plugin.name),
    weight: weightOf(config, plugin.name, weight) * stepsPerPoint,
  }))
  const sharingWeight = Math.max(0, scoring(config, 'deviceshare')?.integer('deviceshare.ScheduleWeight') ?? 0)
  plugins.push({
    plugin: deviceShare(config.plugin('deviceshare')),
    filters: true,
    weight: sharingWeight * stepsPerPoint,
  })
  const packing = scoring(config, 'binpack')
  if (packing) {
    const weight = Math.abs(packing.integer('binpack.weight') ?? 1)
    plugins.push({ plugin: binpack(packing, stepsPerPoint), filters: false, weight })
  }
  const network = scoring(config, NETWORK_PLUGIN)
  if (network)
    plugins.push({ plugin: networkScores(network, stepsPerPoint), filters: false, weight: weightIn(network, 'weight') })
  return { plugins: plugins.filter(({ filters, weight }) => filters || weight > 0), preempts: false }
}
