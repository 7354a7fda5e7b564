import type { Integration } from '../../questions/integration.js'

export const ARGO_ROLLOUTS: Integration = { kinds: [] }
