import { hookOf, isHook, type Operation, phasesOf } from '../kube/apply/hooks.js'
import { isNeverPruned } from '../kube/apply/pruning.js'
import { decodeApplied, refuseKustomization } from '../kube/decode.js'
import { type Entry, identityOf, objectKeyOf } from '../kube/kinds.js'
import { withoutNeverApplied } from '../kube/never-applied.js'
import { Notes } from '../kube/notes.js'
import type { Registry } from '../kube/registry.js'
import { valueAt } from '../kube/shape-check.js'
import type { Document } from '../kube/source.js'
import { listSome, plural } from '../kube/wording.js'
import { operationsOf } from './helm-hooks.js'

const identity = (entry: Entry) => identityOf(objectKeyOf(entry))

function phasesIn(object: unknown, operations: readonly Operation[]) {
  const hook = hookOf(object)
  return hook && phasesOf(hook, operations)
}

/** What a release does to a cluster. */
export interface Changes {
  readonly changes: Entry[]
  /** The objects of the previous render that the new one lacks, and that are deleted. */
  readonly pruned: Entry[]
}

/** A render to apply, and the one before it. `helm template` prints every hook, and the cluster decides which run. */
export class Release {
  readonly #entries: Entry[]
  readonly #previous: Entry[]
  readonly #idleHooks: unknown[]
  readonly #notes = new Notes()
  /** The same release for another registry, since a snapshot may declare the kinds of its objects. */
  readonly readWith: (registry: Registry) => Release

  constructor(
    documents: readonly Document[],
    previous: readonly Document[],
    registry: Registry,
    namespace: string | undefined,
  ) {
    this.readWith = (other) => (other === registry ? this : new Release(documents, previous, other, namespace))
    // Left out, a kustomization would let the files beside it pass for its render.
    for (const document of [...documents, ...previous]) refuseKustomization(document)
    const mayRun = ({ value }: Document) => phasesIn(value, ['install', 'upgrade'])?.length !== 0
    const decoded = (all: readonly Document[]) =>
      withoutNeverApplied(all, this.#notes)
        .filter(mayRun)
        .map((each) => decodeApplied(each, registry, namespace))
    this.#entries = decoded(documents)
    this.#previous = decoded(previous)
    this.#idleHooks = documents.filter((document) => !mayRun(document)).map(({ value }) => value)
  }

  get isEmpty(): boolean {
    return this.#entries.length === 0
  }

  changesTo(cluster: readonly Entry[], notes: Notes): Changes {
    notes.addAll(this.#notes.list())
    const previous = new Map(this.#previous.map((entry) => [identity(entry), entry]))
    const operationsFor = this.#entries.some(isHook) ? operationsOf(this.#entries, this.#previous, cluster) : undefined
    const all = this.#entries.map((entry) => {
      const operations = operationsFor?.(entry)
      const before = previous.get(identity(entry))
      // A render from `helm get manifest` has no hooks.
      const isNew = operations?.includes('upgrade') === false || (previous.size > 0 && !before && !isHook(entry))
      const phases = operations && phasesIn(entry.object, operations)
      return { ...entry, origin: entry.origin && { ...entry.origin, phases, isNew, previous: before } }
    })
    const isIdle = ({ origin }: Entry) => origin?.phases?.length === 0
    noteIdleHooks([...this.#idleHooks, ...all.filter(isIdle).map(({ object }) => object)], notes)
    const kept = new Set(all.map(identity))
    const lost = [...previous.values()].filter((entry) => !kept.has(identity(entry)) && !isHook(entry))
    const lostKinds = new Set(lost.map(({ kind }) => kind))
    const isMarked = ({ kind, object }: Entry) => lostKinds.has(kind) && isNeverPruned(object.metadata)
    const marked = new Set([...cluster, ...lost].filter(isMarked).map(identity))
    return {
      changes: all.filter((entry) => !isIdle(entry)),
      pruned: lost.filter((entry) => !marked.has(identity(entry))),
    }
  }
}

function noteIdleHooks(hooks: readonly unknown[], notes: Notes): void {
  const names = hooks
    .map((hook) => `${valueAt(hook, ['kind'])} ${valueAt(hook, ['metadata', 'name'])} (${hookOf(hook)?.events})`)
    // Hooks that make pods are the ones that a reader might miss, so they are named first.
    .sort((a, b) => Number(/^(Job|Pod) /.test(b)) - Number(/^(Job|Pod) /.test(a)))
  if (names.length > 0)
    notes.add('helm-hooks', `Left out ${plural(names.length, 'hook')} that would not run: ${listSome(names)}.`)
}
