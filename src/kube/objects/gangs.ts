import { fields, fieldsWith, integer, list, text } from './fields.js'
import { header } from './meta.js'

// The schemas of Kubernetes' own gang scheduling objects, from 1.35 on.

const gangPolicy = fields({ gang: fields({ minCount: integer }) })

export const workload = fieldsWith(header, {
  spec: fields({ podGroups: list(fields({ name: text, policy: gangPolicy })) }),
})

export const podGroup = fieldsWith(header, { spec: fields({ schedulingPolicy: gangPolicy }) })
