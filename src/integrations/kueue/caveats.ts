import type { Cluster } from '../../cluster/cluster.js'
import { addTo, own } from '../../kube/collections.js'
import type { Kind } from '../../kube/kinds.js'
import type { Caveat } from '../../kube/notes.js'
import { valueAt } from '../../kube/shape-check.js'
import { formatPath } from '../../kube/source.js'
import { listSome, plural } from '../../kube/wording.js'
import { forbidden } from '../../questions/doubts/forbidden-kinds.js'
import type { FoundConfig } from './config.js'
import { clusterQueueOf } from './eligibility.js'
import type { Jobs } from './jobs/jobs.js'
import type { QueuedJob } from './jobs/queued-job.js'
import { ELASTIC_ANNOTATION, KUEUE_GROUP, PREBUILT_LABEL } from './labels.js'
import { unknownFields } from './unknown-fields.js'
import { clusterQueueSpecOf, cohortSpecOf } from './versions.js'

// What could make Kueue decide otherwise than it does here.

export function caveat(message: string): Caveat {
  return { code: 'kueue', message }
}

/** The caveat for a kind that is needed, if the input has none of it and does not show that the cluster has none. */
export function unseen({ objects, coverage }: Cluster, kind: Kind): Caveat | undefined {
  if (objects.count(kind) > 0 || coverage.isComplete(kind)) return undefined
  return caveat(`The input has no ${kind}, so what Kueue admits is unknown. ${coverage.howToAdd(kind)}`)
}

export function withoutKueue({ coverage }: Cluster, queue: string): Caveat {
  const advice = coverage.howToAdd('ClusterQueue', 'LocalQueue', 'ResourceFlavor', 'KueueWorkload')
  return caveat(`The input has none of Kueue's objects, so what its queue ${queue} admits is unknown. ${advice}`)
}

export function unknownGate({ coverage }: Cluster): Caveat {
  const advice = coverage.howToAdd('ClusterQueue', 'LocalQueue', 'ResourceFlavor', 'Topology', 'KueueWorkload')
  return caveat(`The input does not show whether Kueue lifts the scheduling gate of its pods. ${advice}`)
}

export function forChecks({ objects }: Cluster, checks: readonly string[]): Caveat {
  const isMultiKueue = (name: string) =>
    objects.get('AdmissionCheck', name)?.spec?.controllerName?.endsWith('/multikueue')
  return caveat(
    checks.some(isMultiKueue)
      ? 'MultiKueue runs it in another cluster, whose queues and nodes are unknown. Ask that cluster.'
      : `It has its quota, and starts once it passes the admission check ${listSome(checks)}, which is not modelled.`,
  )
}

/** Set if jobs may hold quota that the input does not show. Call it once the input's jobs are known. */
export function usageGap({ objects, coverage }: Cluster, jobs: Jobs): Caveat | undefined {
  // A dump that has some Workloads may lack those of other namespaces.
  if (coverage.provenance.source !== 'dump' && coverage.isComplete('KueueWorkload')) return undefined
  const shown = new Map<string | undefined, number>()
  for (const job of jobs.unsorted) if (job.stored && job.reservation) addTo(shown, clusterQueueOf(job), 1)
  const advice = `so the quota in use may be more than it seems. ${coverage.howToAdd('KueueWorkload')}`
  const hasNone = !coverage.isComplete('KueueWorkload')
  for (const {
    metadata: { name },
    status,
  } of objects.list('ClusterQueue')) {
    const { reservingWorkloads: reserving, pendingWorkloads: pending = 0 } = status ?? {}
    if (hasNone && (reserving !== 0 || pending > 0)) return caveat(`The input has none of Kueue's Workloads, ${advice}`)
    const seen = shown.get(name) ?? 0
    if (reserving !== undefined && reserving > seen)
      return caveat(
        `ClusterQueue ${name} has admitted ${plural(reserving, 'Workload')} and the input shows ${seen}, ${advice}`,
      )
  }
  return undefined
}

/** The root of the tree of cohorts that a cohort is in. */
function rootOf(cohort: string | undefined, { objects }: Cluster): string | undefined {
  const path = new Set([cohort])
  for (const name of path) {
    const object = name === undefined ? undefined : objects.get('Cohort', name)
    const parent = object && cohortSpecOf(object).parentName
    if (parent) path.add(parent)
  }
  return [...path].at(-1)
}

