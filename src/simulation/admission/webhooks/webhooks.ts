import type { ShapeFields } from '../../../cluster/pod-shape.js'
import type { ObjectStore } from '../../../cluster/store.js'
import type { ObjectOf } from '../../../kube/kinds.js'
import type { Labels, Requirement } from '../../../kube/objects/meta.js'
import { requirementsOf, satisfiesAll } from '../../../kube/selectors.js'

// Which admission webhooks the API server calls for a new pod.

export const WEBHOOK_KINDS = ['MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration'] as const
type WebhookKind = (typeof WEBHOOK_KINDS)[number]
type Webhook = NonNullable<ObjectOf<WebhookKind>['webhooks']>[number]

/** A webhook whose rules match the creation of a pod. */
export interface PodWebhook {
  /** The same for every version of its configuration. */
  readonly id: string
  readonly kind: WebhookKind
  readonly configuration: ObjectOf<WebhookKind>['metadata']
  readonly webhook: Webhook
  readonly ofNamespace: readonly Requirement[]
  readonly ofPod: readonly Requirement[]
}

function namesAny(listed: readonly string[] | undefined, ...wanted: string[]): boolean {
  return listed?.some((each) => each === '*' || wanted.includes(each)) ?? false
}

function matchesPodCreation({ rules = [] }: Webhook): boolean {
  return rules.some(
    ({ apiGroups, apiVersions = ['v1'], operations, resources, scope }) =>
      namesAny(apiGroups, '') &&
      namesAny(apiVersions, 'v1') &&
      namesAny(operations, 'CREATE') &&
      namesAny(resources, 'pods', 'pods/*', '*/*') &&
      scope !== 'Cluster',
  )
}

export function podWebhooks(objects: ObjectStore, kind: WebhookKind): PodWebhook[] {
  return objects.list(kind).flatMap(({ metadata, webhooks = [] }) =>
    webhooks.filter(matchesPodCreation).map((webhook) => ({
      id: `${kind} ${metadata.name} ${webhook.name}`,
      kind,
      configuration: metadata,
      webhook,
      ofNamespace: requirementsOf(webhook.namespaceSelector ?? {}),
      ofPod: requirementsOf(webhook.objectSelector ?? {}),
    })),
  )
}

/** Whether the webhook's selectors match a pod. Its `matchConditions` may still keep it from being called. */
export function sees(
  { ofNamespace, ofPod }: PodWebhook,
  { labels }: Pick<ShapeFields, 'labels'>,
  namespaceLabels: Labels | undefined,
): boolean {
  return satisfiesAll(ofNamespace, namespaceLabels) && satisfiesAll(ofPod, labels)
}
