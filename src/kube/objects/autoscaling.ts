import { fieldsWith } from './fields.js'
import { header } from './meta.js'

export const horizontalPodAutoscaler = fieldsWith(header, {})
