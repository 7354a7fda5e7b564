import { textOf } from '../input/bytes.js'
import { nameOf, refuseStdinTwice } from '../input/files.js'
import { readKindsFiles } from '../input/kinds-files.js'
import { readKustomizations, readRendered } from '../input/kustomize.js'
import type { Target } from '../input/live/kubeconfig.js'
import { type Progress, readBytes, readCluster, readDocuments, readValue } from '../input/read.js'
import { type Changes, Release } from '../input/release.js'
import type { SnapshotKey } from '../input/snapshot-key.js'
import { serverSideOf } from '../kube/apply/base.js'
import { getOrCreate } from '../kube/collections.js'
import { Notes } from '../kube/notes.js'
import type { ClusterReading } from '../kube/provenance.js'
import type { Registry } from '../kube/registry.js'
import { type Document, InputError } from '../kube/source.js'
import type { Inputs } from '../questions/setup.js'
import { REGISTRY } from '../registry.js'
import { printable } from '../report/printable.js'
import { parseNodePools } from '../simulation/node-pools/file.js'
import { inNamespace } from '../simulation/scenario.js'
import type { Settings } from '../simulation/settings.js'
import type { AutoscalerFlags, ClusterFlags, FileFlags, TimeFlags } from './flags.js'
import { withProgress } from './progress.js'

/** Caches the kubeconfig's target, since a kubeconfig may be a pipe, which can be read only once. */
const targets = new WeakMap<ClusterFlags, Promise<Target>>()

function targetOf(flags: ClusterFlags): Promise<Target> {
  return getOrCreate(targets, flags, async () => {
    const { findTarget } = await import('../input/live/kubeconfig.js')
    return findTarget(flags.kubeconfig, flags.context)
  })
}

/** The namespace for objects that name none: `-n`, or else, as with kubectl, that of a live cluster's context. */
export async function defaultNamespace(flags: InputFlags): Promise<string | undefined> {
  return flags.namespace ?? (flags.cluster ? undefined : (await targetOf(flags)).namespace)
}

export async function snapshotKeyOf({
  snapshotKey: file,
}: Pick<ClusterFlags, 'snapshotKey'>): Promise<SnapshotKey | undefined> {
  // The value looks like the key itself, and an error about a file of that name would print it.
  if (/^[\da-f]{64}$/i.test(file ?? ''))
    throw new InputError('--snapshot-key takes a file; the key itself goes in STOWAGE_SNAPSHOT_KEY')
  const written = file === undefined ? process.env.STOWAGE_SNAPSHOT_KEY || undefined : textOf(await readBytes(file))
  if (written === undefined) return undefined
  const { SnapshotKey } = await import('../input/snapshot-key.js')
  return new SnapshotKey(written, { file: file ?? 'STOWAGE_SNAPSHOT_KEY' })
}

/** A file of `--kinds` may be a pipe too. */
const registries = new WeakMap<object, Promise<Registry>>()

/** The shipped kinds, and those of `--kinds`. A reading adds those that its snapshots declare. */
export function registryOf(flags: Pick<ClusterFlags, 'kinds'>): Promise<Registry> {
  return getOrCreate(registries, flags, () => readKindsFiles(flags.kinds ?? [], REGISTRY))
}

/** Reads the dump of `-c`, or else the live cluster. */
export function readClusterOf(
  flags: ClusterFlags,
  registry: Registry,
  notes: Notes,
  snapshotKey: SnapshotKey | undefined,
): Promise<ClusterReading> {
  const { cluster, listSecrets: secrets, requestTimeout: timeoutSeconds } = flags
  return withProgress(async (say) => {
    const onProgress = ({ reading, objects }: Progress) => say(`Reading ${printable(reading)}: ${objects} objects`)
    if (cluster) return readCluster(cluster, registry, notes, { onProgress, snapshotKey })
    const { readLiveCluster } = await import('../input/live/read.js')
    return readLiveCluster({ target: await targetOf(flags), secrets, timeoutSeconds }, registry, notes, onProgress)
  })
}

