import { own, withoutNulls } from '../collections.js'
import type { Entry, ObjectOf } from '../kinds.js'
import type { LabelSelector } from '../objects/meta.js'
import { toUnits } from '../quantity.js'
import { formatRequirements, requirementsOf } from '../selectors.js'
import type { Comparison } from '../template.js'
import { Template } from '../template.js'
import { digestsOfApplied } from '../template-digests.js'
import { withVolcanoDefaults } from '../volcano-defaults.js'
import { HELM_HOOK_ANNOTATION } from '../well-known.js'
import type { Field, Refusal } from './field.js'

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
}

/** Helm and Argo CD delete a hook before they create it anew, so it is never updated. */
function isHook({ object: { metadata } }: Entry): boolean {
  return [HELM_HOOK_ANNOTATION, 'argocd.argoproj.io/hook'].some((key) => own(metadata.annotations, key) !== undefined)
}

/** A pod template that the API server does not let change. */
export interface FixedTemplate extends Refusal {
  readonly comparison: Comparison
}

function fixedTasks(stored: Entry<'VolcanoJob'>, applied: Entry<'VolcanoJob'>): FixedTemplate[] {
  const [before, after] = [Template.allOf(stored), Template.allOf(applied)]
  const storedNames = withVolcanoDefaults(stored.object).spec.tasks.map(({ name }) => name)
  const written = withoutNulls(applied.origin?.written ?? applied.object) as ObjectOf<'VolcanoJob'>
  return withVolcanoDefaults(written).spec.tasks.flatMap(({ name, template = {} }, position) => {
    const was = before[storedNames.indexOf(name)]
    // The stored template may or may not have been through the webhook, which adds a dnsPolicy.
    const forms = [after[position] ?? [], new Template(template, digestsOfApplied(template))].flat()
    const comparison = forms.map((form) => was?.compareSpec(form)).find((each) => each !== 'changed') ?? 'changed'
    const message = `only replicas, minAvailable and priority can change; ${RECREATE}`
    return was ? { comparison, path: ['spec', 'tasks', position, 'template'], message } : []
  })
}

export function fixedTemplates(stored: Entry, applied: Entry): FixedTemplate[] {
  if (isHook(applied)) return []
  if (stored.kind === 'VolcanoJob' && applied.kind === stored.kind) return fixedTasks(stored, applied)
  // A suspended Job may still be steered to other nodes, and a digest cannot tell that from any other change.
  if (stored.kind !== 'Job' || stored.object.spec.suspend) return []
  const comparison = Template.of(stored).compareSpec(Template.of(applied))
  return [{ comparison, path: ['spec', 'template'], message: `a Job's pod template cannot change; ${RECREATE}` }]
}

export function checkUpdate(stored: Entry, applied: Entry, root: Field): void {
  if (isHook(applied)) return
  for (const { comparison, path, message } of fixedTemplates(stored, applied)) {
    if (comparison === 'changed') root.at(...path).refuse(message)
  }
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
