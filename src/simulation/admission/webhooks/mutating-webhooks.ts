import type { Cluster } from '../../../cluster/cluster.js'
import type { PodShape, ShapeFields } from '../../../cluster/pod-shape.js'
import { NAMESPACE_ANNOTATIONS } from '../../../kube/annotations.js'
import { distinct, type WeakCache } from '../../../kube/collections.js'
import { titleOf } from '../../../kube/kinds.js'
import type { Caveat, Note } from '../../../kube/notes.js'
import { listSome } from '../../../kube/wording.js'
import { ownersOf } from '../owners.js'
import { Injectors } from './injectors.js'
import { areAlike, injectedBy, isSameRule, type Mutation, withMutation } from './mutation.js'
import { type Prediction, type PredictionDeps, predict, type Unknown } from './prediction.js'
import type { KnownAdmission, RunningPods } from './running-pods.js'

export const FURTHER_MUTATIONS =
  'Running pods have containers, amounts, rules or labels that their templates lack. New pods of further workloads are taken to get those too.'

const WRITE_IT = 'write what it adds into the template that you plan.'

function caveat(message: string): Caveat {
  return { code: 'mutating-webhook', message }
}

/** Does to new pods what webhooks did to running ones, and says where that is a guess. */
export class MutatingWebhooks {
  readonly #deps: PredictionDeps
  /** The caveats of each admitted pod. Shapes that are derived from one another share their demands. */
  readonly #caveats: WeakCache<PodShape['demands'], readonly Caveat[]> = new WeakMap()
  readonly #hasAppliedWebhook: () => boolean

  constructor(cluster: Cluster, running: RunningPods, known: KnownAdmission) {
    this.#deps = { cluster, running, injectors: new Injectors(cluster, running, known) }
    const kind = 'MutatingWebhookConfiguration'
    this.#hasAppliedWebhook = cluster.objects.derived([kind], () =>
      cluster.objects.entries(kind).some(({ origin }) => origin),
    )
  }

  #messageFor(unknown: Unknown, namespace: string): string {
    const { injectors, cluster } = this.#deps
    const advice = injectors.areListed ? '' : ` ${cluster.coverage.howToAdd('MutatingWebhookConfiguration')}`
    switch (unknown.type) {
      case 'webhook':
        return `The mutating webhook ${unknown.webhook.configuration.name} may inject a sidecar into new pods, or change where they can go, and no running pod shows whether it will. It is not called: ${WRITE_IT}`
      case 'setting':
        return `A label or annotation asks for injection in ${namespace}, and no running pod shows what comes of that. No webhook is called: ${WRITE_IT}${advice}`
      case 'uneven':
        return `Running pods in ${namespace} were not all changed alike when they were made, so what new ones get is unknown. No webhook is called: ${WRITE_IT}${advice}`
      case 'node-selector':
        return `Namespace ${namespace} has ${NAMESPACE_ANNOTATIONS.nodeSelector}, and no running pod shows whether its pods get that node selector. If they do, pass --admission PodNodeSelector.`
      case 'containers':
        return `Running pods have ${listSome(distinct(unknown.names))}, and the input lacks the template that would show whether a webhook injected that. ${cluster.coverage.howToAdd('ReplicaSet', 'ControllerRevision')}`
    }
  }

  #noteOn(pod: ShapeFields, { source, mutation }: Prediction, gained: readonly string[]): Note {
    const owner = ownersOf(pod, this.#deps.cluster).at(-1)
    const what =
      gained.length > 4 ? `${gained.slice(0, 3).join('; ')}; and ${gained.length - 3} more` : gained.join('; ')
    const workload = owner ? titleOf(owner) : `a new Pod in ${pod.namespace}`
    const [whose, getter] =
      source === 'workload'
        ? [`The running pods of ${workload} have what their template lacks`, 'Its new pods are']
        : [`The running pods in ${pod.namespace} have what their templates lack`, `The new pods of ${workload} are`]
    return {
      code: injectedBy(mutation).length > 0 ? 'injected-sidecar' : 'mutated-pod',
      message: `${whose} (${what}). ${owner ? getter : 'A new Pod there is'} taken to get that too.`,
    }
  }

  #caveatsOf({ unknowns }: Prediction, namespace: string): Caveat[] {
    return unknowns.map((unknown) => caveat(this.#messageFor(unknown, namespace)))
  }

  /** The pod as webhooks would leave it: the very same object if they change nothing. It must have its defaults. */
  mutate(written: ShapeFields): { pod: ShapeFields; caveats: Caveat[]; note: Note | undefined } {
    const prediction = predict(written, this.#deps)
    const { pod, gained, conflicts } = withMutation(written, prediction.mutation)
    const caveats = this.#caveatsOf(prediction, written.namespace)
    if (conflicts.length > 0) {
      const message = `Running pods got ${listSome(conflicts)} from a webhook, and the template now says otherwise than theirs did. Which value wins is unknown, and the template's is used: try the pod with kubectl create --dry-run=server.`
      caveats.push(caveat(message))
    }
    return { pod, caveats, note: gained.length > 0 ? this.#noteOn(written, prediction, gained) : undefined }
  }

  /** Keeps the caveats of `mutate` for the shape that came of it. */
  remember({ demands }: PodShape, caveats: readonly Caveat[]): void {
    this.#caveats.set(demands, caveats)
  }

  /** The prediction for a copy of a stored pod. Webhooks go by the labels that it had before they saw it. */
  #predictLike(shape: PodShape): Prediction {
    return predict({ ...shape, ...this.#deps.running.ofWorkload(shape)?.template }, this.#deps)
  }

  /** The caveats for a new pod. A workload that is not applied has them only if its namespace or a webhook is. */
  caveatsFor(shape: PodShape, isApplied: boolean): readonly Caveat[] {
    const { namespace, demands } = shape
    const isConcerned =
      isApplied || this.#hasAppliedWebhook() || this.#deps.cluster.objects.entry('Namespace', namespace)?.origin
    return isConcerned ? (this.#caveats.get(demands) ?? this.#caveatsOf(this.#predictLike(shape), namespace)) : []
  }

  /** Whether webhooks would make a new pod of its template like this stored one. */
  wouldRepeat(shape: PodShape): boolean {
    const { running } = this.#deps
    const difference = running.differenceOf(shape)
    if (difference === undefined) return true
    if (difference.isEdited) {
      // A container that the present template lacks may be a sidecar, and is not dropped on a guess.
      return predict({ ...shape, ...difference.template }, this.#deps).unknowns.some(
        ({ type }) => type === 'containers',
      )
    }
    const { mutation } = this.#predictLike(shape)
    return isRepeatedBy(difference.mutation, mutation, running.ofWorkload(shape)?.isUneven ?? false)
  }
}

function isRepeatedBy(stored: Mutation, next: Mutation, isUneven: boolean): boolean {
  const hasSameRules =
    stored.rules.length === next.rules.length &&
    stored.rules.every((rule) => next.rules.some((each) => isSameRule(each, rule)))
  return (
    areAlike(injectedBy(stored), injectedBy(next)) &&
    areAlike(stored.amounts, next.amounts) &&
    (hasSameRules || isUneven)
  )
}
