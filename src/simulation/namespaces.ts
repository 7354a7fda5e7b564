import { JournalledMap } from '../cluster/journalled.js'
import { namespaceNamed } from '../kube/namespaces.js'
import type { Caveat } from '../kube/notes.js'
import { closest } from '../kube/suggest.js'
import type { ControlPlane } from './control-plane.js'
import type { Controller, ObjectChange } from './controller.js'

const BUILT_IN = ['default', 'kube-system', 'kube-public', 'kube-node-lease']
const withoutDigits = (name: string) => name.replace(/\d+/g, '')

type Deps = Pick<ControlPlane, 'cluster' | 'settings' | 'doubts' | 'api'>

/** Creates the namespaces that applied objects name and that neither the cluster nor the applied files have. */
export class Namespaces implements Controller {
  readonly #deps: Deps
  readonly #stored: readonly string[]
  /** The caveat for each created namespace that may not exist in the real cluster. */
  readonly #inDoubt: JournalledMap<string, Caveat>

  constructor(deps: Deps) {
    this.#deps = deps
    this.#inDoubt = new JournalledMap(deps.cluster.journal)
    this.#stored = deps.cluster.objects.list('Namespace').map(({ metadata }) => metadata.name)
  }

  #assume(name: string): void {
    const { cluster, settings } = this.#deps
    const meant = closest(
      name,
      this.#stored.filter((other) => withoutDigits(other) !== withoutDigits(name)),
    )
    const mayNotExist = cluster.coverage.provenance.kinds.Namespace === 'listed' || meant !== undefined
    if (settings.createNamespace || !mayNotExist) {
      cluster.notes.add(
        'assumed-namespace',
        `Namespace ${name} is in neither input. It is taken to exist, with no labels or limits.`,
      )
      return
    }
    const message = `Namespace ${name} is in neither input, so applying to it fails${meant ? `; did you mean ${meant}?` : '.'} If Helm or Argo CD makes it, pass --create-namespace.`
    this.#inDoubt.set(name, { code: 'assumed-namespace', message })
  }

  objectChanged({ after, isApplied }: ObjectChange): void {
    // An object of an unknown kind may have no namespace at all.
    if (!after || !isApplied || after.definition.isUnknown) return
    const { metadata } = after.object
    const { namespace } = metadata
    if (!namespace) return
    if (!this.#deps.cluster.objects.get('Namespace', namespace)) {
      this.#deps.api.create(namespaceNamed(namespace))
      if (!BUILT_IN.includes(namespace)) this.#assume(namespace)
    }
    const caveat = this.#inDoubt.get(namespace)
    if (caveat) this.#deps.doubts.raise(caveat, metadata)
  }
}
