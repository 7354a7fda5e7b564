import type { Cluster } from '../cluster/cluster.js'
import { putNamespace } from '../cluster/load.js'
import { groupBy } from '../kube/collections.js'
import { isInferred } from '../kube/inferred.js'
import type { Resource } from '../kube/kinds.js'
import { keyOf } from '../kube/objects/meta.js'
import type { NodeObject } from '../kube/objects/node.js'
import { templatePaths } from '../kube/pod-templates.js'
import { couldHaveMade, Template } from '../kube/template.js'
import { fixedTemplates } from '../kube/validation/updates.js'
import { formatRefusal, refusals, updateRefusals } from '../kube/validation/validate.js'
import { listSome } from '../kube/wording.js'
import type { Simulation } from './simulation.js'
import { doubtClaimAdmission, doubtOrphans, doubtUnknownKind } from './unmodelled.js'
import { BarePod } from './workloads/bare-pod.js'
import { checkPodLimit } from './workloads/pod-limit.js'
import { RefusedObject } from './workloads/refused-object.js'
import type { Workload } from './workloads/workload.js'
import { workloadFor } from './workloads/workloads.js'

/** Why the API server would refuse the object. */
function refusalOf(
  resource: Resource,
  stored: Resource | undefined,
  existing: Workload | undefined,
): string | undefined {
  const isUpdate = stored && !isInferred(stored.object.metadata)
  const faults = [...refusals(resource), ...(isUpdate ? updateRefusals(stored, resource) : [])]
  // What validation could not compare: a template that was inferred, or one whose values are hidden.
  const fixed = stored && existing && faults.length === 0 ? fixedTemplates(stored, resource) : []
  faults.push(...fixed.filter(({ comparison }) => existing?.isChange(comparison)))
  return faults.length > 0 ? faults.map(formatRefusal).join('; ') : undefined
}

function track(sim: Simulation, workload: Workload, { origin }: Resource, refusal: string | undefined): Workload {
  const { journal } = workload
  journal.set(workload, 'origin', origin)
  journal.set(workload, 'refusal', refusal)
  sim.workloads.involve(workload)
  sim.workloads.requeue(workload)
  return workload
}

function applyWorkload(sim: Simulation, resource: Resource, existing: Workload | undefined): Workload | undefined {
  const workload = existing ?? workloadFor(sim, resource)
  if (!workload) return undefined
  track(sim, workload, resource, undefined)
  if (existing) existing.update(resource)
  else sim.workloads.add(resource.kind, workload).isNew = true
  checkPodLimit(workload)
  doubtOrphans(sim, resource)
  return workload
}

/** A stored CronJob has no workload, since it only waits for its time, but applying it again does not make it new. */
function compareCronJobs(workload: Workload, stored: Resource | undefined, applied: Resource): void {
  if (stored?.kind !== 'CronJob' || applied.kind !== 'CronJob' || !workload.isNew) return
  const template = Template.of(stored)
  workload.journal.set(workload, 'isNew', false)
  workload.journal.set(
    workload,
    'altered',
    workload.isChange(template.compare(template.mergedWith(Template.of(applied)))),
  )
}

/** Whether the object is a pod that a controller has made, as in a dump that is applied to itself. */
function isOthersPod(sim: Simulation, { kind, object }: Resource): boolean {
  const { cluster, workloads } = sim
  const pod = kind === 'Pod' ? cluster.podsByKey.get(keyOf(object.metadata)) : undefined
  const owner = pod && !pod.terminating ? workloads.ownerOf(pod).root : undefined
  if (kind !== 'Pod' || !pod || !owner || owner instanceof BarePod) return false
  workloads.involve(owner)
  const message = `Applied pods of ${owner.title} stay as they are. To change them, apply their owner.`
  if (couldHaveMade(object, pod.shape.spec)) cluster.notes.add('owned-pod', message)
  else sim.doubt({ code: 'owned-pod', message }, owner)
  return true
}

/** Like `kubectl apply`, this leaves a known node its status and the labels that others gave it. */
function applyNode(sim: Simulation, applied: NodeObject): void {
  const known = sim.cluster.nodesByName.get(applied.metadata.name)
  const node = sim.cluster.putNode({
    ...applied,
    metadata: { ...applied.metadata, labels: { ...known?.labels, ...applied.metadata.labels } },
    spec: { taints: known && [...known.taints], unschedulable: known?.unschedulable, ...applied.spec },
    status: applied.status ?? known?.object.status,
  })
  if (!known) sim.record('NodeAdded', undefined, node)
  sim.nodeChanged(node, true)
}

/** Does what the API server does with an applied object. Gives its workload, if it is one or was refused. */
export function apply(sim: Simulation, written: Resource): Workload | undefined {
  const { cluster, controllers, workloads } = sim
  const { name, namespace } = written.object.metadata
  const stored = cluster.objects.resource(written.kind, name, namespace)
  const found = workloads.find(written.kind, name, namespace)
  const existing = found?.deleted || found instanceof RefusedObject ? undefined : found

  if (found instanceof RefusedObject) cluster.journal.include(workloads.involved, found, false)
  const refusal = refusalOf(written, stored, existing)
  if (refusal) {
    const workload = existing ?? workloads.add(written.kind, new RefusedObject(sim, written))
    return track(sim, workload, written, refusal)
  }
  sim.missingConfig.expectSecretsOf(written)
  if (written.kind === 'Other') doubtUnknownKind(sim, written)
  if (written.kind === 'Other' || isOthersPod(sim, written)) return undefined
  sim.namespaces.ensureFor(written.object.metadata)
  doubtClaimAdmission(sim, written, stored)

  const resource = controllers.reduce<Resource>((each, controller) => controller.admit?.(each, stored) ?? each, written)
  if (resource.kind === 'Node') applyNode(sim, resource.object)
  else if (resource.kind === 'Namespace') putNamespace(cluster, resource)
  else if (resource.kind !== 'Pod') cluster.objects.put(resource)
  const workload = applyWorkload(sim, resource, existing)
  if (workload) compareCronJobs(workload, stored, resource)
  sim.objectChanged(stored, resource)
  return workload
}

export function makesPods({ kind, object }: Resource): boolean {
  return templatePaths(kind, object).length > 0 && kind !== 'ControllerRevision'
}

function turnOf(resource: Resource): number {
  if (resource.kind === 'Namespace' || resource.kind === 'StorageClass') return 0
  return makesPods(resource) ? 2 : 1
}

function noteRepeats({ notes }: Cluster, resources: readonly Resource[]): void {
  const titleOf = ({ object }: Resource) => `${object.kind} ${keyOf(object.metadata)}`
  const repeated = [...groupBy(resources.filter(makesPods), titleOf)].filter(([, { length }]) => length > 1)
  if (repeated.length === 0) return
  const titles = listSome(repeated.map(([title]) => title))
  notes.add('applied-twice', `Written more than once, so the last one counts: ${titles}.`)
}

/** Applies a set of objects as if each pod's namespace, classes and claims came before it, whatever their order. */
export function applyAll(sim: Simulation, resources: readonly Resource[]): void {
  noteRepeats(sim.cluster, resources)
  const inTurns = resources.map((resource) => ({ resource, turn: turnOf(resource) }))
  for (const { resource } of inTurns.sort((a, b) => a.turn - b.turn)) apply(sim, resource)
}
