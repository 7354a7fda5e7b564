import { isRecord } from './collections.js'
import type { Kind } from './kinds.js'
import { valueAt } from './shape-check.js'
import type { FieldPath } from './source.js'

const TEMPLATE_PATHS: Partial<Record<Kind, FieldPath>> = {
  Deployment: ['spec', 'template'],
  ReplicaSet: ['spec', 'template'],
  ReplicationController: ['spec', 'template'],
  StatefulSet: ['spec', 'template'],
  DaemonSet: ['spec', 'template'],
  Job: ['spec', 'template'],
  CronJob: ['spec', 'jobTemplate', 'spec', 'template'],
  ControllerRevision: ['data', 'spec', 'template'],
}

/** Where an object keeps its pod templates. A Pod is its own, at the empty path. */
export function templatePaths(kind: Kind, object: unknown): FieldPath[] {
  if (kind === 'Pod') return [[]]
  const tasks = kind === 'VolcanoJob' ? valueAt(object, ['spec', 'tasks']) : undefined
  const pathOfTask = (_: unknown, task: number) => ['spec', 'tasks', task, 'template']
  const paths = Array.isArray(tasks) ? tasks.map(pathOfTask) : [TEMPLATE_PATHS[kind]]
  return paths.filter((path): path is FieldPath => path !== undefined && isRecord(valueAt(object, path)))
}
