import { noteAbsentPods } from '../cluster/load.js'
import { nameOf, STDIN } from '../input/files.js'
import { withoutIdleHooks } from '../input/helm-hooks.js'
import type { Target } from '../input/live/kubeconfig.js'
import { type Progress, readCluster, readDocuments, readValue } from '../input/read.js'
import { getOrCreate } from '../kube/collections.js'
import { decodeApplied } from '../kube/decode.js'
import type { Resource } from '../kube/kinds.js'
import { Notes } from '../kube/notes.js'
import { InputError } from '../kube/source.js'
import type { Inputs } from '../questions/setup.js'
import { printable } from '../report/printable.js'
import { parseNodePools } from '../simulation/node-pools.js'
import type { ClusterFlags, TimeFlags } from './flags.js'
import { withProgress } from './progress.js'

/** A kubeconfig may be a pipe, which can be read only once. */
const targets = new WeakMap<ClusterFlags, Promise<Target>>()

function targetOf(flags: ClusterFlags): Promise<Target> {
  return getOrCreate(targets, flags, async () => {
    const { findTarget } = await import('../input/live/kubeconfig.js')
    return findTarget(flags.kubeconfig, flags.context)
  })
}

/** For objects that name none. As with kubectl, that of a live cluster's context counts unless `-n` is given. */
export async function defaultNamespace(flags: InputFlags): Promise<string | undefined> {
  return flags.namespace ?? (flags.cluster ? undefined : (await targetOf(flags)).namespace)
}

/** The dump of `-c`, or else the live cluster. */
export function readClusterOf(flags: ClusterFlags, notes: Notes): Promise<Resource[]> {
  const { cluster, listSecrets: secrets, requestTimeout: timeoutSeconds } = flags
  return withProgress(async (say) => {
    const onProgress = ({ reading, objects }: Progress) => say(`Reading ${printable(reading)}: ${objects} objects`)
    if (cluster) return readCluster(cluster, notes, onProgress)
    const { readLiveCluster } = await import('../input/live/read.js')
    return readLiveCluster({ target: await targetOf(flags), secrets, timeoutSeconds }, notes, onProgress)
  })
}

interface InputFlags extends TimeFlags {
  filename?: string[]
}

async function readChanges(flags: InputFlags, notes: Notes): Promise<Resource[]> {
  const { filename, cluster } = flags
  if (!filename) return []
  if (filename.includes(STDIN) && cluster?.includes(STDIN)) throw new InputError('stdin (-) can be read only once')
  const documents = withoutIdleHooks(await readDocuments(filename, notes), notes)
  // A `helm template` that failed leaves an empty pipe, which must not pass for a change that is safe.
  if (documents.length === 0) throw new InputError(`there is nothing to apply in ${filename.map(nameOf).join(', ')}`)
  const namespace = await defaultNamespace(flags)
  return documents.map((document) => decodeApplied(document, namespace))
}

/** The small files come first, so that a mistake in one shows before a big cluster has been read. */
export async function readInputs(flags: InputFlags): Promise<Inputs & { changes: Resource[] }> {
  const { admission, startup, seed, now, deleteDeadNodes: deleteDeadNodesAfter } = flags
  const notes = new Notes()
  const changes = await readChanges(flags, notes)
  const schedulerConfig = flags.schedulerConfig === undefined ? undefined : await readValue(flags.schedulerConfig)
  const nodePools = flags.nodePools === undefined ? undefined : parseNodePools(await readValue(flags.nodePools))
  const cluster = await readClusterOf(flags, notes)
  noteAbsentPods(cluster, notes)
  const settings = { schedulerConfig, admission, startup, seed, now, deleteDeadNodesAfter, nodePools }
  return { cluster, changes, notes, settings }
}
