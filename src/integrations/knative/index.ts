import type { Integration } from '../../questions/integration.js'

export const KNATIVE: Integration = { kinds: [] }
