import { seededTieBreaker } from '../cluster/chance.js'
import type { Cluster } from '../cluster/cluster.js'
import { Cell } from '../cluster/journalled.js'
import { OriginalCluster } from '../cluster/original-cluster.js'
import type { Pod } from '../cluster/pod.js'
import type { PendingReason } from '../scheduler/pending-reason.js'
import { Admission } from './admission/admission.js'
import { ApiServer } from './api-server.js'
import { Autoscaler } from './autoscaling/autoscaler.js'
import { FailedZones } from './autoscaling/failed-zones.js'
import { InstanceTypes } from './autoscaling/instance-types.js'
import { NodeLauncher } from './autoscaling/launcher.js'
import type { NodeAutoscaler } from './autoscaling/node-autoscaler.js'
import { Removals } from './autoscaling/removals.js'
import { Clock } from './clock.js'
import { ControlLoop } from './control-loop.js'
import type { ControlPlane } from './control-plane.js'
import type { Controller } from './controller.js'
import { Adoption } from './controllers/adoption.js'
import { DeviceTaintEviction } from './controllers/device-taint-eviction.js'
import { DisruptionBudgets } from './controllers/disruption-budgets.js'
import { Drains } from './controllers/drains.js'
import { IndexLabels } from './controllers/index-labels.js'
import { Kubelets } from './controllers/kubelets.js'
import { MissingConfig } from './controllers/missing-config.js'
import { NodeLifecycle } from './controllers/node-lifecycle.js'
import { ResourceClaims } from './controllers/resource-claims.js'
import { TaintEviction } from './controllers/taint-eviction.js'
import { VolumeAttachments } from './controllers/volume-attachments.js'
import { VolumeClaims } from './controllers/volume-claims.js'
import { Doubts } from './doubts.js'
import { Forgetting } from './forgetting.js'
import { GangMembership } from './gangs/membership.js'
import { HelmReleases } from './helm-releases.js'
import type { ControlExtension } from './integration.js'
import { Maintenance } from './maintenance/maintenance.js'
import { type ManagedService, recogniseService } from './managed-service.js'
import { Namespaces } from './namespaces.js'
import type { Pool } from './node-pools/pool.js'
import { PodLifecycle } from './pod-lifecycle.js'
import { Queues } from './queues/queue-system.js'
import { PodAutoscalers } from './scaling/pod-autoscalers.js'
import { Schedulers } from './scheduling/back-end.js'
import { KubeScheduler } from './scheduling/kube-scheduler.js'
import type { Settings } from './settings.js'
import { Timeline } from './timeline.js'
import { UnmodelledEffects } from './unmodelled.js'
import { recordBaselines } from './workloads/baselines.js'
import { WorkloadSync } from './workloads/sync.js'
import { Workloads } from './workloads/workloads.js'

/**
 * The simulated control plane of one cluster, on a virtual clock. It wires up the parts, and every question runs on it.
 */
export class Simulation implements ControlPlane {
  readonly cluster: Cluster
  readonly settings: Settings
  readonly service: ManagedService | undefined
  readonly clock: Clock
  readonly loop: ControlLoop
  readonly timeline: Timeline
  readonly doubts: Doubts
  readonly api: ApiServer
  readonly admission: Admission
  readonly pods: PodLifecycle
  readonly workloads: Workloads
  readonly assumesHiddenChanges: Cell<boolean>

  readonly budgets: DisruptionBudgets
  readonly kubelets: Kubelets
  readonly missingConfig: MissingConfig
  readonly nodeLifecycle: NodeLifecycle
  readonly drains: Drains
  readonly maintenance: Maintenance
  readonly kubeScheduler: KubeScheduler
  readonly schedulers: Schedulers
  readonly queues: Queues
  readonly volumeClaims: VolumeClaims
  readonly workloadSync: WorkloadSync
  readonly releases: HelmReleases
  readonly podAutoscalers: PodAutoscalers
  readonly failedZones: FailedZones
  readonly instanceTypes: InstanceTypes
  readonly launcher: NodeLauncher
  readonly removals: Removals
  readonly autoscalers: readonly NodeAutoscaler[]
  readonly autoscaler: Autoscaler
  readonly nodePools: readonly Pool[]
  /** Whether `start` has placed a Pending pod that had a choice of nodes. */
  readonly startedByChance: Cell<boolean>
  /** The input's Pending pods that `start` has placed. */
  readonly placedAtStart: Cell<readonly Pod[]>

