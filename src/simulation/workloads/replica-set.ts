import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import { own } from '../../kube/collections.js'
import type { Resource } from '../../kube/kinds.js'
import type { PodTemplate } from '../../kube/objects/pod.js'
import type { ReplicaSetObject, ReplicationControllerObject } from '../../kube/objects/workloads.js'
import { DELETION_COST_ANNOTATION } from '../../kube/well-known.js'
import type { Simulation } from '../simulation.js'
import { keepingAnnotationsOf, Revision, templateKey } from './revision.js'
import { stageOf } from './stages.js'
import { type Specimen, Workload } from './workload.js'

/** The controller's order: the least advanced go first, then the cheapest, those that share a node, the youngest. */
function inDeletionOrder(pods: readonly Pod[], relatives: readonly Pod[]): Pod[] {
  const crowd = new Map<Node | undefined, number>()
  for (const { node, terminating } of relatives) if (!terminating) crowd.set(node, (crowd.get(node) ?? 0) + 1)
  const costOf = (pod: Pod) => Number(own(pod.shape.annotations, DELETION_COST_ANNOTATION)) || 0
  return pods.toSorted(
    (a, b) =>
      stageOf(a) - stageOf(b) ||
      costOf(a) - costOf(b) ||
      (crowd.get(b.node) ?? 0) - (crowd.get(a.node) ?? 0) ||
      b.createdAt - a.createdAt ||
      b.id - a.id,
  )
}

/** Keeps a number of equal pods: a ReplicaSet, a ReplicationController, or our guess at an unknown controller. */
export class ReplicaSet extends Workload {
  object: ReplicaSetObject | ReplicationControllerObject
  replicas: number
  revision: Revision
  /** Which of its Deployment's templates it stands for. */
  key: string

  constructor(sim: Simulation, object: ReplicaSetObject | ReplicationControllerObject) {
    super(sim, object.kind, object.metadata)
    this.object = object
    this.replicas = object.spec.replicas ?? 1
    this.revision = this.#revisionOf(object.spec.template ?? {})
    this.key = templateKey(this.revision.template)
  }

  #revisionOf(template: PodTemplate): Revision {
    return new Revision(this.sim, this.namespace, this.referenceToSelf(this.object.apiVersion), template)
  }

  override takeStock(): void {
    this.revision.exemplar = this.pods.at(-1)?.shape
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
  retemplate(template: PodTemplate): void {
    this.set('revision', this.#revisionOf(template))
    this.set('key', templateKey(template))
  }

  update(resource: Resource): void {
    if (resource.kind !== 'ReplicaSet' && resource.kind !== 'ReplicationController') return
    const { replicas = this.replicas, template: applied = {} } = resource.object.spec
    const template = keepingAnnotationsOf(this.revision.template, applied)
    if (replicas !== this.replicas || templateKey(template) !== this.key) this.set('altered', true)
    if (templateKey(template) !== this.key) this.retemplate(template)
    this.set('object', resource.object)
    this.scaleTo(replicas)
  }

  reconcile(): void {
    const surplus = this.active - this.desired
    if (surplus < 0) {
      const admitted = this.revision.admit()
      for (let made = 0; made < -surplus; made++) if (!this.createPod(admitted)) break
    } else if (surplus > 0) {
      const reason = this.parent?.rollout ? 'rollout' : 'scaled down'
      const candidates = inDeletionOrder(
        this.pods.filter((pod) => !pod.terminating),
        this.root.allPods,
      )
      for (const pod of candidates.slice(0, surplus)) this.deletePod(pod, reason)
    }
  }

  specimens(): Specimen[] {
    return [{ name: this.root.name, admitted: this.revision.admit() }]
  }
}
