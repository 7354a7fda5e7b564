import { distinct } from '../../kube/collections.js'
import { keyOf } from '../../kube/objects/meta.js'
import { definitionOf } from '../integration.js'
import type { Fix } from '../results.js'
import { locationOf } from '../setup.js'
import { kubectl, quoted } from './changes/commands.js'
import { PatchedObject } from './patched-object.js'
import type { ConfirmedFix, SearchResult } from './search.js'

/** A part of a result that gets fixes: a pod, a workload, a drain, or a failure in `survive`. */
export interface Fixable {
  fixes?: Fix[]
  noFix?: string
}

/** What to do about an object whose patched fields are immutable. A job is made again by hand, so it gets commands. */
function toMakeAgain(patched: PatchedObject): string[] {
  const { entry } = patched.original
  const { kind, metadata } = entry.object
  const { isBatch, plural, group } = definitionOf(entry)
  const advice = `delete ${kind} ${keyOf(metadata)} and create it again: these fields cannot change`
  if (!isBatch) return [advice]
  const { file, template } = locationOf(entry.origin)
  const manifest = file && !template && /\.(ya?ml|json)$/.test(file) ? quoted(file) : 'ITS-PATCHED-MANIFEST'
  const removal = kubectl('delete', `${plural}.${group}`, metadata.name, '-n', metadata.namespace ?? 'default')
  return [advice, `${removal} && kubectl apply -f ${manifest}`]
}

/** The fix as a result has it. `followUps` are what the user must do last. */
export function toFix({ changes, success }: ConfirmedFix, followUps: readonly string[] = []): Fix {
  const patchedObjects = PatchedObject.allOf(changes)
  const recreations = patchedObjects.flatMap((patched) => (patched.needsRecreating ? toMakeAgain(patched) : []))
  return {
    summary: changes.map(({ summary }) => summary).join(', and '),
    nodes: success.nodes,
    patches: patchedObjects.map((patched) => patched.toPatch()),
    tried: success.tried,
    givesUp: distinct([...changes.flatMap(({ givesUp }) => givesUp ?? []), ...(success.givesUp ?? [])]),
    actions: [...changes.flatMap(({ actions }) => actions ?? []), ...recreations, ...followUps],
  }
}

export function fixesOf({ confirmed, noFix }: SearchResult): Fixable {
  return { fixes: confirmed.map((each) => toFix(each)), noFix }
}
