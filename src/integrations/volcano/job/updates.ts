import { withoutNulls } from '../../../kube/collections.js'
import type { Entry, ImmutableTemplate } from '../../../kube/kinds.js'
import { Template } from '../../../kube/template.js'
import { digestsOfApplied } from '../../../kube/template-digests.js'
import type { Field } from '../../../kube/validation/field.js'
import { checkKept, RECREATE } from '../../../kube/validation/updates.js'
import type { VolcanoJobObject } from '../objects.js'
import { withVolcanoDefaults } from './defaults.js'

// What Volcano's webhook refuses to change in a Job that exists.

export function checkJobUpdate(stored: VolcanoJobObject, applied: VolcanoJobObject, root: Field): void {
  const [was, spec] = [withVolcanoDefaults(stored).spec, withVolcanoDefaults(applied).spec]
  const field = root.at('spec')
  const taskNames = ({ tasks }: typeof spec) => tasks.map((task) => task.name).join(', ')
  const pluginNames = ({ plugins = {} }: typeof spec) => Object.keys(plugins).sort().join(', ')
  for (const key of ['queue', 'schedulerName', 'maxRetry'] as const) {
    checkKept(was[key], spec[key], field.at(key))
  }
  checkKept(pluginNames(was), pluginNames(spec), field.at('plugins'))
  checkKept(taskNames(was), taskNames(spec), field.at('tasks'))
}

/** Compares each task's applied template with the stored one, since a template cannot change. */
export function immutableTasks(stored: Entry<'VolcanoJob'>, applied: Entry<'VolcanoJob'>): ImmutableTemplate[] {
  const [before, after] = [Template.allOf(stored), Template.allOf(applied)]
  const storedNames = withVolcanoDefaults(stored.object).spec.tasks.map(({ name }) => name)
  const written = withoutNulls(applied.origin?.written ?? applied.object) as VolcanoJobObject
  return withVolcanoDefaults(written).spec.tasks.flatMap(({ name, template = {} }, position) => {
    const was = before[storedNames.indexOf(name)]
    // The stored template may or may not have the dnsPolicy that the webhook adds. Only specs are compared.
    const defaulted = new Template(template, digestsOfApplied({ spec: template.spec }, new Set()))
    const forms = [after[position] ?? [], defaulted].flat()
    const comparison = forms.map((form) => was?.compareSpec(form)).find((each) => each !== 'changed') ?? 'changed'
    const message = `only replicas, minAvailable and priority can change; ${RECREATE}`
    return was ? { comparison, path: ['spec', 'tasks', position, 'template'], message } : []
  })
}
