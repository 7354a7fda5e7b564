import type { Dice } from './dice.js'
import { HOSTNAME, RACK, ZONE } from './fixtures.js'
import { nodeAffinity } from './placement.js'

export const SCHEDULER_NAMES = ['default-scheduler', 'second', 'third']

const SCORERS = [
  'TaintToleration',
  'NodeAffinity',
  'NodeResourcesFit',
  'PodTopologySpread',
  'InterPodAffinity',
  'NodeResourcesBalancedAllocation',
  'ImageLocality',
]
const FILTERS = [
  'TaintToleration',
  'NodeAffinity',
  'NodePorts',
  'NodeUnschedulable',
  'PodTopologySpread',
  'InterPodAffinity',
  'NodeResourcesFit',
]
const RESOURCES = ['cpu', 'memory', 'ephemeral-storage', 'nvidia.com/gpu', 'hugepages-2Mi', 'pods']

function fitArgs(dice: Dice): object {
  const type = dice.pick('LeastAllocated', 'MostAllocated', 'RequestedToCapacityRatio')
  const utilizations = dice.some(1, 4, [0, 20, 50, 85, 100]).sort((a, b) => a - b)
  const shape = utilizations.map((utilization) => ({ utilization, score: dice.int(0, 10) }))
  return {
    ignoredResources: dice.maybe(12, () => ['nvidia.com/gpu']),
    ignoredResourceGroups: dice.maybe(12, () => ['nvidia.com']),
    scoringStrategy: {
      type,
      resources: dice.maybe(70, () =>
        dice.some(1, 4, RESOURCES).map((name) => ({ name, weight: dice.maybe(85, () => dice.int(1, 5)) })),
      ),
      requestedToCapacityRatio: type === 'RequestedToCapacityRatio' ? { shape } : undefined,
    },
  }
}

function pluginConfig(dice: Dice): object[] {
  const constraint = (topologyKey: string) => ({
    topologyKey,
    maxSkew: dice.int(1, 3),
    whenUnsatisfiable: dice.pick('DoNotSchedule', 'ScheduleAnyway'),
  })
  const args = {
    NodeResourcesFit: dice.maybe(80, () => fitArgs(dice)),
    NodeResourcesBalancedAllocation: dice.maybe(35, () => ({
      resources: dice.some(1, 4, RESOURCES).map((name) => ({ name, weight: 1 })),
    })),
    PodTopologySpread: dice.maybe(45, () => ({
      defaultingType: 'List',
      defaultConstraints: dice.some(0, 2, [HOSTNAME, ZONE, RACK]).map(constraint),
    })),
    InterPodAffinity: dice.maybe(45, () => ({
      hardPodAffinityWeight: dice.pick(undefined, 0, 10, 100),
      ignorePreferredTermsOfExistingPods: dice.chance(40),
    })),
    NodeAffinity: dice.maybe(30, () => ({ addedAffinity: nodeAffinity(dice) })),
  }
  return Object.entries(args).flatMap(([name, args]) => (args ? [{ name, args }] : []))
}

function plugins(dice: Dice): object {
  const named = (name: string) => ({ name })
  const weighted = (name: string) => ({ name, weight: dice.pick(undefined, 1, 4, 9) })
  const [first = '', ...others] = dice.some(2, 4, SCORERS)
  return dice.pick<object>(
    {},
    { score: { enabled: others.map(weighted), disabled: [named(first)] } },
    { score: { enabled: others.map(weighted), disabled: [named('*')] } },
    { multiPoint: { enabled: others.map(weighted), disabled: [named(first)] } },
    { multiPoint: { enabled: [weighted(first)] }, filter: { disabled: [named(dice.pick(...FILTERS))] } },
    { filter: { enabled: dice.some(1, 3, FILTERS).map(named) }, score: { enabled: others.map(weighted) } },
    { postFilter: { disabled: [named('DefaultPreemption')] } },
  )
}

export function schedulerConfig(dice: Dice): object {
  return {
    apiVersion: 'kubescheduler.config.k8s.io/v1',
    kind: 'KubeSchedulerConfiguration',
    profiles: SCHEDULER_NAMES.map((schedulerName) => ({
      schedulerName,
      plugins: plugins(dice),
      pluginConfig: pluginConfig(dice),
    })),
  }
}
