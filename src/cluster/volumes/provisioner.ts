import { compareText, getOrCreate } from '../../kube/collections.js'
import type { Caveat } from '../../kube/notes.js'
import { keyOf } from '../../kube/objects/meta.js'
import type { NodeSelector } from '../../kube/objects/pod.js'
import type { StorageClassObject, VolumeClaimObject, VolumeObject } from '../../kube/objects/storage.js'
import { hashOf } from '../../kube/random.js'
import { requirementsFromKeys } from '../../kube/selectors.js'
import { HOSTNAME_LABEL, ZONE_LABEL } from '../../kube/well-known.js'
import type { Chance } from '../chance.js'
import type { Cluster } from '../cluster.js'
import type { Node } from '../node.js'
import { accessibleNodesOf, allowedBy } from './accessible-nodes.js'
import { classNameOf, isShared, requestedBytes } from './claims.js'
import { StorageByClass } from './class-storage.js'
import { driverOf, installedDriver } from './migration.js'
import { Volumes } from './volumes.js'

function keysOf(selector: NodeSelector | undefined): string[] {
  return (selector?.nodeSelectorTerms?.[0]?.matchExpressions ?? []).map(({ key }) => key)
}

/** The class's CSI driver, if it has one. A CSI driver's name has no slash, and another provisioner's does. */
function csiDriverOf({ provisioner = '' }: StorageClassObject): string | undefined {
  const driver = driverOf(provisioner)
  return driver.includes('/') ? undefined : driver
}

/**
 * The number by which the CSI provisioner chooses among equal locations: a hash of the claim's name, plus its ordinal,
 * so that a StatefulSet's claims go round the zones.
 */
function rotationOf(claimName: string): number {
  const [, stem = claimName, ordinal = '0'] = /^(?:.*-)?([^-]*)-(\d{1,9})$/.exec(claimName) ?? []
  let hash = 0x811c9dc5
  for (const character of stem) hash = Math.imul(hash, 0x01000193) ^ character.charCodeAt(0)
  return (hash + Number(ordinal)) >>> 0
}

/**
 * Chooses one of the locations for a claim's volume. The input does not show the provisioner's order of locations, so a
 * seeded tie-break may shift it.
 */
function chooseNode(claimName: string, locations: readonly Node[], { tieBreaker }: Chance): Node | undefined {
  const draws = locations.map((node) => tieBreaker?.(hashOf(claimName.replace(/-\d+$/, '')), node) ?? 0)
  return locations[(rotationOf(claimName) + draws.indexOf(Math.max(...draws))) % locations.length]
}

/** The keys of the node labels that a new volume is tied to. `caveat` is set if they are a guess. */
interface VolumeTopology {
  readonly keys: readonly string[]
  readonly caveat?: Caveat
}

/** The node affinity of a volume that is made where this node is. */
function affinityAt(node: Node, keys: readonly string[]): NodeSelector | undefined {
  const matchExpressions = requirementsFromKeys(keys, 'In', node.labels)
  return matchExpressions.length > 0 ? { nodeSelectorTerms: [{ matchExpressions }] } : undefined
}

/** Simulates dynamic provisioning for every StorageClass: makes a claim's PersistentVolume, with its node affinity. */
export class Provisioner {
  readonly #cluster: Cluster
  /** For each class, a volume that the cluster had at the start. */
  readonly #exampleVolumes = new Map<string | undefined, VolumeObject>()
  readonly #driverRevision: () => number
  /** By StorageClass name: a caveat if the node affinity of its new volumes was guessed. */
  readonly topologyCaveats: ReadonlyMap<string, Caveat> = new Map()

