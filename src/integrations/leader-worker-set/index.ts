import type { Integration } from '../../questions/integration.js'

export const LEADER_WORKER_SET: Integration = { kinds: [] }
