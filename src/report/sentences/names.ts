import { keyOf } from '../../kube/objects/meta.js'
import type { Location, WorkloadResult } from '../../questions/results.js'

/** `deployment shop/web`, `volcano job ml/train` */
export function workloadLabel({ apiVersion, kind, namespace, name }: WorkloadResult): string {
  const family = kind === 'Job' && apiVersion?.startsWith('batch.volcano.sh/') ? 'volcano ' : ''
  return `${family}${kind.toLowerCase()} ${namespace ? keyOf({ namespace, name }) : name}`
}

/** The same, from the `Kind namespace/name` by which results refer to a workload. */
export function titleLabel(title: string): string {
  return title.replace(/^\S+(?= )/, (kind) => kind.toLowerCase())
}

/** Where to edit: the Helm template, or else `file:line`, which editors and terminals turn into a link. */
export function placeOf({ file, line, template }: Location): string | undefined {
  return template ?? (file && (line ? `${file}:${line}` : file))
}

/** As many names as go in about `room` characters: "gpu-1, gpu-2 and 7 more". */
export function someOf(names: readonly string[], room = 40): string {
  let count = 0
  for (let left = room; count < names.length; count++) {
    left -= (names[count]?.length ?? 0) + 2
    if (left < 0 && count > 0) break
  }
  const shown = names.slice(0, count).join(', ')
  return count < names.length ? `${shown} and ${names.length - count} more` : shown
}

/** A message from the engine or from Kubernetes, with a full stop. It may start with a name, so its case stays. */
export function sentence(message: string): string {
  return /[.?!]$/.test(message) ? message : `${message}.`
}

/** The words that agree with a count. */
export function agreeing(count: number, one: string, many: string): string {
  return count === 1 ? one : many
}
