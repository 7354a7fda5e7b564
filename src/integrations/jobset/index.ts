import type { Integration } from '../../questions/integration.js'

export const JOBSET: Integration = { kinds: [] }
