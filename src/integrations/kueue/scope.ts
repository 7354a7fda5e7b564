import type { Cluster } from '../../cluster/cluster.js'
import { Cell } from '../../cluster/journalled.js'
import { own } from '../../kube/collections.js'
import type { ApiKind, Entry } from '../../kube/kinds.js'
import type { Labels, Metadata } from '../../kube/objects/meta.js'
import { selects } from '../../kube/selectors.js'
import { valueAt } from '../../kube/shape-check.js'
import type { FieldPath } from '../../kube/source.js'
import type { FoundConfig } from './config.js'
import { QUEUE_LABEL } from './labels.js'

/** The LocalQueue and the WorkloadPriorityClass of the jobs that name none. */
export const DEFAULT_NAME = 'default'

/** The frameworks whose pods are made at once, and wait behind a scheduling gate. */
const GATED = /^(pod|deployment|statefulset|leaderworkerset\.x-k8s\.io\/leaderworkerset)$/
/** The frameworks whose jobs wait suspended. */
const SUSPENDED =
  /^(batch\/job|jobset\.x-k8s\.io\/jobset|(trainer\.)?kubeflow\.org\/\w+job|ray\.io\/\w+|sparkoperator\.k8s\.io\/sparkapplication|workload\.codeflare\.dev\/appwrapper)$/

/** A kind's name in `integrations.frameworks`. An applied CronJob stands for one of its Jobs. */
function frameworkOf({ id, group, kind }: ApiKind): string {
  if (id === 'CronJob') return 'batch/job'
  return group === '' || group === 'apps' ? kind.toLowerCase() : `${group}/${kind.toLowerCase()}`
}

export function suspendPathOf({ suspendPath }: ApiKind): FieldPath {
  return suspendPath ?? ['spec', 'suspend']
}

export function isSuspended({ definition, object }: Entry): boolean {
  return valueAt(object, suspendPathOf(definition)) === true
}

/** The labels and annotations that Kueue sees on an object's job. */
export function jobMetadataOf(entry: Entry): Pick<Metadata, 'labels' | 'annotations'> {
  return entry.kind === 'CronJob' ? (entry.object.spec.jobTemplate.metadata ?? {}) : entry.object.metadata
}

/** Which kinds, namespaces and objects Kueue manages. */
export class Scope {
  readonly #cluster: Cluster
  readonly #found: () => FoundConfig
  /** Whether the input shows Kueue. It stays set when a step deletes the last queue. */
  readonly isInstalled: Cell<boolean>

  constructor(cluster: Cluster, found: () => FoundConfig) {
    const { objects, coverage, journal } = cluster
    const hasObjects = (['ClusterQueue', 'LocalQueue', 'KueueWorkload'] as const).some(
      (kind) => objects.count(kind) > 0,
    )
    this.#cluster = cluster
    this.#found = found
    this.isInstalled = new Cell(journal, hasObjects || coverage.provenance.kinds.LocalQueue === 'listed')
  }

  /** How Kueue makes an object of the kind wait. Without a Configuration, every kind that it could manage counts. */
  modeOf(definition: ApiKind): 'suspends' | 'gates' | undefined {
    const { config } = this.#found()
    const { frameworks = [], externalFrameworks = [] } = config?.integrations ?? {}
    const name = frameworkOf(definition)
    const isExternal = externalFrameworks.some(
      (each) => each.replace(/\.\w+/, '') === `${definition.kind}.${definition.group}`,
    )
    const isEnabled = config
      ? isExternal || this.#enables(frameworks, name)
      : GATED.test(name) || SUSPENDED.test(name) || definition.suspendPath !== undefined
    return isEnabled ? (GATED.test(name) ? 'gates' : 'suspends') : undefined
  }

  /** Jobs are managed by default, and pods along with any kind whose pods are gated. */
  #enables(frameworks: readonly string[], name: string): boolean {
    if (name === 'pod') return frameworks.some((each) => GATED.test(each))
    return frameworks.length > 0 ? frameworks.includes(name) : name === 'batch/job'
  }

  labelsOf(namespace: string): Labels {
    const { labels } = this.#cluster.objects.get('Namespace', namespace)?.metadata ?? {}
    return { ...labels, 'kubernetes.io/metadata.name': namespace }
  }

  #covers(namespace: string): boolean {
    const { managedJobsNamespaceSelector: selector, namespace: kueues = 'kueue-system' } = this.#found().config ?? {}
    return selector ? selects(selector, this.labelsOf(namespace)) : namespace !== 'kube-system' && namespace !== kueues
  }

  /** The LocalQueue of a job with these labels: empty if it is managed without one, `undefined` if it is left alone. */
  queueFor(labels: Labels | undefined, namespace: string, isNew: boolean): string | undefined {
    const byDefault = isNew && this.#cluster.objects.entry('LocalQueue', DEFAULT_NAME, namespace) && DEFAULT_NAME
    const queue =
      own(labels, QUEUE_LABEL) || byDefault || (this.#found().config?.manageJobsWithoutQueueName ? '' : undefined)
    return queue !== undefined && this.#covers(namespace) ? queue : undefined
  }

  /** The LocalQueue of a new pod that no managed job owns. */
  queueForPod(labels: Labels, namespace: string): string | undefined {
    const queue = this.queueFor(labels, namespace, true)
    if (queue === undefined || !this.modeOf(this.#cluster.registry.get('Pod'))) return undefined
    const { namespaceSelector = {}, podSelector = {} } = this.#found().config?.integrations?.podOptions ?? {}
    return selects(podSelector, labels) && selects(namespaceSelector, this.labelsOf(namespace)) ? queue : undefined
  }
}
