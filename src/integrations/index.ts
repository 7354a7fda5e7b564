import type { Integration } from '../questions/integration.js'
import { VOLCANO } from './volcano/index.js'

/** Every add-on that stowage models. Code outside this folder imports only this list from it. */
export const INTEGRATIONS: readonly Integration[] = [VOLCANO]
