import type { Cluster } from '../cluster/cluster.js'
import { Devices } from '../cluster/devices/devices.js'
import type { Device } from '../cluster/devices/slices.js'
import type { Node } from '../cluster/node.js'
import { compareText, distinct, getOrCreate, groupBy } from '../kube/collections.js'
import { isExtendedResource } from '../kube/requests.js'
import { formatTaint } from '../kube/tolerations.js'
import { DeviceIndex, describeTaint } from '../scheduler/devices/device-index.js'
import type { Simulation } from '../simulation/simulation.js'
import { Table } from './cluster-map-table.js'

export interface MapDevice {
  driver: string
  name: string
  taken: boolean
  taints: string[]
}

export interface NodeState {
  status: 'ready' | 'cordoned' | 'down'
  /** For each of the map's resources. */
  load: [requested: number, allocatable: number][]
  taints: string[]
  /** Places in the map's devices. */
  devices: number[]
}

/** How many pods one of the map's workloads has on a node. `arrived` are those of `after` that were placed in the run. */
export type Tenancy = [workload: number, before: number, after: number, arrived: number]

export interface MapNode {
  name: string
  zone?: string
  /** Places in the map's labels. */
  labels: number[]
  /** Places in the map's states. A node that is added has no `before`, and one that is deleted no `after`. */
  before?: number
  after?: number
  tenants: Tenancy[]
}

/** A cluster before and after a run. Whatever repeats is stored once and named by its place, to keep big ones small. */
export interface ClusterMap {
  /** By zone, then by name. */
  nodes: MapNode[]
  resources: string[]
  /** `Kind namespace/name` */
  workloads: string[]
  /** `key=value` */
  labels: string[]
  states: NodeState[]
  devices: MapDevice[]
  /** The devices that belong to no one node. */
  sharedDevices: { before: number[]; after: number[] }
}

const BASIC_RESOURCES = ['cpu', 'memory', 'pods']

/** The basic ones, extended ones that a node has, and others that a pod asks for. */
function resourcesOf(clusters: readonly Cluster[]): string[] {
  const notable = clusters.flatMap(({ nodes, index }) =>
    distinct(nodes.flatMap((node) => Object.keys(node.allocatable))).filter((resource) =>
      index.resources
        .of(resource)
        [isExtendedResource(resource) ? 'allocatable' : 'requested'].some((amount) => amount > 0),
    ),
  )
  return distinct([...BASIC_RESOURCES, ...notable.sort(compareText)])
}

/** So that node-2 comes before node-10, and nodes without a zone last. */
function sortKeyOf({ zone = '\uffff', name }: Node): string {
  return `${zone}\0${name}`.replace(/\d+/g, (digits) => digits.padStart(12, '0'))
}

function inMapOrder(nodes: readonly Node[]): Node[] {
  const keyed = nodes.map((node) => ({ node, key: sortKeyOf(node) }))
  return keyed.sort((a, b) => compareText(a.key, b.key)).map(({ node }) => node)
}

function survey(cluster: Cluster, resources: readonly string[], devices: Table<MapDevice>, states: Table<NodeState>) {
  const published = groupBy(cluster.part(Devices).published().devices.values(), ({ access }) => access.nodeName)
  const columns = resources.map((resource) => cluster.index.resources.of(resource))
  const placeOf = (device: Device) =>
    devices.placeOf({
      driver: device.driver,
      name: device.access.nodeName ? device.name : `${device.pool}/${device.name}`,
      taken: cluster.part(Devices).isTaken(device),
      taints: cluster.part(DeviceIndex).taintsOf(device).map(describeTaint),
    })
  const stateOf = ({ name, index, alive, unschedulable, taints }: Node) =>
    states.placeOf({
      status: !alive ? 'down' : unschedulable ? 'cordoned' : 'ready',
      load: columns.map(({ requested, allocatable }) => [requested[index] ?? 0, allocatable[index] ?? 0]),
      taints: taints.map(formatTaint),
      devices: published.get(name)?.map(placeOf) ?? [],
    })
  return {
    states: new Map(cluster.nodes.map((node) => [node.name, stateOf(node)])),
    sharedDevices: published.get(undefined)?.map(placeOf) ?? [],
  }
}

function tenantsOf(nodeName: string, before: Simulation, after: Simulation, workloads: Table<string>): Tenancy[] {
  const tenants = new Map<string, Tenancy>()
  const podsIn = (sim: Simulation) =>
    (sim.cluster.nodesByName.get(nodeName)?.pods ?? [])
      .filter((pod) => !pod.terminating)
      .map((pod) => {
        const { title } = sim.workloads.ownerOf(pod).root
        return { pod, tenancy: getOrCreate(tenants, title, (): Tenancy => [workloads.placeOf(title), 0, 0, 0]) }
      })
  for (const { tenancy } of podsIn(before)) tenancy[1]++
  for (const { tenancy, pod } of podsIn(after)) {
    tenancy[2]++
    if (!pod.stored?.spec.nodeName) tenancy[3]++
  }
  return [...tenants.values()]
}

/** Every node of either cluster. For a question that changes nothing, both are the same. */
export function mapCluster(before: Simulation, after: Simulation): ClusterMap {
  const resources = resourcesOf([before.cluster, after.cluster])
  const workloads = new Table<string>()
  const labels = new Table<string>()
  const states = new Table<NodeState>()
  const devices = new Table<MapDevice>()
  const first = survey(before.cluster, resources, devices, states)
  const last = after === before ? first : survey(after.cluster, resources, devices, states)
  const everyNode = new Map([...before.cluster.nodesByName, ...after.cluster.nodesByName])
  const nodes = inMapOrder([...everyNode.values()]).map((node) => ({
    name: node.name,
    zone: node.zone,
    labels: Object.entries(node.labels).map(([key, value]) => labels.placeOf(`${key}=${value}`)),
    before: first.states.get(node.name),
    after: last.states.get(node.name),
    tenants: tenantsOf(node.name, before, after, workloads),
  }))
  return {
    nodes,
    resources,
    workloads: workloads.rows,
    labels: labels.rows,
    states: states.rows,
    devices: devices.rows,
    sharedDevices: { before: first.sharedDevices, after: last.sharedDevices },
  }
}
