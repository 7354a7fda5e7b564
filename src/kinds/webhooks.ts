import { mutatingWebhookConfiguration, validatingWebhookConfiguration } from '../kube/objects/webhooks.js'
import type { KindDefinition } from '../questions/integration.js'

export const MUTATING_WEBHOOK_CONFIGURATION: KindDefinition<'MutatingWebhookConfiguration'> = {
  id: 'MutatingWebhookConfiguration',
  group: 'admissionregistration.k8s.io',
  kind: 'MutatingWebhookConfiguration',
  plural: 'mutatingwebhookconfigurations',
  namespaced: false,
  schema: mutatingWebhookConfiguration,
  whenForbidden: {
    risk: 'a webhook may change or refuse new pods unseen',
    concerns: ({ isNew }) => isNew,
    changesInDoubt: [],
  },
}

export const VALIDATING_WEBHOOK_CONFIGURATION: KindDefinition<'ValidatingWebhookConfiguration'> = {
  id: 'ValidatingWebhookConfiguration',
  group: 'admissionregistration.k8s.io',
  kind: 'ValidatingWebhookConfiguration',
  plural: 'validatingwebhookconfigurations',
  namespaced: false,
  schema: validatingWebhookConfiguration,
  whenForbidden: {
    risk: 'a webhook may refuse new pods unseen',
    concerns: ({ isNew }) => isNew,
    changesInDoubt: [],
  },
}
