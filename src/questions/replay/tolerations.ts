// A trace has no tolerations, but its jobs did run. These are the ones that such a job must have had.

import type { Cluster } from '../../cluster/cluster.js'
import { isOfferedBy } from '../../cluster/devices/extended-resources.js'
import type { Requirement } from '../../kube/objects/meta.js'
import type { Taint, Toleration } from '../../kube/objects/pod.js'
import { formatTaint } from '../../kube/tolerations.js'
import { exactTolerationOf } from '../fixes/changes/tolerations.js'
import { isHealthTaint } from '../health.js'

function namesGpus({ key = '', value = '' }: Taint): boolean {
  return /\bgpus?$/i.test(key) || /^gpus?$/i.test(value)
}

/** The tolerations of a pod that asks for this extended resource: for its name, and for what marks the nodes that have it. */
export function tolerationsForDevice({ nodes, notes }: Cluster, resource: string): Toleration[] {
  const withIt = nodes.filter((node) => isOfferedBy(node, resource))
  const taints = new Map(withIt.flatMap((node) => node.taints.map((taint) => [formatTaint(taint), taint] as const)))
  const isOnAll = (text: string) => withIt.every((node) => node.taints.some((taint) => formatTaint(taint) === text))
  const marks = [...taints].filter(
    ([text, taint]) =>
      taint.effect === 'NoSchedule' &&
      (taint.key === resource || (!isHealthTaint(taint) && (namesGpus(taint) || isOnAll(text)))),
  )
  if (marks.length > 0)
    notes.add('replay-tolerations', `Jobs that ask for ${resource} tolerate ${marks.map(([text]) => text).join(', ')}.`)
  return [
    { key: resource, operator: 'Exists', effect: 'NoSchedule' },
    ...marks.flatMap(([, taint]) => (taint.key === resource ? [] : exactTolerationOf(taint))),
  ]
}

/** A pool that is set aside commonly has a label and a taint that read alike. */
export function tolerationsForSelector(selector: readonly Requirement[]): Toleration[] {
  return selector.flatMap(({ key, operator, values = [] }) =>
    operator === 'In' ? values.map((value) => exactTolerationOf({ key, value, effect: 'NoSchedule' })) : [],
  )
}
