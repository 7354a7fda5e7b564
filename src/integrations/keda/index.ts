import type { Integration } from '../../questions/integration.js'
import { PAUSE_ANNOTATIONS, SCALED_OBJECT } from './scaled-object.js'

/** KEDA: the bounds that its ScaledObjects put on replicas. */
export const KEDA: Integration = { kinds: [SCALED_OBJECT], annotations: Object.values(PAUSE_ANNOTATIONS) }