/** By ClusterQueue: what is missing from it, or not modelled in it or in anything that it shares quota with. */
function caveatsByQueue(cluster: Cluster): Map<string, Caveat> {
  const { objects, registry } = cluster
  const queues = objects.list('ClusterQueue').map((object) => {
    const { cohortName, resourceGroups = [] } = clusterQueueSpecOf(object)
    const flavors = resourceGroups.flatMap(({ flavors = [] }) =>
      flavors.map(({ name }) => objects.get('ResourceFlavor', name)),
    )
    return { object, flavors, tree: rootOf(cohortName, cluster) ?? object }
  })
  const byTree = new Map<unknown, Caveat>()
  const members = [
    ...queues.flatMap(({ object, flavors, tree }) => [object, ...flavors].map((each) => [tree, each] as const)),
    ...objects.list('Cohort').map((object) => [rootOf(object.metadata.name, cluster), object] as const),
  ]
  for (const [tree, object] of members) {
    const [field] = object ? unknownFields(registry.find(object).schema, object) : []
    if (!object || !field || byTree.has(tree)) continue
    const what = `${object.kind} ${object.metadata.name} has ${formatPath(field.path)}`
    byTree.set(tree, caveat(`${what}, which is not modelled and may change what Kueue admits.`))
  }
  return new Map(
    queues.flatMap(({ object, flavors, tree }) => {
      const found =
        (flavors.includes(undefined) ? unseen(cluster, 'ResourceFlavor') : undefined) ??
        (flavors.some((flavor) => flavor?.spec?.topologyName) ? unseen(cluster, 'Topology') : undefined) ??
        byTree.get(tree)
      return found ? [[object.metadata.name, found] as const] : []
    }),
  )
}

/** The caveats about the jobs of one cluster. */
export class Caveats {
  readonly #cluster: Cluster
  readonly #jobs: Jobs
  readonly #found: () => FoundConfig
  readonly #byQueue: () => ReadonlyMap<string, Caveat>

  constructor(cluster: Cluster, jobs: Jobs, found: () => FoundConfig) {
    this.#cluster = cluster
    this.#jobs = jobs
    this.#found = found
    this.#byQueue = cluster.objects.derived(['ClusterQueue', 'Cohort', 'ResourceFlavor', 'Topology'], () =>
      caveatsByQueue(cluster),
    )
  }

  /** Those that hold for every queue. */
  get general(): (Caveat | undefined)[] {
    const { coverage, registry } = this.#cluster
    const { config, caveat } = this.#found()
    const matters = (kind: Kind) => registry.get(kind).group === KUEUE_GROUP || (kind === 'ConfigMap' && !config)
    const unlisted = coverage.forbiddenKinds.filter(matters)
    return [
      ...unlisted.map((kind) => forbidden(this.#cluster, kind, 'what Kueue admits is uncertain')),
      caveat,
      unseen(this.#cluster, 'ClusterQueue'),
    ]
  }

  /** Those by which a job might be admitted although it waits here, or the other way round. */
  eitherWay(job: QueuedJob): (Caveat | undefined)[] {
    const { labels, annotations } = job.metadata
    const queue = clusterQueueOf(job) ?? ''
    return [
      ...this.general,
      this.#byQueue().get(queue),
      this.#usageBased(job, queue),
      own(annotations, ELASTIC_ANNOTATION) === 'true'
        ? caveat('It is an elastic job, which Kueue resizes in slices. That is not modelled.')
        : undefined,
      own(labels, PREBUILT_LABEL) && job.root?.origin && !job.stored
        ? caveat('It names a prebuilt Workload, which Kueue admits in its place. That is not modelled.')
        : undefined,
    ]
  }

  /** Admission fair sharing only orders the line, so it matters only if another LocalQueue has a job in it. */
  #usageBased(job: QueuedJob, queue: string): Caveat | undefined {
    const { admissionMode } = this.#cluster.objects.get('ClusterQueue', queue)?.spec?.admissionScope ?? {}
    if (admissionMode !== 'UsageBasedAdmissionFairSharing') return undefined
    for (const other of this.#jobs.unsorted) {
      const isSibling = other.localQueue === job.localQueue && other.namespace === job.namespace
      if (isSibling || (other.reservation && (job.reservation || other.stored)) || clusterQueueOf(other) !== queue)
        continue
      return caveat(
        `ClusterQueue ${queue} orders its line by each LocalQueue's past use (admission fair sharing), which is not modelled.`,
      )
    }
    return undefined
  }

  /** Kueue counts devices of DRA against quota, and rejects a job whose class it has no mapping for. */
  ofDevices({ podSets }: QueuedJob): Caveat | undefined {
    const mapped = this.#found().config?.resources?.deviceClassMappings?.flatMap(
      ({ deviceClassNames = [] }) => deviceClassNames,
    )
    const resources = (mapped ?? []).map((name) =>
      valueAt(this.#cluster.objects.get('DeviceClass', name), ['spec', 'extendedResourceName']),
    )
    const usesDevices = podSets.some(
      ({ spec, requests }) => spec.resourceClaims?.length || resources.some((name) => requests.has(String(name))),
    )
    return usesDevices
      ? caveat("Its pods ask for devices through DRA, and Kueue's quota for those is not modelled.")
      : undefined
  }
}
