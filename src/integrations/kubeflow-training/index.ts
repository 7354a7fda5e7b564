import type { Integration } from '../../questions/integration.js'

export const KUBEFLOW_TRAINING: Integration = { kinds: [] }
