import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import { groupBy, sumOf } from '../../kube/collections.js'
import type { Caveat } from '../../kube/notes.js'
import { type ScaleUpCandidate, ScaleUpCandidates } from '../autoscaling/candidates.js'
import { grow } from '../autoscaling/growth.js'
import { Pool } from '../autoscaling/pool.js'
import { whyNoPoolGrows } from '../autoscaling/refusals.js'
import { Waves } from '../autoscaling/waves.js'
import type { Controller } from '../controller.js'
import type { Simulation } from '../simulation.js'

const UNADMITTED_GANG: Caveat = {
  code: 'autoscaler-and-gang',
  message:
    'Volcano makes no pods for a job until it has admitted it, and an autoscaler that only watches pods adds no ' +
    'node for it. The new nodes here take one that does: if yours does not, add them first.',
}

/**
 * Adds nodes for Pending pods. How many is decided when they would have booted, by trying, so that a pod which finds
 * room in the meantime gets none.
 */
export class Autoscaler implements Controller {
  readonly added: { name: string; pool: string; at: number }[] = []
  readonly #sim: Simulation
  readonly #candidates: ScaleUpCandidates
  readonly #pools = new Map<Pool, Waves>()
  /** The zones that have failed as a whole, and so stay out when their dead nodes are deleted. */
  readonly #strickenZones = new Set<string | undefined>()
  /** Set while the other controllers run on our behalf. */
  #isTrying = false

  constructor(sim: Simulation) {
    this.#sim = sim
    this.#candidates = new ScaleUpCandidates(sim)
  }

  start(): void {
    const sim = this.#sim
    for (const spec of sim.settings.nodePools ?? []) this.#pools.set(new Pool(sim, spec), new Waves(sim, spec.bootTime))
    for (const pod of sim.pods.newcomers) this.podCreated(pod)
  }

  zoneFailed(zone: string | undefined): void {
    this.#sim.cluster.journal.include(this.#strickenZones, zone, true)
  }

  /** No node can boot in a zone whose nodes have all failed. One dead node alone says nothing about its zone. */
  isDown(zone: string | undefined, deletedNodes = 0): boolean {
    const nodes = this.#sim.cluster.nodes.filter((node) => node.zone === zone)
    const isAboutZone = nodes.length + deletedNodes > 1 || this.#strickenZones.has(zone)
    return zone !== undefined && isAboutZone && nodes.every((node) => !node.alive)
  }

  podCreated(pod: Pod): void {
    if (this.#pools.size > 0) this.#candidates.enrol(pod)
  }

  podChanged(pod: Pod): void {
    if (this.#pools.size > 0 && this.#sim.workloads.ownerOf(pod).root.ownProblem?.code === 'no-pool')
      this.#candidates.recall()
  }

  objectChanged(): void {
    this.#candidates.recall()
  }

  nodeChanged(node: Node, opened: boolean): void {
    const isDeleted = !this.#sim.cluster.nodesByName.has(node.name)
    if (isDeleted && !node.alive && this.isDown(node.zone, 1)) this.zoneFailed(node.zone)
    if (isDeleted) this.#startOver()
    if (opened) this.#candidates.recall()
  }

  #startOver(): void {
    for (const waves of this.#pools.values()) waves.forgive()
    this.#candidates.renew()
  }

  #trying<T>(attempt: () => T): T {
    this.#isTrying = true
    try {
      return attempt()
    } finally {
      this.#isTrying = false
    }
  }

  #grow(pool: Pool, candidates: readonly ScaleUpCandidate[]): boolean {
    const { cluster, clock } = this.#sim
    const shortfall = () => sumOf(candidates, (candidate) => candidate.lacks())
    if (shortfall() === 0) return false
    const nodes = this.#trying(() => grow(pool, { pods: shortfall(), shortfall }))
    for (const { name } of nodes) cluster.journal.push(this.added, { name, pool: pool.spec.name, at: clock.elapsed })
    for (const { pod, workload } of nodes.length > 0 ? candidates : [])
      if (!pod) this.#sim.doubt(UNADMITTED_GANG, workload)
    return nodes.length > 0
  }

  run(): boolean {
    if (this.#pools.size === 0 || this.#isTrying) return false
    const arrivals = this.#candidates.takeArrivals()
    for (const waves of this.#pools.values()) waves.schedule(arrivals)
    return [...this.#pools].some(([pool, waves]) => waves.run((due) => this.#grow(pool, due)))
  }

  /** A last try for those who still wait, since one pool's nodes may have opened the way for another's. */
  idle(): boolean {
    const { waiting } = this.#candidates
    if ([...this.#pools.keys()].some((pool) => this.#grow(pool, waiting))) return true
    this.#explain(waiting)
    this.#candidates.giveUp()
    for (const waves of this.#pools.values()) waves.forgive()
    return false
  }

  #explain(waiting: readonly ScaleUpCandidate[]): void {
    const stuck = [...groupBy(waiting, ({ workload }) => workload)].filter(
      ([{ ownProblem }, [first]]) => !ownProblem && !(first?.pod && this.#sim.whyPending(first.pod).caveat),
    )
    if (stuck.length === 0) return
    const groups = stuck.map(([, group]) => group)
    const messages = this.#trying(() => whyNoPoolGrows([...this.#pools.keys()], groups))
    for (const [position, [workload]] of stuck.entries()) {
      const message = messages[position]
      if (message) workload.journal.set(workload, 'ownProblem', { code: 'no-pool', message })
    }
  }
}
