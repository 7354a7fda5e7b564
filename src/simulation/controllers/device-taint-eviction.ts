import type { Allocation } from '../../cluster/devices/devices.js'
import { deviceIdOf } from '../../cluster/devices/slices.js'
import { Cell, JournalledMap, JournalledSet } from '../../cluster/journalled.js'
import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import { secondsUntilDeviceEviction } from '../../kube/dialects/device-eviction.js'
import { formatDuration } from '../../kube/duration.js'
import type { Entry, Kind } from '../../kube/kinds.js'
import type { AllocatedDevice } from '../../kube/objects/devices.js'
import { epochSeconds } from '../../kube/time.js'
import { formatTaint, isTolerated, tolerates } from '../../kube/tolerations.js'
import { DeviceIndex, type DeviceTaint, describeTaint } from '../../scheduler/devices/device-index.js'
import { requestsOf } from '../../scheduler/devices/requests.js'
import type { ControlPlane } from '../control-plane.js'
import type { Controller, ObjectChange } from '../controller.js'
import { WorkQueue } from '../work-queue.js'
import { EvictionLoops } from './eviction-loops.js'

/** The kinds whose objects say which devices have which taints. */
export const TAINTING_KINDS: readonly Kind[] = ['DeviceTaintRule', 'ResourceSlice', 'DeviceClass']

const STAYS_ON_TAINTED_DEVICE =
  'A pod that asked for its devices as an extended resource is not evicted by their NoExecute taint, and keeps running on them.'

/** A NoExecute taint on a device that a claim holds. */
interface ClaimedDeviceTaint {
  readonly claimKey: string
  readonly device: AllocatedDevice
  readonly taint: DeviceTaint
}

/** When and why a pod is to be evicted. */
interface ScheduledEviction {
  /** Seconds from the start. It may lie in the past. */
  readonly at: number
  readonly reason: string
}

type Deps = Pick<ControlPlane, 'cluster' | 'clock' | 'loop' | 'timeline' | 'doubts' | 'pods' | 'workloads'>

/** Evicts the pods that use a device with a NoExecute taint, counting from when the taint was added. */
export class DeviceTaintEviction implements Controller {
  readonly #deps: Deps
  readonly #deviceIndex: DeviceIndex
  readonly #toCheck: WorkQueue<Pod>
  readonly #evictions: JournalledMap<Pod, ScheduledEviction>
  /** The pods that were given a device which already had the taint. */
  readonly #placedUnderTaint: JournalledSet<Pod>
  readonly #loops: EvictionLoops
  readonly #taintsChanged: Cell<boolean>

  constructor(deps: Deps) {
    const { journal } = deps.cluster
    this.#deps = deps
    this.#evictions = new JournalledMap(journal)
    this.#placedUnderTaint = new JournalledSet(journal)
    this.#deviceIndex = deps.cluster.part(DeviceIndex)
    this.#toCheck = new WorkQueue(journal)
    this.#taintsChanged = new Cell(journal, false)
    this.#loops = new EvictionLoops(deps)
  }

