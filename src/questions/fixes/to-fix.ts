import { distinct } from '../../kube/collections.js'
import { keyOf } from '../../kube/objects/meta.js'
import type { Fix } from '../results.js'
import { PatchedObject } from './patched-object.js'
import type { ConfirmedFix, SearchResult } from './search.js'

/** A part of a result that gets fixes: a pod, a workload, a drain, or a failure in `survive`. */
export interface Fixable {
  fixes?: Fix[]
  noFix?: string
}

/** The fix as a result has it. `followUps` are what the user must do last. */
export function toFix({ changes, success }: ConfirmedFix, followUps: readonly string[] = []): Fix {
  const patchedObjects = PatchedObject.allOf(changes)
  const recreations = patchedObjects
    .filter((patched) => patched.needsRecreating)
    .map(({ original }) => original.entry.object)
    .map(({ kind, metadata }) => `delete ${kind} ${keyOf(metadata)} and create it again: these fields cannot change`)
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
