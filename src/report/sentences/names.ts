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

/** As many names as go in about `room` characters, and at least one: "gpu-1, gpu-2 and 7 more". */
export function someOf(names: readonly string[], room = 50): string {
  let some = names[0] ?? ''
  let longest: string | undefined
  for (let count = 1; ; count++) {
    const told = count < names.length ? `${some} and ${names.length - count} more` : some
    if (longest === undefined || told.length <= Math.max(room, longest.length)) longest = told
    if (count >= names.length || some.length > room) return longest
    some += `, ${names[count]}`
  }
}

/** A message from the engine or from Kubernetes, with a full stop. It may start with a name, so its case stays. */
export function sentence(message: string): string {
  return /[.?!]$/.test(message) ? message : `${message}.`
}

/** The words that agree with a count. */
export function agreeing(count: number, one: string, many: string): string {
  return count === 1 ? one : many
}

/** Two sentences, as one if the second starts with a name or a field, which cannot take a capital. */
export function followedBy(first: string, second: string): string {
  if (!/^[a-z]/.test(second)) return `${first} ${second}`
  return `${first.slice(0, -1)}${first.includes(', and ') ? ';' : ', and'} ${second}`
}

export function withSiblings(name: string, siblings: number): string {
  return siblings > 0 ? `${name} and ${siblings} like it` : name
}
