import type { Cluster } from '../../../cluster/cluster.js'
import type { ShapeFields } from '../../../cluster/pod-shape.js'
import { own } from '../../../kube/collections.js'
import { allContainers } from '../../../kube/objects/pod.js'
import { askedOnlyBy, showsInjector, stillInjected, turnedOff, turnedOn } from './injection-settings.js'
import type { Injectors, Signs } from './injectors.js'
import { changesNothing, injectedBy, type Mutation, NO_MUTATION, notAmong, type Rule } from './mutation.js'
import { agreedBy } from './neighbours.js'
import type { Example, RunningPods } from './running-pods.js'
import type { PodWebhook } from './webhooks.js'

// No webhook is called. What was done to running pods predicts what will be done to a new one.

export interface PredictionDeps {
  readonly cluster: Cluster
  readonly running: RunningPods
  readonly injectors: Injectors
}

/** Why a prediction may be wrong. */
export type Unknown =
  /** No running pod shows what this webhook does to such a pod. */
  | { readonly type: 'webhook'; readonly webhook: PodWebhook }
  /** The pod or its namespace asks for injection as no running pod did. */
  | { readonly type: 'setting' }
  | { readonly type: 'node-selector' }
  /** The running pods were not all treated alike. */
  | { readonly type: 'uneven' }
  /** The workload's pods have these containers, and their template is unknown. */
  | { readonly type: 'containers'; readonly names: readonly string[] }

export interface Prediction {
  readonly mutation: Mutation
  /** Whose pods show it. */
  readonly source: 'workload' | 'namespace'
  readonly unknowns: readonly Unknown[]
}

const switchesOn = ({ ofTemplate, ofNamespace }: Signs) => [...turnedOn(ofTemplate), ...turnedOn(ofNamespace)]
const injects = ({ mutation }: Example) => injectedBy(mutation).length > 0
const isAmong = (webhook: PodWebhook, { webhooks }: Signs) => webhooks.some(({ id }) => id === webhook.id)

/** Whether the pod or its namespace asks for containers. Injectors skip a pod on the host's network. */
function asksForInjection({ spec }: ShapeFields, signs: Signs): boolean {
  if (turnedOn(signs.ofTemplate).length > 0) return true
  return turnedOn(signs.ofNamespace).length > 0 && turnedOff(signs.ofTemplate).length === 0 && !spec.hostNetwork
}

/** What is left of a mutation without any webhook: what a plugin did, or may have done from objects that a dump lacks. */
function withoutWebhooks({ amounts, rules }: Mutation, signs: Signs, { coverage }: Cluster): Mutation {
  const stays = ({ path: [field, key = ''], written, value }: Rule) =>
    field === 'nodeSelector'
      ? own(signs.nodeSelector, key) === value
      : field === 'priorityClassName' && !written && !coverage.isComplete('PriorityClass')
  return {
    ...NO_MUTATION,
    amounts: coverage.isComplete('LimitRange') ? [] : amounts.filter(({ written }) => written === undefined),
    rules: rules.filter(stays),
  }
}

/** The mutation without the containers of the injectors whose switches have ended. */
function withoutEnded(mutation: Mutation, ended: string[], signs: Signs): Mutation {
  const injected = injectedBy(mutation)
  if (ended.length === 0 || injected.length === 0) return mutation
  const left = stillInjected(injected, ended, switchesOn(signs))
  if (left.length === 0) return { ...NO_MUTATION, amounts: mutation.amounts, rules: mutation.rules }
  const [containers = [], initContainers = []] = [mutation.containers, mutation.initContainers].map((list) =>
    list.filter((each) => left.includes(each)),
  )
  return { ...mutation, containers, initContainers }
}

/** The switches that ended injection since the example: turned off in the template, or taken from the namespace. */
function endedSince(before: Signs, now: Signs): string[] {
  const stillAsks = turnedOn(now.ofTemplate).length > 0
  const takenAway = turnedOn(before.ofNamespace).filter((key) => !turnedOn(now.ofNamespace).includes(key))
  const turned = turnedOff(now.ofTemplate).filter((key) => !turnedOff(before.ofTemplate).includes(key))
  return [...turned, ...(stillAsks ? [] : takenAway)]
}

