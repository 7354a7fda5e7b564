import { JournalledMap } from '../../cluster/journalled.js'
import type { Pod } from '../../cluster/pod.js'
import { digest } from '../../kube/digest.js'
import type { Entry } from '../../kube/kinds.js'
import type { CronJobObject, JobObject } from '../../kube/objects/workloads.js'
import { Template } from '../../kube/template.js'
import { plural } from '../../kube/wording.js'
import type { Termination } from '../events.js'
import { podsToDelete } from './deletion-order.js'
import { checkPodLimit } from './pod-limit.js'
import { Revision } from './revision.js'
import { Stage } from './stages.js'
import type { WorkloadDeps } from './workload.js'
import { type SamplePod, Workload } from './workload.js'

const DEFAULT_BACKOFF_LIMIT = 6
const FIRST_BACKOFF_SECONDS = 10
const LONGEST_BACKOFF_SECONDS = 600

const POLICY_SAYS_SO = 'its podFailurePolicy says so'

function specOf(object: JobObject | CronJobObject): JobObject['spec'] {
  const { spec } = object
  if (!('jobTemplate' in spec)) return spec
  return { ...spec.jobTemplate.spec, suspend: spec.suspend || spec.jobTemplate.spec.suspend }
}

/** A Job, or one run of a CronJob. Its pods keep running, since their duration is unknown. */
export class Job extends Workload {
  readonly spec: JobObject['spec']
  readonly template: Template
  readonly revision: Revision
  readonly succeeded: number
  readonly failures: number
  readonly finished: boolean
  /** The time before which no lost pod is replaced. */
  readonly backoffUntil: number = 0
  /** Set once the whole Job has failed, and wants no more pods. */
  readonly hasFailed: boolean = false
  readonly failedIndexes: number = 0
  /** For `backoffLimitPerIndex`: how often the index of each pod has failed before. */
  readonly #earlierFailures = new JournalledMap<Pod, number>(this.journal)
  /** The failure count of each index whose pod has yet to be replaced. */
  readonly #retries: readonly number[] = []

  constructor(deps: WorkloadDeps, entry: Entry<'Job' | 'CronJob'>) {
    super(deps, entry)
    const { object } = entry
    const status = 'status' in object ? object.status : undefined
    this.spec = specOf(object)
    this.template = Template.of(entry)
    this.revision = this.#newRevision()
    this.succeeded = status?.succeeded ?? 0
    this.failures = status?.failed ?? 0
    this.finished = status?.conditions?.some((each) => each.status === 'True' && each.type !== 'Suspended') ?? false
  }

