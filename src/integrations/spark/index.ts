import type { Integration } from '../../questions/integration.js'

export const SPARK: Integration = { kinds: [] }
