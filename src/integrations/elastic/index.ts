import type { Integration } from '../../questions/integration.js'

export const ELASTIC: Integration = { kinds: [] }
