import type { HostPort } from '../../../cluster/pod-shape.js'
import { remove } from '../edits.js'
import { COST, type Remedy } from '../remedy.js'
import type { Site } from '../site.js'

function removeField({ draft, spec }: Site, field: string, givesUp: string, cost: number): Remedy[] {
  const path = [...spec, field]
  const summary = `remove ${field}`
  return draft.at(...path) ? [draft.remedy({ topic: summary, summary, givesUp, cost }, remove(path))] : []
}

export function liftGates(site: Site): Remedy[] {
  return removeField(site, 'schedulingGates', 'pods then no longer wait for whatever set the gates', COST.gates)
}

export function unpin(site: Site): Remedy[] {
  return removeField(site, 'nodeName', 'the scheduler then chooses the node', COST.preference)
}

export function freePort(site: Site, { port }: HostPort): Remedy[] {
  const { draft, spec, shape } = site
  // A stored object has lost its other ports, so the positions of those that it has are not the real ones.
  const lists = draft.original.entry.origin ? ['initContainers', 'containers'] : []
  const containers = lists.flatMap((list) => draft.itemsOf(...spec, list))
  const ports = containers.flatMap((path) => draft.itemsOf(...path, 'ports')).map((path) => [...path, 'hostPort'])
  const claimed = ports.filter((path) => draft.at(...path) === port)
  const givesUp = `pods can then not be reached at port ${port} of their node`
  if (shape.spec.hostNetwork && claimed.length === 0) return removeField(site, 'hostNetwork', givesUp, COST.dropping)
  const summary = `remove hostPort ${port}`
  const description = { topic: summary, summary, givesUp, cost: COST.dropping }
  return claimed.length > 0 ? [draft.remedy(description, ...claimed.map(remove))] : []
}
