import { INTEGRATIONS } from './integrations/index.js'
import { KUBERNETES } from './kinds/index.js'
import { Registry } from './kube/registry.js'

/** Every kind that stowage knows. The command line and the library hand it to the readers and the questions. */
export const REGISTRY = new Registry([KUBERNETES, ...INTEGRATIONS])
