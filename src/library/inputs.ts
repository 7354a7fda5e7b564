import { Collector } from '../input/collector.js'
import { isList, withTypeOf } from '../input/list-shape.js'
import { type Changes, Release } from '../input/release.js'
import { SnapshotKey } from '../input/snapshot-key.js'
import { serverSideOf } from '../kube/apply/base.js'
import { isRecord } from '../kube/collections.js'
import type { StatedFeatures } from '../kube/find-features.js'
import { KINDS_FILE_VERSION } from '../kube/kinds-file.js'
import { parseKubeVersion } from '../kube/kube-version.js'
import { Notes } from '../kube/notes.js'
import type { ClusterReading } from '../kube/provenance.js'
import type { Registry } from '../kube/registry.js'
import { type Document, InputError } from '../kube/source.js'
import type { Inputs } from '../questions/setup.js'
import { REGISTRY } from '../registry.js'
import { parseInstanceTypes } from '../simulation/autoscaling/instance-types/parse.js'
import { parseNodePools } from '../simulation/node-pools/file.js'
import { inNamespace } from '../simulation/scenario.js'
import type { Objects, SimulateOptions, TimeOptions, VerdictOptions } from './options.js'
import { documentOf } from './plain.js'

/** Yields each object, and the items of each List. Errors name one by its position, as in `cluster[0].items[2]`. */
function* documentsIn(objects: readonly unknown[], option: string, collector?: Collector): Generator<Document> {
  for (const [position, value] of objects.entries()) {
    const place = `${option}[${position}]`
    if (!isRecord(value) || !isList(value)) {
      yield documentOf(value, place)
      continue
    }
    const source = { file: place }
    const items = value.items ?? []
    if (!Array.isArray(items)) throw new InputError('expected a list', source, ['items'])
    collector?.openList({ value, source })
    const typed = items.map((item) => withTypeOf(value, item))
    yield* documentsIn(typed, `${place}.items`, collector)
    collector?.closeList({ value, source })
  }
}

/** The shipped kinds, and those of the option `kinds`. A reading adds those that its snapshots declare. */
export function registryOf({ kinds }: VerdictOptions): Registry {
  const files = kinds?.length ? [documentOf({ version: KINDS_FILE_VERSION, kinds }, 'options')] : []
  return REGISTRY.with(REGISTRY.compile(files))
}

export function clusterOf(
  objects: Objects,
  notes: Notes,
  snapshotKey: string | undefined,
  registry = REGISTRY,
  option = 'cluster',
): ClusterReading {
  const key = snapshotKey === undefined ? undefined : new SnapshotKey(snapshotKey, { file: 'snapshotKey' })
  const collector = new Collector(registry, notes, key)
  for (const document of documentsIn(objects, option, collector)) collector.add(document)
  return collector.finish()
}

export function changeDocuments(objects: Objects): Document[] {
  const documents = [...documentsIn(objects, 'changes')]
  // A chart that rendered nothing must not pass for a change that is safe.
  if (documents.length === 0) throw new InputError('there is nothing to apply', { file: 'changes' })
  return documents
}

export function statedFeatures({ kubeVersion, featureGates }: VerdictOptions): StatedFeatures {
  return { kubeVersion: parseKubeVersion(kubeVersion), featureGates }
}

export function inputsOf(options: TimeOptions & Pick<SimulateOptions, 'until'>): Inputs & Changes {
  const { namespace, schedulerConfig, admission, startup, seed, now, deleteDeadNodesAfter } = options
  const { nodePools, instanceTypes, volcanoConfig, kueueConfig, jobDuration, until } = options
  const notes = new Notes()
  if (options.previous && !options.changes)
    throw new InputError('it needs changes, the render that follows it', { file: 'previous' })
  const previous = [...documentsIn(options.previous ?? [], 'previous')]
  const stated = registryOf(options)
  const release = new Release(options.changes ? changeDocuments(options.changes) : [], previous, stated, namespace)
  const { entries: cluster, provenance, registry } = clusterOf(options.cluster, notes, options.snapshotKey, stated)
  return {
    registry,
    ...release.readWith(registry).changesTo(cluster, notes),
    cluster,
    provenance,
    policy: { allow: options.allow, failOn: options.failOn },
    notes,
    settings: {
      ...statedFeatures(options),
      schedulerConfig: schedulerConfig && documentOf(schedulerConfig, 'schedulerConfig'),
      volcanoConfig: volcanoConfig && documentOf(volcanoConfig, 'volcanoConfig'),
      kueueConfig: kueueConfig && documentOf(kueueConfig, 'kueueConfig'),
      jobDuration,
      until,
      admission,
      startup,
      seed,
      now: now && now.getTime() / 1000,
      deleteDeadNodesAfter,
      createNamespace: options.createNamespace,
      serverSide: serverSideOf(options),
      hpa: options.hpa,
      scale: options.scale?.map((each) => inNamespace(each, namespace)),
      nodePools: nodePools && parseNodePools(documentOf({ pools: nodePools }, 'nodePools')),
      autoscaler: options.autoscaler,
      ...(instanceTypes && parseInstanceTypes([documentOf(instanceTypes, 'instanceTypes')], registry, notes)),
    },
  }
}
