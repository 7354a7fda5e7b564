import type { Features } from '../features.js'
import type { Entry, PodSet } from '../kinds.js'
import { firstItemStep, writtenPathOf } from '../pod-field-paths.js'
import { templateOf, writtenPodSetsOf } from '../pod-templates.js'
import { valueAt } from '../shape-check.js'
import { isSamePath } from '../source.js'
import { Field, type Refusal } from './field.js'
import { checkPod } from './pod.js'

function refusalsOfPodSet({ object }: Entry, podSet: PodSet, features: Features | undefined): Refusal[] {
  const template = templateOf(object, podSet)
  return Field.judge((root) => checkPod(template, root), features).refusals.flatMap(({ path: field, message }) => {
    // An operator fills in what a template lacks, such as an image, but it mends no toleration or term.
    const mayBeFilledIn = firstItemStep(template.spec ?? {}, field) < 0 && valueAt(template, field) === undefined
    const path =
      mayBeFilledIn || field.at(-1) === 'containers' ? undefined : writtenPathOf(object, podSet, template, field)
    return path ? [{ path, message }] : []
  })
}

/**
 * What the API server would refuse in the pods of a custom resource, which it accepts without looking at them. Paths
 * are those of the resource. A field that is among `known` is left out.
 */
export function refusalsOfPodSets(entry: Entry, known: readonly Refusal[], features: Features | undefined): Refusal[] {
  const all = [...known]
  for (const refusal of writtenPodSetsOf(entry).flatMap((podSet) => refusalsOfPodSet(entry, podSet, features)))
    if (!all.some(({ path }) => isSamePath(path, refusal.path))) all.push(refusal)
  return all.slice(known.length)
}
