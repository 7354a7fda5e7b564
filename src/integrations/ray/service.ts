import type { Entry } from '../../kube/kinds.js'
import type { Comparison } from '../../kube/template-digests.js'
import { Operator, type Wanted } from '../../simulation/operators/operator.js'
import { compareParts, isResize } from '../../simulation/operators/spec-changes.js'
import { noteSuspended } from '../../simulation/workloads/suspension.js'
import type { SamplePod } from '../../simulation/workloads/workload.js'
import { adoptInferredClusters, clusterNamed, clusterObject, freshClusterName, type RayCluster } from './cluster.js'
import { withDefaults, withoutSizes } from './groups.js'
import type { ClusterSpec, RayServiceObject } from './objects.js'

const DEFAULT_DELETION_DELAY = 60

/** One of a service's clusters, with the version of the service that it was made from. */
interface Made {
  readonly name: string
  readonly entry: Entry
  /** Whether its groups start at their minimum, as in an incremental upgrade. */
  readonly startsSmall?: boolean
}

function specOf({ entry, startsSmall }: Made): ClusterSpec {
  const { rayClusterConfig: spec = {} } = (entry.object as RayServiceObject).spec ?? {}
  if (!startsSmall) return spec
  return { ...spec, workerGroupSpecs: spec.workerGroupSpecs?.map((group) => ({ ...group, replicas: 0 })) }
}

/** The fields of the pods that Kueue writes. */
function queueingFieldsOf({ headGroupSpec, workerGroupSpecs = [] }: ClusterSpec = {}): object {
  const pods = [headGroupSpec, ...workerGroupSpecs].map((group) => group?.template?.spec ?? {})
  return { pods: pods.map(({ tolerations, schedulingGates }) => ({ tolerations, schedulingGates })) }
}

/** The controller of a RayService. For a change it starts a second cluster, and deletes the first once that is ready. */
export class RayService extends Operator<'RayService'> {
  /** The oldest first. */
  readonly clusters: readonly Made[] = []
  /** The newest cluster that has been ready. It has the traffic. */
  readonly serves: string | undefined = undefined
  readonly clustersMade: number = 0
  readonly hasUpgraded: boolean = false

