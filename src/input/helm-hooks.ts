import { chartOf, isHook } from '../kube/apply/hooks.js'
import type { Entry } from '../kube/kinds.js'
import { controllerOf, type Metadata } from '../kube/objects/meta.js'
import { valueAt } from '../kube/shape-check.js'
import { HELM_HOOK_ANNOTATION } from '../kube/well-known.js'

// Which of a chart's hooks run: those of an install, or those of an upgrade.

type Operation = 'install' | 'upgrade'

/** An object's hook annotation as written, or `undefined` if it is no hook. */
export function eventsOf(object: unknown): string | undefined {
  const events = valueAt(object, ['metadata', 'annotations', HELM_HOOK_ANNOTATION])
  return typeof events === 'string' ? events : undefined
}

/** The events of these operations at which a hook runs, or `undefined` if the object is no hook. */
export function hookEventsIn(object: unknown, ...operations: Operation[]): string[] | undefined {
  const wanted = operations.flatMap((operation) => [`pre-${operation}`, `post-${operation}`])
  // Helm 2's crd-install came before all else.
  const events = eventsOf(object)?.toLowerCase().replace('crd-install', 'pre-install')
  return events?.split(/[\s,]+/).filter((event) => wanted.includes(event))
}

/** The titles of a stored object and of the workload that owns it, which a dump may lack. */
function titlesShownBy({ object: { kind, metadata } }: Entry): string[] {
  const owner = controllerOf(metadata)
  const top = owner?.kind === 'ReplicaSet' ? { kind: 'Deployment', name: owner.name.replace(/-\w+$/, '') } : owner
  return [titleIn(metadata, kind, metadata.name), ...(top ? [titleIn(metadata, top.kind, top.name)] : [])]
}

function titleIn({ namespace }: Metadata, kind: string, name: string): string {
  return `${kind} ${namespace}/${name}`
}

/**
 * Tells for a hook whether its release is installed: it has a previous render, or the cluster has one of its objects.
 * A hook or a Namespace does not count, since a failed install leaves those too.
 */
export function isInstalled(
  render: readonly Entry[],
  previous: readonly Entry[],
  cluster: readonly Entry[],
): (hook: Entry) => boolean {
  if (!render.some(isHook)) return () => false
  const titleOf = ({ object: { kind, metadata } }: Entry) => titleIn(metadata, kind, metadata.name)
  const objects = render.filter((entry) => !isHook(entry) && entry.kind !== 'Namespace')
  const stored = new Set([...cluster.flatMap(titlesShownBy), ...previous.map(titleOf)])
  const charts = new Set(objects.filter((entry) => stored.has(titleOf(entry))).map(chartOf))
  for (const entry of previous) charts.add(chartOf(entry))
  return (hook) => charts.has(chartOf(hook))
}
