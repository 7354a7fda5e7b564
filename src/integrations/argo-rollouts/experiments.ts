import { Cell, JournalledSet } from '../../cluster/journalled.js'
import type { Template } from '../../kube/template.js'
import type { ReplicaSet } from '../../simulation/workloads/replica-set.js'
import { withLabels } from '../../simulation/workloads/replica-set-owner.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import type { Experiment } from './objects.js'
import { DEFAULT_SCALE_DOWN_DELAY, type OldSets, type Sets } from './old-sets.js'

/** Makes one more ReplicaSet of the Rollout, with a hash of its own. Returns `undefined` if a quota refuses it. */
type CreateSet = (template: Template) => ReplicaSet | undefined

/** The ReplicaSets of `experiment` steps. They really belong to an Experiment, and are reported with the Rollout. */
export class Experiments {
  readonly #rollout: Workload
  readonly #oldSets: OldSets
  readonly #createSet: CreateSet
  readonly #all: JournalledSet<ReplicaSet>
  readonly #running: Cell<readonly ReplicaSet[] | undefined>
  /** The name of the Experiment that runs in the input. */
  readonly stored: Cell<string | undefined>

  constructor(rollout: Workload, oldSets: OldSets, createSet: CreateSet) {
    const { journal } = rollout
    this.#rollout = rollout
    this.#oldSets = oldSets
    this.#createSet = createSet
    this.#all = new JournalledSet(journal)
    this.#running = new Cell<readonly ReplicaSet[] | undefined>(journal, undefined)
    this.stored = new Cell<string | undefined>(journal, undefined)
  }

  has(set: ReplicaSet): boolean {
    return this.#all.has(set)
  }

  /** Whether all pods of the running experiment are available. */
  get isUp(): boolean {
    return this.#running.value?.every((set) => set.available >= set.replicas) ?? false
  }

  /** Does nothing while one runs. */
  start({ templates = [] }: Experiment, { newest, stable }: Sets): void {
    if (this.#running.value) return
    const made: ReplicaSet[] = []
    for (const { specRef, metadata } of templates) {
      const model = specRef === 'stable' ? stable : newest
      const set = this.#createSet(withLabels(model.template, metadata?.labels ?? {}))
      if (!set) return
      this.#all.add(set)
      made.push(set)
    }
    for (const [position, set] of made.entries()) set.scaleTo(templates[position]?.replicas ?? 1)
    this.#running.set(made)
  }

  /** Ends the experiment that runs, if one does. */
  end(scaleDownDelay = DEFAULT_SCALE_DOWN_DELAY): void {
    const { deps, namespace } = this.#rollout
    const name = this.stored.value
    if (name) deps.api.delete({ kind: 'argoproj.io/Experiment', namespace, name })
    for (const set of this.#running.value ?? []) this.#oldSets.setDeadline(set, scaleDownDelay)
    this.stored.set(undefined)
    this.#running.set(undefined)
  }
}