  get #newest(): RayCluster | undefined {
    return clusterNamed(this.clusters.at(-1)?.name, this)
  }

  override afterLoad(): void {
    const { activeServiceStatus, pendingServiceStatus } = this.object.status ?? {}
    const named = [activeServiceStatus, pendingServiceStatus].flatMap((each) => each?.rayClusterName || [])
    if (named.length === 0 && this.children.length === 0) adoptInferredClusters(this)
    const others = this.children.filter(({ key, name }) => key.kind === 'RayCluster' && !named.includes(name))
    const clusters = [...others.map(({ name }) => name), ...named].map((name) => ({ name, entry: this.entry }))
    this.set('clusters', clusters)
    // An earlier cluster that awaits its deletion has no part in an upgrade.
    if (others.length === 0 || named.length > 1) this.set('serves', activeServiceStatus?.rayClusterName)
    super.afterLoad()
    // A service that was written by hand, with neither a status nor pods, stands for one that runs.
    if (!this.object.status && this.allPods.length === 0) this.set('serves', this.clusters[0]?.name)
    // An applied service has found its cluster in an input that lacks its earlier version.
    if (!this.origin || clusters.length === 0) return
    this.set('serves', clusters[0]?.name)
    if (this.isChange('unknown')) this.#upgrade(false)
  }

  #newCluster(startsSmall = false): Made {
    const name = freshClusterName(this, this.clustersMade)
    this.set('clustersMade', this.clustersMade + 1)
    return { name, entry: this.entry, startsSmall }
  }

  protected override wanted(): Wanted {
    if (this.object.spec?.suspend) {
      noteSuspended(this)
      this.set('clusters', [])
    } else if (this.clusters.length === 0) this.set('clusters', [this.#newCluster()])
    return { objects: this.clusters.map((made) => clusterObject(made.name, made.entry.object, specOf(made))) }
  }

  #compare({ entry }: Made, partOf: (spec: ClusterSpec | undefined) => object): Comparison {
    const inService = ({ spec }: RayServiceObject) => ({ ...partOf(spec?.rayClusterConfig), suspend: undefined })
    return compareParts<'RayService'>([entry, this.entry], inService, this.deps.cluster.registry)
  }

  override update(entry: Entry): void {
    const [newest, isOtherSize] = [this.clusters.at(-1), isResize(this.entry, entry)]
    super.update(entry)
    if (!newest) return
    const known = specOf(newest).workerGroupSpecs?.length ?? 0
    const withKnownGroups = (spec: ClusterSpec = {}) =>
      withoutSizes({ ...spec, workerGroupSpecs: spec.workerGroupSpecs?.slice(0, known) })
    const { rayClusterConfig, upgradeStrategy: { type } = {} } = this.object.spec ?? {}
    if (!isOtherSize && this.isChange(this.#compare(newest, withKnownGroups))) {
      if (type === 'None') this.#noteIgnored('its upgradeStrategy is None')
      else this.#upgrade(type === 'NewClusterWithIncrementalUpgrade')
    } else if (isOtherSize || (rayClusterConfig?.workerGroupSpecs?.length ?? 0) > known) {
      this.set('clusters', this.clusters.with(-1, { ...newest, entry }))
    } else if (this.#compare(newest, queueingFieldsOf) === 'changed') {
      const message = `Only the tolerations or scheduling gates of ${this.title} change. KubeRay 1.6 and later ignore that, and earlier ones start a second cluster. Change another field of the pods too, so that all do.`
      this.deps.doubts.raise({ code: 'custom-resource', message }, this)
    } else if (this.#compare(newest, withDefaults) === 'changed') {
      this.#noteIgnored('only its sizes change')
    }
  }

  #noteIgnored(why: string): void {
    this.deps.cluster.notes.add('ray-ignores-change', `KubeRay leaves the cluster of ${this.title} as it is: ${why}.`)
  }

  /** Starts a cluster beside the one that serves. It takes the place of any that was not ready yet. */
  #upgrade(isIncremental: boolean): void {
    const active = this.clusters.filter(({ name }) => name === this.serves)
    this.set('clusters', [...active, this.#newCluster(isIncremental && active.length > 0)])
    this.set('hasUpgraded', true)
    if (!isIncremental) return
    const message = `In the incremental upgrade of ${this.title}, the new cluster grows with its share of the load, which is not modelled. It is taken to keep its minimum: try --hpa max too.`
    this.deps.doubts.raise({ code: 'custom-resource', message }, this)
  }

  get #isUpgrading(): boolean {
    return this.clusters.length > 1 && this.serves !== this.clusters.at(-1)?.name
  }

  override get desired(): number {
    return this.object.spec?.suspend ? 0 : (this.#newest?.desired ?? super.desired)
  }

  override get updated(): number {
    return this.#newest?.placed ?? 0
  }

  override get rollout(): 'complete' | 'stalled' | undefined {
    if (this.deleted) return undefined
    return this.#isUpgrading ? 'stalled' : this.hasUpgraded ? 'complete' : undefined
  }

  override get whyStuck(): string | undefined {
    if (!this.#isUpgrading) return super.whyStuck
    return `An upgrade needs room for a second cluster: ${this.serves} keeps all its pods until ${this.clusters.at(-1)?.name} is ready.`
  }

  override reconcile(): void {
    super.reconcile()
    const newest = this.#newest
    if (!newest?.isReady || this.serves === newest.name) return
    this.set('serves', newest.name)
    const old = this.clusters.slice(0, -1)
    if (old.length === 0) return
    this.deps.clock.after(this.object.spec?.rayClusterDeletionDelaySeconds ?? DEFAULT_DELETION_DELAY, () => {
      const kept = this.clusters.filter((made) => !old.includes(made))
      this.set('clusters', kept)
      this.invalidate()
    })
  }

  override samplePods(): SamplePod[] {
    this.sync()
    return this.#newest?.samplePods() ?? []
  }
}