  start(): void {
    for (const pod of this.#podsToRecheck()) this.#toCheck.add(pod)
  }

  objectChanged({ key, before, after }: ObjectChange): void {
    if (TAINTING_KINDS.includes(key.kind)) this.#taintsChanged.set(true)
    if (after?.kind === 'DeviceTaintRule') this.#recordEvent('Tainted', after)
    else if (before?.kind === 'DeviceTaintRule') this.#recordEvent('Untainted', before)
  }

  podBound(pod: Pod): void {
    if (!pod.shape.spec.resourceClaims || this.#taintsOn(pod).length === 0) return
    this.#placedUnderTaint.add(pod)
    this.#toCheck.add(pod)
  }

  run(): boolean {
    if (this.#taintsChanged.value) {
      const { workloads } = this.#deps
      this.#taintsChanged.set(false)
      for (const pod of this.#podsToRecheck()) {
        workloads.involve(workloads.ownerOf(pod))
        this.#toCheck.add(pod)
      }
    }
    if (this.#toCheck.isEmpty) return false
    for (const pod of this.#toCheck.take()) if (pod.node && !pod.terminating) this.#check(pod, pod.node)
    return true
  }

  #recordEvent(type: 'Tainted' | 'Untainted', { object: { metadata, spec } }: Entry<'DeviceTaintRule'>): void {
    this.#deps.timeline.record(type, undefined, undefined, describeTaint({ ...spec.taint, rule: metadata.name }))
  }

  /** The pods that use a device with a NoExecute taint or have an eviction scheduled, in order of creation. */
  #podsToRecheck(): Pod[] {
    const tainted = [...this.#deviceIndex.devices.allocations]
      .filter((allocation) => this.#taintsIn(allocation).length > 0)
      .flatMap(({ consumers }) => consumers.flatMap((key) => this.#deps.cluster.podsByKey.get(key) ?? []))
    return [...tainted, ...this.#evictions.keys()].filter(({ gone }) => !gone).sort((a, b) => a.id - b.id)
  }

  #taintsIn({ claimKey, devices, madeFor }: Allocation): ClaimedDeviceTaint[] {
    const taints = devices.flatMap((device) => {
      const published = this.#deviceIndex.devices.published().devices.get(deviceIdOf(device))
      return (published ? this.#deviceIndex.taintsOf(published) : [])
        .filter(({ effect }) => effect === 'NoExecute')
        .map((taint) => ({ claimKey, device, taint }))
    })
    if (!madeFor) return taints
    // The controller looks only at the claims that a pod's spec names.
    if (taints.length > 0) this.#deps.cluster.notes.add('extended-resource-not-evicted', STAYS_ON_TAINTED_DEVICE)
    return []
  }

  #taintsOn(pod: Pod): ClaimedDeviceTaint[] {
    return this.#deviceIndex.devices.allocationsOf(pod).flatMap((allocation) => this.#taintsIn(allocation))
  }

  #evictionFor({ device, taint }: ClaimedDeviceTaint): ScheduledEviction {
    const { start } = this.#deps.clock
    const seconds = secondsUntilDeviceEviction(taint, device.tolerations)
    const what = `${describeTaint(taint)} on device ${deviceIdOf(device)}`
    const isTimed = Number.isFinite(seconds) && isTolerated(taint, device.tolerations)
    return {
      at: (epochSeconds(taint.timeAdded) ?? start) - start + seconds,
      reason: isTimed ? `tolerates ${what} for only ${formatDuration(seconds)}` : `does not tolerate ${what}`,
    }
  }

  #check(pod: Pod, node: Node): void {
    const { clock } = this.#deps
    const taints = this.#taintsOn(pod)
    for (const each of taints) this.#noteDoubts(each, pod)
    const [eviction] = taints
      .filter(({ taint }) => !taint.caveat)
      .map((each) => this.#evictionFor(each))
      .filter(({ at }) => Number.isFinite(at))
      .sort((a, b) => a.at - b.at)
    if (eviction?.at === this.#evictions.get(pod)?.at) return
    this.#evictions.set(pod, eviction)
    if (!eviction) {
      this.#loops.forget(pod)
      return
    }
    const wasPlacedUnderTaint = this.#placedUnderTaint.has(pod)
    if (wasPlacedUnderTaint && this.#loops.isInLoop(pod, node, eviction.reason)) return
    // Placing and evicting a pod takes at least a second, however long ago the taint was added.
    const delay = Math.max(wasPlacedUnderTaint ? 1 : 0, eviction.at - clock.elapsed)
    if (delay === 0) this.#evict(pod, eviction)
    else clock.after(delay, () => this.#evict(pod, eviction))
  }

  #evict(pod: Pod, eviction: ScheduledEviction): void {
    if (this.#evictions.get(pod) !== eviction) return
    this.#evictions.delete(pod)
    const { reason } = eviction
    this.#deps.pods.terminate(pod, { type: 'Evicted', reason, disruption: 'DeletionByDeviceTaintManager' })
  }

  /** Raises doubts and notes for uncertain taints, and where Kubernetes 1.34 departs from what its API documents. */
  #noteDoubts({ claimKey, device: { request, tolerations = [] }, taint }: ClaimedDeviceTaint, pod: Pod): void {
    const deps = this.#deps
    const { notes, objects } = deps.cluster
    const { root } = deps.workloads.ownerOf(pod)
    const matching = tolerations.filter((toleration) => tolerates(toleration, taint))
    if (taint.caveat && Number.isFinite(secondsUntilDeviceEviction(taint, tolerations)))
      deps.doubts.raise(taint.caveat, root)
    if (matching.length > 0 && matching.every(({ effect }) => !effect)) {
      const message =
        `A claim tolerates ${formatTaint(taint)} with no effect given. The API documents that this tolerates, and so ` +
        "it does here, but Kubernetes 1.34's controller was seen to evict such pods at once. Write effect: NoExecute."
      deps.doubts.raise({ code: 'device-toleration-without-effect', message }, root)
    }
    if (tolerations.length > 0) return
    const asked = requestsOf(objects.get('ResourceClaim', claimKey)?.spec).flat()
    if (!isTolerated(taint, asked.find(({ name }) => name === request)?.tolerations)) return
    notes.add(
      'device-tolerations-not-copied',
      `A claim tolerates ${formatTaint(taint)}, but its stored allocation, which is what eviction reads, does not. ` +
        'Kubernetes 1.34.3 fails to copy tolerations there.',
    )
  }
}
