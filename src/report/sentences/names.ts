// Helpers for putting names, locations and counts into sentences.
import { keyOf } from '../../kube/objects/meta.js'
import type { Location, WorkloadResult } from '../../questions/results.js'

/** `deployment shop/web`, `volcano job ml/train` */
export function workloadLabel({ label, kind, namespace, name }: WorkloadResult): string {
  return `${label ?? kind.toLowerCase()} ${namespace ? keyOf({ namespace, name }) : name}`
}

/** A label like `workloadLabel`'s, from the `Kind namespace/name` by which results refer to a workload. */
export function titleLabel(title: string, label?: string): string {
  return title.replace(/^\S+(?= )/, (kind) => label ?? kind.toLowerCase())
}

/** Where to edit: the Helm template, or else `file:line`, which editors and terminals turn into a link. */
export function describeLocation({ file, line, template }: Location): string | undefined {
  return template ?? (file && (line ? `${file}:${line}` : file))
}

/** Lists as many names as fit in about `room` characters, and at least one: "gpu-1, gpu-2 and 7 more". */
export function someOf(names: readonly string[], room = 50, total = names.length): string {
  let some = names[0] ?? ''
  let longest: string | undefined
  for (let count = 1; ; count++) {
    const listed = count < total ? `${some} and ${total - count} more` : some
    if (longest === undefined || listed.length <= Math.max(room, longest.length)) longest = listed
    if (count >= names.length || some.length > room) return longest
    some += `, ${names[count]}`
  }
}

/** Ends a message with a full stop. It is not capitalised, since it may start with a name. */
export function sentence(message: string): string {
  return /[.?!]$/.test(message) ? message : `${message}.`
}

/** A message up to its first colon, semicolon or full stop. */
export function firstClauseOf(message: string): string {
  return message.replace(/(?:[.;:] .*|\.)$/s, '')
}

/** The singular or the plural wording, whichever suits the count. */
export function byCount(count: number, one: string, many: string): string {
  return count === 1 ? one : many
}

/** Joins two sentences. They become one if the second starts with a name or a field, which cannot take a capital. */
export function followedBy(first: string, second: string): string {
  if (!/^[a-z]/.test(second)) return `${first} ${second}`
  return `${first.slice(0, -1)}${first.includes(', and ') ? ';' : ', and'} ${second}`
}

export function withSiblings(name: string, siblings: number): string {
  return siblings > 0 ? `${name} and ${siblings} like it` : name
}
