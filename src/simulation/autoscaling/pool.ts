import { Node } from '../../cluster/node.js'
import { groupBy } from '../../kube/collections.js'
import type { NodeObject } from '../../kube/objects/node.js'
import { formatRequirements, satisfiesAll } from '../../kube/selectors.js'
import { InputError } from '../../kube/source.js'
import { addNodesLike, unusedNodeNames } from '../node-copies.js'
import type { NodePool } from '../node-pools.js'
import type { Simulation } from '../simulation.js'

/** What a pool's new nodes in one zone are copies of. */
export interface NodeTemplate {
  readonly zone: string | undefined
  readonly template: NodeObject
}

/** A node pool in one simulation. */
export class Pool {
  readonly sim: Simulation
  readonly spec: NodePool
  readonly #templates: readonly NodeTemplate[]
  /** Deleted ones stay in the list. */
  readonly #members: Node[]

  constructor(sim: Simulation, spec: NodePool) {
    const { like, templates, place } = spec
    this.sim = sim
    this.spec = spec
    this.#members = like ? sim.cluster.nodes.filter((node) => satisfiesAll(like, node.labels)) : []
    const models = this.#members.length > 0 ? this.#members : templates.map((template) => new Node(template))
    if (models.length === 0) {
      const problem = `no node has the labels ${formatRequirements(like ?? [])}. A pool that may be empty needs a template too`
      throw new InputError(problem, place?.source, [...(place?.path ?? []), 'like'])
    }
    // A taint that was put on one node for maintenance is no trait of its pool.
    this.#templates = [...groupBy(models, (node) => node.zone)].map(([zone, nodes]) => ({
      zone,
      template: nodes.reduce((a, b) => (b.taints.length < a.taints.length ? b : a)).object,
    }))
  }

  get #present(): Node[] {
    return this.#members.filter((node) => this.sim.cluster.nodesByName.get(node.name) === node)
  }

  /** How many more nodes it may have. A dead node counts until it is deleted. */
  get room(): number {
    return Math.max(0, this.spec.maxSize - this.#present.length)
  }

  /** Of the zones that are up, the one in which the pool is smallest first. */
  get templates(): NodeTemplate[] {
    const byZone = groupBy(this.#present, (node) => node.zone)
    const sizeOf = ({ zone }: NodeTemplate) => byZone.get(zone)?.length ?? 0
    return this.#templates.filter(({ zone }) => !this.sim.autoscaler.isDown(zone)).sort((a, b) => sizeOf(a) - sizeOf(b))
  }

  /** Adds one node for each entry, and lets the controllers and schedulers make use of them. */
  boot(order: readonly NodeTemplate[]): Node[] {
    const { sim } = this
    const { cluster } = sim
    const names = unusedNodeNames(sim, `${this.spec.name}-new`)
    const nodes = [...groupBy(order, (each) => each.template)].flatMap(([template, copies]) =>
      addNodesLike(
        sim,
        template,
        copies.map(() => names.next().value),
      ),
    )
    // Daemons tolerate a cordon, so this has them take their share before the pods that have waited longer.
    for (const node of nodes) {
      cluster.journal.push(this.#members, node)
      cluster.setTaints(node, node.taints, true)
    }
    sim.settleInstant()
    for (const node of nodes) {
      cluster.setTaints(node, node.taints, false)
      sim.nodeChanged(node, true)
    }
    sim.settleInstant()
    return nodes
  }
}
