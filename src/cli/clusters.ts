// Runs `plan --clusters`: plans each cluster of the file as `plan` would plan it alone.
import { resolve } from 'node:path'
import { STDIN } from '../input/files.js'
import { readValueWithUniqueKeys } from '../input/unique-keys.js'
import { groupBy } from '../kube/collections.js'
import type { Note } from '../kube/notes.js'
import { InputError } from '../kube/source.js'
import { didYouMean } from '../kube/suggest.js'
import { listSome } from '../kube/wording.js'
import { type ClusterOutcome, type ClustersAnswer, clustersAnswer, detached } from '../questions/clusters.js'
import { type ListedCluster, parseClusters } from './clusters-file.js'
import { describeError, printError } from './errors.js'
import type { PlanFlags } from './plan-flags.js'
import { progressBar } from './progress.js'
import { runWith } from './run.js'

/** The clusters of the file, or those of them that `only` names. */
export async function readClusters(file: string, defaults: PlanFlags, only?: string[]): Promise<ListedCluster[]> {
  if (Object.values(defaults).flat().includes(STDIN))
    throw new InputError('stdin (-) can be read only once, not for each cluster: save it to a file')
  const document = await readValueWithUniqueKeys(file)
  const clusters = parseClusters(document, defaults)
  const names = clusters.map(({ name }) => name)
  const unknown = only?.find((name) => !names.includes(name))
  if (unknown === undefined) return clusters.filter(({ name }) => only?.includes(name) ?? true)
  const advice = didYouMean(unknown, names) || ` (it has: ${listSome(names, 8)})`
  throw new InputError(`there is no cluster "${unknown}"${advice}`, { file: document.source.file })
}

/** Two changes that each fit a cluster may not fit it together. */
function notesOnShared(clusters: readonly ListedCluster[]): Note[] {
  const sourceOf = ({ flags }: ListedCluster) => flags.context ?? flags.cluster?.map((path) => resolve(path)).join()
  return [...groupBy(clusters, sourceOf).values()]
    .filter(({ length }) => length > 1)
    .map((alike) => ({
      code: 'same-cluster',
      message: `${listSome(alike.map(({ name }) => name))} name the same cluster, and are planned apart. To see whether their changes fit together, make them one entry.`,
    }))
}

async function outcomeOf({ name, flags }: ListedCluster): Promise<ClusterOutcome> {
  try {
    return { name, plan: detached(await runWith(flags)) }
  } catch (error) {
    const { file, line, field } = error instanceof InputError ? error : {}
    return { name, error: { message: describeError(error), file, line, field } }
  }
}

/** Plans one cluster after another. One that cannot be planned does not stop the others. */
export async function planClusters(clusters: readonly ListedCluster[]): Promise<ClustersAnswer> {
  const bar = progressBar('Clusters')
  const outcomes: ClusterOutcome[] = []
  for (const cluster of clusters) {
    bar.update(outcomes.length, clusters.length)
    outcomes.push(await outcomeOf(cluster))
  }
  bar.stop()
  for (const { name, error } of outcomes) if (error) printError(`${name}: ${error.message}`)
  return clustersAnswer(outcomes, notesOnShared(clusters))
}
