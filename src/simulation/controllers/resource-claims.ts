import { claimKeyOf, claimReferencesOf } from '../../cluster/devices/claims.js'
import { Devices } from '../../cluster/devices/devices.js'
import { ExtendedResources } from '../../cluster/devices/extended-resources.js'
import type { Pod } from '../../cluster/pod.js'
import { CLAIM_NOT_AVAILABLE } from '../../scheduler/plugins/dynamic-resources.js'
import { whyWithoutClaims } from '../admission/pod-claims.js'
import type { ControlPlane } from '../control-plane.js'
import type { Controller } from '../controller.js'
import type { KubeScheduler } from '../scheduling/kube-scheduler.js'
import { WorkQueue } from '../work-queue.js'

type Deps = Pick<ControlPlane, 'cluster' | 'pods'> & {
  readonly kubeScheduler: Pick<KubeScheduler, 'queue' | 'schedulerFor'>
}

/**
 * Reserves ResourceClaims for pods that set `nodeName`, and deallocates claims that keep a pod Pending. It runs after
 * the schedulers.
 */
export class ResourceClaims implements Controller {
  readonly #deps: Deps
  readonly #devices: Devices
  readonly #newPods: WorkQueue<Pod>

  constructor(deps: Deps) {
    this.#deps = deps
    this.#devices = deps.cluster.part(Devices)
    this.#newPods = new WorkQueue(deps.cluster.journal)
  }

  start(): void {
    for (const pod of this.#deps.pods.newOrPending) this.podCreated(pod)
  }

  podCreated(pod: Pod): void {
    if (pod.shape.spec.resourceClaims) this.#newPods.add(pod)
  }

  podBound(pod: Pod): void {
    if (pod.shape.spec.nodeName) this.#devices.reserve(pod)
  }

  whyCannotStart(pod: Pod): string | undefined {
    const { node, shape } = pod
    const [resource] =
      node && shape.spec.nodeName ? this.#deps.cluster.part(ExtendedResources).neededOn(node, shape) : []
    if (resource) return `only the scheduler claims devices for ${resource}, and nodeName bypasses it`
    if (!shape.spec.resourceClaims) return undefined
    if (!pod.shape.spec.nodeName) return whyWithoutClaims(pod, this.#deps.cluster)
    const unmet = claimReferencesOf(pod.shape).find((each) => !this.#devices.allocationOf(claimKeyOf(pod, each)))
    return unmet && `only the scheduler allocates claim ${unmet.name}, and nodeName bypasses it`
  }

  run(): boolean {
    const freed = [...this.#newPods.take()].filter((pod) => !pod.node && !pod.gone && this.#freeIdleClaims(pod))
    if (freed.length > 0) this.#deps.kubeScheduler.queue.wakeAll()
    return freed.length > 0
  }

  /** The scheduler takes back devices that nobody uses, if they tie a Pending pod to nodes that it does not fit. */
  #freeIdleClaims(pod: Pod): boolean {
    const idle = this.#devices
      .allocationsOf(pod)
      .filter(({ nodeSelector, consumers }) => nodeSelector && consumers.every((key) => key === pod.key))
    const plugins =
      idle.length > 0 ? this.#deps.kubeScheduler.schedulerFor(pod.shape)?.pluginsFor(pod.shape) : undefined
    if (!plugins?.candidates.some((node) => plugins.firstBlockers(node)[0]?.reason === CLAIM_NOT_AVAILABLE))
      return false
    for (const allocation of idle) this.#devices.free(allocation)
    return true
  }
}
