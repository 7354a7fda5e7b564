import type { Pod } from '../../cluster/pod.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { own, sumOf } from '../../kube/collections.js'
import type { Amounts } from '../../kube/requests.js'
import { VOLCANO_SCHEDULER } from '../../kube/well-known.js'
import { askedFor } from './amounts.js'

export const TASK_KEY = 'volcano.sh/task-spec'

/** The object that makes pods a gang. A Workload has several groups, each of which may be replicated. */
export interface GroupName {
  readonly kind: 'VolcanoPodGroup' | 'PodGroup' | 'Workload'
  readonly namespace: string
  readonly name: string
  readonly part?: string | undefined
  readonly replica?: string | undefined
}

/** What a group asks for. */
export interface Terms {
  readonly minMember: number
  readonly minTaskMember?: ReadonlyMap<string, number>
  readonly minResources?: Amounts | undefined
  readonly queue?: string | undefined
  readonly priorityClassName?: string | undefined
  /** By task, the members that have done their work. They still count. */
  readonly succeeded?: ReadonlyMap<string, number>
}

/** Volcano's: not admitted, admitted and waiting, started, and fallen below its minimum. */
export type Phase = 'Pending' | 'Inqueue' | 'Running' | 'Unknown'

/** Empty for a pod of no task. */
export function taskOf({ annotations, labels }: PodShape): string {
  return own(annotations, TASK_KEY) || own(labels, TASK_KEY) || ''
}

/** Volcano reads it from a name of three or more parts, such as `job-task-0`. Other pods come last. */
export function podIndexOf({ name }: Pod): number {
  return Number(/-.*-(\d+)$/.exec(name)?.[1] ?? Number.MAX_SAFE_INTEGER)
}

export function isRequestless({ shape }: Pod): boolean {
  return askedFor(shape.demands.requests).length === 0
}

export function isGated({ shape }: Pod): boolean {
  return Boolean(shape.spec.schedulingGates?.length)
}

export interface Shortfall {
  /** Absent if it is the gang as a whole that is short. */
  readonly task?: string
  readonly needed: number
  readonly count: number
}

/** Counts members against a gang's minimums. */
export class Headcount {
  readonly #minMember: number
  readonly #taskMinimums: [string, number][]
  readonly #byTask: Map<string, number>
  #total: number

  constructor({ minMember, minTaskMember, succeeded }: Terms, pods: readonly Pod[]) {
    const taskMinimums = [...(minTaskMember ?? [])]
    this.#minMember = minMember
    // Volcano drops all task minimums when they add up to more than the gang's.
    this.#taskMinimums = sumOf(taskMinimums, ([, minimum]) => minimum) > minMember ? [] : taskMinimums
    this.#byTask = new Map(succeeded)
    this.#total = sumOf(this.#byTask.values(), (count) => count)
    for (const pod of pods) this.add(pod)
  }

  add({ shape }: Pod): void {
    const task = taskOf(shape)
    this.#total++
    this.#byTask.set(task, (this.#byTask.get(task) ?? 0) + 1)
  }

  get shortTasks(): Shortfall[] {
    return this.#taskMinimums
      .map(([task, needed]) => ({ task, needed, count: this.#byTask.get(task) ?? 0 }))
      .filter(({ needed, count }) => count < needed)
  }

  get shortfall(): Shortfall | undefined {
    return this.#total < this.#minMember ? { needed: this.#minMember, count: this.#total } : this.shortTasks[0]
  }

  get isMet(): boolean {
    return this.shortfall === undefined
  }
}

/** Pods that start together or not at all. Every field changes through the journal. */
export class Gang {
  readonly group: GroupName
  /** `namespace/name` */
  readonly key: string
  readonly isVolcano: boolean
  /** Terminating ones included. */
  readonly members: Pod[] = []
  /** `undefined` while the group does not exist. */
  terms: Terms | undefined = undefined
  phase: Phase = 'Pending'
  /** Seconds since 1970. */
  createdAt = 0
  /** Orders the groups that were made in one instant. 0 for those of the dump. */
  serial = 0

  constructor(group: GroupName) {
    this.group = group
    this.key = `${group.namespace}/${group.name}`
    this.isVolcano = group.kind === 'VolcanoPodGroup'
  }

  get placed(): Pod[] {
    return this.members.filter((pod) => pod.node && !pod.terminating)
  }

  /** A member of Volcano's gang may name another scheduler, which then places it alone. */
  awaits({ node, terminating, shape }: Pod): boolean {
    return (
      !node && !terminating && !shape.spec.nodeName && this.isVolcano === (shape.schedulerName === VOLCANO_SCHEDULER)
    )
  }

  get waiting(): Pod[] {
    return this.members.filter((pod) => this.awaits(pod))
  }

  count(pods: readonly Pod[]): Headcount {
    return new Headcount(this.terms ?? { minMember: Number.POSITIVE_INFINITY }, pods)
  }

  /** The members that exist. A gang with too few is not tried. */
  get present(): Headcount {
    return this.count([...this.placed, ...this.waiting])
  }

  /** The members that are in place. Volcano takes it for granted that those without requests will be. */
  get secured(): Headcount {
    return this.count(this.isVolcano ? [...this.placed, ...this.waiting.filter(isRequestless)] : this.placed)
  }

  /** The phase that its members' state leads to. */
  get nextPhase(): Phase {
    const { placed } = this
    if (placed.length > 0 && !this.secured.isMet) return 'Unknown'
    const { task, count } = this.count(this.members.filter((pod) => pod.node)).shortfall ?? {}
    if (count === undefined || task !== undefined) return 'Running'
    return this.phase === 'Inqueue' ? 'Inqueue' : 'Pending'
  }
}
