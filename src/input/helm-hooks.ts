import type { Notes } from '../kube/notes.js'
import { valueAt } from '../kube/shape-check.js'
import type { Document } from '../kube/source.js'
import { HELM_HOOK_ANNOTATION } from '../kube/well-known.js'
import { listSome, plural } from '../kube/wording.js'

const RUNS_ON_INSTALL = /(^|,)\s*(pre|post|crd)-install\s*(,|$)/i

/** `helm template` prints every hook, also those for tests, deletions and upgrades. */
export function withoutIdleHooks(documents: readonly Document[], notes: Notes): Document[] {
  const idle: string[] = []
  const kept = documents.filter(({ value }) => {
    const events = valueAt(value, ['metadata', 'annotations', HELM_HOOK_ANNOTATION])
    if (typeof events !== 'string' || RUNS_ON_INSTALL.test(events)) return true
    const name = `${valueAt(value, ['kind'])} ${valueAt(value, ['metadata', 'name'])} (${events})`
    // Hooks that make pods are the ones that a reader might miss, so they are named first.
    idle[/^(Job|Pod) /.test(name) ? 'unshift' : 'push'](name)
    return false
  })
  if (idle.length > 0) {
    const message = `Left out ${plural(idle.length, 'Helm hook')} that an install never runs: ${listSome(idle)}.`
    notes.add('helm-hooks', message)
  }
  return kept
}
