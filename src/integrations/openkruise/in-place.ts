import type { KubeObject } from '../../kube/kinds.js'
import type { Note } from '../../kube/notes.js'
import { keyOf } from '../../kube/objects/meta.js'

/** A pod that is updated in place keeps its node. One that is replaced must find one, so no risk is hidden. */
export function inPlaceNotes({ kind, metadata }: KubeObject, policy: string | undefined): Note[] {
  if (!policy?.startsWith('InPlace')) return []
  const message = `${kind} ${keyOf(metadata)} updates pods in place where it can. They are taken to be replaced.`
  return [{ code: 'custom-resource', message }]
}
