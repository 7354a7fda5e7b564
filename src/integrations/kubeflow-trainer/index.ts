import type { Integration } from '../../questions/integration.js'

export const KUBEFLOW_TRAINER: Integration = { kinds: [] }
