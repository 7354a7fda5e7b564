import type { Entry, KubeObject } from '../../kube/kinds.js'
import type { Note } from '../../kube/notes.js'
import { Operator, type Wanted } from '../../simulation/operators/operator.js'
import type { JobRun, WorkloadDeps } from '../../simulation/workloads/workload.js'

/** What the operator of a declared kind does with an object. */
export interface DeclaredBehaviour {
  wanted(object: KubeObject): Wanted
  /** What is assumed of an applied object. `before` is its earlier version. */
  notes(object: KubeObject, before: KubeObject | undefined): Note[]
  /** Where the object says that it stands. `undefined` unless the kind is declared as `batch`. */
  stateOf(object: KubeObject): JobRun['state'] | undefined
}

/** The controller of a declared kind. */
export class DeclaredOperator extends Operator {
  /** Whether it has completed in this run. */
  readonly isComplete: boolean = false
  readonly #behaviour: DeclaredBehaviour

  constructor(deps: WorkloadDeps, entry: Entry, behaviour: DeclaredBehaviour) {
    super(deps, entry, behaviour.wanted)
    this.#behaviour = behaviour
    if (entry.origin) deps.cluster.notes.addAll(behaviour.notes(entry.object, undefined))
  }

  protected override wanted(): Wanted {
    return this.isComplete ? {} : super.wanted()
  }

  override get jobRun(): JobRun | undefined {
    const state = this.#behaviour.stateOf(this.object)
    return state && { state: this.deleted || this.isComplete ? 'ended' : state }
  }

  override complete(): void {
    this.set('isComplete', true)
    this.finishPods()
  }

  override update(entry: Entry): void {
    if (entry.origin) this.deps.cluster.notes.addAll(this.#behaviour.notes(entry.object, this.object))
    super.update(entry)
  }
}
