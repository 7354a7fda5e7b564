import type { Pod } from '../../cluster/pod.js'
import type { Entry } from '../../kube/kinds.js'
import { controllerOf } from '../../kube/objects/meta.js'
import type { PodTemplate } from '../../kube/objects/pod.js'
import { valueAt } from '../../kube/shape-check.js'
import { Template } from '../../kube/template.js'
import { podsToDelete } from './deletion-order.js'
import { checkPodLimit } from './pod-limit.js'
import { Revision } from './revision.js'
import type { WorkloadDeps } from './workload.js'
import { type SamplePod, Workload } from './workload.js'

/** The count and the template of an object's only pod set. */
function podSetOf({ definition, object }: Entry): { count: number; template: unknown } {
  const [podSet] = definition.podSets?.(object) ?? []
  return { count: podSet?.count ?? 1, template: podSet?.path && valueAt(object, podSet.path) }
}

/**
 * Keeps a number of identical pods, and leaves running ones as they are when the template changes. It is the controller
 * of ReplicaSets, ReplicationControllers and any other kind with one pod set, and stands in for one that is not modelled.
 */
export class ReplicaSet extends Workload {
  readonly entry: Entry
  readonly replicas: number
  readonly revision: Revision
  readonly template: Template

  constructor(deps: WorkloadDeps, entry: Entry) {
    super(deps, entry)
    this.entry = entry
    this.replicas = podSetOf(entry).count
    this.template = Template.of(entry)
    this.revision = this.#revisionOf(this.template.object)
  }

  #revisionOf(template: PodTemplate): Revision {
    return new Revision(this.deps, this.namespace, this.referenceToSelf, template)
  }

  override afterLoad(): void {
    this.revision.learnFrom(this.pods.at(-1))
  }

  get desired(): number {
    return this.deleted ? 0 : this.replicas
  }

  override get scale(): number | undefined {
    return this.parent ? this.parent.scale : this.desired
  }

  override get minReadySeconds(): number {
    return this.parent?.minReadySeconds ?? Number(valueAt(this.entry.object, ['spec', 'minReadySeconds']) ?? 0)
  }

  override get outdatedPods(): readonly Pod[] {
    return this.revision.storedShape ? [] : this.pods.filter(({ stored }) => stored)
  }

  /** Writes `spec.replicas`. Called by the Deployment that owns the set. */
  scaleTo(replicas: number): void {
    if (replicas !== this.replicas)
      this.deps.api.update('ReplicaSet', this, (object) => ({ ...object, spec: { ...object.spec, replicas } }))
  }

  /** Sets the template for new pods. Running pods stay as they are. */
  retemplate(template: Template): void {
    this.set('revision', this.#revisionOf(template.object))
    this.set('template', template)
  }

  update(entry: Entry): void {
    const [before, after] = [podSetOf(this.entry), podSetOf(entry)]
    this.set('entry', entry)
    this.set('replicas', after.count)
    if (before.count !== after.count) this.set('isChanged', true)
    this.deps.workloads.requeue(this)
    if (before.template === after.template) return
    const template = Template.of(entry)
    const hasChanged = this.isChange(this.template.compare(template))
    if (hasChanged) this.set('isChanged', true)
    if (hasChanged || this.template.isFromPod) this.retemplate(template)
  }

  reconcile(): void {
    const surplus = this.active - this.desired
    checkPodLimit(this)
    if (surplus < 0) {
      const admitted = this.revision.admit()
      for (let made = 0; made < -surplus; made++) if (!this.createPod(admitted)) break
    } else if (surplus > 0) {
      const reason = this.parent?.rollout === 'stalled' ? 'rollout' : 'scaled down'
      // Kubernetes finds related pods through the set's owner, so a set without one ignores how pods share nodes.
      const relatives = controllerOf(this.metadata) ? this.root.allPods : []
      for (const pod of podsToDelete(surplus, this.pods, this.deps.cluster.chance, relatives))
        this.deletePod(pod, reason)
    }
  }

  samplePods(): SamplePod[] {
    return [{ name: this.root.name, admitted: this.revision.admit() }]
  }
}
