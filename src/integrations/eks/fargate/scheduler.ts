import { JournalledSet } from '../../../cluster/journalled.js'
import type { Node } from '../../../cluster/node.js'
import type { Pod } from '../../../cluster/pod.js'
import type { PodShape } from '../../../cluster/pod-shape.js'
import { groupBy } from '../../../kube/collections.js'
import type { NodeObject } from '../../../kube/objects/node.js'
import { amountOf, formatAmount } from '../../../kube/quantity.js'
import type { PendingReason } from '../../../scheduler/pending-reason.js'
import { matchesNodeAffinity } from '../../../scheduler/plugins/node-affinity.js'
import { SCHEDULING_GATED } from '../../../scheduler/plugins/scheduling-gates.js'
import type { SchedulerDeps } from '../../../simulation/integration.js'
import { freshCopy, unusedNodeNames } from '../../../simulation/node-copies.js'
import type { NamedBackEnd } from '../../../simulation/scheduling/back-end.js'
import { WorkQueue } from '../../../simulation/work-queue.js'
import { profileCaveat } from './admission.js'
import { obstacleOf } from './limits.js'
import { FARGATE_SCHEDULER, FargateProfiles, isFargateNode } from './profiles.js'

/** The pool under which new nodes are reported. */
const POOL = 'fargate'

function cannotTell(message: string): PendingReason {
  return { message, caveat: { code: 'fargate', message } }
}

/** A node like the model, with room for this pod and no other. */
function nodeFor({ demands }: PodShape, model: Node, name: string): NodeObject {
  const copy = freshCopy(model.object, name)
  const requests = [...demands.requests]
    .filter(([resource, amount]) => amount > amountOf(resource, model.allocatable[resource] ?? 0))
    .map(([resource, amount]) => [resource, formatAmount(resource, amount)])
  const allocatable = { ...model.allocatable, ...Object.fromEntries(requests), pods: '1' }
  return { ...copy, status: { ...copy.status, capacity: allocatable, allocatable } }
}

/** Fargate's scheduler. It chooses no node: it starts one for each pod, and deletes it when the pod has gone. */
export class FargateScheduler implements NamedBackEnd {
  readonly schedulerName = FARGATE_SCHEDULER
  readonly #deps: SchedulerDeps
  readonly #created: WorkQueue<Pod>
  readonly #vacated: WorkQueue<Node>
  /** The pods that got no node. They are tried again when a node changes, since their zone may be back. */
  readonly #waiting: JournalledSet<Pod>
  readonly #profiles: FargateProfiles

  constructor(deps: SchedulerDeps) {
    const { cluster } = deps
    this.#deps = deps
    this.#created = new WorkQueue(cluster.journal)
    this.#vacated = new WorkQueue(cluster.journal)
    this.#waiting = new JournalledSet(cluster.journal)
    this.#profiles = cluster.part(FargateProfiles)
  }

  start(): void {
    for (const pod of this.#deps.pods.newOrPending) this.podCreated(pod)
  }

  podCreated(pod: Pod): void {
    if (pod.shape.schedulerName === FARGATE_SCHEDULER && !pod.shape.spec.nodeName) this.#created.add(pod)
  }

  podUpdated(pod: Pod): void {
    if (this.#waiting.has(pod)) this.#created.add(pod)
  }

  podGone(pod: Pod, node: Node | undefined): void {
    if (node && pod.shape.schedulerName === FARGATE_SCHEDULER && isFargateNode(node)) this.#vacated.add(node)
  }

  nodeChanged(): void {
    for (const pod of this.#waiting) this.#created.add(pod)
  }

  /** For each zone in which such a pod can start, a node to copy. Otherwise why it gets none. */
  #modelsFor(shape: PodShape): Node[] | PendingReason {
    const { cluster, failedZones } = this.#deps
    if (shape.spec.schedulingGates?.length) return { message: SCHEDULING_GATED }
    const obstacle = obstacleOf(shape, cluster.objects)
    if (obstacle?.isCertain) return { message: `Pod not supported on Fargate: it asks for ${obstacle.what}.` }
    const known = this.#profiles.nodesOfPodsLike(shape)
    if (known.length === 0) {
      const caveat = profileCaveat(shape, 'without one they stay Pending')
      return { message: caveat.message, caveat }
    }
    const selected = known.filter((node) => matchesNodeAffinity(shape.spec, node))
    const unknown = obstacle?.what ?? (selected.length === 0 ? 'its choice of nodes' : undefined)
    if (unknown) return cannotTell(`Fargate may not support a pod with ${unknown}. Try it on a test cluster.`)
    const models = [...groupBy(selected, ({ zone }) => zone)].flatMap(([zone, nodes]) =>
      failedZones.isDown(zone) ? [] : nodes.slice(0, 1),
    )
    if (models.length > 0) return models
    return cannotTell(
      "The zones of the running Fargate pods are down. See whether their profile's subnets reach another.",
    )
  }

  #launch(pods: readonly Pod[]): void {
    const { cluster, api, launcher, clock } = this.#deps
    const names = unusedNodeNames(cluster, `${POOL}-new`)
    const launches = [...groupBy(pods, ({ shape }) => shape)].flatMap(([shape, alike]) => {
      const models = this.#modelsFor(shape)
      for (const pod of alike) this.#waiting.include(pod, !Array.isArray(models))
      if (!Array.isArray(models)) return []
      // Fargate spreads pods over the profile's subnets, with no promise that it does so evenly.
      const modelFor = ({ id }: Pod) => models[id % models.length] as Node
      return alike.map((pod) => ({ pod, object: nodeFor(shape, modelFor(pod), names.next().value) }))
    })
    api.createAll(launches.map(({ object }) => object))
    for (const { pod, object } of launches) {
      const { name } = object.metadata
      launcher.launched.push({ name, pool: POOL, at: clock.elapsed })
      this.#deps.pods.bind(pod, cluster.nodesByName.get(name) as Node, undefined)
    }
  }

  run(): boolean {
    if (this.#created.isEmpty && this.#vacated.isEmpty) return false
    const { cluster, api } = this.#deps
    this.#launch([...this.#created.take()].filter((pod) => !pod.node && !pod.terminating))
    for (const node of this.#vacated.take()) if (cluster.nodesByName.has(node.name)) api.delete(node.key)
    return true
  }

  whyPending({ shape }: Pod): PendingReason | undefined {
    if (shape.schedulerName !== FARGATE_SCHEDULER) return undefined
    const models = this.#modelsFor(shape)
    return Array.isArray(models)
      ? cannotTell('Fargate starts a node for each such pod, so the present nodes do not decide. Ask stowage plan.')
      : models
  }

  // It filters and scores no nodes, and has no gangs.
  readonly schedulerFor = () => undefined
  readonly explainerFor = () => undefined
  readonly caveatsFor = () => []
  readonly groupNamedBy = () => undefined
  readonly gangFor = () => undefined
  readonly whyWaiting = () => undefined
  readonly owns = () => false

  tryAlone(_gang: unknown, makeMembers: () => void): void {
    makeMembers()
  }
}
