import type { PodShape } from '../../cluster/pod-shape.js'
import { own } from '../../kube/collections.js'
import type { Labels } from '../../kube/objects/meta.js'
import type { PodSpec } from '../../kube/objects/pod.js'
import { REQUIRED } from '../../kube/well-known.js'
import {
  isExclusiveRule,
  withExclusiveTerms,
  withoutExclusiveTerms,
} from '../../simulation/admission/exclusive-terms.js'
import type { PodMutator } from '../../simulation/admission/pod-mutator.js'
import { ADMITTED } from '../../simulation/admission/ruling.js'
import {
  EXCLUSIVE_ANNOTATION,
  GROUP_KEY_LABEL,
  NAME_LABEL,
  PREFIX,
  SIZE_ANNOTATION,
  SUBGROUP_EXCLUSIVE_ANNOTATION,
  SUBGROUP_KEY_LABEL,
  SUBGROUP_SIZE_ANNOTATION,
  SUBGROUP_TYPE_ANNOTATION,
} from './objects.js'

// What LeaderWorkerSet's pod webhook does. It goes by the annotations that the controller puts into the templates.

const KEY_LABELS = [GROUP_KEY_LABEL, SUBGROUP_KEY_LABEL]

/** The subgroup of a group's pod, if it is in one. The leader has index 0. */
export function subgroupOf(annotations: Labels | undefined, index: number): number | undefined {
  const subgroupSize = Number(own(annotations, SUBGROUP_SIZE_ANNOTATION))
  if (!(subgroupSize > 0)) return undefined
  if (index === 0) return own(annotations, SUBGROUP_TYPE_ANNOTATION) === 'LeaderExcluded' ? undefined : 0
  // If the workers alone fill the subgroups, the leader comes on top of the first.
  const isLeaderExtra = (Number(own(annotations, SIZE_ANNOTATION)) - 1) % subgroupSize === 0
  return Math.floor((index - Number(isLeaderExtra)) / subgroupSize)
}

/** The webhook leaves a pod alone that has both an affinity and an anti-affinity for the topology. */
function hasOwnTerms({ affinity }: PodSpec, topologyKey: string): boolean {
  const sides = [affinity?.podAffinity, affinity?.podAntiAffinity]
  return sides.every((side) => side?.[REQUIRED]?.some((term) => term.topologyKey === topologyKey))
}

/** A pod that has its labels, with the terms that keep its group and its subgroup in domains of their own. */
export function withExclusivePlacement(shape: PodShape, isLeader: boolean): PodShape {
  const asked: [key: string, annotation: string][] = [[SUBGROUP_KEY_LABEL, SUBGROUP_EXCLUSIVE_ANNOTATION]]
  // Workers follow their leader by a node selector.
  if (isLeader) asked.unshift([GROUP_KEY_LABEL, EXCLUSIVE_ANNOTATION])
  const spec = asked.reduce(
    (so, [key, annotation]) => {
      const [value, topologyKey] = [own(shape.labels, key), own(shape.annotations, annotation)]
      return value && topologyKey && !hasOwnTerms(so, topologyKey)
        ? withExclusiveTerms(so, { key, value, topologyKey })
        : so
    },
    withoutExclusiveTerms(shape.spec, KEY_LABELS),
  )
  return spec === shape.spec ? shape : shape.with({ spec })
}

/** Keeps what the webhook did to running pods from being taken for another's. The LeaderWorkerSet does it to new ones. */
export const POD_WEBHOOK: PodMutator = {
  isWebhook: (_name, configuration) => /(lws|leader-?worker-?set).*mutating-webhook-configuration$/.test(configuration),
  mutate: () => ADMITTED,
  withoutOwnChanges(mutation, pod) {
    if (own(pod.labels, NAME_LABEL) === undefined) return mutation
    const labels = Object.fromEntries(Object.entries(mutation.labels).filter(([key]) => !key.startsWith(PREFIX)))
    const topologyKey = own(pod.annotations, EXCLUSIVE_ANNOTATION)
    return {
      ...mutation,
      labels,
      rules: mutation.rules.filter((rule) => !isExclusiveRule(rule, KEY_LABELS, topologyKey)),
    }
  },
}
