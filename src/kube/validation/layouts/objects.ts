import { extended, type Layout, open, struct } from '../layout.js'
import { labelSelector, metadata, podTemplate } from './pod.js'

// The parts of a layout that several kinds share.

export const objectHeader = struct({ string: 'apiVersion kind' }, { metadata })
export const withSpec = (spec: Layout) => extended(objectHeader, struct({}, { spec }))
export const withSpecAndStatus = (spec: Layout) => extended(objectHeader, struct({ object: 'status' }, { spec }))

export const controlled = { selector: labelSelector, template: podTemplate }
export const surgingStrategy = struct(
  { string: 'type' },
  { rollingUpdate: struct({ intOrString: 'maxSurge maxUnavailable' }) },
)

export const METADATA_ONLY = open(objectHeader)
