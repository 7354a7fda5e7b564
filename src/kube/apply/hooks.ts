import { own } from '../collections.js'
import type { Entry } from '../kinds.js'
import { HELM_HOOK_ANNOTATION } from '../well-known.js'

/** Whether the object is a Helm or Argo CD hook. They delete a hook and create it again, so it is never updated. */
export function isHook({ object: { metadata } }: Entry): boolean {
  return [HELM_HOOK_ANNOTATION, 'argocd.argoproj.io/hook'].some((key) => own(metadata.annotations, key) !== undefined)
}

/** The chart that an object was rendered from, by Helm's `# Source:` comment. Each chart is a release of its own. */
export function chartOf({ origin }: Entry): string | undefined {
  return origin?.source.template?.split('/')[0]
}
