import type { Location } from './location.js'

/** One operation of a JSON Patch (RFC 6902). */
export interface JsonPatchOperation {
  op: 'add' | 'remove' | 'replace'
  path: string
  value?: unknown
}

/** A change to one object. */
export interface Patch extends Location {
  apiVersion: string
  kind: string
  namespace?: string
  name: string
  /** A JSON Patch (RFC 6902) against the object as it was written. */
  patch: JsonPatchOperation[]
  /** The patch as a diff: lines of YAML, each after a space, `-` or `+`. */
  diff: string[]
}

/** A change that solved a problem when it was tried in the simulation. The fixes of one problem are alternatives. */
export interface Fix {
  summary: string
  /** The nodes that the fix makes available to the pod. */
  nodes: string[]
  patches: Patch[]
  /** What happened when the fix was tried, such as "rolls out". */
  tried: string
  /** The drawbacks of the fix, such as "replicas may then share a node". */
  givesUp: string[]
  /** What has to be done to the cluster besides the patches, such as adding nodes. */
  actions: string[]
}
