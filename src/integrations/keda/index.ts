import type { Integration } from '../../questions/integration.js'

export const KEDA: Integration = {}
