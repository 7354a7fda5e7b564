import type { Pod } from '../../cluster/pod.js'
import { distinct } from '../../kube/collections.js'
import { listSome } from '../../kube/wording.js'

/** Why some of these pods, which return under their own names, are not replaced. */
export function whyStuckOnDeadNodes(all: readonly Pod[]): string | undefined {
  const stuck = all.filter((pod) => pod.terminating && !pod.node?.alive)
  if (stuck.length === 0) return undefined
  const pods = listSome(stuck.map(({ name }) => name))
  const nodes = distinct(stuck.map(({ node }) => node?.name ?? ''))
  const [stay, are] = stuck.length > 1 ? ['stay', 'are'] : ['stays', 'is']
  const until = `until ${nodes.length > 1 ? 'those nodes are' : 'that node is'} deleted or tainted out-of-service`
  return `${pods} ${stay} Terminating on dead ${listSome(nodes)}, and ${are} not replaced ${until}.`
}
