import { isHook } from '../kube/apply/hooks.js'
import { own } from '../kube/collections.js'
import { decodeApplied } from '../kube/decode.js'
import { type Entry, identityOf, objectKeyOf } from '../kube/kinds.js'
import type { Notes } from '../kube/notes.js'
import type { Registry } from '../kube/registry.js'
import { valueAt } from '../kube/shape-check.js'
import type { Document } from '../kube/source.js'
import { listSome, plural } from '../kube/wording.js'
import { eventsOf, hookEventsIn, isInstalled } from './helm-hooks.js'

/** The annotations, with their values, that make Helm, Argo CD and Flux leave an object which a render has lost. */
const NEVER_PRUNED = {
  'helm.sh/resource-policy': /^keep$/,
  'argocd.argoproj.io/sync-options': /\bPrune=false\b/,
  'kustomize.toolkit.fluxcd.io/prune': /^disabled$/,
}

function mayBePruned(entry: Entry): boolean {
  const { annotations, labels } = entry.object.metadata
  const marks = { ...labels, ...annotations }
  return !isHook(entry) && !Object.entries(NEVER_PRUNED).some(([key, value]) => value.test(own(marks, key) ?? ''))
}

const identity = (entry: Entry) => identityOf(objectKeyOf(entry))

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

  constructor(
    documents: readonly Document[],
    previous: readonly Document[],
    registry: Registry,
    namespace: string | undefined,
  ) {
    const mayRun = ({ value }: Document) => hookEventsIn(value, 'install', 'upgrade')?.length !== 0
    const decoded = (all: readonly Document[]) =>
      all.filter(mayRun).map((each) => decodeApplied(each, registry, namespace))
    this.#entries = decoded(documents)
    this.#previous = decoded(previous)
    this.#idleHooks = documents.filter((document) => !mayRun(document)).map(({ value }) => value)
  }

  get isEmpty(): boolean {
    return this.#entries.length === 0
  }

  changesTo(cluster: readonly Entry[], notes: Notes): Changes {
    const previous = new Map(this.#previous.map((entry) => [identity(entry), entry]))
    const isUpgrade = isInstalled(this.#entries, this.#previous, cluster)
    const all = this.#entries.map((entry) => {
      const hookEvents =
        eventsOf(entry.object) === undefined
          ? undefined
          : hookEventsIn(entry.object, isUpgrade(entry) ? 'upgrade' : 'install')
      return {
        ...entry,
        origin: entry.origin && { ...entry.origin, hookEvents, previous: previous.get(identity(entry)) },
      }
    })
    const isIdle = ({ origin }: Entry) => origin?.hookEvents?.length === 0
    noteIdleHooks([...this.#idleHooks, ...all.filter(isIdle).map(({ object }) => object)], notes)
    const kept = new Set(all.map(identity))
    return {
      changes: all.filter((entry) => !isIdle(entry)),
      pruned: [...previous.values()].filter((entry) => !kept.has(identity(entry)) && mayBePruned(entry)),
    }
  }
}

function noteIdleHooks(hooks: readonly unknown[], notes: Notes): void {
  const names = hooks
    .map((hook) => `${valueAt(hook, ['kind'])} ${valueAt(hook, ['metadata', 'name'])} (${eventsOf(hook)})`)
    // Hooks that make pods are the ones that a reader might miss, so they are named first.
    .sort((a, b) => Number(/^(Job|Pod) /.test(b)) - Number(/^(Job|Pod) /.test(a)))
  if (names.length > 0)
    notes.add('helm-hooks', `Left out ${plural(names.length, 'Helm hook')} that would not run: ${listSome(names)}.`)
}
