import type { Integration } from '../../questions/integration.js'

/** Kueue: its queues, and the gate that holds jobs until they have quota. */
export const KUEUE: Integration = {}
