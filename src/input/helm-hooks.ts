import { decodeApplied } from '../kube/decode.js'
import type { Entry } from '../kube/kinds.js'
import type { Notes } from '../kube/notes.js'
import type { Metadata } from '../kube/objects/meta.js'
import { controllerOf } from '../kube/objects/meta.js'
import type { Registry } from '../kube/registry.js'
import { valueAt } from '../kube/shape-check.js'
import type { Document } from '../kube/source.js'
import { HELM_HOOK_ANNOTATION } from '../kube/well-known.js'
import { listSome, plural } from '../kube/wording.js'

const ON_INSTALL = /(^|,)\s*(pre|post|crd)-install\s*(,|$)/i
const ON_UPGRADE = /(^|,)\s*(pre|post)-upgrade\s*(,|$)/i

function eventsOf(object: unknown): string | undefined {
  const events = valueAt(object, ['metadata', 'annotations', HELM_HOOK_ANNOTATION])
  return typeof events === 'string' ? events : undefined
}

function runs(object: unknown, ...phases: RegExp[]): boolean {
  const events = eventsOf(object)
  return events === undefined || phases.some((phase) => phase.test(events))
}

/** A release of which the cluster has an object, or the pods of one, may well be installed. */
function mayBeInstalled(release: readonly Entry[], cluster: readonly Entry[]): boolean {
  const titleOf = (kind: string, { namespace }: Metadata, name: string) => `${kind} ${namespace}/${name}`
  const titles = new Set(
    release.flatMap(({ kind, object }) =>
      kind === 'Namespace' ? [] : titleOf(object.kind, object.metadata, object.metadata.name),
    ),
  )
  return cluster.some(({ object: { kind, metadata } }) => {
    const owner = controllerOf(metadata)
    const stem = owner?.kind === 'ReplicaSet' ? { kind: 'Deployment', name: owner.name.replace(/-\w+$/, '') } : owner
    return (
      titles.has(titleOf(kind, metadata, metadata.name)) ||
      (stem && titles.has(titleOf(stem.kind, metadata, stem.name)))
    )
  })
}

/** The objects to apply. `helm template` prints every hook, and which of them run depends on the cluster. */
export class Release {
  readonly #entries: Entry[]
  readonly #idleHooks: unknown[]

  constructor(documents: readonly Document[], registry: Registry, namespace: string | undefined) {
    const mayRun = ({ value }: Document) => runs(value, ON_INSTALL, ON_UPGRADE)
    this.#entries = documents.filter(mayRun).map((document) => decodeApplied(document, registry, namespace))
    this.#idleHooks = documents.filter((document) => !mayRun(document)).map(({ value }) => value)
  }

  get isEmpty(): boolean {
    return this.#entries.length === 0
  }

  changesTo(cluster: readonly Entry[], notes: Notes): Entry[] {
    const upgradeOnly = this.#entries.filter(({ object }) => !runs(object, ON_INSTALL))
    const leftOut = upgradeOnly.length === 0 || mayBeInstalled(this.#entries, cluster) ? [] : upgradeOnly
    const names = [...this.#idleHooks, ...leftOut.map(({ object }) => object)]
      .map((hook) => `${valueAt(hook, ['kind'])} ${valueAt(hook, ['metadata', 'name'])} (${eventsOf(hook)})`)
      // Hooks that make pods are the ones that a reader might miss, so they are named first.
      .sort((a, b) => Number(/^(Job|Pod) /.test(b)) - Number(/^(Job|Pod) /.test(a)))
    if (names.length > 0) {
      notes.add('helm-hooks', `Left out ${plural(names.length, 'Helm hook')} that would not run: ${listSome(names)}.`)
    }
    return this.#entries.filter((entry) => !leftOut.includes(entry))
  }
}
