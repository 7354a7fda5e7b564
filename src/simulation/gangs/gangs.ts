import type { Pod } from '../../cluster/pod.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import type { Entry } from '../../kube/kinds.js'
import { epochSeconds } from '../../kube/time.js'
import { madeUpUid } from '../../kube/uid.js'
import { VOLCANO_SCHEDULER } from '../../kube/well-known.js'
import { Gang, type GroupName, type Terms } from '../../scheduler/gangs/gang.js'
import type { Controller } from '../controller.js'
import type { Simulation } from '../simulation.js'
import type { Workload } from '../workloads/workload.js'
import { groupNamedBy, implicitGroupOf, implicitTerms, isImplicit, storedTerms } from './membership.js'

function idOf({ kind, namespace, name, part = '', replica = '' }: GroupName): string {
  return `${kind} ${namespace}/${name} ${part} ${replica}`
}

/** Knows every gang, of Volcano's or of Kubernetes' own, and who is in it. */
export class Gangs implements Controller {
  readonly #sim: Simulation
  readonly #byId = new Map<string, Gang>()
  readonly #byPod = new Map<Pod, Gang>()
  /** The Volcano Job or PodGroup that a gang is reported as. */
  readonly #workloads = new Map<Gang, Workload>()
  /** In order of first mention. */
  readonly all: Gang[] = []
  lastSerial = 0

  constructor(sim: Simulation) {
    this.#sim = sim
  }

  /** Takes in the groups and pods of the dump, once they have their owners. */
  load(): void {
    const { objects, shapes } = this.#sim.cluster
    for (const { metadata } of objects.list('VolcanoPodGroup'))
      this.named({ kind: 'VolcanoPodGroup', namespace: metadata.namespace ?? '', name: metadata.name })
    const mayBelong = (shape: PodShape) =>
      shape.schedulerName === VOLCANO_SCHEDULER || shape.controller?.kind === 'Job' || groupNamedBy(shape)
    for (const shape of shapes.all) if (mayBelong(shape)) for (const pod of shape.pods) this.podCreated(pod)
    for (const gang of this.all) if (gang.terms) gang.phase = gang.nextPhase
  }

  /** A gang is there from its first mention, even if its group is not. */
  named(group: GroupName): Gang {
    const known = this.#byId.get(idOf(group))
    if (known) return known
    const { journal, objects } = this.#sim.cluster
    const gang = new Gang(group)
    const { object, origin } = objects.entry(group.kind, group.name, group.namespace) ?? {}
    journal.put(this.#byId, idOf(group), gang)
    journal.push(this.all, gang)
    if (origin) this.define(gang, storedTerms(objects, group))
    else if (object) {
      const phase = objects.get('VolcanoPodGroup', group.name, group.namespace)?.status?.phase
      if (phase !== 'Completed') gang.terms = storedTerms(objects, group)
      if (phase === 'Inqueue' || phase === 'Running' || phase === 'Unknown') gang.phase = phase
      gang.createdAt = epochSeconds(object.metadata.creationTimestamp) ?? 0
    }
    return gang
  }

  /** Makes, changes or deletes a gang's group. A new one is the youngest, and has yet to be admitted. */
  define(gang: Gang, terms: Terms | undefined, createdAt = this.#sim.cluster.now): void {
    const { journal } = this.#sim.cluster
    if (!gang.terms) {
      journal.set<Gangs, 'lastSerial'>(this, 'lastSerial', this.lastSerial + 1)
      journal.set(gang, 'serial', this.lastSerial)
      journal.set(gang, 'createdAt', createdAt)
      journal.set(gang, 'phase', 'Pending')
    }
    journal.set(gang, 'terms', terms)
    this.#sim.volcano.gangChanged(gang)
  }

  represent(gang: Gang, workload: Workload): void {
    this.#sim.cluster.journal.put(this.#workloads, gang, workload)
  }

  workloadOf(gang: Gang): Workload | undefined {
    return this.#workloads.get(gang)
  }

  of(pod: Pod): Gang | undefined {
    return this.#byPod.get(pod)
  }

  #gangFor(pod: Pod): Gang | undefined {
    const { shape } = pod
    const owner = this.#sim.workloads.ownerOf(pod)
    const group = groupNamedBy(shape)
    if (owner.gang) return owner.gang
    if (shape.schedulerName !== VOLCANO_SCHEDULER) return group && this.named(group)

    const uid = shape.controller?.uid ?? madeUpUid(owner.kind, owner.namespace, owner.name)
    const gang = this.named(group ?? implicitGroupOf(uid, shape.namespace))
    if (!gang.terms && (!group || isImplicit(group.name))) this.define(gang, implicitTerms(pod, owner), pod.createdAt)
    return gang
  }

  podCreated(pod: Pod): void {
    const gang = this.#gangFor(pod)
    if (!gang) return
    const { journal } = this.#sim.cluster
    journal.put(this.#byPod, pod, gang)
    journal.push(gang.members, pod)
    this.podChanged(pod)
  }

  podChanged(pod: Pod): void {
    const gang = this.of(pod)
    if (!gang) return
    const workload = this.workloadOf(gang)
    if (workload) this.#sim.workloads.requeue(workload)
    if (workload && !workload.deleted && pod.terminating) this.#sim.workloads.involve(workload)
    this.#sim.volcano.gangChanged(gang)
  }

  podGone(pod: Pod): void {
    const gang = this.of(pod)
    if (!gang) return
    const { cluster, workloads } = this.#sim
    this.podChanged(pod)
    cluster.journal.remove(gang.members, pod)
    cluster.journal.put(this.#byPod, pod, undefined)
    const isAbandoned = !pod.shape.controller || workloads.ownerOf(pod).desired === 0
    if (isAbandoned && gang.members.length === 0 && isImplicit(gang.group.name)) this.define(gang, undefined)
  }

  objectChanged(before: Entry | undefined, after: Entry | undefined): void {
    const { kind, object } = (after ?? before) as Entry
    const { name, namespace = '' } = object.metadata
    const { cluster, workloads } = this.#sim
    if (kind === 'VolcanoPodGroup' || kind === 'PodGroup' || kind === 'Workload') {
      const isOf = ({ group }: Gang) => group.kind === kind && group.name === name && group.namespace === namespace
      const gangs = kind === 'Workload' ? this.all.filter(isOf) : [this.named({ kind, name, namespace })]
      for (const gang of gangs) {
        this.define(gang, storedTerms(cluster.objects, gang.group))
        const workload = this.workloadOf(gang)
        if (workload) workloads.requeue(workload)
      }
    }
    if (after) workloads.find(kind, name, namespace)?.wasApplied()
  }
}
