import type { Pod } from '../../cluster/pod.js'
import type { Resource } from '../../kube/kinds.js'
import type { StatefulSetObject } from '../../kube/objects/workloads.js'
import { scaleIntOrPercent } from '../../kube/quantity.js'
import type { Admitted } from '../admission/admission.js'
import type { Simulation } from '../simulation.js'
import { RevisedWorkload } from './revised-workload.js'
import { Stage, stageOf } from './stages.js'
import type { Specimen } from './workload.js'

export function ordinalOf({ name }: Pod): number {
  return Number(name.slice(name.lastIndexOf('-') + 1))
}

function isAvailable(pod: Pod | undefined): boolean {
  return pod !== undefined && stageOf(pod) === Stage.available
}

export class StatefulSet extends RevisedWorkload {
  object: StatefulSetObject
  replicas: number
  /** The template key of the pods below the partition. */
  settledKey: string | undefined = undefined
  readonly #byOrdinal = new Map<number, Pod>()

  constructor(sim: Simulation, object: StatefulSetObject) {
    super(sim, 'StatefulSet', object.metadata, object.spec.template)
    this.object = object
    this.replicas = object.spec.replicas ?? 1
  }

  protected labelFor(hash: string): string {
    return `${this.name}-${hash}`
  }

  protected override isKnownToBeOld(label: string | undefined): boolean {
    const newest = this.object.status?.updateRevision
    return label !== undefined && newest !== undefined && label !== newest
  }

  override podChanged(pod: Pod): void {
    const current = pod.gone ? undefined : pod
    if (this.#byOrdinal.get(ordinalOf(pod)) !== current) this.journal.put(this.#byOrdinal, ordinalOf(pod), current)
  }

  get desired(): number {
    return this.deleted ? 0 : this.replicas
  }

  override get scale(): number {
    return this.desired
  }

  override get minReadySeconds(): number {
    return this.object.spec.minReadySeconds ?? 0
  }

  get #firstOrdinal(): number {
    return this.object.spec.ordinals?.start ?? 0
  }

  /** The pod for each wanted ordinal, in order. */
  get #slots(): (Pod | undefined)[] {
    return Array.from({ length: this.desired }, (_, slot) => this.#byOrdinal.get(this.#firstOrdinal + slot))
  }

  get #isOrdered(): boolean {
    return this.object.spec.podManagementPolicy !== 'Parallel'
  }

  get #rolls(): boolean {
    return this.object.spec.updateStrategy?.type !== 'OnDelete'
  }

  get #partition(): number {
    return this.#rolls ? (this.object.spec.updateStrategy?.rollingUpdate?.partition ?? 0) : 0
  }

  override get rollout(): 'complete' | 'stalled' | undefined {
    if (!this.hasRolled || !this.#rolls || this.deleted) return undefined
    const isDone = (pod: Pod | undefined) => pod && this.isCurrent(pod) && stageOf(pod) >= Stage.starting
    return this.#slots.slice(this.#partition).every(isDone) ? 'complete' : 'stalled'
  }

  override get standstill(): string | undefined {
    const stuck = this.pods.find((pod) => pod.terminating && !pod.node?.alive)
    if (stuck) {
      return `${stuck.name} stays Terminating on dead ${stuck.node?.name}, and is not replaced until that node is deleted or tainted out-of-service.`
    }
    const unready = this.#slots.find((pod) => pod && !isAvailable(pod))
    if (unready && this.rollout === 'stalled') return `The update goes no further until ${unready.name} is Ready.`
    return unready && this.#isOrdered && this.active < this.desired
      ? `No later pod is made until ${unready.name} is Ready.`
      : undefined
  }

  update(resource: Resource): void {
    if (resource.kind !== 'StatefulSet') return
    const { replicas = this.replicas, template } = resource.object.spec
    const partition = this.#partition
    this.retemplate(template, resource.object.metadata)
    this.set('object', resource.object)
    if (replicas !== this.replicas || partition !== this.#partition) this.set('altered', true)
    this.set('replicas', replicas)
  }

  #admitSlot(slot: number): { name: string; admitted: Admitted } {
    const ordinal = this.#firstOrdinal + slot
    const name = `${this.name}-${ordinal}`
    const claims = (this.object.spec.volumeClaimTemplates ?? []).map(({ metadata }) => ({
      name: metadata?.name,
      persistentVolumeClaim: { claimName: `${metadata?.name}-${name}` },
    }))
    const labels = { 'statefulset.kubernetes.io/pod-name': name, 'apps.kubernetes.io/pod-index': String(ordinal) }
    const revision = this.revisionFor(slot < this.#partition ? this.settledKey : undefined)
    const admitted = revision.admitOne(labels, ({ volumes = [] }) => {
      const all = [...claims, ...volumes.filter((volume) => !claims.some((claim) => claim.name === volume.name))]
      return { hostname: name, subdomain: this.object.spec.serviceName, volumes: all.length > 0 ? all : undefined }
    })
    return { name, admitted }
  }

  /** Returns whether the controller may go on: in ordered mode, only past pods that are all available. */
  #fillSlots(slots: readonly (Pod | undefined)[]): boolean {
    for (const [slot, pod] of slots.entries()) {
      if (!pod) {
        const { name, admitted } = this.#admitSlot(slot)
        if (this.sim.cluster.podsByKey.has(`${this.namespace}/${name}`) || !this.createPod(admitted, name)) return false
      }
      if (this.#isOrdered && !isAvailable(pod)) return false
    }
    return true
  }

  #removeSurplus(): boolean {
    if (this.pods.length <= this.desired) return true
    const isWanted = (pod: Pod) =>
      ordinalOf(pod) >= this.#firstOrdinal && ordinalOf(pod) < this.#firstOrdinal + this.desired
    const surplus = this.pods.filter((pod) => !isWanted(pod)).sort((a, b) => ordinalOf(b) - ordinalOf(a))
    const oneByOne = this.#isOrdered && !this.deleted
    for (const pod of oneByOne ? surplus.slice(0, 1) : surplus) this.deletePod(pod, 'scaled down')
    return !oneByOne
  }

  /** From the highest ordinal down, replacing no more at a time than may be unavailable. */
  #rollOn(slots: readonly (Pod | undefined)[]): void {
    const written = this.object.spec.updateStrategy?.rollingUpdate?.maxUnavailable ?? 1
    let allowance = Math.max(1, scaleIntOrPercent(written, this.desired, 'down'))
    for (const pod of slots.slice(this.#partition).reverse()) {
      if (allowance === 0) return
      if (pod && !this.isCurrent(pod)) this.deletePod(pod, 'rollout')
      if (!isAvailable(pod)) allowance--
    }
  }

  reconcile(): void {
    const slots = this.#slots
    const outdated = slots.find((pod) => pod && !this.isCurrent(pod))
    if (outdated) {
      this.set('hasRolled', true)
      this.set('settledKey', this.keyOfPod(outdated))
      if (!this.#rolls) this.noteOnDelete()
    }
    if (this.#fillSlots(slots) && this.#removeSurplus() && outdated && this.#rolls) this.#rollOn(slots)
  }

  specimens(): Specimen[] {
    const next = this.#slots.findIndex((pod) => !pod?.node)
    return [this.#admitSlot(next < 0 ? Math.max(0, this.desired - 1) : next)]
  }
}
