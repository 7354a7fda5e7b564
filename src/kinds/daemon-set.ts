import type { DaemonSetObject } from '../kube/objects/workloads.js'
import { daemonSet } from '../kube/objects/workloads.js'
import { struct } from '../kube/validation/layout.js'
import { controlled, surgingStrategy, withSpecAndStatus } from '../kube/validation/layouts/objects.js'
import { isZero } from '../kube/validation/strategies.js'
import { checkSelectorKept } from '../kube/validation/updates.js'
import { checkDaemonSet } from '../kube/validation/workloads.js'
import { ownerRisk } from '../questions/doubts/forbidden-kinds.js'
import type { KindDefinition } from '../questions/integration.js'
import { selectsPod } from '../simulation/controllers/adoption.js'
import type { GuessedOwner } from '../simulation/integration.js'
import { DaemonSet } from '../simulation/workloads/daemon-set.js'

const layout = withSpecAndStatus(
  struct({ int32: 'minReadySeconds revisionHistoryLimit' }, { ...controlled, updateStrategy: surgingStrategy }),
)

/** Drops the node affinity from an inferred template, since the controller pins each pod to its node with it. */
function withoutNodeAffinity(guess: GuessedOwner): DaemonSetObject {
  const { template } = guess.spec
  const spec = { ...template.spec, affinity: { ...template.spec?.affinity, nodeAffinity: undefined } }
  return { ...guess, spec: { ...guess.spec, template: { ...template, spec } } }
}

export const DAEMON_SET: KindDefinition<'DaemonSet'> = {
  id: 'DaemonSet',
  group: 'apps',
  kind: 'DaemonSet',
  plural: 'daemonsets',
  shortNames: ['ds'],
  namespaced: true,
  schema: daemonSet,
  podSets: () => [{ path: ['spec', 'template'] }],
  isPerNode: true,
  layout: () => layout,
  validate: checkDaemonSet,
  validateUpdate: checkSelectorKept,
  controller: (deps, entry) => new DaemonSet(deps, entry),
  inferFromPods: withoutNodeAffinity,
  adopts: ({ spec }, pod) => selectsPod(spec.selector, pod),
  whenForbidden: { ...ownerRisk('DaemonSet'), changesInDoubt: ['DaemonSet', 'Node'] },
  whyRolloutOnlySurges({ object }) {
    const { type, rollingUpdate: { maxSurge = 0 } = {} } = object.spec.updateStrategy ?? {}
    if (type === 'OnDelete' || isZero(maxSurge)) return undefined
    return { reason: 'maxSurge starts it beside the old one', advice: 'set maxUnavailable: 1 and maxSurge: 0' }
  },
  rollingUpdate: () => ({ path: ['spec', 'updateStrategy', 'rollingUpdate'], maxSurge: 0, maxUnavailable: 1 }),
}
