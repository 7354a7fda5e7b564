import type { Integration } from '../questions/integration.js'
import { VOLCANO } from './volcano/index.js'

/** The one list of add-ons. Nothing else outside this folder imports from it. */
export const INTEGRATIONS: readonly Integration[] = [VOLCANO]
