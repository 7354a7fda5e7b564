import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { compareText, distinct, own } from '../../kube/collections.js'
import { type Entry, type KubeObject, objectKeyOf } from '../../kube/kinds.js'
import type { Caveat } from '../../kube/notes.js'
import type { JobObject } from '../../kube/objects/workloads.js'
import { templatesOf } from '../../kube/pod-templates.js'
import { withValueAt } from '../../kube/shape-check.js'
import type { Refusal } from '../../kube/validation/field.js'
import type { PendingReason } from '../../scheduler/pending-reason.js'
import type { ObjectChange } from '../../simulation/controller.js'
import type { GateDeps } from '../../simulation/integration.js'
import type { Gate, QueueStatus, QueueUsage, QueueWait } from '../../simulation/queues/queue-system.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import { Admissions, AFTER_THE_INPUT, flavorsOf } from './admissions.js'
import { unknownGate, withoutKueue } from './caveats.js'
import { configFinder, type FoundConfig } from './config.js'
import { clusterQueueOf } from './eligibility.js'
import { followChange } from './follow.js'
import { joined } from './injection.js'
import { GatedPods } from './jobs/gated-pods.js'
import { Jobs } from './jobs/jobs.js'
import type { QueuedJob } from './jobs/queued-job.js'
import { ADMISSION_GATE, isKueues, QUEUE_LABEL } from './labels.js'
import { loadJobs, type Parts } from './load.js'
import { Managed } from './managed.js'
import { isSuspended, jobMetadataOf, Scope, suspendPathOf } from './scope.js'
import { conditionOf } from './stored.js'
import { queuedJob } from './submit.js'
import { hasGate } from './topology/ungate.js'
import { gatedRefusals, jobRefusals, keepingEdits } from './updates.js'

/** The queue that an object or one of its pod templates names. */
function queueNamedBy(entry: Entry): string | undefined {
  const all = [jobMetadataOf(entry), ...templatesOf(entry).map(({ metadata }) => metadata)]
  return all.map((metadata) => own(metadata?.labels, QUEUE_LABEL)).find(Boolean)
}

function waits(job: QueuedJob): boolean {
  if (job.isOver) return false
  return !job.isAdmitted || (job instanceof GatedPods && job.pods.items.some((pod) => hasGate(pod, ADMISSION_GATE)))
}

/** Kueue as the simulation sees it. In a cluster without its objects, each hook returns at once. */
export class Kueue implements Gate, Parts {
  readonly name = 'Kueue'
  readonly deps: GateDeps
  readonly jobs: Jobs
  readonly managed: Managed
  readonly admissions: Admissions
  readonly #scope: Scope
  readonly #found: () => FoundConfig

