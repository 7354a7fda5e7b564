import type { Cluster } from '../../cluster/cluster.js'
import { Cell, JournalledMap, JournalledSet } from '../../cluster/journalled.js'
import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import type { ObjectOf } from '../../kube/kinds.js'
import { controllerOf, type Named } from '../../kube/objects/meta.js'
import { epochSeconds } from '../../kube/time.js'
import type { GroupName } from '../../scheduler/gangs/gang.js'
import { Gangs } from '../../simulation/gangs/gangs.js'
import { WorkQueue } from '../../simulation/work-queue.js'
import type { VolcanoGangSpec } from './gang.js'
import { VolcanoGang } from './gang.js'
import { amountsIn } from './scheduler/amounts.js'
import { ruleOfPolicy } from './topology/sub-groups.js'
import { waitingTimeOf } from './waiting-time.js'

export function groupKey(namespace: string, name: string): GroupName {
  return { kind: 'VolcanoPodGroup', namespace, name }
}

function specOf({ metadata, spec, status }: ObjectOf<'VolcanoPodGroup'>): VolcanoGangSpec {
  const { minMember = 0, minTaskMember = {}, minResources, queue, priorityClassName } = spec ?? {}
  // The successes of a group that has completed do not count for pods that come later.
  const succeeded = status?.phase === 'Completed' ? 0 : (status?.succeeded ?? 0)
  return {
    minMember,
    // The status does not say which tasks the succeeded pods belonged to, so the task minimums are dropped.
    minTaskMember: new Map(succeeded > 0 ? [] : Object.entries(minTaskMember)),
    minResources: minResources && amountsIn(minResources),
    queue,
    priorityClassName,
    waitingTime: waitingTimeOf(metadata),
    networkTopology: spec?.networkTopology,
    subGroups: spec?.subGroupPolicy?.map(ruleOfPolicy),
    succeeded: new Map([['', succeeded]]),
  }
}

/** The index of Volcano's gangs, shared by its controllers and its scheduler. Get it with `cluster.part`. */
export class PodGroups {
  /** The gangs whose phase the scheduler has to look at again. */
  readonly changed: WorkQueue<VolcanoGang>
  /** The `serial` of the newest group. */
  readonly lastSerial: Cell<number>
  /** The pods for which the running cycle keeps room. They are on their nodes only until it ends. */
  readonly pipelined: JournalledSet<Pod>
  /** For a Pending pod, the node on which others were evicted for it. */
  readonly nominations: JournalledMap<Pod, Node>
  /** The gangs of which the scheduler's cache may be out of date. */
  readonly stale = new Set<VolcanoGang>()
  readonly #cluster: Cluster
  readonly #gangs: Gangs

  constructor(cluster: Cluster) {
    this.changed = new WorkQueue(cluster.journal)
    this.lastSerial = new Cell(cluster.journal, 0)
    this.pipelined = new JournalledSet(cluster.journal)
    this.nominations = new JournalledMap(cluster.journal)
    this.#cluster = cluster
    this.#gangs = cluster.part(Gangs)
  }

  /** Every Volcano gang, in the order in which they were first named. */
  get all(): VolcanoGang[] {
    return this.#gangs.all.items.filter((gang) => gang instanceof VolcanoGang)
  }

  /** Finds or creates the gang of a PodGroup. A new gang takes its spec and phase from the dump, if it is there. */
  named(namespace: string, name: string): VolcanoGang {
    const known = this.#gangs.find(groupKey(namespace, name))
    if (known instanceof VolcanoGang) return known
    const { journal, objects } = this.#cluster
    const gang = this.#gangs.add(new VolcanoGang(groupKey(namespace, name)))
    const stored = objects.entry('VolcanoPodGroup', name, namespace)
    if (!stored || stored.origin) return gang
    const phase = stored.object.status?.phase
    if (phase !== 'Completed') journal.set(gang, 'spec', specOf(stored.object))
    if (phase === 'Inqueue' || phase === 'Running' || phase === 'Unknown') journal.set(gang, 'phase', phase)
    journal.set(gang, 'createdAt', epochSeconds(stored.object.metadata.creationTimestamp) ?? 0)
    this.markStale(gang)
    return gang
  }

  /** Creates, updates or (with no `spec`) deletes a gang's PodGroup. A new one is the youngest, and is Pending. */
  define(gang: VolcanoGang, spec: VolcanoGangSpec | undefined, createdAt = this.#cluster.now): void {
    const { journal } = this.#cluster
    if (!gang.spec) {
      this.lastSerial.set(this.lastSerial.value + 1)
      journal.set(gang, 'serial', this.lastSerial.value)
      journal.set(gang, 'createdAt', createdAt)
      journal.set(gang, 'phase', 'Pending')
    }
    journal.set(gang, 'spec', spec)
    this.markChanged(gang)
  }

  /** Updates the gang of a PodGroup object that was written or deleted. */
  follow({ namespace = '', name }: Named, object: ObjectOf<'VolcanoPodGroup'> | undefined): void {
    this.define(this.named(namespace, name), object && specOf(object))
  }

  /** The gang's PodGroup object, if no controller owns it. */
  standalone({ group }: VolcanoGang): ObjectOf<'VolcanoPodGroup'> | undefined {
    const object = this.#cluster.objects.get('VolcanoPodGroup', group.name, group.namespace)
    return object && !controllerOf(object.metadata) ? object : undefined
  }

  /** To the cache, an undo is one more change. */
  readonly markStale = (gang: VolcanoGang): void => {
    this.stale.add(gang)
    this.#cluster.journal.onUndo(this.markStale, gang, undefined, undefined)
  }

  markChanged(gang: VolcanoGang): void {
    this.changed.add(gang)
    this.markStale(gang)
    this.#gangs.markChanged()
  }
}
