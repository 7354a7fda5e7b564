import { own } from '../../../kube/collections.js'
import type { PodSpec, Taint } from '../../../kube/objects/pod.js'
import { satisfiesAll } from '../../../kube/selectors.js'
import { formatTaint, repellingTaints } from '../../../kube/tolerations.js'
import type { TopologyFlavor } from '../topology/request.js'

export interface Flavor extends TopologyFlavor {
  readonly nodeTaints: readonly Taint[]
}

/** Why pods cannot run on a flavor's nodes. Of their selector and affinity, only the keys that it has are read. */
export function nodeMismatch(spec: PodSpec, { name, nodeLabels, nodeTaints, tolerations }: Flavor): string | undefined {
  const [taint] = repellingTaints(nodeTaints, [...(spec.tolerations ?? []), ...tolerations])
  if (taint) return `flavor ${name} has the taint ${formatTaint(taint)}, which the pods do not tolerate`
  for (const [key, value] of Object.entries(nodeLabels)) {
    const wanted = own(spec.nodeSelector, key) ?? value
    if (wanted !== value) return `flavor ${name} has ${key}=${value}, and the pods select ${wanted}`
  }
  const terms = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? []
  const matches = terms.some(({ matchExpressions = [] }) =>
    satisfiesAll(
      matchExpressions.filter(({ key }) => Object.hasOwn(nodeLabels, key)),
      nodeLabels,
    ),
  )
  return matches || terms.length === 0 ? undefined : `flavor ${name} does not match the pods' node affinity`
}