  constructor(cluster: Cluster) {
    this.#cluster = cluster
    this.#driverRevision = cluster.objects.revisionOf('CSINode', 'StorageClass')
    for (const volume of cluster.objects.list('PersistentVolume')) {
      getOrCreate(this.#exampleVolumes, classNameOf(volume), () => volume)
    }
  }

  /** Works out a new volume's topology from the CSINode, an existing volume or `allowedTopologies`; else guesses. */
  #topologyOf(storageClass: StorageClassObject, node: Node, shared: boolean): VolumeTopology {
    const { metadata, provisioner = '' } = storageClass
    const driver = csiDriverOf(storageClass)
    const installed = installedDriver(node, driver, this.#cluster.objects)
    if (installed?.topologyKeys?.length) return { keys: installed.topologyKeys }
    const example = this.#exampleVolumes.get(metadata.name)
    const known = [keysOf(example?.spec?.nodeAffinity?.required), keysOf(allowedBy(storageClass))]
    if (installed || example || known[1]?.length) return { keys: known.find((keys) => keys.length > 0) ?? [] }

    const isLocal = /local|host-?path/.test(provisioner)
    const keys = isLocal ? [HOSTNAME_LABEL] : driver && !shared && node.label(ZONE_LABEL) ? [ZONE_LABEL] : []
    const where = isLocal ? 'on its node only' : keys.length > 0 ? 'in its zone only' : 'on every node'
    const message = `No CSINode or volume shows where a new volume of StorageClass ${metadata.name} can be used. It is taken to be usable ${where}. Add csinodes to the input, or allowedTopologies to the class.`
    return { keys, caveat: { code: 'assumed-volume-topology', message } }
  }

  /** Makes the claim's volume where this node is, and binds the two. */
  provision(claim: VolumeClaimObject, storageClass: StorageClassObject, node: Node): void {
    const { accessModes, volumeMode, volumeAttributesClassName, resources } = claim.spec ?? {}
    const name = this.#freeName(claim)
    const { keys, caveat } = this.#topologyOf(storageClass, node, isShared(claim))
    if (caveat) {
      this.#cluster.notes.add(caveat.code, caveat.message)
      this.#cluster.journal.put(this.topologyCaveats, storageClass.metadata.name, caveat)
    }
    const required = affinityAt(node, keys)
    const driver = csiDriverOf(storageClass)
    const spec = {
      capacity: resources?.requests,
      accessModes,
      volumeMode,
      volumeAttributesClassName,
      storageClassName: storageClass.metadata.name,
      persistentVolumeReclaimPolicy: storageClass.reclaimPolicy ?? 'Delete',
      nodeAffinity: required && { required },
      csi: driver ? { driver, volumeHandle: name } : undefined,
    }
    this.#cluster.part(StorageByClass).useCapacity(name, requestedBytes(claim), storageClass, node)
    this.#cluster.part(Volumes).bind(claim, { apiVersion: 'v1', kind: 'PersistentVolume', metadata: { name }, spec })
  }

  #freeName({ metadata }: VolumeClaimObject): string {
    const stem = `pvc-${keyOf(metadata).replace('/', '-')}`
    let name = stem
    for (let copy = 2; this.#cluster.objects.get('PersistentVolume', name); copy++) name = `${stem}-${copy}`
    return name
  }

  /** Provisions for a class with Immediate binding. Does nothing if the class allows no node. */
  provisionAtOnce(claim: VolumeClaimObject, storageClass: StorageClassObject): void {
    const { index, notes, objects, chance } = this.#cluster
    const { name } = storageClass.metadata
    const shared = isShared(claim)
    const { locations, caveats } = index.memo(`locations ${this.#driverRevision()} ${shared} ${name}`, () => {
      const { nodes } = accessibleNodesOf(allowedBy(storageClass), index)
      const driver = csiDriverOf(storageClass)
      const served = nodes.filter((node) => installedDriver(node, driver, objects))
      const byAffinity = new Map<string, Node>()
      const caveats = new Map<string, Caveat>()
      for (const node of served.length > 0 ? served : nodes) {
        const { keys, caveat } = this.#topologyOf(storageClass, node, shared)
        byAffinity.set(JSON.stringify(affinityAt(node, keys) ?? null), node)
        if (caveat) caveats.set(caveat.message, caveat)
      }
      return { locations: [...byAffinity].sort(([a], [b]) => compareText(a, b)).map(([, node]) => node), caveats }
    })
    for (const { code, message } of caveats.values()) notes.add(code, message)
    const node = chooseNode(claim.metadata.name, locations, chance)
    if (!node) return
    chance.log.record(node, locations.length, false)
    if (locations.length > 1) {
      const message = `StorageClass ${name} makes volumes at once, in any of ${locations.length} places and without regard to their pods. The places shown are a guess; volumeBindingMode: WaitForFirstConsumer would follow the pod.`
      notes.add('immediate-volume', message)
      // The volume's location limits where its pod can go, so another choice could change the outcome.
      chance.log.record(node, 1, true)
    }
    this.provision(claim, storageClass, node)
  }
}
