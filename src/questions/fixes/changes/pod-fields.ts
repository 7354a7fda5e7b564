import type { HostPort } from '../../../cluster/pod-shape.js'
import { remove } from '../edits.js'
import { COST, type FixChange, withheld } from '../fix-change.js'
import type { PatchTarget } from '../trial-context.js'

function removeField({ template }: PatchTarget, field: string, givesUp: string, cost: number): FixChange[] {
  const path = ['spec', field]
  const summary = `remove ${field}`
  return template.at(...path) ? [template.propose({ topic: summary, summary, givesUp, cost }, remove(path))] : []
}

export function removeGates(target: PatchTarget): FixChange[] {
  const queueGate = target.shape.spec.schedulingGates?.find(({ name = '' }) => /admission|quota|queue/.test(name))
  if (queueGate) return [withheld(`remove the gate ${queueGate.name}`, 'the pod would jump its queue')]
  return removeField(target, 'schedulingGates', 'pods then no longer wait for whatever set the gates', COST.gates)
}

export function removeNodeName(target: PatchTarget): FixChange[] {
  return removeField(target, 'nodeName', 'the scheduler then chooses the node', COST.preference)
}

export function removeHostPort(target: PatchTarget, { port }: HostPort): FixChange[] {
  const { template, shape } = target
  if (shape.isDaemon || shape.spec.hostNetwork)
    return [withheld(`give up port ${port} of the node`, 'the pod is there to serve it')]
  // A dump's object keeps only its host ports, so their indexes are not the real ones and cannot be patched.
  const containers = template.containerPaths.filter((path) => template.isApplied(...path, 'ports'))
  const ports = containers.flatMap((path) => template.itemsOf(...path, 'ports')).map((path) => [...path, 'hostPort'])
  const claimed = ports.filter((path) => template.at(...path) === port)
  const givesUp = `pods can then not be reached at port ${port} of their node`
  const summary = `remove hostPort ${port}`
  const description = { topic: summary, summary, givesUp, cost: COST.dropping }
  return claimed.length > 0 ? [template.propose(description, ...claimed.map(remove))] : []
}
