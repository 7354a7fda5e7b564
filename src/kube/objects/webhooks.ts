import { fields, fieldsWith, list, text, texts } from './fields.js'
import { header, labelSelector } from './meta.js'

export const mutatingWebhookConfiguration = fieldsWith(header, {
  webhooks: list(
    fields({
      name: text,
      namespaceSelector: labelSelector,
      objectSelector: labelSelector,
      rules: list(fields({ apiGroups: texts, operations: texts, resources: texts })),
    }),
  ),
})

export const validatingWebhookConfiguration = mutatingWebhookConfiguration
