import type { Pod } from '../../cluster/pod.js'
import type { Resource } from '../../kube/kinds.js'
import type { CronJobObject, JobObject } from '../../kube/objects/workloads.js'
import { plural } from '../../kube/wording.js'
import type { Ending } from '../pod-lifecycle.js'
import type { Simulation } from '../simulation.js'
import { Revision } from './revision.js'
import { Stage, stageOf } from './stages.js'
import { type Specimen, Workload } from './workload.js'

const DEFAULT_BACKOFF_LIMIT = 6
const FIRST_BACKOFF_SECONDS = 10
const LONGEST_BACKOFF_SECONDS = 600

function specOf(object: JobObject | CronJobObject): JobObject['spec'] {
  const { spec } = object
  return 'jobTemplate' in spec ? { ...spec.jobTemplate.spec, suspend: spec.suspend } : spec
}

/** A Job, or one run of a CronJob. Its pods keep running: nothing says how long they would take. */
export class Job extends Workload {
  spec: JobObject['spec']
  readonly #revision: Revision
  readonly #succeeded: number
  failures: number
  finished: boolean
  /** The time before which no lost pod is replaced. */
  backoffUntil = 0

  constructor(sim: Simulation, object: JobObject | CronJobObject) {
    super(sim, object.kind, object.metadata)
    const status = 'status' in object ? object.status : undefined
    const controller = { ...this.referenceToSelf('batch/v1'), kind: 'Job' }
    this.spec = specOf(object)
    const labels = this.spec.manualSelector
      ? undefined
      : { 'batch.kubernetes.io/job-name': this.name, 'job-name': this.name }
    this.#revision = new Revision(sim, this.namespace, controller, this.spec.template, labels)
    this.#succeeded = status?.succeeded ?? 0
    this.failures = status?.failed ?? 0
    this.finished = status?.conditions?.some((each) => each.status === 'True' && each.type !== 'Suspended') ?? false
  }

  override takeStock(): void {
    this.#revision.exemplar = this.pods.at(-1)?.shape
  }

  get desired(): number {
    const { parallelism = 1, completions, suspend } = this.spec
    if (this.deleted || this.finished || suspend) return 0
    // Without a number of completions, the first success means that the work queue is empty.
    if (completions === undefined) return this.#succeeded > 0 ? this.active : parallelism
    return Math.max(0, Math.min(parallelism, completions - this.#succeeded))
  }

  update(resource: Resource): void {
    if (resource.kind !== 'Job' && resource.kind !== 'CronJob') return
    const before = this.desired
    this.set('spec', specOf(resource.object))
    if (this.desired !== before) this.set('altered', true)
  }

  /** What the first rule of `podFailurePolicy` that is about disruptions says. */
  get #actionOnDisruption(): string | undefined {
    const rules = this.spec.podFailurePolicy?.rules ?? []
    return rules.find((rule) => rule.onPodConditions?.some(({ type }) => type === 'DisruptionTarget'))?.action
  }

  override podEnding(_pod: Pod, { disruption, reason }: Ending): void {
    if (!disruption || this.hindrance?.code === 'failed' || this.#actionOnDisruption === 'Ignore') return
    const { backoffLimit = DEFAULT_BACKOFF_LIMIT } = this.spec
    this.set('failures', this.failures + 1)
    if (this.failures > backoffLimit || this.#actionOnDisruption === 'FailJob') {
      const rule =
        this.failures > backoffLimit
          ? `${plural(this.failures, 'failure')} is past backoffLimit ${backoffLimit}`
          : 'its podFailurePolicy says so'
      this.set('hindrance', { code: 'failed', message: `The Job fails when it loses a pod (${reason}): ${rule}.` })
      return
    }
    const { clock, workloads } = this.sim
    const delay = Math.min(LONGEST_BACKOFF_SECONDS, FIRST_BACKOFF_SECONDS * 2 ** (this.failures - 1))
    this.set('backoffUntil', clock.elapsed + delay)
    clock.after(delay, () => workloads.requeue(this))
  }

  reconcile(): void {
    const wanted = this.hindrance?.code === 'failed' ? 0 : this.desired
    if (this.active > wanted && (!this.finished || this.deleted)) {
      const leastAdvanced = this.pods
        .filter((pod) => !pod.terminating)
        .sort((a, b) => stageOf(a) - stageOf(b) || b.id - a.id)
      for (const pod of leastAdvanced.slice(0, this.active - wanted)) this.deletePod(pod, 'its Job no longer wants it')
    }
    if (this.sim.clock.elapsed < this.backoffUntil) return
    const waitsForExit = (this.spec.podReplacementPolicy ?? (this.spec.podFailurePolicy && 'Failed')) === 'Failed'
    const present = () => this.countFrom(waitsForExit ? Stage.leaving : Stage.pending)
    while (present() < wanted) if (!this.createPod(this.#revision.admit())) break
  }

  specimens(): Specimen[] {
    return [{ name: this.name, admitted: this.#revision.admit() }]
  }
}
