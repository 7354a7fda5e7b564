import { own } from './collections.js'
import type { PodTemplate } from './objects/pod.js'

// kubectl restarts a workload by writing the time into its template. That annotation may be known only by its digest,
// or not at all, so the simulation counts its own restarts in another.

const RESTARTS_ANNOTATION = 'stowage.dev/restarts'

/** How often a scenario has restarted the workload with this template. */
export function restartsOf({ metadata }: PodTemplate): number {
  return Number(own(metadata?.annotations, RESTARTS_ANNOTATION)) || 0
}

export function restarted(template: PodTemplate, times = 1): PodTemplate {
  if (times === 0) return template
  const annotations = { ...template.metadata?.annotations, [RESTARTS_ANNOTATION]: String(restartsOf(template) + times) }
  return { ...template, metadata: { ...template.metadata, annotations } }
}
