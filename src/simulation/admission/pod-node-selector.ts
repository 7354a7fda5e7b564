import { own } from '../../kube/collections.js'
import { labelKeyProblem, labelValueProblem } from '../../kube/label-syntax.js'
import type { Labels } from '../../kube/objects/meta.js'
import type { PodSpec } from '../../kube/objects/pod.js'

// The PodNodeSelector admission plugin.

/** Parses a namespace's `key=value,key=value`. `undefined` for anything else, such as `key!=value`. */
export function parseNodeSelector(text: string): Labels | undefined {
  const pairs = text.split(',').map((pair) => pair.split('=').map((part) => part.trim()))
  const isLabel = ([key = '', value, ...rest]: string[]) =>
    value !== undefined && rest.length === 0 && !labelKeyProblem(key) && !labelValueProblem(value)
  return pairs.every(isLabel) ? Object.fromEntries(pairs) : undefined
}

export function nodeSelectorConflict({ nodeSelector }: PodSpec, ofNamespace: Labels): string | undefined {
  for (const [key, value] of Object.entries(ofNamespace)) {
    const written = own(nodeSelector, key) ?? value
    if (written === value) continue
    return `nodeSelector ${key}=${written} conflicts with ${key}=${value} of its namespace's node selector (PodNodeSelector)`
  }
  return undefined
}
