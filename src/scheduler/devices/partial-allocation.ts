import type { Counters, Device } from '../../cluster/devices/slices.js'
import { own } from '../../kube/collections.js'
import type { Pool } from './pools.js'
import type { Alternative, Constraint } from './requests.js'

/** One device, chosen for one alternative of a claim's request. */
export interface DeviceChoice {
  /** The claim's position among those being allocated. */
  readonly claim: number
  readonly alternative: Alternative
  readonly device: Device
}

/**
 * The type and value, as text, of the attribute that a constraint names. A device may leave its driver's domain out of
 * an attribute's name.
 */
export function attributeOf({ driver, traits: { attributes } }: Device, { attribute }: Constraint): string | undefined {
  const value =
    own(attributes, attribute) ??
    (attribute.startsWith(`${driver}/`) ? own(attributes, attribute.slice(driver.length + 1)) : undefined)
  return value && JSON.stringify(value)
}

/** What is left of the pools' shared counters after the devices that are taken. */
export function countersLeft(pools: readonly Pool[], isTaken: (device: Device) => boolean): Counters {
  const left = new Map(pools.flatMap(({ counters }) => [...counters]))
  for (const device of pools.flatMap(({ consumers }) => consumers).filter(isTaken)) {
    for (const [counter, amount] of device.consumes) left.set(counter, (left.get(counter) ?? 0n) - amount)
  }
  return left
}

/** The devices that a search has chosen so far. It checks whether one more choice is compatible with them. */
export class PartialAllocation {
  readonly choices: DeviceChoice[] = []

  /** Whether the device is already chosen. Admin access may share it with other claims, but no claim gets it twice. */
  excludes({ claim, alternative, device }: DeviceChoice): boolean {
    return this.choices.some((made) => made.device === device && (!alternative.adminAccess || made.claim === claim))
  }

  leavesCountersFor({ consumes }: Device, left: Counters): boolean {
    return [...consumes].every(([counter, amount]) => {
      const needed = this.choices.reduce((sum, { device }) => sum + (device.consumes.get(counter) ?? 0n), amount)
      return needed <= (left.get(counter) ?? 0n)
    })
  }

  meetsConstraints({ claim, alternative, device }: DeviceChoice): boolean {
    return alternative.constraints.every((constraint) => {
      const value = attributeOf(device, constraint)
      if (value === undefined) return false
      return this.choices
        .filter((made) => made.claim === claim && made.alternative.constraints.includes(constraint))
        .every((made) => (attributeOf(made.device, constraint) === value) === (constraint.values === 'same'))
    })
  }

  countFor(claim: number): number {
    return this.choices.filter((made) => made.claim === claim).length
  }
}