/** Whether the template asks of injectors what the example's did. */
function asksTheSame(example: Example, before: Signs, now: Signs): boolean {
  const isOff = (key: string) => turnedOff(now.ofTemplate).includes(key)
  const added = askedOnlyBy(now.ofTemplate, before.ofTemplate)
  const dropped = askedOnlyBy(before.ofTemplate, now.ofTemplate).filter((key) => !isOff(key))
  const optsInAgain = turnedOff(before.ofTemplate).some((key) => !isOff(key))
  // Where a snapshot has no annotations, the injected containers show which switches there were.
  const wasAsked = (key: string) =>
    !example.knowsAnnotations &&
    turnedOn(now.ofTemplate).includes(key) &&
    showsInjector(injectedBy(example.mutation), key)
  return added.every(wasAsked) && dropped.length === 0 && !optsInAgain
}

/** What of an example's mutation is done to a new pod. */
function carried(example: Example, mutation: Mutation, now: Signs, deps: PredictionDeps): Omit<Prediction, 'source'> {
  const { injectors, cluster } = deps
  if (injectors.areListed && now.webhooks.length === 0)
    return { mutation: withoutWebhooks(mutation, now, cluster), unknowns: [] }
  const before = injectors.ofExample(example)
  const left = withoutEnded(mutation, endedSince(before, now), now)
  const gone = before.webhooks.filter((webhook) => !isAmong(webhook, now))
  if (gone.length === 0 || changesNothing(left)) return { mutation: left, unknowns: [] }
  // Of the webhooks that saw the example, one that has never left a pod alone is taken to have changed it.
  const injectsAlways = (webhook: PodWebhook) => !injectors.hasLeftAlone(webhook)
  const [isGone, isLeft] = [gone.some(injectsAlways), now.webhooks.some(injectsAlways)]
  if (isGone && !isLeft && switchesOn(now).length === 0)
    return { mutation: withoutWebhooks(mutation, now, cluster), unknowns: [] }
  const isSure = !isGone && isLeft
  return { mutation: left, unknowns: isSure ? [] : gone.map((webhook) => ({ type: 'webhook', webhook })) }
}

/** The workloads whose pods had the same reasons to be changed as this one. */
function comparable(
  examples: readonly Example[],
  pod: ShapeFields,
  now: Signs,
  { injectors }: PredictionDeps,
): Example[] {
  return examples.filter((example) => {
    const before = injectors.ofExample(example)
    return (
      before.webhooks.every((webhook) => isAmong(webhook, now)) &&
      asksTheSame(example, before, now) &&
      (pod.spec.hostNetwork || !example.template.spec.hostNetwork || injects(example))
    )
  })
}

/** Whether a webhook that did not see the pods at hand has shown elsewhere that it leaves such a pod alone. */
function isHarmless(webhook: PodWebhook, pod: ShapeFields, now: Signs, deps: PredictionDeps): boolean {
  const alike = comparable(deps.injectors.seenBy(webhook), pod, now, deps)
  const near = alike.filter(({ namespace }) => namespace === pod.namespace)
  if (near.length > 0) return near.every(({ mutation }) => changesNothing(mutation))
  // A namespace that asks for injection explains what was done in it.
  const unasked = alike.filter((example) => turnedOn(deps.injectors.ofExample(example).ofNamespace).length === 0)
  return unasked.length > 0 && unasked.every(({ mutation }) => changesNothing(mutation))
}

/** What the examples do not show. `examples` is empty if there are none, or they disagree. */
function unknownsBeyond(examples: readonly Example[], pod: ShapeFields, now: Signs, deps: PredictionDeps): Unknown[] {
  const { injectors } = deps
  const unknowns: Unknown[] = now.webhooks
    .filter((webhook) => !examples.some((each) => injectors.saw(webhook, each)) && !isHarmless(webhook, pod, now, deps))
    .map((webhook) => ({ type: 'webhook', webhook }))
  const hadSelector = (example: Example) =>
    Object.entries(now.nodeSelector).every(
      ([key, value]) => own(injectors.ofExample(example).nodeSelector, key) === value,
    )
  const hasSelector = Object.entries(now.nodeSelector).every(
    ([key, value]) => own(pod.spec.nodeSelector, key) === value,
  )
  if (!hasSelector && !examples.some(hadSelector)) unknowns.push({ type: 'node-selector' })
  return unknowns
}

