import type { Pod } from '../../../cluster/pod.js'
import type { ShapeFields } from '../../../cluster/pod-shape.js'
import type { Cache } from '../../../kube/collections.js'
import { getOrCreate, own, withoutNulls } from '../../../kube/collections.js'
import type { Labels } from '../../../kube/objects/meta.js'
import type { Admitted } from '../../../simulation/admission/admission.js'
import { readsAnyLabel } from '../../../simulation/admission/label-keys.js'
import { Revision } from '../../../simulation/workloads/revision.js'
import { PREEMPTABLE_KEY, podIndexOf, TASK_KEY, taskOf } from '../gang.js'
import { GROUP_ANNOTATION } from '../membership.js'
import type { VolcanoTask } from './defaults.js'
import { claimsOf } from './objects.js'
import { partitionLabels } from './partitions.js'
import { type FullPodSpec, jobSelector, mount } from './plugin.js'
import { noteUnmodelledPlugins, pluginsOf } from './plugins.js'
import type { JobPolicies } from './policies.js'
import type { JobState } from './state.js'

const INDEX_KEY = 'volcano.sh/task-index'

/** The labels that differ between the pods of a task. */
function ownLabels(task: VolcanoTask, index: number): Labels {
  return { [INDEX_KEY]: String(index), ...partitionLabels(task, index) }
}

/** What the pods get of their Job's annotations, or of its labels. */
function inherited(ofJob: Labels | undefined): Labels {
  const value = own(ofJob, PREEMPTABLE_KEY)
  return value === undefined ? {} : { [PREEMPTABLE_KEY]: value }
}

/**
 * Builds a Volcano Job's pods from its templates. The pods of a task share one shape, and `describe` adds the fields
 * that differ for output.
 */
export class JobPods {
  readonly #job: JobState
  /** Keyed by the task object, so that an update, which replaces the job's spec, gives new revisions. */
  readonly #revisions: Cache<VolcanoTask, Revision> = new Map()

  constructor(job: JobState) {
    this.#job = job
  }

  #specFor(task: VolcanoTask): FullPodSpec {
    const job = this.#job
    const spec = withoutNulls(task.template?.spec ?? {}) as FullPodSpec
    spec.schedulerName ||= job.spec.schedulerName
    spec.priorityClassName ||= job.spec.priorityClassName
    for (const [position, { claimName, mountPath }] of claimsOf(job).entries()) {
      const volume = { name: `${job.name}-volume-${position}`, persistentVolumeClaim: { claimName } }
      mount(spec, volume, { mountPath }, spec.containers)
    }
    for (const { plugin, context } of pluginsOf(job)) plugin.onTask?.(spec, task, context)
    return spec
  }

  #revisionOf(task: VolcanoTask): Revision {
    return getOrCreate(this.#revisions, task, () => {
      const { deps, namespace, name, metadata, spec, gang, owner } = this.#job
      const shared = { 'volcano.sh/job-name': name, 'volcano.sh/queue-name': spec.queue, [TASK_KEY]: task.name }
      const annotations = {
        ...task.template?.metadata?.annotations,
        [GROUP_ANNOTATION]: gang.group.name,
        ...shared,
        ...inherited(metadata.annotations),
      }
      const template = { metadata: { ...task.template?.metadata, annotations }, spec: this.#specFor(task) }
      return new Revision(deps, namespace, owner, template, {
        ...jobSelector(this.#job),
        ...shared,
        ...inherited(metadata.labels),
      })
    })
  }

  learnFromStoredPods(): void {
    for (const task of this.#job.spec.tasks) {
      const pod = this.#job.pods.findLast(({ shape }) => taskOf(shape) === task.name)
      if (pod) this.#revisionOf(task).learnFrom(pod)
    }
  }

  admit(task: VolcanoTask, index: number): Admitted {
    noteUnmodelledPlugins(this.#job)
    const revision = this.#revisionOf(task)
    const labels = ownLabels(task, index)
    const readsOwnLabels = readsAnyLabel(revision.template.spec ?? {}, labels)
    return readsOwnLabels ? revision.admitOne(labels, () => ({})) : revision.admit()
  }

  /** The pod in full, with its index, host name and rank. */
  describe(pod: Pod, { retries, version }: JobPolicies): ShapeFields {
    const job = this.#job
    const { shape } = pod
    const task = job.spec.tasks.find(({ name }) => name === taskOf(shape))
    if (!task || pod.stored) return shape
    const index = podIndexOf(pod)
    const spec = withoutNulls(shape.spec) as FullPodSpec
    for (const { plugin, context } of pluginsOf(job)) plugin.onPod?.(spec, task, index, context)
    const annotations = {
      ...shape.annotations,
      'volcano.sh/job-retry-count': String(retries.value),
      'volcano.sh/job-version': String(version.value),
      'volcano.sh/template-uid': `${job.name}-${task.name}`,
      [INDEX_KEY]: String(index),
    }
    return { ...shape, labels: { ...shape.labels, ...ownLabels(task, index) }, annotations, spec }
  }
}
