import { own } from '../collections.js'
import type { Metadata } from '../objects/meta.js'

/** The annotations, with their values, that make Helm, Argo CD and Flux leave an object which a render has lost. */
export const NEVER_PRUNED = {
  'helm.sh/resource-policy': /^keep$/,
  'argocd.argoproj.io/sync-options': /\bPrune=false\b/,
  'kustomize.toolkit.fluxcd.io/prune': /^disabled$/,
}

export function isNeverPruned({ annotations, labels }: Metadata): boolean {
  const marks = { ...labels, ...annotations }
  return Object.entries(NEVER_PRUNED).some(([key, value]) => value.test(own(marks, key) ?? ''))
}
