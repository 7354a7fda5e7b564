import type { Entry, PodSet } from '../../kube/kinds.js'
import type { FieldPath } from '../../kube/source.js'
import { Operator, type Wanted } from '../../simulation/operators/operator.js'
import { compareParts, isResize } from '../../simulation/operators/spec-changes.js'
import { JobClock } from '../../simulation/time/job-clock.js'
import { noteSuspended } from '../../simulation/workloads/suspension.js'
import type { WorkloadDeps } from '../../simulation/workloads/workload.js'
import { submittedPart } from './controller.js'
import type { ScheduledApplicationObject, SparkApplicationObject } from './objects.js'
import { podSetsOfApplication } from './pod-sets.js'

// A ScheduledSparkApplication is to a SparkApplication what a CronJob is to a Job.

function runOf(
  { apiVersion, metadata, spec }: ScheduledApplicationObject,
  name = metadata.name,
): SparkApplicationObject {
  const { namespace, labels } = metadata
  return { apiVersion, kind: 'SparkApplication', metadata: { name, namespace, labels }, spec: spec?.template }
}

/** The pod sets of a run, with paths into the schedule itself. */
export function podSetsOfSchedule(schedule: ScheduledApplicationObject): PodSet[] {
  const inTemplate = (path: FieldPath): FieldPath => ['spec', 'template', ...path.slice(1)]
  return podSetsOfApplication(runOf(schedule)).map((podSet) => ({
    ...podSet,
    path: podSet.path && inTemplate(podSet.path),
    countPath: podSet.countPath && inTemplate(podSet.countPath),
    fields: podSet.fields?.map((source) => ({ ...source, path: inTemplate(source.path) })),
  }))
}

/** The application that stands for a schedule's runs, with the version of the schedule that it was made from. */
interface Run {
  readonly name: string
  readonly entry: Entry
}

/** The controller of a schedule. An applied one is planned as one run; one from the dump keeps the runs that it has. */
export class Schedule extends Operator<'ScheduledSparkApplication'> {
  readonly run: Run | undefined = undefined
  readonly runsMade: number = 0

  constructor(deps: WorkloadDeps, entry: Entry<'ScheduledSparkApplication'>) {
    super(deps, entry)
    if (deps.settings.until === undefined || entry.object.spec?.suspend) return
    const message = `The schedule of ${this.title} is not followed, so its further runs take no room.`
    deps.cluster.part(JobClock).after(0, () => deps.doubts.raise({ code: 'unknown-schedule', message }, this))
  }

  override afterLoad(): void {
    const latest = this.children.findLast(({ allPods }) => allPods.length > 0)
    this.set('run', latest && { name: latest.name, entry: this.entry })
    super.afterLoad()
  }

  override update(entry: Entry): void {
    const [{ run }, isOtherSize] = [this, isResize(this.entry, entry)]
    const { registry, notes } = this.deps.cluster
    const partOf = (schedule: ScheduledApplicationObject) => submittedPart(runOf(schedule))
    super.update(entry)
    if (!run) return
    if (isOtherSize) this.set('run', { ...run, entry })
    else if (this.isChange(compareParts<'ScheduledSparkApplication'>([run.entry, entry], partOf, registry))) {
      const message = `The change reaches only the next run of ${this.title}, which is planned in place of ${run.name}.`
      notes.add('next-run', message)
      this.set('run', undefined)
    }
  }

  protected override wanted(): Wanted {
    if (this.object.spec?.suspend) noteSuspended(this)
    else if (!this.run && this.origin) this.#startRun()
    const { run } = this
    return { objects: run ? [runOf(run.entry.object as ScheduledApplicationObject, run.name)] : [] }
  }

  /** Real runs have their time in their names. These have a number. */
  #startRun(): void {
    this.set('runsMade', this.runsMade + 1)
    const name = `${this.name}-${this.runsMade}`
    if (this.deps.cluster.objects.get('SparkApplication', name, this.namespace)) this.#startRun()
    else this.set('run', { name, entry: this.entry })
  }
}
