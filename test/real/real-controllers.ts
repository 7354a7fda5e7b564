// A whole cluster but for the containers: real controllers, the real scheduler, real kubectl, and a stand-in kubelet.
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { type KubeObject, objectPath } from './api.js'
import { type ControlPlane, startControlPlane, until } from './control-plane.js'
import type { Lane } from './generators/workloads.js'
import { Kubelet, type Pod } from './kubelet.js'
import { dump, kindOf, load, NODE, POD } from './objects.js'
import { Program } from './processes.js'

const KINDS = [
  NODE,
  POD,
  ...['Namespace', 'ResourceQuota'].map((kind) => kindOf('v1', kind)),
  ...['Deployment', 'ReplicaSet', 'StatefulSet', 'DaemonSet', 'ControllerRevision'].map((kind) =>
    kindOf('apps/v1', kind),
  ),
  kindOf('batch/v1', 'Job'),
  kindOf('policy/v1', 'PodDisruptionBudget'),
]

/** Longer than the five seconds after which kubectl tries a refused eviction again. */
const QUIET_SECONDS = 8
const PATIENCE_SECONDS = 60

function unreadyIn({ name, unready }: Lane, pods: Pod[]): Pod[] {
  const own = pods
    .filter(({ metadata }) => metadata.namespace === name && metadata.labels?.app === 'app')
    .sort((a, b) => (a.spec.nodeName ?? '').localeCompare(b.spec.nodeName ?? ''))
  return (unready?.from === 'last node' ? own.reverse() : own).slice(0, unready?.count ?? 0)
}

export class RealControllers {
  readonly #drains: Program[] = []

  private constructor(
    readonly plane: ControlPlane,
    readonly kubelet: Kubelet,
  ) {}

  static async start(): Promise<RealControllers> {
    const plane = await startControlPlane({ scheduler: true, controllerManager: true })
    return new RealControllers(plane, new Kubelet(plane.api))
  }

  pods(): Promise<Pod[]> {
    return this.plane.api.list<Pod>(POD)
  }

  /** Creates the lanes, waits until their pods run, and gives a dump of the cluster. */
  async populate(lanes: Lane[]): Promise<KubeObject[]> {
    await load(
      this.plane.api,
      lanes.flatMap((lane) => lane.objects),
    )
    const podCount = lanes.reduce((sum, lane) => sum + lane.podCount, 0)
    const running = async () => (await this.pods()).filter(({ status }) => status.phase === 'Running').length
    await until(`${podCount} pods to run`, async () => (await running()) === podCount, 600)
    const pods = await this.pods()
    for (const pod of lanes.flatMap((lane) => unreadyIn(lane, pods))) await this.kubelet.makeUnready(pod)
    await this.settle(running, podCount)
    return dump(this.plane.api, KINDS)
  }

  /**
   * Gives what `observe` sees once pods have stopped changing. Controllers never say that they are done, so an
   * unexpected sight gets far longer to change: a slow machine then costs time, but does not make a difference.
   */
  async settle<T>(observe: () => Promise<T>, expected: T): Promise<T> {
    this.kubelet.expectChange()
    const atRest = async () => {
      if (this.kubelet.quietSeconds() < QUIET_SECONDS) return undefined
      const seen = await observe()
      const patience = isDeepStrictEqual(seen, expected) ? QUIET_SECONDS : PATIENCE_SECONDS
      return this.kubelet.quietSeconds() >= patience && { seen }
    }
    return (await until('the cluster to come to rest', atRest, 600)).seen
  }

  async replace(objects: KubeObject[]): Promise<void> {
    for (const object of objects) await this.plane.api.request('PUT', objectPath(object), object)
  }

  /** Resolves once the node is cordoned. A blocked drain goes on trying until `stop`. */
  async drain(node: string): Promise<void> {
    const { kubeconfig, folder } = this.plane
    const flags = ['--ignore-daemonsets', '--delete-emptydir-data', '--force']
    const access = [`--kubeconfig=${kubeconfig}`, `--cache-dir=${join(folder, 'kubectl')}`]
    this.#drains.push(new Program('kubectl', ['drain', node, ...flags, ...access]))
    await until(`${node} to be cordoned`, async () => (await this.#nodeSpec(node)).unschedulable)
  }

  /** Resolves once the node controller has noticed, which takes its grace period. */
  async fail(node: string): Promise<void> {
    this.kubelet.fail(node)
    const noticed = async () => (await this.#nodeSpec(node)).taints?.some(({ effect }) => effect === 'NoExecute')
    await until(`${node} to be tainted`, noticed, 300)
  }

  async #nodeSpec(name: string) {
    type Node = { spec: { unschedulable?: boolean; taints?: { effect: string }[] } }
    return (await this.plane.api.request<Node>('GET', `/api/v1/nodes/${name}`)).spec
  }

  async stop(): Promise<void> {
    this.kubelet.stop()
    await Promise.all(this.#drains.map((drain) => drain.stop()))
    await this.plane.stop()
  }
}
