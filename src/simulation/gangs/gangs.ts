import type { Cluster } from '../../cluster/cluster.js'
import type { NodeChange } from '../../cluster/history.js'
import { Cell, JournalledList, JournalledMap } from '../../cluster/journalled.js'
import type { Pod } from '../../cluster/pod.js'
import { identityOf } from '../../kube/kinds.js'
import type { Gang, GroupName } from '../../scheduler/gangs/gang.js'

/** The index of a cluster's gangs and their members, for all schedulers. Get it with `cluster.part`. */
export class Gangs {
  /** Every gang, in the order in which they were first named. */
  readonly all: JournalledList<Gang>
  /** A token that is replaced at every change that could affect a gang. A counter could repeat after an undo. */
  readonly version: Cell<object>
  readonly #cluster: Cluster
  readonly #byGroup: JournalledMap<string, Gang>
  readonly #byPod = new WeakMap<Pod, Gang>()

  constructor(cluster: Cluster) {
    this.all = new JournalledList(cluster.journal)
    this.version = new Cell(cluster.journal, {})
    this.#cluster = cluster
    this.#byGroup = new JournalledMap(cluster.journal)
  }

  find(group: GroupName): Gang | undefined {
    return this.#byGroup.get(groupIdOf(group))
  }

  /** Registers a gang. It is added when something first names it, even if its PodGroup does not exist. */
  add<G extends Gang>(gang: G): G {
    this.#byGroup.set(groupIdOf(gang.group), gang)
    this.all.push(gang)
    return gang
  }

  /** The pod's gang, even if the pod has gone. */
  of(pod: Pod): Gang | undefined {
    return this.#byPod.get(pod)
  }

  addMember(gang: Gang, pod: Pod): void {
    this.#byPod.set(pod, gang)
    this.#cluster.journal.push(gang.members, pod)
  }

  /** Drops the gangs that have neither a group nor a member, unless `isKept`. */
  forgetEmpty(isKept: (gang: Gang) => boolean): void {
    const isLeft = (gang: Gang) => gang.spec !== undefined || gang.members.length > 0 || isKept(gang)
    for (const gang of this.all) if (!isLeft(gang)) this.#byGroup.delete(groupIdOf(gang.group))
    this.all.retain(isLeft)
  }

  markChanged(): void {
    if (this.all.length > 0) this.version.set({})
  }

  /** A value that is worked out when it is asked for, and again after any gang or node has changed. */
  derived<T>(build: () => T): () => T {
    let cached: { version: object; lastChange: NodeChange; value: T } | undefined
    return () => {
      const [version, { lastChange }] = [this.version.value, this.#cluster]
      if (cached?.version !== version || cached.lastChange !== lastChange)
        cached = { version, lastChange, value: build() }
      return cached.value
    }
  }
}

function groupIdOf(group: GroupName): string {
  return `${identityOf(group)} ${group.part ?? ''} ${group.replica ?? ''}`
}