type InputFlags = TimeFlags & FileFlags & Pick<Settings, 'until'>

async function readChanges(flags: InputFlags, registry: Registry, notes: Notes): Promise<Release> {
  const { filename = [], kustomize = [], previous = [], cluster = [] } = flags
  const paths = [...filename, ...kustomize]
  if (paths.length === 0 && flags.previous) throw new InputError('--previous needs -f, the render that follows it')
  if (paths.length === 0) return new Release([], [], registry, undefined)
  refuseStdinTwice([...filename, ...previous, ...cluster])
  const documents = [...(await readDocuments(filename, notes)), ...(await readKustomizations(kustomize))]
  const earlier = await (flags.kustomize ? readRendered : readDocuments)(previous, notes)
  const release = new Release(documents, earlier, registry, await defaultNamespace(flags))
  // A chart that renders nothing must not pass for a change that is safe.
  if (release.isEmpty) throw new InputError(`there is nothing to apply in ${paths.map(nameOf).join(', ')}`)
  return release
}

async function readAutoscalerSettings(flags: AutoscalerFlags, registry: Registry, notes: Notes): Promise<Settings> {
  const { autoscaler, instanceTypes: paths } = flags
  const nodePools = flags.nodePools === undefined ? undefined : parseNodePools(await readValue(flags.nodePools))
  if (!paths) return { autoscaler, nodePools }
  const { readInstanceTypes } = await import('../input/instance-types.js')
  const { itemsOfTable, parseInstanceTypes } = await import('../simulation/autoscaling/instance-types/parse.js')
  const files: Document[][] = []
  for (const path of paths)
    files.push(await readInstanceTypes(path, (text, file) => itemsOfTable(text, file, registry)))
  return { autoscaler, nodePools, ...parseInstanceTypes(files.flat(), registry, notes) }
}

async function readConfigs({ schedulerConfig, volcanoConfig, kueueConfig }: InputFlags): Promise<Settings> {
  const read = (path: string | undefined) => (path === undefined ? undefined : readValue(path))
  return {
    schedulerConfig: await read(schedulerConfig),
    volcanoConfig: await read(volcanoConfig),
    kueueConfig: await read(kueueConfig),
  }
}

/**
 * Reads all that the flags name. Small files come first, so that a mistake shows before a big cluster has been read.
 */
export async function readInputs(flags: InputFlags): Promise<Inputs & Changes> {
  const { admission, startup, seed, now, createNamespace, allow, failOn, deleteDeadNodes: deleteDeadNodesAfter } = flags
  const notes = new Notes()
  refuseStdinTwice([flags.kinds, flags.filename, flags.cluster, flags.instanceTypes].flatMap((paths) => paths ?? []))
  const stated = await registryOf(flags)
  const release = await readChanges(flags, stated, notes)
  const configs = await readConfigs(flags)
  const ofAutoscalers = await readAutoscalerSettings(flags, stated, notes)
  const namespace = flags.scale && (await defaultNamespace(flags))
  const sizes = { hpa: flags.hpa, scale: flags.scale?.map((each) => inNamespace(each, namespace)) }
  const {
    entries: cluster,
    provenance,
    registry,
  } = await readClusterOf(flags, stated, notes, await snapshotKeyOf(flags))
  const settings = { ...configs, admission, startup, seed, now, deleteDeadNodesAfter, createNamespace }
  return {
    registry,
    cluster,
    provenance,
    clusterFiles: flags.cluster?.map(nameOf),
    ...release.readWith(registry).changesTo(cluster, notes),
    notes,
    settings: {
      ...settings,
      ...ofAutoscalers,
      ...sizes,
      jobDuration: flags.jobDuration,
      until: flags.until,
      kubeVersion: flags.kubeVersion,
      featureGates: flags.featureGates,
      serverSide: serverSideOf(flags),
    },
    policy: { allow, failOn },
  }
}
