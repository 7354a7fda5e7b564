import { chartOf, isHook, type Operation } from '../kube/apply/hooks.js'
import type { Entry } from '../kube/kinds.js'
import { controllerOf, type Metadata } from '../kube/objects/meta.js'
import { makesPods } from '../kube/pod-templates.js'

// Which of a chart's hooks run: those of an install, or those of an upgrade.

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
 * Tells for an object what its release may be doing. A previous render or a stored workload shows an upgrade. Other
 * objects can outlive an uninstall, and a failed install leaves hooks and its Namespace.
 */
export function operationsOf(
  render: readonly Entry[],
  previous: readonly Entry[],
  cluster: readonly Entry[],
): (entry: Entry) => Operation[] {
  const titleOf = ({ object: { kind, metadata } }: Entry) => titleIn(metadata, kind, metadata.name)
  const objects = render.filter((entry) => !isHook(entry) && entry.kind !== 'Namespace')
  const stored = new Set([...cluster.flatMap(titlesShownBy), ...previous.map(titleOf)])
  const found = objects.filter((entry) => stored.has(titleOf(entry)))
  const withWorkloads = new Set(objects.filter(makesPods).map(chartOf))
  const withObjects = new Set(found.map(chartOf))
  const installed = new Set([...previous, ...found.filter(makesPods)].map(chartOf))
  return (entry) => {
    const chart = chartOf(entry)
    if (installed.has(chart)) return ['upgrade']
    if (!withObjects.has(chart)) return ['install']
    return withWorkloads.has(chart) ? ['install', 'upgrade'] : ['upgrade']
  }
}
