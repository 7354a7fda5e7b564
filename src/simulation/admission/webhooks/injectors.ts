import type { Cluster } from '../../../cluster/cluster.js'
import type { ShapeFields } from '../../../cluster/pod-shape.js'
import { NAMESPACE_ANNOTATIONS } from '../../../kube/annotations.js'
import { type Cache, getOrCreate, own } from '../../../kube/collections.js'
import type { Labels, Metadata } from '../../../kube/objects/meta.js'
import { epochSeconds } from '../../../kube/time.js'
import { ownersOf } from '../owners.js'
import { parseNodeSelector } from '../pod-node-selector.js'
import { type InjectionSettings, settingsIn, settingsOfTemplate } from './injection-settings.js'
import { changesNothing } from './mutation.js'
import type { Example, KnownAdmission, RunningPods } from './running-pods.js'
import { type PodWebhook, podWebhooks, sees } from './webhooks.js'

/** All that shows who may change a pod as it is created. */
export interface Signs {
  readonly webhooks: readonly PodWebhook[]
  readonly ofTemplate: InjectionSettings
  readonly ofNamespace: InjectionSettings
  /** The namespace's node selector, if it is unknown whether PodNodeSelector is on. */
  readonly nodeSelector: Labels
}

/** Who may change a new pod, and who may have changed the running ones. */
export class Injectors {
  readonly #cluster: Cluster
  readonly #running: RunningPods
  readonly #webhooks: () => readonly PodWebhook[]
  readonly #storedWebhooks: readonly PodWebhook[]
  readonly #storedNamespaces: ReadonlyMap<string, Metadata>
  readonly #isSelectorKnown: boolean
  readonly #signs: Cache<Example, Signs> = new Map()
  readonly #seen: Cache<string, readonly Example[]> = new Map()
  /** Whether the input shows the cluster's webhooks, or that it has none. One written by hand may just not say. */
  readonly areListed: boolean

  constructor(cluster: Cluster, running: RunningPods, { mutators, namespacePlugins }: KnownAdmission) {
    const { objects, coverage } = cluster
    const kind = 'MutatingWebhookConfiguration'
    const isModelled = ({ webhook: { name = '' }, configuration }: PodWebhook) =>
      mutators.some((mutator) => mutator.isWebhook?.(name, configuration.name))
    this.#cluster = cluster
    this.#running = running
    this.#isSelectorKnown = namespacePlugins.selectsNodes
    this.#webhooks = objects.derived([kind], () => podWebhooks(objects, kind).filter((each) => !isModelled(each)))
    this.#storedWebhooks = this.#webhooks()
    this.#storedNamespaces = new Map(objects.list('Namespace').map(({ metadata }) => [metadata.name, metadata]))
    this.areListed = objects.count(kind) > 0 || (coverage.provenance.source !== 'hand' && coverage.isComplete(kind))
  }

  #signsOf(
    labels: Labels,
    namespace: Metadata | undefined,
    webhooks: readonly PodWebhook[],
    ofTemplate: InjectionSettings,
  ): Signs {
    const selector = own(namespace?.annotations, NAMESPACE_ANNOTATIONS.nodeSelector)
    return {
      webhooks: webhooks.filter((webhook) => sees(webhook, { labels }, namespace?.labels)),
      ofTemplate,
      ofNamespace: settingsIn(namespace ?? {}),
      nodeSelector: (selector && !this.#isSelectorKnown && parseNodeSelector(selector)) || {},
    }
  }

  ofNewPod(pod: ShapeFields): Signs {
    const namespace = this.#cluster.objects.get('Namespace', pod.namespace)?.metadata
    const owners = ownersOf(pod, this.#cluster)
    const holder = owners.find(({ digests }) => digests)
    return this.#signsOf(
      pod.labels,
      namespace,
      this.#webhooks(),
      settingsOfTemplate(holder, pod.labels, pod.annotations),
    )
  }

  /** The signs as the input has them. */
  ofExample(example: Example): Signs {
    const { namespace, template, settings } = example
    return getOrCreate(this.#signs, example, () =>
      this.#signsOf(template.labels, this.#storedNamespaces.get(namespace), this.#storedWebhooks, settings),
    )
  }

  /** Whether the webhook was called for an example's pods. It was not if its configuration is newer. */
  saw({ id }: PodWebhook, example: Example): boolean {
    const stored = this.ofExample(example).webhooks.find((each) => each.id === id)
    if (!stored) return false
    return example.createdAt === 0 || (epochSeconds(stored.configuration.creationTimestamp) ?? 0) <= example.createdAt
  }

  /** The workloads of the whole cluster that the webhook saw. */
  seenBy(webhook: PodWebhook): readonly Example[] {
    return getOrCreate(this.#seen, webhook.id, () =>
      [...this.#storedNamespaces.values()]
        .flatMap(({ name }) => this.#running.inNamespace(name))
        .filter((example) => this.saw(webhook, example)),
    )
  }

  /** Whether the webhook has left any workload's pods as they were. An injector that goes by its selectors never has. */
  hasLeftAlone(webhook: PodWebhook): boolean {
    return this.seenBy(webhook).some(({ mutation }) => changesNothing(mutation))
  }
}
