import type { Node } from '../cluster/node.js'
import type { Pod } from '../cluster/pod.js'
import type { PodShape } from '../cluster/pod-shape.js'
import { hasEphemeralVolume } from '../kube/objects/pod.js'
import { InputError } from '../kube/source.js'
import type { Scheduler } from '../scheduler/scheduler.js'
import type { EventType } from './events.js'
import { MOST_PODS_EVER } from './settings.js'
import type { Simulation } from './simulation.js'
import { Stage, stageOf } from './workloads/stages.js'
import type { Workload } from './workloads/workload.js'

/** Why a pod has to go. */
export interface Ending {
  readonly type: Extract<EventType, 'Deleted' | 'Evicted' | 'Preempted'>
  readonly reason: string
  /** The reason of its `DisruptionTarget` condition, if it gets one. */
  readonly disruption?: string
  readonly by?: Pod
}

/** Every change to a pod goes through here, so that its owner and the controllers hear of it. */
export class PodLifecycle {
  readonly #sim: Simulation
  /** The pods that were made, or were Pending at the start, in order of creation. Some may have gone again. */
  readonly newcomers: Pod[] = []
  /** The pods that got a `DisruptionTarget` condition, with the nodes that they were on. */
  readonly disrupted: { readonly pod: Pod; readonly node: Node | undefined }[] = []

  constructor(sim: Simulation) {
    this.#sim = sim
    for (const pod of sim.cluster.podsByKey.values()) if (!pod.node && !pod.terminating) this.newcomers.push(pod)
  }

  /** A new Pending pod. Its shape has been through admission already. */
  create(owner: Workload, name: string, shape: PodShape): Pod {
    const { cluster, workloads } = this.#sim
    if (this.newcomers.length >= MOST_PODS_EVER) {
      throw new InputError(`the run is past the limit of ${MOST_PODS_EVER} new pods`)
    }
    const pod = cluster.addPod(name, hasEphemeralVolume(shape.spec) ? shape.with({ podName: name }) : shape)
    cluster.journal.push(this.newcomers, pod)
    workloads.adopt(owner, pod)
    workloads.involve(owner)
    for (const controller of this.#sim.listeningTo('podCreated')) controller.podCreated?.(pod)
    return pod
  }

  /** Makes a change to a pod's state, and tells everyone. */
  change(pod: Pod, change: () => void): void {
    const before = stageOf(pod)
    change()
    const after = stageOf(pod)
    this.#sim.workloads.restage(pod, before, after)
    if (before >= Stage.ready && after < Stage.ready) this.#sim.budgets.lostReadiness(pod)
    for (const controller of this.#sim.listeningTo('podChanged')) controller.podChanged?.(pod)
  }

  /** Puts a pod on a node: through a scheduler, which reserves its volumes and devices, or without one. */
  bind(pod: Pod, node: Node, scheduler: Scheduler | undefined): void {
    const sim = this.#sim
    this.change(pod, () => (scheduler ? scheduler.place(pod, node) : sim.cluster.bind(pod, node)))
    if (!scheduler) sim.cluster.chance.log.record(node, 1, false)
    sim.record('Scheduled', pod, node)
    sim.workloads.involve(sim.workloads.ownerOf(pod))
    for (const controller of sim.listeningTo('podBound')) controller.podBound?.(pod)
  }

  /** Begins a graceful deletion. The pod keeps its room until the kubelet has stopped it. */
  terminate(pod: Pod, { type, reason, disruption, by }: Ending): void {
    if (pod.terminating || pod.gone) return
    const sim = this.#sim
    const { cluster, workloads } = sim
    const owner = workloads.ownerOf(pod)
    sim.record(type, pod, pod.node, reason, { disruption, by: by?.key })
    if (disruption) {
      cluster.journal.set(pod, 'disruption', disruption)
      cluster.journal.push(this.disrupted, { pod, node: pod.node })
    }
    this.change(pod, () => cluster.markTerminating(pod))
    workloads.involve(owner)
    owner.podEnding(pod, { type, reason, disruption })
    sim.kubelets.stop(pod)
  }

  /** Takes a terminating pod out of the cluster. */
  remove(pod: Pod): void {
    if (pod.gone) return
    const { cluster, workloads } = this.#sim
    const { node } = pod
    cluster.removePod(pod)
    workloads.disown(pod)
    for (const controller of this.#sim.listeningTo('podGone')) controller.podGone?.(pod, node)
  }
}
