import type { PodSpec } from '../../kube/objects/pod.js'
import { templatePaths } from '../../kube/pod-templates.js'
import { valueAt } from '../../kube/shape-check.js'
import { listSome } from '../../kube/wording.js'
import type { Workload } from '../../simulation/workloads/workload.js'

const PLACING_FIELDS = [
  'affinity',
  'tolerations',
  'topologySpreadConstraints',
  'priorityClassName',
  'nodeName',
] as const

/** The parts of a pod spec that bear on where its pods go. */
function partsOf(spec: PodSpec | undefined): string[] {
  return [
    ...Object.keys(spec?.nodeSelector ?? {}).map((key) => `nodeSelector[${key}]`),
    ...(spec?.containers ?? []).flatMap((container) => (container ? `containers[${container.name}]` : [])),
    ...PLACING_FIELDS.filter((field) => spec?.[field]),
  ]
}

/** Names what an applied workload keeps of the stored one, since its reader would search the file for it in vain. */
export function notePatchedIn({ deps: { cluster }, key, origin, refusal, title }: Workload): void {
  const merged = cluster.objects.find(key)
  if (!merged || !origin || refusal !== undefined || merged.kind === 'Pod') return
  const kept = templatePaths(merged).flatMap((path) => {
    const partsIn = (object: object) => partsOf(valueAt(object, [...path, 'spec']) as PodSpec | undefined)
    const written = partsIn(origin.written)
    return partsIn(merged.object).filter((part) => !written.includes(part))
  })
  if (kept.length === 0) return
  const message = `${title} keeps what is in the cluster and not in the file: ${listSome(kept)}. Remove that with kubectl edit.`
  cluster.notes.add('patched-in', message)
}
