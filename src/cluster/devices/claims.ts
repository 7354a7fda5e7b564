import { distinct, own } from '../../kube/collections.js'
import type { Pod } from '../pod.js'
import type { PodShape } from '../pod-shape.js'

/** An entry of a pod's `resourceClaims`: the claim, or the claim template, that it names. */
export interface ClaimReference {
  /** The entry's own name. */
  readonly entry: string
  /** From a template, each pod gets a claim of its own. */
  readonly kind: 'ResourceClaim' | 'ResourceClaimTemplate'
  readonly name: string
}

/** The claim that the scheduler makes for a pod's extended resources, as if from a template that no object can be. */
export const EXTENDED_RESOURCES: ClaimReference = {
  entry: '<extended-resources>',
  kind: 'ResourceClaimTemplate',
  name: 'for extended resources',
}

export function claimReferencesOf({ spec, generatedClaims = {} }: PodShape): ClaimReference[] {
  return (spec.resourceClaims ?? []).flatMap(({ name: entry = '', ...source }): ClaimReference[] => {
    const name = source.resourceClaimName ?? own(generatedClaims, entry)
    if (name !== undefined) return [{ entry, kind: 'ResourceClaim', name }]
    // A status that lists the entry without a claim says that none is needed.
    if (Object.hasOwn(generatedClaims, entry)) return []
    return [{ entry, kind: 'ResourceClaimTemplate', name: source.resourceClaimTemplateName ?? '' }]
  })
}

/** The key of a pod's claim. That of a claim made from a template has a second slash, which no stored claim has. */
export function claimKeyOf(pod: Pod, { entry, kind, name }: ClaimReference): string {
  return kind === 'ResourceClaim' ? `${pod.shape.namespace}/${name}` : `${pod.key}/${entry}`
}

export function claimKeysOf(pod: Pod): string[] {
  return distinct(claimReferencesOf(pod.shape).map((reference) => claimKeyOf(pod, reference)))
}
