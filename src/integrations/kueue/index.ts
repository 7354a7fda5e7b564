import type { QueueFixes } from '../../questions/fixes/trial-context.js'
import type { Integration } from '../../questions/integration.js'
import type { AdmissionExtension } from '../../simulation/admission/pod-mutator.js'
import { CONFIG_KEY, keptConfig } from './config.js'
import { queueHints } from './fixes/hints.js'
import { Kueue } from './gate.js'
import { KUEUE_KINDS } from './kinds.js'
import { READ_ANNOTATIONS } from './labels.js'
import { ANNOTATIONS } from './topology/request.js'
import { podWebhook } from './webhook.js'

/** Kueue: its queues, and the gate that holds jobs until they have quota. */
export const KUEUE: Integration & AdmissionExtension & QueueFixes = {
  kinds: KUEUE_KINDS,
  annotations: [...READ_ANNOTATIONS, ...Object.values(ANNOTATIONS)],
  configMapValues: { [CONFIG_KEY]: keptConfig },
  podMutator: podWebhook,
  gate: (deps) => new Kueue(deps),
  queueHints,
}
