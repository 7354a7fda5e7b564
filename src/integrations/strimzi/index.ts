import type { Integration } from '../../questions/integration.js'

export const STRIMZI: Integration = { kinds: [] }
