import type { Journal } from '../cluster/journal.js'
import { Cell } from '../cluster/journalled.js'
import { type Cache, getOrCreate } from '../kube/collections.js'
import type { Clock } from './clock.js'
import type { Controller } from './controller.js'

/** Runs the controllers in order, and moves the clock on when none has anything left to do. */
export class ControlLoop {
  /** The time of the scenario's next step, or infinity if there is none. */
  readonly horizon: Cell<number>
  readonly #clock: Clock
  readonly #controllers: () => readonly Controller[]
  readonly #byHook: Cache<keyof Controller, Controller[]> = new Map()

  /** `controllers` is a function, because the controllers need the loop and so are created after it. */
  constructor(journal: Journal, clock: Clock, controllers: () => readonly Controller[]) {
    this.horizon = new Cell(journal, Number.POSITIVE_INFINITY)
    this.#clock = clock
    this.#controllers = controllers
  }

  /** The controllers that implement this hook. Cached, since checking all for each pod costs more than most hooks. */
  listeningTo(hook: keyof Controller): readonly Controller[] {
    return getOrCreate(this.#byHook, hook, () => this.#controllers().filter((controller) => controller[hook]))
  }

  /** Runs the controllers until none has anything left to do at this instant. */
  settleInstant(): void {
    const runners = this.listeningTo('run')
    while (runners.some((controller) => controller.run?.()));
    for (const controller of this.listeningTo('instantEnded')) controller.instantEnded?.()
  }

  /** Lets time pass up to `horizon`, or without one until nothing more changes. */
  settle(horizon = Number.POSITIVE_INFINITY): void {
    const clock = this.#clock
    const isFinal = horizon === Number.POSITIVE_INFINITY
    this.horizon.set(horizon)
    for (;;) {
      this.settleInstant()
      const next = clock.nextTimer
      if (next !== undefined && next <= horizon) clock.jumpTo(next)
      else if (next !== undefined || !this.listeningTo('idle').some((controller) => controller.idle?.(isFinal))) break
    }
    if (!isFinal) clock.jumpTo(horizon)
  }
}
