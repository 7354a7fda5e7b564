import { merged } from '../../kube/apply/merged-entry.js'
import type { Entry } from '../../kube/kinds.js'
import type { Caveat } from '../../kube/notes.js'
import { immutableTemplates } from '../../kube/validation/updates.js'
import { hiddenChangeDoubt } from '../verdict/variations.js'

/** The caveat for an immutable template that may differ from the stored one in a field that the input hides. */
export function hiddenRefusal(stored: Entry | undefined, applied: Entry): Caveat | undefined {
  const isUnknown =
    stored &&
    immutableTemplates(stored, merged(applied, stored).entry).some(({ comparison }) => comparison === 'unknown')
  return isUnknown ? hiddenChangeDoubt({ message: 'The API server refuses the object.' }) : undefined
}
