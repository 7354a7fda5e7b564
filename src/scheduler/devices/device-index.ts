import type { Cluster } from '../../cluster/cluster.js'
import { Devices } from '../../cluster/devices/devices.js'
import type { Device } from '../../cluster/devices/slices.js'
import type { Node } from '../../cluster/node.js'
import { getOrCreate } from '../../kube/collections.js'
import type { Features } from '../../kube/features.js'
import type { Caveat } from '../../kube/notes.js'
import type { DeviceTaintRuleObject } from '../../kube/objects/devices.js'
import type { Taint } from '../../kube/objects/pod.js'
import { formatTaint, repellingTaints } from '../../kube/tolerations.js'
import type { Claim, DeviceFacts } from './allocator.js'
import { SelectorEvaluator, type Verdict } from './cel/evaluator.js'
import { type Pool, poolsOn } from './pools.js'
import { type Alternative, expressionsOf } from './requests.js'

/** A taint on a device, from its driver or from a DeviceTaintRule. */
export interface DeviceTaint extends Taint {
  /** The DeviceTaintRule that puts it there; absent for the driver's own. */
  readonly rule?: string
  /** Set if we cannot tell whether the rule selects this device. */
  readonly caveat?: Caveat
}

export function describeTaint(taint: DeviceTaint): string {
  return `${formatTaint(taint)}${taint.rule ? ` (DeviceTaintRule ${taint.rule})` : ''}`
}

/**
 * Answers questions about the cluster's devices, with caching: which ones a node can use, which match a request, and
 * how they are tainted.
 */
export class DeviceIndex implements DeviceFacts {
  readonly devices: Devices
  readonly features: Features
  /** Whether some device draws on shared counters, and whether one that does is tainted. */
  readonly partitions: () => { isPartitioned: boolean; hasTaintedPartition: boolean }
  readonly #cluster: Cluster
  readonly #selectors = new SelectorEvaluator()
  /** Keyed by a node's object, since the node's labels decide which pools it can use. */
  readonly #pools: () => Map<object, readonly Pool[]>
  readonly #taints: () => Map<Device, readonly DeviceTaint[]>
  readonly #classSelectors: () => Map<string, string[]>

  constructor(cluster: Cluster) {
    const { objects } = cluster
    this.#cluster = cluster
    this.devices = cluster.part(Devices)
    this.features = cluster.features
    this.#pools = objects.derived(['ResourceSlice'], () => new Map())
    this.#taints = objects.derived(['ResourceSlice', 'DeviceClass', 'DeviceTaintRule'], () => new Map())
    this.partitions = objects.derived(['ResourceSlice', 'DeviceClass', 'DeviceTaintRule'], () => {
      const parts = [...this.devices.published().devices.values()].filter(({ consumes }) => consumes.size > 0)
      return {
        isPartitioned: parts.length > 0,
        hasTaintedPartition: parts.some((part) => this.taintsOf(part).length > 0),
      }
    })
    this.#classSelectors = objects.derived(['DeviceClass'], () => {
      const classes = objects.list('DeviceClass')
      return new Map(classes.map(({ metadata, spec }) => [metadata.name, expressionsOf(spec?.selectors)]))
    })
  }

  poolsOn(node: Node): readonly Pool[] {
    return getOrCreate(this.#pools(), node.object, () => {
      const { byNodeName, shared } = this.devices.published()
      return poolsOn(node, [...(byNodeName.get(node.name) ?? []), ...shared])
    })
  }

  isTaken(device: Device): boolean {
    return !device.traits.allowMultipleAllocations && this.devices.isTaken(device)
  }

  isSelected(device: Device, alternative: Alternative, claim: Claim): Verdict {
    const { className, selectors, tolerations, wantsCapacity } = alternative
    const byClass = this.#matchesAll(this.#classSelectors().get(className) ?? [], device, 'class', className)
    const verdict = byClass === true ? this.#matchesAll(selectors, device, 'claim', claim.key) : byClass
    if (verdict !== true) return verdict
    if (wantsCapacity || device.traits.allowMultipleAllocations) {
      return { kind: 'unknown', message: 'devices that are shared out by capacity are not modelled' }
    }
    const doubtful = this.taintsOf(device).find(
      (taint) => taint.caveat && repellingTaints([taint], tolerations).length > 0,
    )
    return !doubtful || { kind: 'unknown', message: `DeviceTaintRule ${doubtful.rule} may select the device` }
  }

  /** The positions of the alternative's own selectors that some device of its class, among these, does not match. */
  selectorsExcluding(devices: readonly Device[], { className, selectors }: Alternative): number[] {
    if (selectors.length === 0) return []
    const ofClass = this.#classSelectors().get(className) ?? []
    const inClass = devices.filter((device) => this.#matchesAll(ofClass, device, 'class', className) === true)
    return selectors.flatMap((expression, position) =>
      inClass.some(({ traits }) => this.#selectors.evaluate(expression, traits) !== true) ? position : [],
    )
  }

  isTolerated(device: Device, alternative: Alternative): boolean {
    return this.taintsOf(device).length === 0 || this.taintsAgainst(device, alternative).length === 0
  }

  taintsAgainst(device: Device, { tolerations }: Alternative): DeviceTaint[] {
    return repellingTaints(this.taintsOf(device), tolerations)
  }

  taintsOf(device: Device): readonly DeviceTaint[] {
    if (this.#cluster.objects.count('DeviceTaintRule') === 0) return device.taints
    return getOrCreate(this.#taints(), device, () => [
      ...device.taints,
      ...this.#cluster.objects.list('DeviceTaintRule').flatMap((rule) => this.#taintFrom(rule, device)),
    ])
  }

  taintsAnyDevice(ruleName: string): boolean {
    const rule = this.#cluster.objects.get('DeviceTaintRule', ruleName)
    if (!rule) return false
    return [...this.devices.published().devices.values()].some((device) => this.#taintFrom(rule, device).length > 0)
  }

  /**
   * The rule's taint, if it applies to the device. As in 1.34, a rule without a selector taints every device, and an
   * expression that fails selects nothing.
   */
  #taintFrom({ metadata, spec }: DeviceTaintRuleObject, device: Device): DeviceTaint[] {
    const selector = spec.deviceSelector ?? {}
    const { driver = device.driver, pool = device.pool, device: name = device.name, ...rest } = selector
    if (driver !== device.driver || pool !== device.pool || name !== device.name) return []
    const ofClass = rest.deviceClassName === undefined ? [] : this.#classSelectors().get(rest.deviceClassName)
    if (!ofClass) return []
    const rule = metadata.name
    const verdict = this.#matchesAll([...ofClass, ...expressionsOf(rest.selectors)], device, 'DeviceTaintRule', rule)
    if (verdict === true) return [{ ...spec.taint, rule }]
    if (verdict === false || verdict.kind === 'error') return []
    const message = `Cannot tell which devices are tainted: ${verdict.message}. Select them by driver, pool or name.`
    return [{ ...spec.taint, rule, caveat: { code: 'devices-unknown', message } }]
  }

  #matchesAll(expressions: readonly string[], { traits }: Device, ownerKind: string, owner: string): Verdict {
    for (const [position, expression] of expressions.entries()) {
      const verdict = this.#selectors.evaluate(expression, traits)
      if (verdict === false) return false
      if (verdict === true) continue
      const problem = verdict.kind === 'error' ? 'CEL runtime error' : 'stowage cannot evaluate it'
      return { ...verdict, message: `${ownerKind} ${owner}: selector #${position}: ${problem}: ${verdict.message}` }
    }
    return true
  }
}
