import type { KubeObject } from '../../../kube/kinds.js'
import { selects } from '../../../kube/selectors.js'
import { closest } from '../../../kube/suggest.js'
import { kubectl, quoted } from '../../../questions/fixes/changes/commands.js'
import { set } from '../../../questions/fixes/edits.js'
import { COST, type FixChange } from '../../../questions/fixes/fix-change.js'
import type { PatchedObject } from '../../../questions/fixes/patched-object.js'
import type { QueuedContext } from '../../../questions/fixes/trial-context.js'
import type { QueuedJob } from '../jobs/queued-job.js'
import type { ClusterQueueObject } from '../objects.js'
import { MOST_CHOICES } from './job-changes.js'

// Changes that make a queue work which is stopped, missing, or lacks a flavor.

function create(object: KubeObject, summary: string, givesUp: string, cost: number): FixChange {
  const actions = [`echo ${quoted(JSON.stringify(object))} | ${kubectl('create', '-f', '-')}`]
  const topic = `create ${object.kind} ${object.metadata.name}`
  return { topic, summary, givesUp, cost, actions, perform: ({ api }) => api.create(object) }
}

function release(queue: PatchedObject | undefined): FixChange[] {
  const policy = queue?.at<string>('spec', 'stopPolicy') ?? 'None'
  if (!queue || policy === 'None') return []
  const { kind, metadata } = queue.original.entry.object
  const summary = `change the stopPolicy of ${kind} ${metadata.name} from ${policy} to None`
  const description = { topic: 'stopPolicy', summary, givesUp: 'its other jobs may start too', cost: COST.sharedQuota }
  return [queue.propose(description, set(['spec', 'stopPolicy'], 'None'))]
}

/** A LocalQueue of the name that the job gives, for the ClusterQueue of that name or else for any that takes its namespace. */
function createLocalQueue({ cluster: { objects }, namespace, localQueue: name }: QueuedJob): FixChange[] {
  const { labels } = objects.get('Namespace', namespace)?.metadata ?? {}
  const all = objects.list('ClusterQueue')
  const namesake = all.filter(({ metadata }) => metadata.name === name)
  const open = namesake.length > 0 ? namesake : all.filter(({ spec }) => selects(spec?.namespaceSelector, labels))
  return open.slice(0, MOST_CHOICES).map(({ apiVersion, metadata: { name: clusterQueue } }) => {
    const object = { apiVersion, kind: 'LocalQueue', metadata: { name, namespace }, spec: { clusterQueue } }
    const summary = `create LocalQueue ${namespace}/${name} for ClusterQueue ${clusterQueue}`
    return create(object, summary, `all jobs of namespace ${namespace} can then use that quota`, COST.quota)
  })
}

function missingFlavors({ cluster: { objects } }: QueuedJob, queue: PatchedObject): FixChange[] {
  const { apiVersion, metadata } = queue.original.entry.object
  const paths = queue.itemsOf('spec', 'resourceGroups').flatMap((group) => queue.itemsOf(...group, 'flavors'))
  const listed = paths.map((path) => queue.at<string>(...path, 'name') ?? '')
  const position = listed.findIndex((name) => !objects.entry('ResourceFlavor', name))
  const [name, path] = [listed[position], paths[position]]
  if (!name || !path) return []
  const unlisted = objects.list('ResourceFlavor').filter((flavor) => !listed.includes(flavor.metadata.name))
  const meant = closest(
    name,
    unlisted.map((flavor) => flavor.metadata.name),
  )
  const summary = `name the flavor ${meant} in place of ${name} in ClusterQueue ${metadata.name}`
  if (meant)
    return [queue.propose({ topic: `flavor ${name}`, summary, cost: COST.typo }, set([...path, 'name'], meant))]
  const object = { apiVersion, kind: 'ResourceFlavor', metadata: { name } }
  return [
    create(object, `create ResourceFlavor ${name}`, 'without nodeLabels, its jobs may run on any node', COST.quota),
  ]
}

function admitNamespace(
  { patchedObjectOf }: QueuedContext,
  { namespace }: QueuedJob,
  queue: PatchedObject,
): FixChange[] {
  const { metadata, spec } = queue.at<ClusterQueueObject>() as ClusterQueueObject
  const selector = spec?.namespaceSelector
  const where = `ClusterQueue ${metadata.name}`
  if (!selector) {
    const summary = `give ${where} the namespaceSelector {}`
    const description = {
      topic: 'namespaces',
      summary,
      givesUp: 'any namespace can then use it',
      cost: COST.sharedQuota,
    }
    return [queue.propose(description, set(['spec', 'namespaceSelector'], {}))]
  }
  const patched = patchedObjectOf({ kind: 'Namespace', name: namespace })
  const missing = Object.entries(selector.matchLabels ?? {}).filter(
    ([key]) => key !== 'kubernetes.io/metadata.name' && patched?.at('metadata', 'labels', key) === undefined,
  )
  if (!patched || missing.length === 0) return []
  const summary = `label namespace ${namespace} with ${missing.map((pair) => pair.join('=')).join(', ')}`
  const description = {
    topic: 'labels',
    summary,
    givesUp: `all its jobs can then use ${where}`,
    cost: COST.sharedQuota,
  }
  return [patched.propose(description, ...missing.map(([key, value]) => set(['metadata', 'labels', key], value)))]
}

export function queueRepairs(queued: QueuedContext, job: QueuedJob): FixChange[] {
  const { localQueue: name, namespace, cluster } = job
  const local = cluster.objects.get('LocalQueue', name, namespace)
  if (!local) return name ? createLocalQueue(job) : []
  const queue = queued.patchedObjectOf({ kind: 'ClusterQueue', name: local.spec?.clusterQueue ?? '' })
  return [
    ...release(queued.patchedObjectOf({ kind: 'LocalQueue', namespace, name })),
    ...(queue ? [...release(queue), ...missingFlavors(job, queue), ...admitNamespace(queued, job, queue)] : []),
  ]
}
