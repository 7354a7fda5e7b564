import type { Integration } from '../../questions/integration.js'

export const VERTICAL_POD_AUTOSCALER: Integration = {}
