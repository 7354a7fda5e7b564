import { own } from '../collections.js'
import type { ObjectOf, Resource } from '../kinds.js'
import type { LabelSelector } from '../objects/meta.js'
import type { PodTemplate } from '../objects/pod.js'
import { toUnits } from '../quantity.js'
import { formatRequirements, requirementsOf } from '../selectors.js'
import { specDigest } from '../spec-digest.js'
import { withVolcanoDefaults } from '../volcano-defaults.js'
import { HELM_HOOK_ANNOTATION, SPEC_DIGEST_ANNOTATION } from '../well-known.js'
import type { Field } from './field.js'

const RECREATE = 'delete the object and create it again'

/** A field that the applied object leaves out keeps its stored value, and so does not change. */
function checkKept(stored: string | number | undefined, applied: string | number | undefined, field: Field): void {
  if (applied !== undefined && applied !== stored) {
    field.refuse(`cannot change from ${stored || 'nothing'} to ${applied || 'nothing'}; ${RECREATE}`)
  }
}

function checkSelectorKept(stored: LabelSelector | undefined, applied: LabelSelector | undefined, root: Field): void {
  if (!stored || !applied) return
  const spelt = (selector: LabelSelector) => formatRequirements(requirementsOf(selector))
  checkKept(spelt(stored), spelt(applied), root.at('spec', 'selector'))
}

function digestOf(template: PodTemplate | undefined): string | undefined {
  return own(template?.metadata?.annotations, SPEC_DIGEST_ANNOTATION)
}

function checkStatefulSet(
  { spec: was }: ObjectOf<'StatefulSet'>,
  { spec }: ObjectOf<'StatefulSet'>,
  root: Field,
): void {
  const field = root.at('spec')
  const claims = ({ volumeClaimTemplates = [] }: typeof spec) =>
    volumeClaimTemplates.map((claim) => claim.metadata?.name).join(', ')
  checkSelectorKept(was.selector, spec.selector, root)
  checkKept(was.serviceName ?? '', spec.serviceName, field.at('serviceName'))
  checkKept(was.podManagementPolicy ?? 'OrderedReady', spec.podManagementPolicy, field.at('podManagementPolicy'))
  checkKept(claims(was), spec.volumeClaimTemplates && claims(spec), field.at('volumeClaimTemplates'))
  if (claims(was) !== claims(spec)) return
  for (const [position, claim] of spec.volumeClaimTemplates?.entries() ?? []) {
    const [before, now] = [was.volumeClaimTemplates?.[position], claim].map(
      (it) => it?.spec?.resources?.requests?.storage,
    )
    if (before !== undefined && now !== undefined && toUnits(before) !== toUnits(now)) {
      checkKept(before, now, field.at('volumeClaimTemplates', position, 'spec', 'resources', 'requests', 'storage'))
    }
  }
}

function checkJob({ spec: was }: ObjectOf<'Job'>, { spec }: ObjectOf<'Job'>, root: Field): void {
  const field = root.at('spec')
  checkKept(was.completionMode ?? 'NonIndexed', spec.completionMode, field.at('completionMode'))
  if (was.completionMode !== 'Indexed' && was.completions !== undefined) {
    checkKept(was.completions, spec.completions, field.at('completions'))
  }
  // A suspended Job may still be steered to other nodes, and a digest cannot tell that from any other change.
  if (!was.suspend && digestOf(was.template) !== digestOf(spec.template)) {
    field.at('template').refuse(`a Job's pod template cannot change; ${RECREATE}`)
  }
}

function checkVolcanoJob(stored: ObjectOf<'VolcanoJob'>, applied: ObjectOf<'VolcanoJob'>, root: Field): void {
  const [was, spec] = [withVolcanoDefaults(stored).spec, withVolcanoDefaults(applied).spec]
  const field = root.at('spec')
  const taskNames = ({ tasks }: typeof spec) => tasks.map((task) => task.name).join(', ')
  const pluginNames = ({ plugins = {} }: typeof spec) => Object.keys(plugins).sort().join(', ')
  for (const key of ['queue', 'schedulerName', 'maxRetry'] as const) {
    checkKept(was[key], applied.spec?.[key], field.at(key))
  }
  checkKept(pluginNames(was), spec.plugins && pluginNames(spec), field.at('plugins'))
  checkKept(taskNames(was), taskNames(spec), field.at('tasks'))
  if (taskNames(was) !== taskNames(spec)) return
  for (const [position, { template }] of spec.tasks.entries()) {
    // The stored template may or may not have been through the webhook, which adds a dnsPolicy.
    if (![digestOf(template), specDigest(template?.spec)].includes(digestOf(was.tasks[position]?.template))) {
      field.at('tasks', position, 'template').refuse(`only replicas, minAvailable and priority can change; ${RECREATE}`)
    }
  }
}

/** Helm and Argo CD delete a hook before they create it anew, so it is never updated. */
function isHook({ object: { metadata } }: Resource): boolean {
  return [HELM_HOOK_ANNOTATION, 'argocd.argoproj.io/hook'].some((key) => own(metadata.annotations, key) !== undefined)
}

export function checkUpdate(stored: Resource, applied: Resource, root: Field): void {
  if (isHook(applied)) return
  if (stored.kind === 'StatefulSet' && applied.kind === stored.kind) {
    checkStatefulSet(stored.object, applied.object, root)
  } else if (stored.kind === 'Job' && applied.kind === stored.kind) {
    checkJob(stored.object, applied.object, root)
  } else if (stored.kind === 'VolcanoJob' && applied.kind === stored.kind) {
    checkVolcanoJob(stored.object, applied.object, root)
  } else if (stored.kind === 'PriorityClass' && applied.kind === stored.kind) {
    const { value = 0, preemptionPolicy = 'PreemptLowerPriority' } = stored.object
    checkKept(value, applied.object.value, root.at('value'))
    checkKept(preemptionPolicy, applied.object.preemptionPolicy, root.at('preemptionPolicy'))
  } else if (
    (stored.kind === 'Deployment' || stored.kind === 'ReplicaSet' || stored.kind === 'DaemonSet') &&
    applied.kind === stored.kind
  ) {
    checkSelectorKept(stored.object.spec.selector, applied.object.spec.selector, root)
  }
}
