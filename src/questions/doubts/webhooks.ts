import type { Cluster } from '../../cluster/cluster.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { getOrCreate } from '../../kube/collections.js'
import type { ObjectOf } from '../../kube/kinds.js'
import type { Caveat } from '../../kube/notes.js'
import type { PodSpec } from '../../kube/objects/pod.js'
import { selects } from '../../kube/selectors.js'
import { couldHaveMade, Template } from '../../kube/template.js'
import { DEFAULT_SCHEDULER } from '../../kube/well-known.js'
import { kindOfOwner } from '../../simulation/workloads/inferred-owners.js'

type Webhooks = ObjectOf<'MutatingWebhookConfiguration'>

function namesAny(listed: readonly string[] | undefined, ...wanted: string[]): boolean {
  return listed?.some((each) => each === '*' || wanted.includes(each)) ?? false
}

function sees({ webhooks = [] }: Webhooks, { namespace, labels }: PodShape, { objects }: Cluster): boolean {
  return webhooks.some(
    ({ rules = [], namespaceSelector = {}, objectSelector = {} }) =>
      rules.some(
        ({ apiGroups, operations, resources }) =>
          namesAny(apiGroups, '') && namesAny(operations, 'CREATE') && namesAny(resources, 'pods', 'pods/*', '*/*'),
      ) &&
      selects(namespaceSelector, objects.get('Namespace', namespace)?.metadata.labels) &&
      selects(objectSelector, labels),
  )
}

/** The parts of a pod that decide where it fits, and that Kubernetes' own admission leaves alone. */
function outline(spec: PodSpec, isDaemon: boolean): string {
  const {
    containers,
    initContainers,
    schedulerName,
    nodeSelector = {},
    affinity,
    topologySpreadConstraints = [],
  } = spec
  const sizes = [
    containers?.length,
    initContainers?.length ?? 0,
    Object.keys(nodeSelector).length,
    topologySpreadConstraints.length,
  ]
  return JSON.stringify([sizes, schedulerName || DEFAULT_SCHEDULER, isDaemon || Object.keys(affinity ?? {}).sort()])
}

/** For a cluster as it was read: what its running pods show of the webhooks that saw them. */
export class WebhookEvidence {
  /** By namespace: each shape whose owner's template is known, and whether it is as that asks. */
  readonly #witnesses = new Map<string, { shape: PodShape; isIntact: boolean }[]>()

  constructor({ shapes, objects }: Cluster) {
    for (const shape of objects.count('MutatingWebhookConfiguration') > 0 ? shapes.all : []) {
      const { controller, namespace, spec, isDaemon } = shape
      const owner = controller && objects.resource(kindOfOwner(controller), controller.name, namespace)
      const [template, other] = owner ? Template.allOf(owner) : []
      if (!template || other || template.isFromPod) continue
      const isIntact =
        outline(template.object.spec ?? {}, isDaemon) === outline(spec, isDaemon) &&
        couldHaveMade(template.object, spec, isDaemon)
      getOrCreate(this.#witnesses, namespace, () => []).push({ shape, isIntact })
    }
  }

  /** Whether some pods of the namespace have passed the webhook, and none of them shows a change. */
  clears(webhooks: Webhooks, namespace: string, cluster: Cluster): boolean {
    const seen = this.#witnesses.get(namespace)?.filter(({ shape }) => sees(webhooks, shape, cluster)) ?? []
    return seen.length > 0 && seen.every(({ isIntact }) => isIntact)
  }
}

/** Many injectors see every pod, and act on those that ask. */
function asksForInjection({ labels, annotations }: PodShape): boolean {
  return Object.entries({ ...labels, ...annotations }).some(
    ([key, value]) => /inject|sidecar/.test(key) && !/^(false|disabled)$/.test(value),
  )
}

/** No webhook is called, so a new template is in doubt unless its neighbours show that the webhook leaves pods be. */
export function webhookCaveats(shape: PodShape, cluster: Cluster): Caveat[] {
  const isCleared = (webhooks: Webhooks) =>
    !asksForInjection(shape) && cluster.part(WebhookEvidence).clears(webhooks, shape.namespace, cluster)
  return cluster.objects
    .list('MutatingWebhookConfiguration')
    .filter((webhooks) => sees(webhooks, shape, cluster) && !isCleared(webhooks))
    .map(({ metadata }) => ({
      code: 'mutating-webhook',
      message: `The mutating webhook ${metadata.name} sees new pods, and may inject a sidecar or change where they can go. It is not called: write what it adds into the template that you plan.`,
    }))
}