  #newRevision(): Revision {
    const controller = { ...this.referenceToSelf, kind: 'Job' }
    const identity = { 'job-name': this.name, 'controller-uid': this.metadata.uid ?? digest(this.title) }
    // Each label comes with its prefix and, as before Kubernetes 1.27, without.
    const labels = Object.entries(this.spec.manualSelector ? {} : identity).flatMap(([key, value]) => [
      [`batch.kubernetes.io/${key}`, value],
      [key, value],
    ])
    return new Revision(this.deps, this.namespace, controller, this.spec.template, Object.fromEntries(labels))
  }

  override get startsWithoutPods(): boolean {
    return this.isNew || this.kind === 'CronJob'
  }

  override afterLoad(): void {
    this.revision.learnFrom(this.pods.at(-1))
  }

  get desired(): number {
    const { parallelism = 1, completions, suspend } = this.spec
    if (this.deleted || this.finished || suspend) return 0
    // Without a number of completions, the first success means that the work queue is empty.
    if (completions === undefined) return this.succeeded > 0 ? this.active : parallelism
    return Math.max(0, Math.min(parallelism, completions - this.succeeded))
  }

  update(entry: Entry<'Job' | 'CronJob'>): void {
    const { desired } = this
    this.set('spec', specOf(entry.object))
    const template = Template.of(entry)
    const hasChanged = this.isChange(this.template.compareSpec(template))
    if (hasChanged || this.template.isFromPod) this.set('revision', this.#newRevision())
    this.set('template', template)
    if (hasChanged || this.desired !== desired) this.set('isChanged', true)
  }

  /** The action of the first `podFailurePolicy` rule that matches `DisruptionTarget`. */
  get #actionOnDisruption(): string | undefined {
    const rules = this.spec.podFailurePolicy?.rules ?? []
    return rules.find((rule) => rule.onPodConditions?.some(({ type }) => type === 'DisruptionTarget'))?.action
  }

  override podSucceeded(): void {
    this.set('succeeded', this.succeeded + 1)
  }

  override podTerminating(pod: Pod, { disruption, reason }: Termination): void {
    const action = this.#actionOnDisruption
    if (!disruption || this.hasFailed || action === 'Ignore') return
    const { backoffLimitPerIndex: perIndex, maxFailedIndexes = Number.POSITIVE_INFINITY } = this.spec
    const { backoffLimit = perIndex === undefined ? DEFAULT_BACKOFF_LIMIT : Number.POSITIVE_INFINITY } = this.spec
    const ofIndex = 1 + (this.#earlierFailures.get(pod) ?? 0)
    const setProblem = (what: string, rule: string) =>
      this.set('ownProblem', { code: 'failed', message: `${what} fails when it loses a pod (${reason}): ${rule}.` })
    const fail = (rule: string) => {
      this.set('hasFailed', true)
      setProblem('The Job', rule)
    }

    this.set('failures', this.failures + 1)
    if (this.failures > backoffLimit) {
      fail(`${plural(this.failures, 'failure')} is past backoffLimit ${backoffLimit}`)
    } else if (action === 'FailJob') {
      fail(POLICY_SAYS_SO)
    } else if (perIndex === undefined) {
      this.#backOff(this.failures)
    } else if (ofIndex <= perIndex && action !== 'FailIndex') {
      this.journal.push(this.#retries, ofIndex)
      this.#backOff(ofIndex)
    } else {
      this.set('failedIndexes', this.failedIndexes + 1)
      const tooMany = `${plural(ofIndex, 'failure')} is past backoffLimitPerIndex ${perIndex}`
      setProblem('An index, and in the end the Job,', ofIndex > perIndex ? tooMany : POLICY_SAYS_SO)
      if (this.failedIndexes > maxFailedIndexes) fail(`more than maxFailedIndexes, ${maxFailedIndexes}, have failed`)
    }
  }

  #backOff(failures: number): void {
    const { clock, workloads } = this.deps
    const delay = Math.min(LONGEST_BACKOFF_SECONDS, FIRST_BACKOFF_SECONDS * 2 ** (failures - 1))
    this.set('backoffUntil', Math.max(this.backoffUntil, clock.elapsed + delay))
    clock.after(delay, () => workloads.requeue(this))
  }

  /** Creates a pod, and returns whether that worked. A failed index is retried before any new one starts. */
  #startPod(): boolean {
    const pod = this.createPod(this.revision.admit())
    const [failures] = this.#retries
    if (pod && failures !== undefined) {
      this.journal.remove(this.#retries, failures)
      this.#earlierFailures.set(pod, failures)
    }
    return pod !== undefined
  }

  reconcile(): void {
    checkPodLimit(this)
    if (this.origin && this.spec.suspend) {
      this.deps.cluster.notes.add('suspended', `${this.title} is suspended, so it makes no pods.`)
    }
    const indexesLeft = (this.spec.completions ?? Number.POSITIVE_INFINITY) - this.succeeded - this.failedIndexes
    const wanted = this.hasFailed ? 0 : Math.max(0, Math.min(this.desired, indexesLeft))
    if (this.active > wanted && (!this.finished || this.deleted)) {
      const unwanted = podsToDelete(this.active - wanted, this.pods, this.deps.cluster.chance)
      for (const pod of unwanted) this.deletePod(pod, 'its Job no longer wants it')
    }
    if (this.deps.clock.elapsed < this.backoffUntil) return
    const waitsForExit = (this.spec.podReplacementPolicy ?? (this.spec.podFailurePolicy && 'Failed')) === 'Failed'
    const present = () => this.countFrom(waitsForExit ? Stage.terminating : Stage.pending)
    while (present() < wanted) if (!this.#startPod()) break
  }

  samplePods(): SamplePod[] {
    return [{ name: this.name, admitted: this.revision.admit() }]
  }
}
