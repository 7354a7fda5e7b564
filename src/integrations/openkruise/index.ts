import type { Integration } from '../../questions/integration.js'

export const OPENKRUISE: Integration = { kinds: [] }
