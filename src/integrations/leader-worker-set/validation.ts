import { own } from '../../kube/collections.js'
import type { Field } from '../../kube/validation/field.js'
import { checkTemplate } from '../../kube/validation/pod.js'
import { checkShare } from '../../kube/validation/strategies.js'
import { checkKept } from '../../kube/validation/updates.js'
import { type LeaderWorkerSetObject, SUBGROUP_EXCLUSIVE_ANNOTATION, sizeOf } from './objects.js'
import { limitsOf } from './rolling-update.js'

const RESTART_POLICIES = ['RecreateGroupOnPodRestart', 'RecreateGroupAfterStart', 'None', 'Default']
const SUBGROUP_SIZE = ['spec', 'leaderWorkerTemplate', 'subGroupPolicy', 'subGroupSize']

function checkSubgroups(object: LeaderWorkerSetObject, root: Field): void {
  const policy = object.spec.leaderWorkerTemplate.subGroupPolicy
  if (!policy) {
    if (own(object.metadata.annotations, SUBGROUP_EXCLUSIVE_ANNOTATION) !== undefined)
      root.at('metadata', 'annotations', SUBGROUP_EXCLUSIVE_ANNOTATION).refuse('needs a subGroupPolicy')
    return
  }
  const { subGroupSize = 0, subGroupPolicyType } = policy
  const [size, field] = [sizeOf(object), root.at(...SUBGROUP_SIZE)]
  field.between(subGroupSize, 1, Math.max(1, size))
  const totals = subGroupPolicyType === 'LeaderExcluded' ? [size - 1] : [size, size - 1]
  if (subGroupSize > 0 && totals.every((total) => total % subGroupSize !== 0))
    field.refuse(`must divide ${totals.join(' or ')}`)
}

function checkStrategy(object: LeaderWorkerSetObject, field: Field): void {
  const { type, rollingUpdateConfiguration: written } = object.spec.rolloutStrategy ?? {}
  const at = field.at('rollingUpdateConfiguration')
  field.at('type').oneOf(type, ['RollingUpdate'])
  at.at('partition').between(written?.partition, 0)
  checkShare(written?.maxUnavailable, at.at('maxUnavailable'))
  checkShare(written?.maxSurge, at.at('maxSurge'))
  const { replicas, maxSurge, maxUnavailable } = limitsOf(object)
  if (replicas > 0 && maxSurge === 0 && maxUnavailable === 0)
    at.at('maxUnavailable').refuse('cannot come to 0 while maxSurge does')
}

export function checkLeaderWorkerSet(object: LeaderWorkerSetObject, root: Field): void {
  const { replicas, startupPolicy, leaderWorkerTemplate: group } = object.spec
  const [field, at] = [root.at('spec'), root.at('spec', 'leaderWorkerTemplate')]
  field.at('replicas').between(replicas, 0)
  field.at('startupPolicy').oneOf(startupPolicy, ['LeaderCreated', 'LeaderReady'])
  at.at('size').between(group.size, 1)
  at.at('restartPolicy').oneOf(group.restartPolicy, RESTART_POLICIES)
  checkStrategy(object, field.at('rolloutStrategy'))
  checkSubgroups(object, root)
  // The webhook accepts any template. What is wrong with one keeps its StatefulSet or its pods from being made.
  for (const name of ['leaderTemplate', 'workerTemplate'] as const) {
    const [template, ofPods] = [group[name], at.at(name).checkedIf(false)]
    if (!template || (name === 'workerTemplate' && group.leaderTemplate && sizeOf(object) === 1)) continue
    checkTemplate(template, ofPods)
    ofPods.at('spec', 'restartPolicy').oneOf(template.spec?.restartPolicy, ['Always'])
  }
}

export function checkLeaderWorkerSetUpdate(
  stored: LeaderWorkerSetObject,
  applied: LeaderWorkerSetObject,
  root: Field,
): void {
  const [was, now] = [stored, applied].map(({ spec }) => spec.leaderWorkerTemplate.subGroupPolicy?.subGroupSize)
  checkKept(was, now, root.at(...SUBGROUP_SIZE))
}
