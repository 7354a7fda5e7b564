import type { Integration } from '../../questions/integration.js'
import { CLONE_SET } from './clone-set.js'
import { ADVANCED_STATEFUL_SET } from './stateful-set.js'

export const OPENKRUISE: Integration = { kinds: [CLONE_SET, ADVANCED_STATEFUL_SET] }
