import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import { groupBy } from '../../kube/collections.js'
import { grow } from '../autoscaling/growth.js'
import { Pool } from '../autoscaling/pool.js'
import { whyNoPoolGrows } from '../autoscaling/refusals.js'
import { noteSignOfAutoscaler } from '../autoscaling/signs.js'
import type { Controller } from '../controller.js'
import { Inbox } from '../inbox.js'
import type { Simulation } from '../simulation.js'

function mayWantNode({ shape: { spec, controller } }: Pod): boolean {
  return !spec.nodeName && !spec.schedulingGates?.length && controller?.kind !== 'DaemonSet'
}

function isWaiting(pod: Pod): boolean {
  return !pod.node && !pod.gone && !pod.nominatedNode
}

/**
 * Adds nodes for Pending pods. How many is decided when they would have booted, by trying, so that a pod which finds
 * room in the meantime gets none.
 */
export class Autoscaler implements Controller {
  readonly added: { name: string; pool: string; at: number }[] = []
  readonly #sim: Simulation
  /** Each with the pods that have waited for as long as its nodes take to boot. */
  readonly #pools = new Map<Pool, Inbox<Pod>>()
  readonly #unseen: Inbox<Pod>
  readonly #waiting: Inbox<Pod>
  readonly #givenUp: Inbox<Pod>
  /** The zones in which a node was deleted after it had failed. */
  readonly #strickenZones = new Set<string | undefined>()
  /** Set while the other controllers run on our behalf. */
  #isTrying = false
  #hasLookedForSigns = false

  constructor(sim: Simulation) {
    const { journal } = sim.cluster
    this.#sim = sim
    this.#unseen = new Inbox(journal)
    this.#waiting = new Inbox(journal)
    this.#givenUp = new Inbox(journal)
  }

  start(): void {
    const sim = this.#sim
    for (const spec of sim.settings.nodePools ?? [])
      this.#pools.set(new Pool(sim, spec), new Inbox(sim.cluster.journal))
    for (const pod of sim.pods.newcomers) this.podCreated(pod)
  }

  /** A zone whose nodes have all failed is taken to be out, so that none can boot there. */
  isDown(zone: string | undefined): boolean {
    const nodes = this.#sim.cluster.nodes.filter((node) => node.zone === zone)
    const hasFailed = nodes.length > 0 || this.#strickenZones.has(zone)
    return zone !== undefined && hasFailed && nodes.every((node) => !node.alive)
  }

  podCreated(pod: Pod): void {
    if (this.#pools.size > 0 && mayWantNode(pod)) this.#unseen.add(pod)
  }

  podChanged(pod: Pod): void {
    if (this.#pools.size > 0 && this.#sim.workloads.ownerOf(pod).root.hindrance?.code === 'no-pool') this.#reconsider()
  }

  objectChanged(): void {
    this.#reconsider()
  }

  nodeChanged(node: Node, opened: boolean): void {
    const { journal, nodesByName } = this.#sim.cluster
    if (!node.alive && !nodesByName.has(node.name)) journal.include(this.#strickenZones, node.zone, true)
    if (!opened || this.#isTrying) return
    for (const pod of this.#waiting.take()) this.#unseen.add(pod)
    this.#reconsider()
  }

  #reconsider(): void {
    for (const pod of this.#givenUp.take()) {
      const { root, journal } = this.#sim.workloads.ownerOf(pod)
      if (root.hindrance?.code === 'no-pool') journal.set(root, 'hindrance', undefined)
      this.#unseen.add(pod)
    }
  }

  #trying<T>(attempt: () => T): T {
    this.#isTrying = true
    const result = attempt()
    this.#isTrying = false
    return result
  }

  #grow(pool: Pool, candidates: Iterable<Pod>): boolean {
    const { cluster, clock } = this.#sim
    const pods = [...candidates].filter(isWaiting)
    if (pods.length === 0) return false
    const nodes = this.#trying(() => grow(pool, { pods: pods.length, shortfall: () => pods.filter(isWaiting).length }))
    for (const { name } of nodes) cluster.journal.push(this.added, { name, pool: pool.spec.name, at: clock.elapsed })
    return nodes.length > 0
  }

  run(): boolean {
    if (this.#pools.size === 0 || this.#isTrying) return false
    const pending = [...this.#unseen.take()].filter((pod) => !pod.node && !pod.gone)
    for (const pod of pending) this.#waiting.add(pod)
    for (const [{ spec }, overdue] of pending.length > 0 ? this.#pools : []) {
      this.#sim.clock.after(spec.bootTime, () => {
        for (const pod of pending) overdue.add(pod)
      })
    }
    return [...this.#pools].some(([pool, overdue]) => this.#grow(pool, overdue.take()))
  }

  /** A last try for the pods that still wait, since one pool's nodes may have opened the way for another's. */
  idle(): boolean {
    if (this.#pools.size === 0) this.#lookForSigns()
    const pods = [...this.#waiting.take()].filter(isWaiting)
    if (pods.length === 0) return false
    const hasGrown = [...this.#pools.keys()].some((pool) => this.#grow(pool, pods))
    for (const pod of pods) (hasGrown ? this.#waiting : this.#givenUp).add(pod)
    if (!hasGrown) this.#explain(pods)
    return hasGrown
  }

  #lookForSigns(): void {
    if (this.#hasLookedForSigns || !this.#sim.pods.newcomers.some((pod) => isWaiting(pod) && mayWantNode(pod))) return
    this.#hasLookedForSigns = true
    noteSignOfAutoscaler(this.#sim.cluster)
  }

  #explain(pods: readonly Pod[]): void {
    const sim = this.#sim
    const stuck = [...groupBy(pods, (pod) => sim.workloads.ownerOf(pod).root)].filter(
      ([{ hindrance }, [first]]) => !hindrance && !sim.whyPending(first as Pod).uncertain,
    )
    if (stuck.length === 0) return
    const groups = stuck.map(([, group]) => group)
    const messages = this.#trying(() => whyNoPoolGrows([...this.#pools.keys()], groups))
    for (const [position, [workload]] of stuck.entries())
      workload.journal.set(workload, 'hindrance', { code: 'no-pool', message: messages[position] ?? '' })
  }
}
