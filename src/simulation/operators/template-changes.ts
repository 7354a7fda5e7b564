import type { Entry, PodSet } from '../../kube/kinds.js'
import { areEqual } from '../../kube/overlay.js'
import { podSetsOf, templatePaths } from '../../kube/pod-templates.js'
import { valueAt, withValueAt } from '../../kube/shape-check.js'
import { Template } from '../../kube/template.js'
import type { Comparison } from '../../kube/template-digests.js'
import { isResize } from './spec-changes.js'

function wholeTemplate(entry: Entry, { path }: PodSet): Template | undefined {
  return Template.allOf(entry)[templatePaths(entry).findIndex((each) => areEqual(each, path))]
}

/** An object's whole spec but for its counts. A snapshot does not have it. */
function uncountedSpec(entry: Entry): unknown {
  const counts = [entry.definition.scalePath, ...podSetsOf(entry).map(({ countPath }) => countPath)]
  const document = entry.document?.()
  return (
    document &&
    valueAt(
      counts.reduce((all, path) => (path ? withValueAt(all, path, undefined) : all), document),
      ['spec'],
    )
  )
}

/**
 * Whether an apply changes a pod set in what stored objects do not keep, such as an env value. An operator that builds
 * its pods from single fields may restart them for a change to any field of the object.
 */
export function compareHiddenFields(before: Entry, old: PodSet, after: Entry, fresh: PodSet): Comparison {
  if (isResize(before, after) || after.origin?.isStripped) return 'same'
  const [was, now] = [wholeTemplate(before, old), wholeTemplate(after, fresh)]
  const comparison = was && now ? was.compare(now) : undefined
  if (comparison === 'changed' || (comparison === 'same' && !fresh.fields)) return comparison
  const spec = uncountedSpec(before)
  return spec !== undefined && areEqual(spec, uncountedSpec(after)) ? 'same' : 'unknown'
}
