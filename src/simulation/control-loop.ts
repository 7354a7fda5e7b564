import type { Journal } from '../cluster/journal.js'
import { Cell } from '../cluster/journalled.js'
import { type Cache, getOrCreate } from '../kube/collections.js'
import type { Clock } from './clock.js'
import type { Controller } from './controller.js'
import type { JobClock } from './time/job-clock.js'

const NEVER = Number.POSITIVE_INFINITY

/** The controllers that a question has added, and with them those that implement each hook. */
interface Roster {
  readonly added: readonly Controller[]
  readonly byHook: Cache<keyof Controller, Controller[]>
}

/** Runs the controllers in order, and moves the clock on when none has anything left to do. */
export class ControlLoop {
  /** The time of the scenario's next step, or infinity if there is none. */
  readonly horizon: Cell<number>
  /** Set while time passes for jobs. */
  readonly jobClock: Cell<JobClock | undefined>
  readonly #clock: Clock
  readonly #controllers: () => readonly Controller[]
  readonly #roster: Cell<Roster>

  /** `controllers` is a function, because the controllers need the loop and so are created after it. */
  constructor(journal: Journal, clock: Clock, controllers: () => readonly Controller[]) {
    this.horizon = new Cell(journal, NEVER)
    this.jobClock = new Cell<JobClock | undefined>(journal, undefined)
    this.#clock = clock
    this.#controllers = controllers
    this.#roster = new Cell<Roster>(journal, { added: [], byHook: new Map() })
  }

  get letsJobsEnd(): boolean {
    return this.jobClock.value !== undefined
  }

  /** Adds a controller after all the others. */
  add(controller: Controller): void {
    this.#roster.set({ added: [...this.#roster.value.added, controller], byHook: new Map() })
  }

  /** The controllers that implement this hook. Cached, since checking all for each pod costs more than most hooks. */
  listeningTo(hook: keyof Controller): readonly Controller[] {
    const { added, byHook } = this.#roster.value
    return getOrCreate(byHook, hook, () => [...this.#controllers(), ...added].filter((controller) => controller[hook]))
  }

  /** Runs the controllers until none has anything left to do at this instant. */
  settleInstant(): void {
    const runners = this.listeningTo('run')
    while (runners.some((controller) => controller.run?.()));
    for (const controller of this.listeningTo('instantEnded')) controller.instantEnded?.()
  }

  /**
   * Lets time pass up to `horizon`, or without one until nothing more changes. `isDone` may end it sooner. It is asked
   * after each instant, and told whether only the job clock has timers left.
   */
  settle(horizon = NEVER, isDone?: (isQuiet: boolean) => boolean): void {
    this.horizon.set(horizon)
    if (this.#runUntil(horizon, horizon === NEVER, isDone) && horizon !== NEVER) this.#jumpTo(horizon)
  }

  /** Like `settle`, for a time after which no step comes, and at which the run ends whatever is under way. */
  finishAt(end: number): void {
    this.horizon.set(end)
    this.#runUntil(end, true)
    this.#jumpTo(end)
  }

  #jumpTo(at: number): void {
    const jobClock = this.jobClock.value
    if (jobClock) jobClock.jumpWith(this.#clock, at)
    else this.#clock.jumpTo(at)
  }

  /** Returns whether it went on to the end. */
  #runUntil(end: number, isLast: boolean, isDone?: (isQuiet: boolean) => boolean): boolean {
    for (;;) {
      this.settleInstant()
      const soon = this.#clock.nextTimer
      const next = Math.min(soon ?? NEVER, this.jobClock.value?.nextTimer ?? NEVER)
      const isOver = next === NEVER || next > end
      const isQuiet = soon === undefined
      if (isQuiet && this.listeningTo('idle').some((controller) => controller.idle?.(isLast && isOver))) continue
      if (isDone?.(isQuiet)) return false
      if (isOver) return true
      this.#jumpTo(next)
    }
  }
}
