import type { Cluster } from '../../cluster/cluster.js'
import type { Caveat } from '../../kube/notes.js'

// Detects whether the real cluster runs a node autoscaler.

const IMAGE = /(?:^|\/)(cluster-autoscaler|karpenter)(?:[/:@]|$)/
const NODE_MARK = /^(karpenter)\.sh\/|cluster-autoscaler\.kubernetes\.io\/|ClusterAutoscaler$/

function nameFor(found: string | undefined): string {
  return found === 'karpenter' ? 'Karpenter' : 'cluster-autoscaler'
}

/** The node autoscaler that the cluster seems to run, with the evidence for it. */
function signOfAutoscaler({ nodes, shapes, objects }: Cluster): string | undefined {
  for (const { spec, namespace, pods } of shapes.all) {
    const found = spec.containers?.map(({ image = '' }) => IMAGE.exec(image)?.[1]).find(Boolean)
    if (found && pods.size > 0) return `${nameFor(found)} (a pod in ${namespace})`
  }
  for (const { name, labels, taints } of nodes) {
    const mark = [...Object.keys(labels), ...taints.map(({ key }) => key)].find((key) => NODE_MARK.test(key))
    if (mark) return `${nameFor(NODE_MARK.exec(mark)?.[1])} (${mark} on node ${name})`
  }
  const status = objects.get('ConfigMap', 'cluster-autoscaler-status', 'kube-system')
  return status && 'cluster-autoscaler (its ConfigMap in kube-system)'
}

/** A caveat if the cluster seems to run an autoscaler. For a question with a Pending pod and no node pools. */
export function autoscalerCaveat(cluster: Cluster): Caveat | undefined {
  const sign = signOfAutoscaler(cluster)
  if (!sign) return undefined
  const message =
    `The cluster seems to run ${sign}, so Pending may only mean that a node is coming. ` +
    'To count on new nodes, describe their pools to plan, simulate or survive with --node-pools.'
  return { code: 'autoscaler', message }
}
