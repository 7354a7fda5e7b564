import type { Cluster } from '../../cluster/cluster.js'
import type { ShapeFields } from '../../cluster/pod-shape.js'
import { own } from '../../kube/collections.js'
import { selects } from '../../kube/selectors.js'

function namesAny(listed: readonly string[] | undefined, ...wanted: string[]): boolean {
  return listed?.some((each) => each === '*' || wanted.includes(each)) ?? false
}

/** No webhook is called, so all that can be done about one that would see a new pod is to say so. */
export function noteMutatingWebhooks({ namespace, labels }: ShapeFields, { objects, notes }: Cluster): void {
  for (const { metadata, webhooks = [] } of objects.list('MutatingWebhookConfiguration')) {
    const matches = webhooks.some(
      ({ rules = [], namespaceSelector = {}, objectSelector = {} }) =>
        rules.some(
          ({ apiGroups, operations, resources }) =>
            namesAny(apiGroups, '') && namesAny(operations, 'CREATE') && namesAny(resources, 'pods', 'pods/*', '*/*'),
        ) &&
        selects(namespaceSelector, objects.get('Namespace', namespace)?.metadata.labels) &&
        selects(objectSelector, labels),
    )
    if (!matches) continue
    const message = `The mutating webhook ${metadata.name} sees new pods, and may inject a sidecar or change where they can go. It is not called: pods are placed as written.`
    notes.add('mutating-webhook', message)
  }
}

/** What a pod may do on its node is not read, so neither can be said whether it meets a security standard. */
export function notePodSecurity({ namespace }: ShapeFields, { objects, notes }: Cluster): void {
  const level = own(objects.get('Namespace', namespace)?.metadata.labels, 'pod-security.kubernetes.io/enforce')
  if (level === undefined || level === 'privileged') return
  const message = `Namespace ${namespace} enforces the ${level} Pod Security Standard, which is not modelled: its new pods are taken to meet it.`
  notes.add('pod-security', message)
}
