import type { Cluster } from '../cluster/cluster.js'
import { putNamespace } from '../cluster/load.js'
import { groupBy } from '../kube/collections.js'
import { isInferred } from '../kube/inferred.js'
import type { Entry } from '../kube/kinds.js'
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
function refusalOf(entry: Entry, stored: Entry | undefined, existing: Workload | undefined): string | undefined {
  const isUpdate = stored && !isInferred(stored.object.metadata)
  const faults = [...refusals(entry), ...(isUpdate ? updateRefusals(stored, entry) : [])]
  // What validation could not compare: a template that was inferred, or one whose values are hidden.
  const fixed = stored && existing && faults.length === 0 ? fixedTemplates(stored, entry) : []
  faults.push(...fixed.filter(({ comparison }) => existing?.isChange(comparison)))
  return faults.length > 0 ? faults.map(formatRefusal).join('; ') : undefined
}

function track(sim: Simulation, workload: Workload, { origin }: Entry, refusal: string | undefined): Workload {
  const { journal } = workload
  journal.set(workload, 'origin', origin)
  journal.set(workload, 'refusal', refusal)
  sim.workloads.involve(workload)
  sim.workloads.requeue(workload)
  return workload
}

function applyWorkload(sim: Simulation, entry: Entry, existing: Workload | undefined): Workload | undefined {
  const workload = existing ?? workloadFor(sim, entry)
  if (!workload) return undefined
  track(sim, workload, entry, undefined)
  if (existing) existing.update(entry)
  else sim.workloads.add(entry.kind, workload).isNew = true
  checkPodLimit(workload)
  doubtOrphans(sim, entry)
  return workload
}

/** A stored CronJob has no workload, since it only waits for its time, but applying it again does not make it new. */
function compareCronJobs(workload: Workload, stored: Entry | undefined, applied: Entry): void {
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
function isOthersPod(sim: Simulation, { kind, object }: Entry): boolean {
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
export function apply(sim: Simulation, written: Entry): Workload | undefined {
  const { cluster, controllers, workloads } = sim
  const { name, namespace } = written.object.metadata
  const stored = cluster.objects.entry(written.kind, name, namespace)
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

  const entry = controllers.reduce<Entry>((each, controller) => controller.admit?.(each, stored) ?? each, written)
  if (entry.kind === 'Node') applyNode(sim, entry.object)
  else if (entry.kind === 'Namespace') putNamespace(cluster, entry)
  else if (entry.kind !== 'Pod') cluster.objects.put(entry)
  const workload = applyWorkload(sim, entry, existing)
  if (workload) compareCronJobs(workload, stored, entry)
  sim.objectChanged(stored, entry)
  return workload
}

export function makesPods({ kind, object }: Entry): boolean {
  return templatePaths(kind, object).length > 0 && kind !== 'ControllerRevision'
}

function turnOf(entry: Entry): number {
  if (entry.kind === 'Namespace' || entry.kind === 'StorageClass') return 0
  return makesPods(entry) ? 2 : 1
}

function noteRepeats({ notes }: Cluster, entries: readonly Entry[]): void {
  const titleOf = ({ object }: Entry) => `${object.kind} ${keyOf(object.metadata)}`
  const repeated = [...groupBy(entries.filter(makesPods), titleOf)].filter(([, { length }]) => length > 1)
  if (repeated.length === 0) return
  const titles = listSome(repeated.map(([title]) => title))
  notes.add('applied-twice', `Written more than once, so the last one counts: ${titles}.`)
}

/** Applies a set of objects as if each pod's namespace, classes and claims came before it, whatever their order. */
export function applyAll(sim: Simulation, entries: readonly Entry[]): void {
  noteRepeats(sim.cluster, entries)
  const inTurns = entries.map((entry) => ({ entry, turn: turnOf(entry) }))
  for (const { entry } of inTurns.sort((a, b) => a.turn - b.turn)) apply(sim, entry)
}
