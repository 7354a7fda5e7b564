import type { Integration } from '../../questions/integration.js'

export const RAY: Integration = { kinds: [] }
