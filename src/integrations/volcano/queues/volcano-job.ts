import type { JobObject } from '../../../kube/objects/workloads.js'
import { VOLCANO_SCHEDULER } from '../gang.js'
import type { VolcanoJobObject } from '../objects.js'

/** The most that Volcano's `maxRetry` can be. */
const ENDLESS_RETRIES = 2 ** 31 - 1

/** A Volcano Job that runs all pods of a Job as one gang. If it loses one of several, all start again. */
export function asVolcanoJob({ metadata, spec }: JobObject, queue: string): VolcanoJobObject {
  const { template, parallelism: replicas = 1 } = spec
  return {
    apiVersion: 'batch.volcano.sh/v1alpha1',
    kind: 'Job',
    metadata,
    spec: {
      schedulerName: VOLCANO_SCHEDULER,
      queue,
      priorityClassName: template.spec?.priorityClassName,
      minAvailable: replicas,
      tasks: [{ name: 'worker', replicas, template }],
      ...(replicas > 1 && { maxRetry: ENDLESS_RETRIES, policies: [{ event: 'PodEvicted', action: 'RestartJob' }] }),
    },
  }
}
