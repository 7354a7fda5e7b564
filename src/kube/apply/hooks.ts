import type { Entry, Phase } from '../kinds.js'
import { valueAt } from '../shape-check.js'

// What the annotations of Helm and Argo CD say about a hook.

export type Operation = 'install' | 'upgrade'

export interface Hook {
  /** Its events as they are written, such as `pre-install,pre-upgrade` or `PreSync`. */
  readonly events: string
  /** Within a phase, the lower comes first. */
  readonly weight: number
  readonly isDeletedOnSuccess: boolean
  /** Whether an earlier object of its name is deleted first. If not, that object makes it fail. */
  readonly replacesEarlier: boolean
}

const EVENTS: readonly { event: string; phase: Phase; only?: Operation }[] = [
  // Helm 2's crd-install came before all else.
  { event: 'crd-install', phase: 'pre', only: 'install' },
  { event: 'pre-install', phase: 'pre', only: 'install' },
  { event: 'pre-upgrade', phase: 'pre', only: 'upgrade' },
  { event: 'post-install', phase: 'post', only: 'install' },
  { event: 'post-upgrade', phase: 'post', only: 'upgrade' },
  { event: 'presync', phase: 'pre' },
  { event: 'sync', phase: 'sync' },
  { event: 'postsync', phase: 'post' },
]

function annotationOf(object: unknown, key: string): string | undefined {
  const value = valueAt(object, ['metadata', 'annotations', key])
  return typeof value === 'string' ? value : undefined
}

function helmHook(object: unknown): Hook | undefined {
  const events = annotationOf(object, 'helm.sh/hook')
  if (events === undefined) return undefined
  const policies = annotationOf(object, 'helm.sh/hook-delete-policy') || 'before-hook-creation'
  return {
    events,
    weight: Number(annotationOf(object, 'helm.sh/hook-weight')) || 0,
    isDeletedOnSuccess: policies.includes('hook-succeeded'),
    replacesEarlier: policies.includes('before-hook-creation'),
  }
}

function argoHook(object: unknown): Hook | undefined {
  const events = annotationOf(object, 'argocd.argoproj.io/hook')
  if (events === undefined) return undefined
  return {
    events,
    weight: Number(annotationOf(object, 'argocd.argoproj.io/sync-wave')) || 0,
    isDeletedOnSuccess: Boolean(annotationOf(object, 'argocd.argoproj.io/hook-delete-policy')?.includes('Succeeded')),
    replacesEarlier: true,
  }
}

/** The hook that an applied object is, if it is one. */
export function hookOf(object: unknown): Hook | undefined {
  return helmHook(object) ?? argoHook(object)
}

/** Whether the object is a hook. One is deleted and created again, and so is never updated. */
export function isHook({ object }: Entry): boolean {
  return hookOf(object) !== undefined
}

/** The phases of these operations in which a hook runs. */
export function phasesOf({ events }: Hook, operations: readonly Operation[]): Phase[] {
  const written = events.toLowerCase().split(/[\s,]+/)
  return EVENTS.filter(({ event, only }) => written.includes(event) && (!only || operations.includes(only))).map(
    ({ phase }) => phase,
  )
}

/** The chart that an object was rendered from, by Helm's `# Source:` comment. Each chart is a release of its own. */
export function chartOf({ origin }: Entry): string | undefined {
  return origin?.source.template?.split('/')[0]
}
