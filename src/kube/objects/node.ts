import { fields, fieldsWith, flag, type Infer, integer, list, quantityMap, text, texts } from './fields.js'
import { condition, header } from './meta.js'
import { taint } from './pod.js'

export const node = fieldsWith(header, {
  spec: fields({ unschedulable: flag, taints: list(taint) }),
  status: fields({
    capacity: quantityMap,
    allocatable: quantityMap,
    conditions: list(condition),
    nodeInfo: fields({ kubeletVersion: text }),
    images: list(fields({ names: texts, sizeBytes: integer })),
  }),
})
export type NodeObject = Infer<typeof node>
