import { JournalledList } from '../../cluster/journalled.js'
import type { Node } from '../../cluster/node.js'
import { groupBy } from '../../kube/collections.js'
import type { NodeObject } from '../../kube/objects/node.js'
import type { ControlPlane } from '../control-plane.js'
import { addNodesLike, unusedNodeNames } from '../node-copies.js'
import { updateNodeSpec } from '../node-edits.js'

type Deps = Pick<ControlPlane, 'cluster' | 'clock' | 'api' | 'loop'>

/** A node that a node source has added. `pool` is the source's name, and `at` is seconds from the start. */
export interface LaunchedNode {
  readonly name: string
  readonly pool: string
  readonly at: number
}

/** Adds the nodes that a node source asks for, and remembers them. */
export class NodeLauncher {
  /** Every node that was launched, including those deleted since. */
  readonly launched: JournalledList<LaunchedNode>
  readonly #deps: Deps

  constructor(deps: Deps) {
    this.#deps = deps
    this.launched = new JournalledList(deps.cluster.journal)
  }

  /** Adds a copy of each template, and lets the controllers and schedulers make use of them. */
  launch(pool: string, templates: readonly NodeObject[]): Node[] {
    const { cluster, clock, api, loop } = this.#deps
    const names = unusedNodeNames(cluster, `${pool}-new`)
    const nodes = [...groupBy(templates, (template) => template)].flatMap(([template, copies]) =>
      addNodesLike(
        this.#deps,
        template,
        copies.map(() => names.next().value),
      ),
    )
    for (const { name } of nodes) this.launched.push({ name, pool, at: clock.elapsed })
    // Cordon the nodes at first, so that DaemonSet pods, which tolerate that, are placed before older Pending pods.
    for (const unschedulable of [true, false]) {
      for (const node of nodes) updateNodeSpec(api, node, { unschedulable })
      loop.settleInstant()
    }
    return nodes
  }
}
