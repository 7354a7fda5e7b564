import type { Cluster } from '../cluster/cluster.js'
import { JournalledList } from '../cluster/journalled.js'
import type { Node } from '../cluster/node.js'
import type { Pod } from '../cluster/pod.js'
import type { PodEdit, PodShape } from '../cluster/pod-shape.js'
import { hasEphemeralVolume } from '../kube/objects/pod.js'
import { InputError } from '../kube/source.js'
import type { Scheduler } from '../scheduler/scheduler.js'
import type { ControlLoop } from './control-loop.js'
import type { Termination } from './events.js'
import { MAX_PODS_EVER } from './settings.js'
import type { Timeline } from './timeline.js'
import { Stage, stageOf } from './workloads/stages.js'
import type { Workload } from './workloads/workload.js'
import type { Workloads } from './workloads/workloads.js'

interface Deps {
  readonly cluster: Cluster
  readonly loop: Pick<ControlLoop, 'listeningTo'>
  readonly timeline: Timeline
  readonly workloads: Workloads
}

/** The write path for pods. It makes each change, and notifies the pod's owner and the controllers. */
export class PodLifecycle {
  readonly #deps: Deps
  /** The pods that were made, or were Pending at the start, in order of creation. Some may have gone again. */
  readonly newOrPending: JournalledList<Pod>
  /** The pods that got a `DisruptionTarget` condition, with the nodes that they were on. */
  readonly disrupted: JournalledList<{ readonly pod: Pod; readonly node: Node | undefined }>

  constructor(deps: Deps) {
    const { journal } = deps.cluster
    this.#deps = deps
    this.newOrPending = new JournalledList(journal)
    this.disrupted = new JournalledList(journal)
    for (const pod of deps.cluster.podsByKey.values()) if (!pod.node && !pod.terminating) this.newOrPending.push(pod)
  }

  /** Creates a Pending pod. Its shape must have been through admission. */
  create(owner: Workload, name: string, shape: PodShape): Pod {
    const { cluster, workloads } = this.#deps
    if (this.newOrPending.length >= MAX_PODS_EVER) {
      throw new InputError(`the run is past the limit of ${MAX_PODS_EVER} new pods`)
    }
    const pod = cluster.addPod(name, hasEphemeralVolume(shape.spec) ? shape.with({ podName: name }) : shape)
    this.newOrPending.push(pod)
    workloads.addPod(owner, pod)
    workloads.involve(owner)
    for (const controller of this.#deps.loop.listeningTo('podCreated')) controller.podCreated?.(pod)
    return pod
  }

  /** Runs a change to a pod's state, and notifies its owner and the controllers. */
  change(pod: Pod, change: () => void): void {
    const before = stageOf(pod)
    change()
    const after = stageOf(pod)
    this.#deps.workloads.recount(pod, before, after)
    if (before >= Stage.ready && after < Stage.ready) {
      for (const controller of this.#deps.loop.listeningTo('podLostReadiness')) controller.podLostReadiness?.(pod)
    }
    for (const controller of this.#deps.loop.listeningTo('podChanged')) controller.podChanged?.(pod)
  }

  /** Edits a pod in place. The API allows that for labels, annotations, images, tolerations and scheduling gates. */
  update(pod: Pod, edit: PodEdit): void {
    const { cluster, workloads, loop } = this.#deps
    const before = pod.shape
    const { labels, annotations, spec } = { ...before, ...edit }
    this.change(pod, () =>
      cluster.reshape(pod, before.with({ labels, annotations, spec: { ...before.spec, ...spec } })),
    )
    workloads.involve(workloads.ownerOf(pod))
    for (const controller of loop.listeningTo('podUpdated')) controller.podUpdated?.(pod, before)
  }

  /** Gives a pod another owner. */
  adopt(pod: Pod, owner: Workload): void {
    const { cluster, workloads } = this.#deps
    const { apiVersion, kind, name, metadata } = owner
    const controller = { apiVersion, kind, name, uid: metadata.uid, controller: true }
    cluster.reshape(pod, pod.shape.with({ controller }))
    workloads.movePod(pod, owner)
    workloads.involve(owner)
  }

  /** Puts a pod on a node: through a scheduler, which reserves its volumes and devices, or without one. */
  bind(pod: Pod, node: Node, scheduler: Scheduler | undefined): void {
    const deps = this.#deps
    this.change(pod, () => (scheduler ? scheduler.place(pod, node) : deps.cluster.bind(pod, node)))
    if (!scheduler) deps.cluster.chance.log.record(node, 1, false)
    deps.timeline.record('Scheduled', pod, node)
    deps.workloads.involve(deps.workloads.ownerOf(pod))
    for (const controller of deps.loop.listeningTo('podBound')) controller.podBound?.(pod)
  }

  /** Begins a graceful deletion. The pod keeps its room until the kubelet has stopped it. */
  terminate(pod: Pod, { type, reason, disruption, by, isByUser }: Termination): void {
    if (pod.terminating || pod.gone) return
    const deps = this.#deps
    const { cluster, workloads } = deps
    const owner = workloads.ownerOf(pod)
    deps.timeline.record(type, pod, pod.node, reason, { disruption, by: by?.key })
    if (disruption) {
      cluster.journal.set(pod, 'disruption', disruption)
      this.disrupted.push({ pod, node: pod.node })
    }
    this.change(pod, () => cluster.markTerminating(pod))
    workloads.involve(owner)
    owner.podTerminating(pod, { type, reason, disruption, isByUser })
    for (const controller of deps.loop.listeningTo('podTerminating')) controller.podTerminating?.(pod)
  }

  /** Ends a pod whose containers have all succeeded. It frees its room at once, and its owner counts it as done. */
  finish(pod: Pod): void {
    if (pod.terminating || pod.gone) return
    const { cluster, workloads } = this.#deps
    const owner = workloads.ownerOf(pod)
    owner.podSucceeded(pod)
    this.change(pod, () => cluster.markTerminating(pod))
    workloads.involve(owner)
    this.remove(pod)
  }

  /** Takes a terminating pod out of the cluster. */
  remove(pod: Pod): void {
    if (pod.gone) return
    const { cluster, workloads } = this.#deps
    const { node } = pod
    cluster.removePod(pod)
    workloads.removePod(pod)
    for (const controller of this.#deps.loop.listeningTo('podGone')) controller.podGone?.(pod, node)
  }
}
