import type { PodShape, ShapeFields } from '../../cluster/pod-shape.js'
import { own } from '../../kube/collections.js'
import {
  isExclusiveRule,
  withExclusiveTerms,
  withoutExclusiveTerms,
} from '../../simulation/admission/exclusive-terms.js'
import type { PodMutator } from '../../simulation/admission/pod-mutator.js'
import { ADMITTED } from '../../simulation/admission/ruling.js'
import { EXCLUSIVE_ANNOTATION, JOB_KEY_LABEL, NODE_SELECTOR_ANNOTATION, PRIORITY_LABEL } from './objects.js'

// What JobSet's pod webhook does. With exclusive placement, pod 0 of a Job leads: it takes a domain, and the rest follow.

/** The topology key of the domain that the pod's Job has to itself, if the webhook sees to that. */
export function exclusiveKeyOf({ annotations }: Pick<ShapeFields, 'annotations'>): string | undefined {
  return own(annotations, NODE_SELECTOR_ANNOTATION) === undefined ? own(annotations, EXCLUSIVE_ANNOTATION) : undefined
}

export function withPriorityLabel(shape: PodShape): PodShape {
  if (own(shape.annotations, NODE_SELECTOR_ANNOTATION) !== undefined) return shape
  return shape.with({ labels: { ...shape.labels, [PRIORITY_LABEL]: String(shape.priority) } })
}

/** `written` is the domain that the template itself asks for, if any. */
export function asLeader(shape: PodShape, topologyKey: string, written: string | undefined): PodShape {
  const { [topologyKey]: _followed, ...others } = shape.spec.nodeSelector ?? {}
  const nodeSelector = written === undefined ? others : { ...others, [topologyKey]: written }
  const spec = withExclusiveTerms(withoutExclusiveTerms({ ...shape.spec, nodeSelector }, [JOB_KEY_LABEL]), {
    key: JOB_KEY_LABEL,
    value: own(shape.labels, JOB_KEY_LABEL) ?? '',
    topologyKey,
    rivals: [{ key: PRIORITY_LABEL, operator: 'In', values: [String(shape.priority)] }],
    inAllNamespaces: true,
  })
  return shape.with({ spec })
}

export function asFollower(shape: PodShape, topologyKey: string, domain: string): PodShape {
  const nodeSelector = { ...shape.spec.nodeSelector, [topologyKey]: domain }
  return shape.with({ spec: { ...withoutExclusiveTerms(shape.spec, [JOB_KEY_LABEL]), nodeSelector } })
}

/** Keeps what the webhook did to running pods from being taken for another's. The JobSet does it to new ones. */
export const POD_WEBHOOK: PodMutator = {
  isWebhook: (_name, configuration) => /jobset.*mutating-webhook-configuration$/.test(configuration),
  mutate: () => ADMITTED,
  withoutOwnChanges(mutation, pod) {
    if (own(mutation.labels, PRIORITY_LABEL) === undefined && exclusiveKeyOf(pod) === undefined) return mutation
    const { [PRIORITY_LABEL]: _priority, ...labels } = mutation.labels
    const rules = mutation.rules.filter((rule) => !isExclusiveRule(rule, [JOB_KEY_LABEL], exclusiveKeyOf(pod)))
    return { ...mutation, labels, rules }
  },
}
