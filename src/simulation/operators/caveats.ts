import type { Caveat } from '../../kube/notes.js'

/** A caveat about a custom resource for each message whose condition holds. */
export function caveatsOf(messages: readonly (string | false | undefined)[]): Caveat[] {
  return messages.flatMap((message) => (message ? { code: 'custom-resource', message } : []))
}
