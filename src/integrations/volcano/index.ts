import type { QueueFixes } from '../../questions/fixes/trial-context.js'
import type { Integration } from '../../questions/integration.js'
import { keptValue, VOLCANO_CONFIG_KEY } from './config/written.js'
import { DEVICE_ANNOTATIONS, SHARED_GPUS } from './devices/device-share.js'
import { HYPER_NODE, QUEUE, VOLCANO_JOB, VOLCANO_POD_GROUP } from './kinds.js'
import { TOPOLOGY_ANNOTATIONS } from './membership.js'
import { queueHints } from './queues/fixes.js'
import { Volcano } from './scheduler/back-end.js'
import { WAITING_TIME_ANNOTATIONS } from './waiting-time.js'

/** Volcano: its Jobs, PodGroups and Queues, and its scheduler. */
export const VOLCANO: Integration & QueueFixes = {
  ...SHARED_GPUS,
  kinds: [VOLCANO_JOB, VOLCANO_POD_GROUP, QUEUE, HYPER_NODE],
  annotations: [
    ...['k8s.io', 'volcano.sh'].flatMap((domain) =>
      ['group-name', 'queue-name', 'group-min-member'].map((name) => `scheduling.${domain}/${name}`),
    ),
    ...['task-spec', 'task-priority', 'job-name', 'queue-name', 'preemptable'].map((name) => `volcano.sh/${name}`),
    ...TOPOLOGY_ANNOTATIONS,
    ...DEVICE_ANNOTATIONS,
    ...WAITING_TIME_ANNOTATIONS,
  ],
  configMapValues: { [VOLCANO_CONFIG_KEY]: keptValue },
  scheduler: (deps) => new Volcano(deps),
  queueHints,
}
