// Volcano's actions and plugins: which of them are modelled, and which of their arguments are read.

/**
 * What a part of the configuration decides: whether and where a pod may run, only the choice among the nodes that fit,
 * only who is evicted, or nothing that an answer shows.
 */
export type Influence = 'placement' | 'scores' | 'victims' | 'nothing'

/** An action or a plugin. */
export interface Part {
  readonly decides: Influence
  readonly isModelled: boolean
  /** The arguments that are read. The values of all others are dropped, since they may be secret. */
  readonly reads?: RegExp
  /** The arguments that change no answer. */
  readonly ignores?: RegExp
}

function modelled(decides: Influence, args: Pick<Part, 'reads' | 'ignores'> = {}): Part {
  return { decides, isModelled: true, ...args }
}

function unmodelled(decides: Influence): Part {
  return { decides, isModelled: false, ignores: /^/ }
}

/** A part that Volcano's source does not have. */
export const UNKNOWN_PART = unmodelled('placement')

const ERROR_CACHE = /^predicateErrorCacheEnable$/

export const ACTIONS: Readonly<Record<string, Part>> = {
  enqueue: modelled('placement'),
  allocate: modelled('placement', { ignores: ERROR_CACHE }),
  backfill: modelled('placement', { ignores: ERROR_CACHE }),
  preempt: modelled('victims', {
    reads: /^enableTopologyAwarePreemption$/,
    ignores: /^(predicateErrorCacheEnable|topologyAwarePreemptWorkerNum|m(in|ax)CandidateNodes(Percentage|Absolute))$/,
  }),
  reclaim: modelled('victims', { ignores: ERROR_CACHE }),
  gangpreempt: unmodelled('victims'),
  gangreclaim: unmodelled('victims'),
  // It evicts only what the plugins tdm and rescheduling give it.
  shuffle: unmodelled('nothing'),
}

export const PLUGINS: Readonly<Record<string, Part>> = {
  priority: modelled('placement'),
  gang: modelled('placement'),
  conformance: modelled('victims'),
  drf: modelled('placement'),
  proportion: modelled('placement'),
  capacity: modelled('placement', {
    reads: /^ancestorReclaimLevel$/,
    ignores: /^capacity\.(DynamicResourceAllocation|DRAConsumableCapacity)Enable$/,
  }),
  overcommit: modelled('placement', { reads: /^overcommit-factor$/ }),
  sla: modelled('placement', { reads: /^sla-waiting-time$/ }),
  pdb: unmodelled('victims'),
  cdp: unmodelled('victims'),
  resourcequota: unmodelled('placement'),
  rescheduling: unmodelled('placement'),
  tdm: unmodelled('placement'),
  extender: unmodelled('placement'),

  predicates: modelled('placement', {
    reads:
      /^predicate\.(NodeAffinity|NodePorts|TaintToleration|PodAffinity|NodeVolumeLimits|VolumeZone|PodTopologySpread|VolumeBinding|DynamicResourceAllocation)Enable$/,
    ignores:
      /^(predicate\.CacheEnable|volumebinding\.(bindTimeoutSeconds|weight|shape)|dynamicresources\.filterTimeoutSeconds)$/,
  }),
  nodeorder: modelled('scores', {
    reads:
      /^(nodeaffinity|podaffinity|leastrequested|mostrequested|balancedresource|tainttoleration|imagelocality|podtopologyspread)\.weight$/,
  }),
  binpack: modelled('scores', { reads: /^binpack\.(weight|cpu|memory|resources(\..+)?)$/ }),
  'network-topology-aware': modelled('scores', {
    reads: /^(weight|hypernode\.binpack\.(cpu|memory|resources(\..+)?|normal-pod\.(enable|fading)))$/,
    ignores: /^hypernode\.gradient\.evict\.max-hypernodes$/,
  }),
  deviceshare: modelled('placement', {
    reads: /^deviceshare\.(VGPUEnable|GPUSharingEnable|Schedule(Policy|Weight))$/,
    ignores: /^deviceshare\.(GPUNumberEnable|NodeLockEnable|KnownGeometriesCMName(space)?)$/,
  }),
  'resource-strategy-fit': unmodelled('placement'),
  'task-topology': unmodelled('scores'),
  'numa-aware': unmodelled('placement'),
  nodegroup: unmodelled('placement'),
  usage: unmodelled('placement'),
}

/** The switches of a plugin. Volcano spells some `enable` and some `enabled`, and ignores the other spelling. */
export const SWITCHES = [
  'enableJobOrder',
  'enableHierarchy',
  'enableJobReady',
  'enableJobPipelined',
  'enableTaskOrder',
  'enablePreemptable',
  'enableReclaimable',
  'enablePreemptive',
  'enableQueueOrder',
  'enabledClusterOrder',
  'enablePredicate',
  'enableBestNode',
  'enableNodeOrder',
  'enableTargetJob',
  'enableReservedNodes',
  'enableJobEnqueued',
  'enabledVictim',
  'enableJobStarving',
  'enabledOverused',
  'enabledAllocatable',
  'enabledHyperNodeOrder',
  'enabledSubJobReady',
  'enabledSubJobPipelined',
  'enabledSubJobOrder',
  'enabledHyperNodeGradient',
] as const

export type Switch = (typeof SWITCHES)[number]
