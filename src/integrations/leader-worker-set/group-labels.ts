import { JournalledMap } from '../../cluster/journalled.js'
import type { Pod } from '../../cluster/pod.js'
import { own } from '../../kube/collections.js'
import { digest } from '../../kube/digest.js'
import type { Labels } from '../../kube/objects/meta.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import {
  GROUP_INDEX_LABEL,
  GROUP_KEY_LABEL,
  SUBGROUP_INDEX_LABEL,
  SUBGROUP_KEY_LABEL,
  WORKER_INDEX_LABEL,
} from './objects.js'
import { subgroupOf } from './pod-webhook.js'

/** The labels that tell a pod from its siblings. The keys of the input's groups are kept, since terms select by them. */
export class GroupLabels {
  readonly #owner: Workload
  /** By a leader's name, with a subgroup's index after it for that one's key. */
  readonly #storedKeys: JournalledMap<string, string>

  constructor(owner: Workload) {
    this.#owner = owner
    this.#storedKeys = new JournalledMap(owner.journal)
  }

  learnFrom({ shape: { labels } }: Pod): void {
    const leader = `${this.#owner.name}-${own(labels, GROUP_INDEX_LABEL)}`
    const [groupKey, subgroupKey] = [own(labels, GROUP_KEY_LABEL), own(labels, SUBGROUP_KEY_LABEL)]
    if (groupKey) this.#storedKeys.set(leader, groupKey)
    if (subgroupKey) this.#storedKeys.set(`${leader}/${own(labels, SUBGROUP_INDEX_LABEL)}`, subgroupKey)
  }

  #keyOf(name: string): string {
    return this.#storedKeys.get(name) ?? digest(`${this.#owner.namespace}/${name}`)
  }

  /** Gives leaders that were written by hand their group's key, which keeps other groups out of their domains. */
  giveKeys(leaders: readonly Pod[]): void {
    for (const leader of leaders.filter(({ shape }) => own(shape.labels, GROUP_KEY_LABEL) === undefined)) {
      const labels = { ...leader.shape.labels, [GROUP_KEY_LABEL]: this.#keyOf(leader.name) }
      this.#owner.deps.pods.update(leader, { labels })
    }
  }

  /** The labels of a group's pod that has these annotations. The leader has index 0. */
  of(group: number, index: number, annotations: Labels | undefined): Labels {
    const leader = `${this.#owner.name}-${group}`
    const subgroup = subgroupOf(annotations, index)
    return {
      [GROUP_INDEX_LABEL]: String(group),
      [GROUP_KEY_LABEL]: this.#keyOf(leader),
      [WORKER_INDEX_LABEL]: String(index),
      ...(subgroup !== undefined && {
        [SUBGROUP_INDEX_LABEL]: String(subgroup),
        [SUBGROUP_KEY_LABEL]: this.#keyOf(`${leader}/${subgroup}`),
      }),
    }
  }
}
