import type { Integration } from '../../questions/integration.js'

export const PROMETHEUS_OPERATOR: Integration = { kinds: [] }
