import { compareText, getOrCreate } from '../kube/collections.js'
import type { Entry, KnownKind } from '../kube/kinds.js'
import { KINDS, KNOWN_KINDS } from '../kube/kinds.js'
import type { Notes } from '../kube/notes.js'
import { keyOf } from '../kube/objects/meta.js'
import type { PodObject } from '../kube/objects/pod.js'
import type { Provenance } from '../kube/provenance.js'
import { InputError } from '../kube/source.js'
import { epochSeconds } from '../kube/time.js'
import { NAMESPACE_NAME_LABEL } from '../kube/well-known.js'
import { listSome, plural } from '../kube/wording.js'
import { Cluster } from './cluster.js'
import { Devices } from './devices/devices.js'
import { Node } from './node.js'
import { StoredShapes } from './stored-shapes.js'
import { Volumes } from './volumes/volumes.js'

/** Every server has these groups. kubectl would stop at a kind that the server lacks. */
const BUILT_IN_GROUPS = ['', 'apps', 'batch', 'policy', 'node.k8s.io', 'storage.k8s.io', 'admissionregistration.k8s.io']

export function noNodesError(): InputError {
  const isDumped = (kind: KnownKind) => BUILT_IN_GROUPS.includes(KINDS[kind].group) || kind === 'PriorityClass'
  const resources = KNOWN_KINDS.filter((kind) => isDumped(kind) && kind !== 'Secret').map(
    (kind) => KINDS[kind].resource,
  )
  const command = `kubectl get ${resources.join(',')} -A -o json > cluster.json`
  const lacks = 'This dumps all but Secrets, DRA devices and gangs'
  return new InputError(`the cluster has no nodes. stowage snapshot saves all that is read. ${lacks}:\n  ${command}`)
}

const SYSTEM_PRIORITIES = { 'system-cluster-critical': 2_000_000_000, 'system-node-critical': 2_000_001_000 }

/** Stores a Namespace with the label that the API server gives each. */
export function putNamespace(cluster: Cluster, { object, origin }: Entry<'Namespace'>): void {
  const labels = { ...object.metadata.labels, [NAMESPACE_NAME_LABEL]: object.metadata.name }
  cluster.objects.put({ kind: 'Namespace', object: { ...object, metadata: { ...object.metadata, labels } }, origin })
}

/** Returns whether the namespace had to be made up. */
export function assumeNamespace(cluster: Cluster, name: string): boolean {
  if (cluster.objects.get('Namespace', name)) return false
  putNamespace(cluster, { kind: 'Namespace', object: { apiVersion: 'v1', kind: 'Namespace', metadata: { name } } })
  return true
}

function hasFinished({ status }: PodObject): boolean {
  return status?.phase === 'Succeeded' || status?.phase === 'Failed'
}

function addStoredPods(cluster: Cluster, objects: Iterable<PodObject>): void {
  const shapes = new StoredShapes(cluster.objects)
  const absentNodes = new Map<string, Node>()
  const nodeNamed = (name: string) =>
    cluster.nodesByName.get(name) ??
    getOrCreate(absentNodes, name, () => new Node({ apiVersion: 'v1', kind: 'Node', metadata: { name } }))

  for (const object of objects) {
    if (hasFinished(object)) continue
    const { metadata, spec, status } = object
    const shape = shapes.of(object)
    if (shape.pods.size === 0) assumeNamespace(cluster, shape.namespace)
    const pod = cluster.addPod(metadata.name, shape, epochSeconds(metadata.creationTimestamp) ?? 0, object)
    pod.terminating = metadata.deletionTimestamp !== undefined
    pod.startedAt = epochSeconds(status?.startTime)
    cluster.now = Math.max(cluster.now, pod.createdAt, pod.startedAt ?? 0)
    if (spec.nodeName) {
      const readiness = status?.conditions?.find(({ type }) => type === 'Ready')
      pod.ready = readiness ? readiness.status === 'True' : status?.phase !== 'Pending'
      pod.available = pod.ready
      cluster.bind(pod, nodeNamed(spec.nodeName))
      cluster.coverage.schedulers.add(shape.schedulerName)
      if (absentNodes.size > 0 && absentNodes.has(spec.nodeName)) cluster.coverage.podsOnAbsentNodes.push(pod)
    } else if (status?.nominatedNodeName) {
      cluster.nominate(pod, cluster.nodesByName.get(status.nominatedNodeName))
    }
  }
  if (absentNodes.size > 0) {
    const names = listSome([...absentNodes.keys()].sort(compareText))
    const message = `Pods run on ${plural(absentNodes.size, 'node')} that the dump lacks (${names}). They are taken to keep running.`
    cluster.notes.add('absent-node', message)
  }
}

function newestTime({ kind, object }: Entry): number {
  const times = [object.metadata.creationTimestamp]
  if (kind === 'Node') times.push(...(object.spec?.taints ?? []).map((taint) => taint.timeAdded))
  if (kind === 'Node') times.push(...(object.status?.conditions ?? []).map((each) => each.lastTransitionTime))
  if (kind === 'DeviceTaintRule') times.push(object.spec.taint.timeAdded)
  if (kind === 'ResourceSlice') {
    const taints = (object.spec.devices ?? []).flatMap((device) => (device.basic ?? device).taints ?? [])
    times.push(...taints.map((taint) => taint.timeAdded))
  }
  return times.reduce((newest, time) => Math.max(newest, epochSeconds(time) ?? 0), 0)
}

/** The cluster that these objects describe, at the newest time that they name. Of two with one name, the later counts. */
export function loadCluster(entries: Iterable<Entry>, notes: Notes, provenance?: Provenance): Cluster {
  const cluster = new Cluster(notes, provenance)
  for (const [name, value] of Object.entries(SYSTEM_PRIORITIES)) {
    const object = { apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', metadata: { name }, value }
    cluster.objects.put({ kind: 'PriorityClass', object })
  }

  const pods = new Map<string, PodObject>()
  for (const entry of entries) {
    if (entry.kind === 'Pod') {
      pods.set(keyOf(entry.object.metadata), entry.object)
      if (entry.digests) cluster.podDigests.set(entry.object, entry.digests)
      continue
    }
    cluster.now = Math.max(cluster.now, newestTime(entry))
    if (entry.kind === 'Node') cluster.putNode(entry.object)
    else if (entry.kind === 'Namespace') putNamespace(cluster, entry)
    else cluster.objects.put(entry)
    const { namespace } = entry.object.metadata
    if (namespace) assumeNamespace(cluster, namespace)
  }
  if (cluster.nodesByName.size === 0) throw noNodesError()
  addStoredPods(cluster, pods.values())
  for (const { metadata } of pods.values()) if (cluster.coverage.podNamespaces.add(metadata.namespace).size > 1) break
  // Not left to first use, since they have to see the claims and pods before anything changes them.
  cluster.part(Devices)
  cluster.part(Volumes)
  return cluster
}
