import type { Integration } from '../../questions/integration.js'
import { KUEUE_KINDS } from './kinds.js'

/** Kueue: its queues, and the gate that holds jobs until they have quota. */
export const KUEUE: Integration = { kinds: KUEUE_KINDS }