  constructor(deps: GateDeps) {
    this.deps = deps
    this.#found = configFinder(deps.cluster, deps.settings.kueueConfig)
    this.#scope = new Scope(deps.cluster, this.#found)
    this.jobs = new Jobs(deps)
    this.managed = new Managed(deps, this.#scope, this.jobs)
    this.admissions = new Admissions(deps, this.jobs, this.#scope, this.#found)
  }

  get #isOn(): boolean {
    return this.#scope.isInstalled.value
  }

  load(): void {
    if (this.#isOn) loadJobs(this, this.#found().config)
  }

  /** A Workload keeps its quota for a moment after it has been evicted. */
  start(): void {
    for (const job of this.jobs.all()) {
      if (job.reservation && conditionOf(job.stored, 'Evicted')?.status === 'True')
        this.admissions.evict(job, 'its Workload says that it is evicted')
    }
    this.admissions.topology.start()
  }

  run(): boolean {
    return this.#isOn && this.admissions.run()
  }

  objectChanged(change: ObjectChange): void {
    if (change.key.kind === 'ClusterQueue' || change.key.kind === 'LocalQueue') this.#scope.isInstalled.set(true)
    if (this.#isOn) followChange(this, change)
  }

  /** A flavor's finalizer keeps it for as long as a ClusterQueue lists it. */
  isInUse({ kind, object: { metadata } }: Entry): boolean {
    const queues = kind === 'ResourceFlavor' ? this.deps.cluster.objects.list('ClusterQueue') : []
    const groups = queues.flatMap(({ spec }) => spec?.resourceGroups ?? [])
    return groups.some(({ flavors }) => flavors?.some(({ name }) => name === metadata.name))
  }

  podCreated(pod: Pod): void {
    if (!this.#isOn) return
    const isGated = hasGate(pod, ADMISSION_GATE) && !this.jobs.ofPod(pod)
    const job = isGated && this.managed.enrol(pod, pod.createdAt + AFTER_THE_INPUT)
    if (job) this.admissions.sync(job)
    this.admissions.topology.podCreated(pod)
  }

  podChanged(pod: Pod): void {
    const job = this.jobs.ofPod(pod)
    if (job) this.admissions.timeouts.podChanged(job)
  }

  /** An apply of a pod that was gated in this run does not know of its gate, and must not lift it. */
  podUpdated(pod: Pod): void {
    const job = this.jobs.ofPod(pod)
    if (!job) return
    if (job instanceof GatedPods && !job.isAdmitted && !pod.node && !hasGate(pod, ADMISSION_GATE)) {
      const schedulingGates = joined(pod.shape.spec.schedulingGates, [{ name: ADMISSION_GATE }])
      this.deps.pods.update(pod, { spec: { schedulingGates } })
    }
    this.admissions.topology.podUpdated(pod)
  }

  podTerminating(pod: Pod): void {
    const job = this.jobs.ofPod(pod)
    if (!job) return
    this.admissions.sync(job)
    this.admissions.topology.podTerminating(pod)
  }

  podGone(pod: Pod, node: Node | undefined): void {
    if (!this.#isOn) return
    const job = this.jobs.ofPod(pod)
    if (job) this.admissions.sync(job)
    this.jobs.leave(pod)
    this.admissions.topology.podGone(pod, node)
  }

  nodeChanged(node: Node, opened: boolean): void {
    if (this.#isOn) this.admissions.topology.nodeChanged(node, opened)
  }

  whyPending(pod: Pod): PendingReason | undefined {
    if (!pod.shape.spec.schedulingGates?.some(({ name }) => isKueues(name))) return undefined
    const job = this.jobs.ofPod(pod)
    const message = 'The pod waits behind a scheduling gate of Kueue.'
    if (!job || (job.isAdmitted && !hasGate(pod, ADMISSION_GATE) && !job.reservation?.admission.placement?.length))
      return { message, caveat: unknownGate(this.deps.cluster) }
    if (!hasGate(pod, ADMISSION_GATE)) return this.admissions.topology.whyPending(pod)
    this.admissions.catchUp()
    return { message, caveat: this.admissions.waitOf(job).caveat }
  }

  asControlled(entry: Entry, isNew: boolean): Entry {
    if (!this.#isOn || !isSuspended(entry) || this.managed.queueOf(entry, isNew) === undefined) return entry
    return { ...entry, object: withValueAt(entry.object, suspendPathOf(entry.definition), false) } as Entry
  }

  editPod(owner: Workload, shape: PodShape): PodShape {
    return this.#isOn ? (this.jobs.around(owner)?.edit(shape) ?? this.managed.gated(owner, shape)) : shape
  }

  keepingEdits(applied: Entry, stored: Entry): Entry {
    const workload = this.#isOn ? this.deps.workloads.findLive(objectKeyOf(stored)) : undefined
    const job = workload && (this.jobs.around(workload) ?? this.jobs.ofRoot(workload)[0])
    return job ? keepingEdits(applied, stored, job, this.deps.cluster) : applied
  }

  updateRefusals(stored: Entry, merged: Entry): Refusal[] {
    const { cluster, workloads } = this.deps
    const workload = this.#isOn && stored.kind !== 'Pod' ? workloads.findLive(objectKeyOf(stored)) : undefined
    if (!workload || ![stored, merged].some(({ object }) => own(object.metadata.labels, QUEUE_LABEL))) return []
    const mode = this.#scope.modeOf(stored.definition)
    if (mode === 'gates') return gatedRefusals(stored, merged, workload, cluster)
    return mode && stored.kind !== 'CronJob' ? jobRefusals(stored, merged, workload) : []
  }

  caveatFor(applied: Entry): Caveat | undefined {
    const { cluster, workloads } = this.deps
    const queue = queueNamedBy(applied)
    const workload = workloads.find(objectKeyOf(applied))
    if (!queue) {
      if (workload && own(applied.object.metadata.labels, QUEUE_LABEL)) {
        const message = `The queue label of ${workload.title} has no effect: Kueue reads that of spec.jobTemplate.metadata.`
        cluster.notes.add('not-queued', message)
      }
      return undefined
    }
    if (workload?.origin && !workload.isNew && !workload.isChanged && workload.missing === 0) return undefined
    if (!this.#isOn && cluster.coverage.provenance.kinds.LocalQueue !== 'absent') return withoutKueue(cluster, queue)
    if (workload && workload.desired > 0 && !this.statusOf(workload.root)) {
      const why = this.#isOn ? 'Kueue does not manage its kind or its namespace' : 'the cluster has no Kueue'
      cluster.notes.add('not-queued', `${workload.title} names the queue ${queue}, which has no effect: ${why}.`)
    } else if (!this.#found().config && !cluster.coverage.isComplete('ConfigMap')) {
      cluster.notes.add(
        'assumed-kueue-config',
        "The input lacks Kueue's Configuration, so its defaults are assumed. To change that, pass --kueue-config.",
      )
    }
    return undefined
  }

  statusOf(workload: Workload): QueueStatus | undefined {
    if (!this.#isOn) return undefined
    const jobs = this.jobs.ofRoot(workload)
    const first = jobs.find(waits) ?? jobs[0]
    if (!first) return this.#statusWithoutPods(workload)
    const reservations = jobs.flatMap(({ reservation }) => reservation ?? [])
    return {
      queue: clusterQueueOf(first) ?? first.localQueue,
      isAdmitted: first.isAdmitted && !waits(first),
      flavors: distinct(reservations.flatMap(({ admission }) => flavorsOf(admission))).sort(compareText),
      preempted: distinct(reservations.flatMap(({ preempted }) => preempted)),
    }
  }

  /** Gated pods are known only once they exist, so before that their owner tells. */
  #statusWithoutPods(workload: Workload): QueueStatus | undefined {
    const { objects } = this.deps.cluster
    const entry = workload.active === 0 && workload.desired > 0 ? objects.find(workload.key) : undefined
    const queues = (entry ? templatesOf(entry) : []).map(({ metadata }) =>
      this.managed.podQueueOf(workload, metadata?.labels ?? {}),
    )
    const { localQueue } = queues.find(Boolean) ?? {}
    if (localQueue === undefined) return undefined
    const queue = objects.get('LocalQueue', localQueue, workload.namespace)?.spec?.clusterQueue ?? localQueue
    return { queue, isAdmitted: false, flavors: [] }
  }

  whyQueued(workload: Workload): QueueWait | undefined {
    if (!this.#isOn) return undefined
    this.admissions.catchUp()
    const job = this.jobs.ofRoot(workload).find(waits)
    return job && this.admissions.waitOf(job)
  }

  usage(): QueueUsage[] {
    return this.#isOn ? this.admissions.usage() : []
  }

  usageCaveats(): Caveat[] {
    const { cluster, workloads } = this.deps
    if (this.#isOn) return this.admissions.usageCaveats()
    const isAbsent = cluster.coverage.provenance.kinds.LocalQueue === 'absent'
    const named = [...workloads.unsorted].flatMap(({ metadata }) => own(metadata.labels, QUEUE_LABEL) ?? [])
    const [queue] = isAbsent ? [] : named.sort(compareText)
    return queue ? [withoutKueue(cluster, queue)] : []
  }

  queuedJob(job: JobObject, queue: string | undefined): KubeObject | undefined {
    return this.#isOn && queue !== undefined ? queuedJob(this.deps.cluster.objects, job, queue) : undefined
  }
}
