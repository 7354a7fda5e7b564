import type { Pod } from '../../cluster/pod.js'
import { compareText, own } from '../../kube/collections.js'
import type { PodSet } from '../../kube/kinds.js'
import { Operator, type Wanted } from '../../simulation/operators/operator.js'
import type { OperatedPodSet, OwnClaim } from '../../simulation/operators/pod-set.js'
import { Replicas } from '../../simulation/operators/replicas.js'
import { untilReady } from '../../simulation/operators/update-limits.js'
import { clusterNameOf, LABELS, type PodSetObject } from './objects.js'
import { PodSetOwner } from './pod-set-owner.js'

/** Each listed pod is a set of its own. */
export function listedPodSets({ spec }: PodSetObject): (PodSet & { name: string; count: number })[] {
  return (spec?.pods ?? []).map(({ metadata: { name = '' } = {} }, position) => ({
    name,
    title: `pod ${name}`,
    path: ['spec', 'pods', position],
    count: 1,
    includes: ({ labels }) => own(labels, LABELS.podName) === name,
  }))
}

const isZooKeeper = ({ name }: StrimziPodSet) => name.endsWith('-zookeeper')

/** Pods that are down go first. Among those and among the others, ZooKeeper comes before controllers, and those before brokers. */
function rankOf(podSet: StrimziPodSet, { shape, available }: Pod): number {
  const isController = own(shape.labels, LABELS.controllerRole) === 'true'
  return (isZooKeeper(podSet) ? 0 : isController ? 1 : 2) + (available ? 3 : 0)
}

/** A StrimziPodSet keeps each pod that it lists. Its Kafka's operator restarts them, one at a time across all pools. */
export class StrimziPodSet extends Operator<'StrimziPodSet'> {
  /** How the latest rollout would end if nothing more happened. */
  readonly progress: 'complete' | 'stalled' | undefined = undefined

  /** The claims that the pod mounts, of those that the set's owner makes. */
  #claimsOf(podName: string): OwnClaim[] {
    const claims = this.parent instanceof PodSetOwner ? this.parent.claimsOf(this.name, podName) : []
    const { volumes = [] } = this.object.spec?.pods?.find(({ metadata }) => metadata?.name === podName)?.spec ?? {}
    return claims.filter(({ volume, claimName }) =>
      volumes.some(
        ({ name, persistentVolumeClaim }) => name === volume && persistentVolumeClaim?.claimName === claimName,
      ),
    )
  }

  protected override wanted(): Wanted {
    const podSets = listedPodSets(this.object).map(
      (podSet): OperatedPodSet => ({
        ...podSet,
        update: 'on-delete',
        member: () => ({ name: podSet.name }),
        claimsOf: (podName) => this.#claimsOf(podName),
      }),
    )
    return { podSets }
  }

  protected override podSetOf(pod: Pod, podSets: readonly OperatedPodSet[]): OperatedPodSet | undefined {
    return podSets.find(({ name }) => name === pod.name)
  }

  override get replacesOldPods(): boolean {
    return this.parent instanceof PodSetOwner
  }

  override get rollout(): 'complete' | 'stalled' | undefined {
    return this.deleted ? undefined : this.progress
  }

  override get whyStuck(): string | undefined {
    if (super.whyStuck || this.outdatedPods.length === 0 || !this.replacesOldPods) return super.whyStuck
    const until = untilReady(this.#ofSameKafka().flatMap(({ allPods }) => allPods))
    return until && `Strimzi restarts no further node ${until}.`
  }

  /** The sets of this one's Kafka cluster, itself among them. */
  #ofSameKafka(): StrimziPodSet[] {
    const { cluster, workloads } = this.deps
    const name = clusterNameOf(this.object.metadata)
    return cluster.objects
      .list('StrimziPodSet', this.namespace)
      .filter(({ metadata }) => metadata.name === this.name || (name && clusterNameOf(metadata) === name))
      .map(({ metadata }) => workloads.findLive({ ...this.key, name: metadata.name }))
      .filter((each) => each instanceof StrimziPodSet && each.replacesOldPods) as StrimziPodSet[]
  }

  /** Kafka's first pods wait for ZooKeeper. */
  #holdForZooKeeper(all: readonly StrimziPodSet[]): void {
    const zooKeeper = all.find(isZooKeeper)
    if (!zooKeeper) return
    const reason = `No Kafka pod is made until ${zooKeeper.name} is Ready.`
    for (const each of all) {
      const waits = each !== zooKeeper && each.isNew && each.active === 0 && zooKeeper.available < zooKeeper.desired
      for (const child of each.liveChildren) if (child instanceof Replicas) child.holdFor(waits ? reason : undefined)
    }
  }

  #restartNext(all: readonly StrimziPodSet[]): void {
    const [next] = all
      .flatMap((podSet) => podSet.outdatedPods.map((pod) => ({ podSet, pod, rank: rankOf(podSet, pod) })))
      .sort((a, b) => a.rank - b.rank || compareText(a.pod.name, b.pod.name))
    if (!next) return
    for (const each of all) if (each.outdatedPods.length > 0) each.set('progress', 'stalled')
    // A pod that is down already is restarted in the hope that the new template mends it.
    if (next.pod.available && all.some(({ available, desired }) => available < desired)) return
    if (next.podSet.desired === 1) next.podSet.root.permitOutage()
    this.deletePod(next.pod, 'rollout')
  }

  /** Hands each pod that the set has adopted to the workload that keeps the pod of that name. */
  #keepAdoptedPods(): void {
    for (const pod of [...this.pods]) {
      const keeper = this.runnerOf(pod.name)
      if (keeper instanceof Replicas) keeper.load([pod])
    }
  }

  override reconcile(): void {
    super.reconcile()
    this.#keepAdoptedPods()
    if (this.deleted || !this.replacesOldPods) return
    const all = this.#ofSameKafka()
    for (const each of all) each.sync()
    this.#holdForZooKeeper(all)
    this.#restartNext(all)
    if (this.progress === 'stalled' && this.outdatedPods.length === 0 && this.missing === 0)
      this.set('progress', 'complete')
  }
}
