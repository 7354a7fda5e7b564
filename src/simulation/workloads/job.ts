import type { Pod } from '../../cluster/pod.js'
import { own } from '../../kube/collections.js'
import { digest } from '../../kube/digest.js'
import type { Resource } from '../../kube/kinds.js'
import type { CronJobObject, JobObject } from '../../kube/objects/workloads.js'
import { SPEC_DIGEST_ANNOTATION } from '../../kube/well-known.js'
import { plural } from '../../kube/wording.js'
import type { Ending } from '../pod-lifecycle.js'
import type { Simulation } from '../simulation.js'
import { firstToGo } from './deletion-order.js'
import { checkPodLimit } from './pod-limit.js'
import { Revision } from './revision.js'
import { Stage } from './stages.js'
import { type Specimen, Workload } from './workload.js'

const DEFAULT_BACKOFF_LIMIT = 6
const FIRST_BACKOFF_SECONDS = 10
const LONGEST_BACKOFF_SECONDS = 600

function specOf(object: JobObject | CronJobObject): JobObject['spec'] {
  const { spec } = object
  if (!('jobTemplate' in spec)) return spec
  return { ...spec.jobTemplate.spec, suspend: spec.suspend || spec.jobTemplate.spec.suspend }
}

/** `undefined` for a template that was inferred from pods. */
function digestOf({ template }: JobObject['spec']): string | undefined {
  return own(template.metadata?.annotations, SPEC_DIGEST_ANNOTATION)
}

/** A Job, or one run of a CronJob. Its pods keep running: nothing says how long they would take. */
export class Job extends Workload {
  spec: JobObject['spec']
  revision: Revision
  succeeded: number
  failures: number
  finished: boolean
  /** The time before which no lost pod is replaced. */
  backoffUntil = 0

  constructor(sim: Simulation, object: JobObject | CronJobObject) {
    super(sim, object.kind, object.metadata)
    const status = 'status' in object ? object.status : undefined
    this.spec = specOf(object)
    this.revision = this.#newRevision()
    this.succeeded = status?.succeeded ?? 0
    this.failures = status?.failed ?? 0
    this.finished = status?.conditions?.some((each) => each.status === 'True' && each.type !== 'Suspended') ?? false
  }

  #newRevision(): Revision {
    const controller = { ...this.referenceToSelf('batch/v1'), kind: 'Job' }
    const identity = { 'job-name': this.name, 'controller-uid': this.metadata.uid ?? digest(this.title) }
    // Each label comes with its prefix and, as before Kubernetes 1.27, without.
    const labels = Object.entries(this.spec.manualSelector ? {} : identity).flatMap(([key, value]) => [
      [`batch.kubernetes.io/${key}`, value],
      [key, value],
    ])
    return new Revision(this.sim, this.namespace, controller, this.spec.template, Object.fromEntries(labels))
  }

  override takeStock(): void {
    this.revision.exemplar = this.pods.at(-1)?.shape
  }

  get desired(): number {
    const { parallelism = 1, completions, suspend } = this.spec
    if (this.deleted || this.finished || suspend) return 0
    // Without a number of completions, the first success means that the work queue is empty.
    if (completions === undefined) return this.succeeded > 0 ? this.active : parallelism
    return Math.max(0, Math.min(parallelism, completions - this.succeeded))
  }

  update(resource: Resource): void {
    if (resource.kind !== 'Job' && resource.kind !== 'CronJob') return
    const { desired, spec: stored } = this
    const applied = specOf(resource.object)
    // A Job's completions cannot be taken away, so omitting them keeps them.
    const completions = applied.completions ?? (resource.kind === 'Job' ? stored.completions : undefined)
    this.set('spec', { ...applied, completions })
    if (digestOf(applied) !== digestOf(stored)) this.set('revision', this.#newRevision())
    if (digestOf(applied) !== (digestOf(stored) ?? digestOf(applied))) this.#startAnew()
    if (this.desired !== desired) this.set('altered', true)
  }

  /** Only a suspended Job may take another template; a hook of Helm or Argo CD gets it by being made again. */
  #startAnew(): void {
    this.set('altered', true)
    if (!this.finished) return
    this.set('finished', false)
    this.set('succeeded', 0)
    this.set('failures', 0)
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
      const tooMany = `${plural(this.failures, 'failure')} is past backoffLimit ${backoffLimit}`
      const rule = this.failures > backoffLimit ? tooMany : 'its podFailurePolicy says so'
      this.set('hindrance', { code: 'failed', message: `The Job fails when it loses a pod (${reason}): ${rule}.` })
      return
    }
    const { clock, workloads } = this.sim
    const delay = Math.min(LONGEST_BACKOFF_SECONDS, FIRST_BACKOFF_SECONDS * 2 ** (this.failures - 1))
    this.set('backoffUntil', clock.elapsed + delay)
    clock.after(delay, () => workloads.requeue(this))
  }

  reconcile(): void {
    checkPodLimit(this)
    if (this.origin && this.spec.suspend) {
      this.sim.cluster.notes.add('suspended', `${this.title} is suspended, so it makes no pods.`)
    }
    const wanted = this.hindrance?.code === 'failed' ? 0 : this.desired
    if (this.active > wanted && (!this.finished || this.deleted)) {
      for (const pod of firstToGo(this.active - wanted, this.pods)) this.deletePod(pod, 'its Job no longer wants it')
    }
    if (this.sim.clock.elapsed < this.backoffUntil) return
    const waitsForExit = (this.spec.podReplacementPolicy ?? (this.spec.podFailurePolicy && 'Failed')) === 'Failed'
    const present = () => this.countFrom(waitsForExit ? Stage.leaving : Stage.pending)
    while (present() < wanted) if (!this.createPod(this.revision.admit())) break
  }

  specimens(): Specimen[] {
    return [{ name: this.name, admitted: this.revision.admit() }]
  }
}
