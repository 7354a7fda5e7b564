import { getOrCreate } from '../kube/collections.js'
import type { Entry } from '../kube/kinds.js'
import { controllerOf, keyOf } from '../kube/objects/meta.js'
import type { Registry } from '../kube/registry.js'
import { InputError } from '../kube/source.js'

const LANDMARKS = ['Namespace', 'Node', 'Deployment', 'StatefulSet', 'DaemonSet']
const LASTING_OWNERS = ['DaemonSet', 'ReplicaSet']

/** An object that lasts as long as its cluster, or nearly: this one, or the owner of this system pod. */
function landmarkOf(
  { kind, object: { metadata } }: Entry,
  registry: Registry,
): { title: string; uid: string | undefined } | undefined {
  const { name, namespace, uid } = metadata
  if (kind === 'Pod') {
    const owner = namespace === 'kube-system' ? controllerOf(metadata) : undefined
    return owner && LASTING_OWNERS.includes(registry.find(owner).id)
      ? { title: `${owner.kind} kube-system/${owner.name}`, uid: owner.uid }
      : undefined
  }
  const isApiService = kind === 'Service' && namespace === 'default' && name === 'kubernetes'
  return isApiService || LANDMARKS.includes(kind) ? { title: `${kind} ${keyOf(metadata)}`, uid } : undefined
}

/** Refuses the dumps of two clusters, which together would pass for one with the room of both. */
export class SameCluster {
  readonly #seen = new Map<string, { uid: string; file: string; isReference: boolean }>()

  check(entry: Entry, file: string, registry: Registry): void {
    const { title, uid } = landmarkOf(entry, registry) ?? {}
    if (!title || !uid) return
    const isReference = entry.kind === 'Pod'
    const first = getOrCreate(this.#seen, title, () => ({ uid, file, isReference }))
    // The pods of an owner that was made again may outlive it, so within one file they prove nothing.
    if (first.uid === uid || (first.file === file && (isReference || first.isReference))) return
    const where = first.file === file ? 'earlier in this file' : `in ${first.file}`
    const problem = `${title} has another uid ${where}, so these are dumps of two clusters, or of two times. Give one`
    throw new InputError(problem, { file })
  }
}
