import { Cell } from '../../cluster/journalled.js'
import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import { isMirror } from '../../cluster/pod.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { plural } from '../../kube/wording.js'
import type { ControlPlane } from '../control-plane.js'
import type { Controller } from '../controller.js'
import { setCordon } from '../node-edits.js'
import type { DisruptionBudgets, EvictionRefusal } from './disruption-budgets.js'

/** The drain of one node, and its progress. */
export interface Drain {
  readonly node: Node
  /** The nodes that the same command cordons before it drains any. */
  readonly together: readonly Node[]
  readonly state: 'queued' | 'running' | 'drained' | 'gave-up'
  /** The pods that the drain has to evict, and that have not gone yet. */
  readonly remaining: readonly Pod[]
  /** The latest refusal for each pod that could not be evicted. */
  readonly refusals: ReadonlyMap<Pod, EvictionRefusal>
  /** The flags without which `kubectl drain` would refuse to drain this node. */
  readonly flags: readonly string[]
  readonly startedAt: number
  readonly endedAt: number
}

function flagsNeededFor(pods: readonly Pod[]): string[] {
  const evicted = pods.map(({ shape }) => shape).filter(({ isDaemon }) => !isDaemon)
  const hasEmptyDir = ({ spec }: PodShape) => spec.volumes?.some((volume) => volume.emptyDir)
  return [
    ...(evicted.length < pods.length ? ['--ignore-daemonsets'] : []),
    ...(evicted.some(hasEmptyDir) ? ['--delete-emptydir-data'] : []),
    ...(evicted.some(({ controller }) => !controller) ? ['--force'] : []),
  ]
}

type Deps = Pick<ControlPlane, 'cluster' | 'clock' | 'timeline' | 'api' | 'pods' | 'workloads'> & {
  readonly budgets: Pick<DisruptionBudgets, 'whyNotEvictable'>
}

/** Drains one node after another, as `kubectl drain --ignore-daemonsets --delete-emptydir-data --force` does. */
export class Drains implements Controller {
  readonly #deps: Deps
  readonly all: readonly Drain[] = []
  /** The index in `all` of the first drain that has not ended. */
  readonly #position: Cell<number>

  constructor(deps: Deps) {
    this.#deps = deps
    this.#position = new Cell(deps.cluster.journal, 0)
  }

  add(nodes: readonly Node[]): void {
    for (const node of nodes) {
      const together = node === nodes[0] ? nodes : [node]
      const drain: Drain = {
        node,
        together,
        state: 'queued',
        remaining: [],
        refusals: new Map(),
        flags: [],
        startedAt: 0,
        endedAt: 0,
      }
      this.#deps.cluster.journal.push(this.all, drain)
    }
  }

  #begin(drain: Drain): void {
    const deps = this.#deps
    const { journal } = deps.cluster
    const pods = drain.node.pods.filter((pod) => !isMirror(pod))
    const toEvict = pods.filter(({ shape }) => !shape.isDaemon)
    const flags = flagsNeededFor(pods)
    for (const node of drain.together) {
      if (deps.cluster.nodesByName.has(node.name)) setCordon(deps, node, true)
    }
    for (const pod of drain.node.pods) deps.workloads.involve(deps.workloads.ownerOf(pod))
    journal.set(drain, 'state', 'running')
    journal.set(drain, 'startedAt', deps.clock.elapsed)
    journal.set(drain, 'flags', flags)
    journal.set(drain, 'remaining', toEvict)
    deps.timeline.record(
      'DrainStarted',
      undefined,
      drain.node,
      flags.length > 0 ? `needs ${flags.join(' ')}` : undefined,
    )
  }

  #end(drain: Drain, state: 'drained' | 'gave-up'): void {
    const deps = this.#deps
    const { journal } = deps.cluster
    journal.set(drain, 'state', state)
    journal.set(drain, 'endedAt', deps.clock.elapsed)
    this.#position.set(this.#position.value + 1)
    if (state === 'drained') deps.timeline.record('Drained', undefined, drain.node)
    else deps.timeline.record('DrainGaveUp', undefined, drain.node, `${plural(drain.remaining.length, 'pod')} left`)
  }

  /** Returns whether the pod was evicted. */
  #tryToEvict(drain: Drain, pod: Pod): boolean {
    const deps = this.#deps
    const earlier = drain.refusals.get(pod)
    if (pod.terminating || earlier?.isFinal) return false
    const refusal = deps.budgets.whyNotEvictable(pod)
    if (refusal && !earlier) deps.timeline.record('EvictionBlocked', pod, drain.node, refusal.reason)
    if (refusal?.reason !== earlier?.reason) deps.cluster.journal.put(drain.refusals, pod, refusal)
    if (refusal) return false
    // The outage of a single replica is permitted, since its budget, if it has one, has just allowed the eviction.
    const { root } = deps.workloads.ownerOf(pod)
    if (root.desired === 1) root.permitOutage()
    deps.pods.terminate(pod, { type: 'Evicted', reason: 'drained', disruption: 'EvictionByEvictionAPI' })
    return true
  }

  run(): boolean {
    const drain = this.all[this.#position.value]
    if (!drain) return false
    const isNew = drain.state === 'queued'
    if (isNew) this.#begin(drain)
    // Uncordoning a node is taken to stop its drain.
    const evicted = drain.node.unschedulable ? drain.remaining.filter((pod) => this.#tryToEvict(drain, pod)) : []
    if (drain.remaining.some((pod) => pod.gone)) {
      const remaining = drain.remaining.filter((pod) => !pod.gone)
      this.#deps.cluster.journal.set(drain, 'remaining', remaining)
    }
    if (drain.remaining.length === 0) this.#end(drain, 'drained')
    else if (!drain.node.unschedulable && drain.remaining.some((pod) => !pod.terminating)) this.#end(drain, 'gave-up')
    return isNew || evicted.length > 0 || drain.state !== 'running'
  }

  /** Gives up on a blocked drain, unless a later step may still unblock it and no other drain is queued. */
  idle(isFinal: boolean): boolean {
    const drain = this.all[this.#position.value]
    if (!drain || (!isFinal && this.#position.value === this.all.length - 1)) return false
    this.#end(drain, 'gave-up')
    return true
  }
}
