import type { Integration } from '../../questions/integration.js'

export const CLOUDNATIVE_PG: Integration = { kinds: [] }