  constructor(cluster: Cluster, settings: Settings = {}) {
    const { journal } = cluster
    journal.set(cluster, 'now', settings.now ?? cluster.now)
    journal.set(cluster.chance, 'tieBreaker', settings.seed === undefined ? undefined : seededTieBreaker(settings.seed))
    // This part has to see the cluster before any controller changes it.
    cluster.part(OriginalCluster)
    this.cluster = cluster
    this.settings = settings
    this.service = recogniseService(cluster, settings)
    this.clock = new Clock(cluster)
    this.loop = new ControlLoop(journal, this.clock, () => controllers)
    this.timeline = new Timeline(journal, this.clock, settings.recordsEvents ?? true)
    this.doubts = new Doubts(journal)
    this.api = new ApiServer(this)
    this.workloads = new Workloads(this)
    this.admission = new Admission(this)
    this.pods = new PodLifecycle(this)
    this.assumesHiddenChanges = new Cell(journal, false)
    this.startedByChance = new Cell(journal, false)
    this.placedAtStart = new Cell<readonly Pod[]>(journal, [])

    this.budgets = new DisruptionBudgets(this)
    this.kubelets = new Kubelets(this)
    this.missingConfig = new MissingConfig(this)
    this.nodeLifecycle = new NodeLifecycle(this)
    this.drains = new Drains(this)
    this.maintenance = new Maintenance(this)
    this.kubeScheduler = new KubeScheduler(this)
    const integrations: readonly ControlExtension[] = cluster.registry.integrations
    const otherSchedulers = integrations.flatMap((integration) => integration.scheduler?.(this) ?? [])
    this.schedulers = new Schedulers(this.kubeScheduler, otherSchedulers)
    const gates = integrations.flatMap((integration) => integration.gate?.(this) ?? [])
    this.queues = new Queues(
      gates,
      otherSchedulers.flatMap(({ queues }) => queues ?? []),
    )
    this.volumeClaims = new VolumeClaims(this)
    this.workloadSync = new WorkloadSync(this)
    this.releases = new HelmReleases(this)
    this.podAutoscalers = new PodAutoscalers(this)
    this.failedZones = new FailedZones(this)
    this.instanceTypes = new InstanceTypes(this)
    this.launcher = new NodeLauncher(this)
    this.removals = new Removals(this)
    this.autoscalers = integrations.flatMap((integration) => integration.autoscaler?.(this) ?? [])
    this.nodePools = this.autoscalers.flatMap(({ pools = [] }) => pools)
    const scaling = settings.launchesNodes === false ? [] : this.autoscalers
    this.autoscaler = new Autoscaler(
      this,
      scaling.flatMap(({ sources }) => sources),
    )

    // A controller runs only when all before it are done, and is notified of a change after them.
    const controllers: readonly Controller[] = [
      // These maintain the state that the others read: namespaces, workloads, gangs and the status of budgets.
      new Namespaces(this),
      this.admission,
      this.workloadSync,
      new UnmodelledEffects(this),
      new GangMembership(this),
      new IndexLabels(this),
      this.budgets,
      this.failedZones,
      // Taints come before the evictions that they cause, and evictions before anything is replaced or placed.
      this.nodeLifecycle,
      new TaintEviction(this),
      new DeviceTaintEviction(this),
      // A pod's volumes are freed and its claims made before a kubelet or a scheduler asks about them.
      new VolumeAttachments(this),
      this.volumeClaims,
      this.missingConfig,
      // A pod that sets `nodeName` takes its room before the schedulers can give that to another.
      this.kubelets,
      // A hook's end lets its release go on, and an owner counts the pods that it adopts before it makes any.
      this.releases,
      new Adoption(this),
      // Owners come before drains, so that a budget sees each replacement before the next eviction is asked for.
      this.workloads,
      this.drains,
      this.removals,
      // All jobs of an instant are in their queues by now. A gate has held each since it was made.
      ...gates,
      // All pods of an instant exist by now, so they are placed in order of priority.
      this.kubeScheduler.queue,
      this.kubeScheduler,
      ...otherSchedulers,
      // A pod autoscaler polls, so owners and schedulers have acted on an applied `replicas` before it corrects that.
      this.podAutoscalers,
      // These act on pods that the schedulers could not place. Freeing a device costs less than a node.
      new ResourceClaims(this),
      ...scaling.flatMap(({ controllers = [] }) => controllers),
      this.autoscaler,
      ...(settings.keepsHistory === false ? [new Forgetting(this)] : []),
    ]
    for (const controller of this.loop.listeningTo('load')) controller.load?.()
  }

  /** Lets the controllers catch up with the cluster as it was loaded, without letting time pass. */
  start(): void {
    const { journal, chance } = this.cluster
    for (const controller of this.loop.listeningTo('start')) controller.start?.()
    this.loop.settleInstant()
    const started = chance.log.continued()
    this.startedByChance.set(started.choices > 0)
    const placed = this.pods.newOrPending.items.filter(({ stored, node }) => stored && node)
    this.placedAtStart.set(placed)
    recordBaselines(this)
    journal.set(chance, 'log', started)
  }

  /** Why a pod is Pending, according to its scheduler or its kubelet. */
  whyPending(pod: Pod): PendingReason {
    for (const controller of this.loop.listeningTo('whyPending')) {
      const reason = controller.whyPending?.(pod)
      if (reason) return reason
    }
    const message = `Scheduler ${pod.shape.schedulerName} is not modelled, so stowage cannot tell where its pods go.`
    const advice = 'If it is a kube-scheduler profile, pass --scheduler-config.'
    return { message, caveat: { code: 'unknown-scheduler', message: `${message} ${advice}` } }
  }
}
