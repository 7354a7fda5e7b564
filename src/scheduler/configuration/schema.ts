import * as z from 'zod/mini'
import { fields, fieldsWith, flag, type Infer, integer, list, text, texts } from '../../kube/objects/fields.js'
import { nodeAffinity, spreadConstraint } from '../../kube/objects/pod.js'

// kube-scheduler refuses to start on a field that it does not know, so a misspelt one is an error here too.

function only<S extends z.core.$ZodLooseShape>(shape: S) {
  return z.partial(z.strictObject(shape))
}

function between(least: number, most: number) {
  return z.custom<number>(
    (value) => typeof value === 'number' && Number.isInteger(value) && value >= least && value <= most,
    least === most ? `${least}` : `a whole number from ${least} to ${most}`,
  )
}

const unread = z.unknown()
const pluginList = list(z.strictObject({ name: text, weight: z.optional(between(0, 2 ** 31 - 1)) }))
const pluginSet = only({ enabled: pluginList, disabled: pluginList })

const plugins = only({
  multiPoint: pluginSet,
  preEnqueue: pluginSet,
  queueSort: pluginSet,
  preFilter: pluginSet,
  filter: pluginSet,
  postFilter: pluginSet,
  preScore: pluginSet,
  score: pluginSet,
  reserve: pluginSet,
  permit: pluginSet,
  preBind: pluginSet,
  bind: pluginSet,
  postBind: pluginSet,
})
/** A profile's `plugins`: the plugins enabled and disabled at each extension point. */
export type PluginSets = Infer<typeof plugins>

const profile = only({
  schedulerName: text,
  percentageOfNodesToScore: between(0, 100),
  plugins,
  pluginConfig: list(z.strictObject({ name: text, args: z.optional(unread) })),
})
/** An entry of `profiles`, as the configuration file has it. */
export type WrittenProfile = Infer<typeof profile>

export const configurationType = z.object({
  kind: z.literal('KubeSchedulerConfiguration'),
  apiVersion: z.enum(['v1', 'v1beta3', 'v1beta2'].map((version) => `kubescheduler.config.k8s.io/${version}`)),
})

const extender = fields({
  filterVerb: text,
  preemptVerb: text,
  bindVerb: text,
  prioritizeVerb: text,
  managedResources: list(fieldsWith({ name: text }, {})),
})
/** An entry of `extenders`: a web service that kube-scheduler asks about nodes. */
export type Extender = Infer<typeof extender>

export const configuration = only({
  apiVersion: text,
  kind: text,
  profiles: list(profile),
  extenders: list(extender),
  percentageOfNodesToScore: between(0, 100),
  parallelism: unread,
  leaderElection: unread,
  clientConnection: unread,
  healthzBindAddress: unread,
  metricsBindAddress: unread,
  enableProfiling: unread,
  enableContentionProfiling: unread,
  podInitialBackoffSeconds: unread,
  podMaxBackoffSeconds: unread,
  delayCacheUntilActive: unread,
})

function args<S extends z.core.$ZodLooseShape>(shape: S) {
  return only({ apiVersion: text, kind: text, ...shape })
}

/** A weight of 0 stands for 1. */
function resourcesWeighing(most: number) {
  return list(z.strictObject({ name: text, weight: z.optional(between(0, most)) }))
}

const shapePoint = z.strictObject({
  utilization: z._default(between(0, 100), 0),
  score: z._default(between(0, 10), 0),
})

export const PLUGIN_ARGS = {
  NodeAffinity: args({ addedAffinity: nodeAffinity }),
  NodeResourcesFit: args({
    ignoredResources: texts,
    ignoredResourceGroups: texts,
    scoringStrategy: z.strictObject({
      type: z.enum(['LeastAllocated', 'MostAllocated', 'RequestedToCapacityRatio']),
      resources: z.optional(resourcesWeighing(100)),
      requestedToCapacityRatio: z.optional(only({ shape: list(shapePoint) })),
    }),
  }),
  NodeResourcesBalancedAllocation: args({ resources: resourcesWeighing(1) }),
  PodTopologySpread: args({
    defaultingType: z.enum(['System', 'List']),
    defaultConstraints: list(
      z.extend(spreadConstraint, {
        maxSkew: z.custom<number>((value) => Number.isInteger(value) && Number(value) > 0, 'a whole number above 0'),
        topologyKey: text,
        whenUnsatisfiable: z.enum(['DoNotSchedule', 'ScheduleAnyway']),
        minDomains: z.optional(integer),
      }),
    ),
  }),
  InterPodAffinity: args({ hardPodAffinityWeight: between(0, 100), ignorePreferredTermsOfExistingPods: flag }),
}
