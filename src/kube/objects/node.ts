import * as z from 'zod/mini'
import { fields, fieldsWith, flag, type Infer, integer, intOrString, list, quantityMap, text, texts } from './fields.js'
import { condition, header } from './meta.js'
import { taint } from './pod.js'

/** A Node's metadata. Only an API server writes `resourceVersion`, so it tells a dump from a handwritten cluster. */
const metadata = z.extend(header.metadata, { resourceVersion: z.optional(intOrString) })

export const node = fieldsWith(
  { ...header, metadata },
  {
    spec: fields({ unschedulable: flag, taints: list(taint) }),
    status: fields({
      capacity: quantityMap,
      allocatable: quantityMap,
      conditions: list(condition),
      nodeInfo: fields({ kubeletVersion: text }),
      images: list(fields({ names: texts, sizeBytes: integer })),
    }),
  },
)
export type NodeObject = Infer<typeof node>
