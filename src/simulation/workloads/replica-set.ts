import type { Entry } from '../../kube/kinds.js'
import { controllerOf } from '../../kube/objects/meta.js'
import type { PodTemplate } from '../../kube/objects/pod.js'
import type { ReplicaSetObject, ReplicationControllerObject } from '../../kube/objects/workloads.js'
import { Template } from '../../kube/template.js'
import type { Simulation } from '../simulation.js'
import { firstToGo } from './deletion-order.js'
import { checkPodLimit } from './pod-limit.js'
import { Revision } from './revision.js'
import { type SamplePod, Workload } from './workload.js'

/** Keeps a number of equal pods: a ReplicaSet, a ReplicationController, or our guess at an unknown controller. */
export class ReplicaSet extends Workload {
  object: ReplicaSetObject | ReplicationControllerObject
  replicas: number
  revision: Revision
  template: Template

  constructor(sim: Simulation, object: ReplicaSetObject | ReplicationControllerObject, template: Template) {
    super(sim, object.kind, object.metadata)
    this.object = object
    this.replicas = object.spec.replicas ?? 1
    this.template = template
    this.revision = this.#revisionOf(template.object)
  }

  #revisionOf(template: PodTemplate): Revision {
    return new Revision(this.sim, this.namespace, this.referenceToSelf(this.object.apiVersion), template)
  }

  override afterLoad(): void {
    this.revision.storedShape = this.pods.at(-1)?.shape
  }

  get desired(): number {
    return this.deleted ? 0 : this.replicas
  }

  override get scale(): number | undefined {
    return this.parent ? this.parent.scale : this.desired
  }

  override get minReadySeconds(): number {
    return this.parent?.minReadySeconds ?? this.object.spec.minReadySeconds ?? 0
  }

  scaleTo(replicas: number): void {
    if (replicas === this.replicas) return
    this.set('replicas', replicas)
    this.sim.workloads.requeue(this)
  }

  /** Running pods stay as they are: only new ones get the new template. */
  retemplate(template: Template): void {
    this.set('revision', this.#revisionOf(template.object))
    this.set('template', template)
  }

  update(entry: Entry): void {
    if (entry.kind !== 'ReplicaSet' && entry.kind !== 'ReplicationController') return
    const { replicas = this.replicas } = entry.object.spec
    const template = this.template.mergedWith(Template.of(entry))
    const hasChanged = this.isChange(this.template.compare(template))
    if (replicas !== this.replicas || hasChanged) this.set('altered', true)
    if (hasChanged || this.template.isFromPod) this.retemplate(template)
    this.set('object', entry.object)
    this.scaleTo(replicas)
  }

  reconcile(): void {
    const surplus = this.active - this.desired
    checkPodLimit(this)
    if (surplus < 0) {
      const admitted = this.revision.admit()
      for (let made = 0; made < -surplus; made++) if (!this.createPod(admitted)) break
    } else if (surplus > 0) {
      const reason = this.parent?.rollout === 'stalled' ? 'rollout' : 'scaled down'
      // Upstream finds a pod's relatives through its set's owner, so a set without one does not mind crowding.
      const relatives = controllerOf(this.metadata) ? this.root.allPods : []
      for (const pod of firstToGo(surplus, this.pods, this.sim.cluster.chance, relatives)) this.deletePod(pod, reason)
    }
  }

  samplePods(): SamplePod[] {
    return [{ name: this.root.name, admitted: this.revision.admit() }]
  }
}
