import { fields, fieldsWith, list, text, texts } from './fields.js'
import { header, labelSelector } from './meta.js'

/** Mutating and validating configurations are read alike. A URL, a CA bundle and CEL text are left out. */
export const mutatingWebhookConfiguration = fieldsWith(header, {
  webhooks: list(
    fields({
      name: text,
      failurePolicy: text,
      clientConfig: fields({ service: fields({ namespace: text, name: text }) }),
      namespaceSelector: labelSelector,
      objectSelector: labelSelector,
      matchConditions: list(fields({ name: text })),
      rules: list(fields({ apiGroups: texts, apiVersions: texts, operations: texts, resources: texts, scope: text })),
    }),
  ),
})

export const validatingWebhookConfiguration = mutatingWebhookConfiguration
