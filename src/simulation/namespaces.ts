import { assumeNamespace } from '../cluster/load.js'
import type { Caveat } from '../kube/notes.js'
import type { Metadata } from '../kube/objects/meta.js'
import { closest } from '../kube/suggest.js'
import type { Simulation } from './simulation.js'

const BUILT_IN = ['default', 'kube-system', 'kube-public', 'kube-node-lease']
const withoutDigits = (name: string) => name.replace(/\d+/g, '')

/** Makes up the namespaces that applied objects name and neither input has. */
export class Namespaces {
  readonly #sim: Simulation
  readonly #stored: readonly string[]
  readonly #inDoubt = new Map<string, Caveat>()

  constructor(sim: Simulation) {
    this.#sim = sim
    this.#stored = sim.cluster.objects.list('Namespace').map(({ metadata }) => metadata.name)
  }

  #assume(name: string): void {
    const { cluster, settings } = this.#sim
    const meant = closest(
      name,
      this.#stored.filter((other) => withoutDigits(other) !== withoutDigits(name)),
    )
    const isSuspect = cluster.coverage.provenance.kinds.Namespace === 'listed' || meant !== undefined
    if (settings.createNamespace || !isSuspect) {
      cluster.notes.add(
        'assumed-namespace',
        `Namespace ${name} is in neither input. It is taken to exist, with no labels or limits.`,
      )
      return
    }
    const message = `Namespace ${name} is in neither input, so applying to it fails${meant ? `; did you mean ${meant}?` : '.'} If Helm or Argo CD makes it, pass --create-namespace.`
    cluster.journal.put(this.#inDoubt, name, { code: 'assumed-namespace', message })
  }

  ensureFor(metadata: Metadata): void {
    const { namespace } = metadata
    if (!namespace) return
    if (assumeNamespace(this.#sim.cluster, namespace) && !BUILT_IN.includes(namespace)) this.#assume(namespace)
    const caveat = this.#inDoubt.get(namespace)
    if (caveat) this.#sim.doubt(caveat, metadata)
  }
}
