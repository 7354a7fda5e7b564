import type { Pod } from '../../cluster/pod.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { sumOf } from '../../kube/collections.js'
import type { ObjectKey } from '../../kube/kinds.js'
import type { Caveat } from '../../kube/notes.js'

/** The key of the object that makes pods a gang. One such object may have several groups, each with replicas. */
export interface GroupName extends ObjectKey {
  readonly namespace: string
  readonly part?: string | undefined
  readonly replica?: string | undefined
}

/** How many pods a gang needs in order to start. A task is a part of a gang whose pods are alike. */
export interface GangSpec {
  readonly minMember: number
  readonly minTaskMember?: ReadonlyMap<string, number>
  /** By task, the members that have done their work. They still count. */
  readonly succeeded?: ReadonlyMap<string, number>
}

export function isGated({ shape }: Pod): boolean {
  return Boolean(shape.spec.schedulingGates?.length)
}

/** A minimum that a gang does not reach. */
export interface Shortfall {
  /** Absent if it is the gang as a whole that is short. */
  readonly task?: string
  readonly needed: number
  readonly count: number
  /** Set if it is whole sub-groups of this size that are counted, and not pods. */
  readonly podsEach?: number
}

/** Counts members against a gang's minimums. */
export class MemberCount {
  readonly #minMember: number
  readonly #taskMinimums: [string, number][]
  readonly #byTask: Map<string, number>
  readonly #taskOf: (shape: PodShape) => string
  #total: number

  constructor(
    { minMember, minTaskMember, succeeded }: GangSpec,
    pods: readonly Pod[],
    taskOf: (shape: PodShape) => string,
  ) {
    this.#taskOf = taskOf
    const taskMinimums = [...(minTaskMember ?? [])]
    this.#minMember = minMember
    // The tasks' minimums do not count if they add up to more than the gang's.
    this.#taskMinimums = sumOf(taskMinimums, ([, minimum]) => minimum) > minMember ? [] : taskMinimums
    this.#byTask = new Map(succeeded)
    this.#total = sumOf(this.#byTask.values(), (count) => count)
    for (const pod of pods) this.add(pod)
  }

  add({ shape }: Pod): void {
    const task = this.#taskOf(shape)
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

/** Pods that start together or not at all. Each scheduler that has gangs extends it. */
export abstract class Gang<Spec extends GangSpec = GangSpec> {
  readonly group: GroupName
  /** `namespace/name` */
  readonly key: string
  /** Terminating ones included. */
  readonly members: readonly Pod[] = []
  /** `undefined` while the group does not exist. */
  readonly spec: Spec | undefined = undefined

  constructor(group: GroupName) {
    this.group = group
    this.key = `${group.namespace}/${group.name}`
  }

  /** The Pending members in the order in which they are tried. */
  abstract inSchedulingOrder(): Pod[]

  /** Whether it is the gang's turn, and not the pod's own, that decides about this Pending member. */
  abstract decidesAbout(pod: Pod): boolean

  /** Empty for a pod of no task. */
  taskOf(_shape: PodShape): string {
    return ''
  }

  /** `undefined` if its scheduler has no queues, or while the group does not exist. */
  get queueName(): string | undefined {
    return undefined
  }

  /** False while its scheduler keeps it out of a queue. */
  get isAdmitted(): boolean {
    return true
  }

  /** Set while it has no pods because it is not admitted: what an autoscaler that only watches pods would miss. */
  get whileUnadmitted(): Caveat | undefined {
    return undefined
  }

  get placed(): Pod[] {
    return this.members.filter((pod) => pod.node && !pod.terminating)
  }

  /** Whether the member waits for the gang's scheduler. */
  awaits({ node, terminating, shape }: Pod): boolean {
    return !node && !terminating && !shape.spec.nodeName
  }

  get waiting(): Pod[] {
    return this.members.filter((pod) => this.awaits(pod))
  }

  count(pods: readonly Pod[]): MemberCount {
    return new MemberCount(this.spec ?? { minMember: Number.POSITIVE_INFINITY }, pods, (shape) => this.taskOf(shape))
  }

  /** The members that exist. A gang with too few is not tried. */
  get existingCount(): MemberCount {
    return this.count([...this.placed, ...this.waiting])
  }

  /** The members that count as being in place. */
  get placedCount(): MemberCount {
    return this.count(this.placed)
  }
}
