import { CODES_OF_RULES, DISABLE_ANNOTATION, type Finding } from '../../questions/check/findings.js'

/** For each code, why it matters and what to do, for readers who see a finding away from docs/check.md. */
export const EXPLANATIONS: Record<Finding['code'], { readonly why: string; readonly fix: string }> = {
  refused: {
    why: "The API server, or Volcano's webhook, refuses this object under strict field validation, so it cannot be applied.",
    fix: 'Correct the field that the message names.',
  },
  'immutable-field': {
    why: 'The object exists in the cluster, and an update may not change this field.',
    fix: 'Keep the stored value, or delete the object and create it again.',
  },
  'needs-later-release': {
    why: 'The field or API version came with a later release of Kubernetes, and may also need a feature gate.',
    fix: 'Remove it, unless the cluster runs the release that the message names.',
  },
  'dropped-field': {
    why: "The field's feature gate is off in the cluster's release, so the API server does not store it and it has no effect.",
    fix: 'Remove it, or upgrade the cluster. If the gate is on there, say so with --feature-gates.',
  },
  'pods-refused': {
    why: 'The API server validates a pod after defaults that it does not give a template, so this workload never gets a pod.',
    fix: 'Correct the template. The usual cause is a key in both `labelSelector` and `matchLabelKeys`.',
  },
  'wildcard-toleration': {
    why: 'The pods can land on cordoned and control-plane nodes, and are not moved off a node that has failed.',
    fix: 'Name the taints that the pods should tolerate.',
  },
  'shadowed-toleration': {
    why: 'For a NoExecute taint the first matching toleration decides how long a pod stays, and an earlier one matches all that this one does.',
    fix: 'Put the narrower toleration first.',
  },
  'device-toleration-empty-key': {
    why: 'With an empty key and Equal, a device toleration matches every taint that has its value.',
    fix: 'Add the key, or write `operator: Exists`.',
  },
  'device-toleration-idle-seconds': {
    why: 'The seconds of a toleration count only with the effect NoExecute, and are otherwise ignored.',
    fix: 'Write `effect: NoExecute`, or remove `tolerationSeconds`.',
  },
  'device-toleration-without-effect': {
    why: 'An empty effect is documented to match every effect, but Kubernetes 1.34 evicts such pods on a NoExecute taint.',
    fix: 'Write one toleration for each effect.',
  },
  'taint-rule-selects-all': {
    why: 'An empty selector matches every device, so the rule evicts every pod that uses one and does not tolerate the taint.',
    fix: 'Name a driver, pool or device in `deviceSelector`.',
  },
  'taint-rule-selects-nothing': {
    why: 'A rule without a selector is documented to taint no device, but Kubernetes 1.34 taints every one.',
    fix: 'Name a driver, pool or device in `deviceSelector`.',
  },
  'spread-misses-own-pods': {
    why: 'A spread constraint counts the pods that its selector matches. It leaves out these pods, so they may all land in one domain.',
    fix: 'Use the labels of the pod template in `labelSelector`.',
  },
  'anti-affinity-misses-own-pods': {
    why: 'The term selects no pod of the input, so its label is probably stale or misspelt.',
    fix: 'Correct the label. If it selects pods from elsewhere, give the cluster with `-c`.',
  },
  'anti-affinity-stalls-rollout': {
    why: 'A new pod must keep away from the old ones, and no old pod may leave first. The rollout finishes only while a node or zone is spare.',
    fix: 'Set `maxUnavailable: 1`, or add `matchLabelKeys: [pod-template-hash]` to the term.',
  },
  'namespace-selector-selects-all': {
    why: 'When Kubernetes 1.34 places the pod, a selector with only NotIn and DoesNotExist selects every namespace.',
    fix: 'Add `kubernetes.io/metadata.name` with `Exists` to the selector.',
  },
  'budget-allows-no-eviction': {
    why: 'The budget lets none of its pods be evicted, so every drain of their nodes blocks.',
    fix: 'Use `maxUnavailable: 1`, or add a replica.',
  },
  'volcano-limit-only': {
    why: "Volcano sums a Job's minimum from requests alone, so it admits the Job even if none of this resource is left.",
    fix: 'Repeat the resource under `requests`.',
  },
  'unmatched-toleration': {
    why: 'No node has a taint that this toleration matches. A node pool that is scaled to zero is not seen.',
    fix: 'Correct the key, value or effect, or remove the toleration.',
  },
  'unmatched-node-label': {
    why: 'No node has a label that the pods ask for. A node pool that is scaled to zero is not seen.',
    fix: 'Correct the label, or give it to the nodes.',
  },
  'unmatched-pod-label': {
    why: 'Required pod affinity selects no pod and no workload, in the cluster or in the files, so the pods stay Pending.',
    fix: 'Correct the selector, or apply the workload that it selects.',
  },
  'unmatched-topology-key': {
    why: 'No node has the label that the topology key names, so required rules keep the pods Pending and others have no effect.',
    fix: 'Correct `topologyKey`, or give the label to the nodes.',
  },
  'running-past-max-skew': {
    why: 'The scheduler checks spread only when it places a pod. A scale-down, an outage or a new zone has left these pods uneven, so losing the fullest domain takes more of them than was meant.',
    fix: 'Evict the pods that the message names, and their replacements even it out.',
  },
  'running-against-anti-affinity': {
    why: 'The scheduler checks anti-affinity only when it places a pod. A changed label, or a pod that bypassed the scheduler, has left these pods beside those that they should avoid.',
    fix: 'Evict the pods that the message names, and their replacements go elsewhere.',
  },
}

export function helpFor(code: Finding['code'], severity: Finding['severity']): string {
  const { fix } = EXPLANATIONS[code]
  if (severity === 'error') return fix
  // The annotations of a cluster's objects are not read.
  if (Object.values(CODES_OF_RULES).some((each) => each === code))
    return `${fix} If it is meant, pass \`--disable ${code}\`.`
  return `${fix} If it is meant, annotate the object with \`${DISABLE_ANNOTATION}: ${code}\`.`
}
