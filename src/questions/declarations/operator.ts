import type { Entry, KubeObject } from '../../kube/kinds.js'
import type { Note } from '../../kube/notes.js'
import { Operator, type Wanted } from '../../simulation/operators/operator.js'
import type { WorkloadDeps } from '../../simulation/workloads/workload.js'

/** What the operator of a declared kind does with an object. */
export interface DeclaredBehaviour {
  wanted(object: KubeObject): Wanted
  /** What is assumed of an applied object. `before` is its earlier version. */
  notes(object: KubeObject, before: KubeObject | undefined): Note[]
}

/** The controller of a declared kind. */
export class DeclaredOperator extends Operator {
  readonly #behaviour: DeclaredBehaviour

  constructor(deps: WorkloadDeps, entry: Entry, behaviour: DeclaredBehaviour) {
    super(deps, entry, behaviour.wanted)
    this.#behaviour = behaviour
    if (entry.origin) deps.cluster.notes.addAll(behaviour.notes(entry.object, undefined))
  }

  override update(entry: Entry): void {
    if (entry.origin) this.deps.cluster.notes.addAll(this.#behaviour.notes(entry.object, this.object))
    super.update(entry)
  }
}