/** Whether a webhook may see the pod: a listed one does, or the input may lack them all. */
function mayBeSeen(now: Signs, { injectors, cluster }: PredictionDeps): boolean {
  return now.webhooks.length > 0 || (!injectors.areListed && cluster.coverage.provenance.source !== 'hand')
}

function fromWorkload(example: Example, pod: ShapeFields, now: Signs, deps: PredictionDeps): Prediction {
  const { mutation, unknowns } = carried(example, example.mutation, now, deps)
  const all = [...unknowns, ...unknownsBeyond([example], pod, now, deps)]
  if (mayBeSeen(now, deps)) {
    const isUnmet = asksForInjection(pod, now) && !injects(example)
    if (isUnmet || !asksTheSame(example, deps.injectors.ofExample(example), now)) all.push({ type: 'setting' })
    if (example.isUneven) all.push({ type: 'uneven' })
  }
  return { mutation, source: 'workload', unknowns: all }
}

function fromNeighbours(pod: ShapeFields, now: Signs, deps: PredictionDeps): Prediction {
  const { running, injectors } = deps
  const asks = asksForInjection(pod, now)
  const all = comparable(running.inNamespace(pod.namespace), pod, now, deps)
  // Where injection is asked for, a workload without it is older than that.
  const neighbours = asks ? all.filter(injects) : all
  const [newest] = neighbours
  const agreed = agreedBy(neighbours, pod.spec)
  const hasSigns = now.webhooks.length > 0 || asks || Object.keys(now.nodeSelector).length > 0
  if (newest && agreed && (hasSigns || injects(newest) || neighbours.length > 1)) {
    const { mutation, unknowns } = carried(newest, agreed, now, deps)
    return { mutation, source: 'namespace', unknowns: [...unknowns, ...unknownsBeyond(neighbours, pod, now, deps)] }
  }
  const unknowns = unknownsBeyond([], pod, now, deps)
  if (unknowns.length === 0 && mayBeSeen(now, deps)) {
    if (asks) unknowns.push({ type: 'setting' })
    else if (!injectors.areListed && neighbours.some(injects)) unknowns.push({ type: 'uneven' })
  }
  return { mutation: NO_MUTATION, source: 'namespace', unknowns }
}

/** For a workload whose running pods have no known template: the containers that they have and the new pod would not. */
function strayContainers(pod: ShapeFields, { mutation }: Prediction, { running }: PredictionDeps): Unknown[] {
  const kept = [...allContainers(pod.spec), ...injectedBy(mutation)]
  const strays = running.shapesOfWorkload(pod).flatMap(({ spec }) => notAmong(allContainers(spec), kept))
  return strays.length > 0 ? [{ type: 'containers', names: strays.map(({ name = '' }) => name) }] : []
}

export function predict(pod: ShapeFields, deps: PredictionDeps): Prediction {
  const now = deps.injectors.ofNewPod(pod)
  const example = deps.running.ofWorkload(pod)
  if (example) {
    // Pods that lack what is asked for are older than the request, and newer neighbours may know better.
    const newer = asksForInjection(pod, now) && !injects(example) ? fromNeighbours(pod, now, deps) : undefined
    const ofWorkload = fromWorkload(example, pod, now, deps)
    if (!newer || injectedBy(newer.mutation).length === 0) return ofWorkload
    const { containers, initContainers, volumes } = newer.mutation
    return { ...newer, mutation: { ...ofWorkload.mutation, containers, initContainers, volumes } }
  }
  const prediction = fromNeighbours(pod, now, deps)
  if (!mayBeSeen(now, deps)) return prediction
  return { ...prediction, unknowns: [...prediction.unknowns, ...strayContainers(pod, prediction, deps)] }
}
