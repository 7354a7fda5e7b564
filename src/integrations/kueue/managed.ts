import type { Pod } from '../../cluster/pod.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { own, type WeakCache } from '../../kube/collections.js'
import { type Entry, identityOf, objectKeyOf } from '../../kube/kinds.js'
import { controllerOf, type Labels } from '../../kube/objects/meta.js'
import { podSetOfMember } from '../../kube/pod-set-members.js'
import { podSetsOf, templateOf } from '../../kube/pod-templates.js'
import type { GateDeps } from '../../simulation/integration.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import { Injectable, joined } from './injection.js'
import { GatedPods, groupOf } from './jobs/gated-pods.js'
import type { Jobs } from './jobs/jobs.js'
import { ADMISSION_GATE, POD_SET_LABEL, PRIORITY_CLASS_LABEL, QUEUE_LABEL } from './labels.js'
import type { WorkloadObject } from './objects.js'
import { jobMetadataOf, type Scope } from './scope.js'
import { workloadsByOwner } from './stored.js'

/** The queue of a pod that waits by itself or in a group. */
interface PodQueue {
  readonly localQueue: string
  /** Its Deployment, StatefulSet or LeaderWorkerSet, if that names the queue. */
  readonly manager?: Workload | undefined
  readonly priorityClass?: string | undefined
}

/** Finds the job that an object or a pod is queued as. Of all that could be managed, the topmost owner is. */
export class Managed {
  /** The input's Workloads, by the identity of their owners. */
  readonly stored: ReadonlyMap<string, WorkloadObject>
  readonly #deps: GateDeps
  readonly #scope: Scope
  readonly #jobs: Jobs
  readonly #gatedShapes: WeakCache<PodShape, PodShape> = new WeakMap()

  constructor(deps: GateDeps, scope: Scope, jobs: Jobs) {
    this.#deps = deps
    this.#scope = scope
    this.#jobs = jobs
    this.stored = workloadsByOwner(deps.cluster)
  }

  /** The LocalQueue of an object that waits suspended, whatever its owners do. */
  #ownQueueOf(entry: Entry, isNew: boolean): string | undefined {
    const identity = identityOf(objectKeyOf(entry))
    const isRun = isNew || entry.kind === 'CronJob'
    const named = this.#scope.queueFor(jobMetadataOf(entry).labels, entry.object.metadata.namespace ?? '', isRun)
    const recorded = isNew
      ? undefined
      : (this.#jobs.get(identity)?.localQueue ?? this.stored.get(identity)?.spec?.queueName)
    const mode = (named ?? recorded) === undefined ? undefined : this.#scope.modeOf(entry.definition)
    // A Workload proves that its owner is managed.
    return mode === 'suspends' ? named || (recorded ?? named) : mode === 'gates' ? undefined : recorded
  }

  /** The LocalQueue of an object that is one suspended job, and no part of another. */
  queueOf(entry: Entry, isNew: boolean): string | undefined {
    const { objects, registry } = this.#deps.cluster
    const queue = this.#ownQueueOf(entry, isNew)
    const chain = new Set(queue === undefined ? [] : [entry])
    for (const {
      object: { metadata },
    } of chain) {
      const owner = controllerOf(metadata)
      const key = owner && registry.keyOfOwner(owner, metadata.namespace)
      // A CronJob is queued only through its Jobs.
      if (!key || key.kind === 'CronJob') break
      const above = objects.find(key)
      if (this.stored.has(identityOf(key)) || (above && this.#ownQueueOf(above, false) !== undefined)) return undefined
      if (above) chain.add(above)
    }
    return queue
  }

  /** The queue of a pod with these labels, if no suspended job owns it. */
  podQueueOf(owner: Workload, labels: Labels): PodQueue | undefined {
    const { objects } = this.#deps.cluster
    let found: PodQueue | undefined
    for (let each: Workload | undefined = owner; each; each = each.parent) {
      const written = (objects.find(each.key)?.object.metadata ?? each.metadata).labels
      const localQueue = each.key.kind === 'Pod' ? undefined : this.#scope.queueFor(written, each.namespace, each.isNew)
      if (localQueue === undefined || this.#scope.modeOf(each.definition) !== 'gates') continue
      found = {
        localQueue: localQueue || (own(labels, QUEUE_LABEL) ?? ''),
        manager: each,
        priorityClass: own(written, PRIORITY_CLASS_LABEL),
      }
    }
    const localQueue = found ? undefined : this.#scope.queueForPod(labels, owner.namespace)
    return localQueue === undefined ? found : { localQueue }
  }

  /** A new pod behind the admission gate, if Kueue manages it. It may be a copy of a stored pod that was admitted. */
  gated(owner: Workload, shape: PodShape): PodShape {
    const { localQueue, priorityClass } = this.podQueueOf(owner, shape.labels) ?? {}
    if (localQueue === undefined) return shape
    const added = {
      ...(localQueue && { [QUEUE_LABEL]: localQueue }),
      ...(priorityClass && { [PRIORITY_CLASS_LABEL]: priorityClass }),
    }
    const known = this.#gatedShapes.get(shape)
    if (known && Object.entries(added).every(([key, value]) => own(known.labels, key) === value)) return known
    const spec = own(shape.labels, POD_SET_LABEL) === undefined ? shape.spec : this.#asWritten(owner, shape)
    const schedulingGates = joined(spec.schedulingGates, [{ name: ADMISSION_GATE }])
    const gated = shape.with({ labels: { ...shape.labels, ...added }, spec: { ...spec, schedulingGates } })
    this.#gatedShapes.set(shape, gated)
    return gated
  }

  #asWritten({ key }: Workload, shape: PodShape): PodShape['spec'] {
    const { cluster } = this.#deps
    const entry = cluster.objects.find(key)
    const podSet = entry && podSetOfMember(entry.object, podSetsOf(entry), shape)
    const written = podSet && templateOf(entry.object, podSet).spec
    return written ? cluster.part(Injectable).removedFrom(shape.spec, written) : shape.spec
  }

  /** Adds a pod to its group, or makes it a job of its own. `recorded` is the queue of its stored Workload. */
  enrol(pod: Pod, queuedAt: number, recorded?: string): GatedPods | undefined {
    const owner = this.#deps.workloads.ownerOf(pod)
    const { localQueue = recorded, manager } = this.podQueueOf(owner, pod.shape.labels) ?? {}
    if (localQueue === undefined) return undefined
    const group = groupOf(pod, manager)
    const known = this.#jobs.get(group.key)
    const job =
      known instanceof GatedPods
        ? known
        : this.#jobs.add(new GatedPods(pod, owner.root, group, recorded ?? localQueue, queuedAt))
    this.#jobs.join(pod, job)
    return job
  }
}
