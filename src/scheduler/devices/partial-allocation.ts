import type { Counters, Device } from '../../cluster/devices/slices.js'
import { own } from '../../kube/collections.js'
import type { Pool } from './pools.js'
import type { Alternative, Constraint } from './requests.js'

export interface DeviceChoice {
  /** The claim's position among those being allocated. */
  readonly claim: number
  readonly alternative: Alternative
  readonly device: Device
}

/** An attribute's type and value as text. The driver's own domain may be left out of an attribute's name. */
export function attributeOf({ driver, traits: { attributes } }: Device, { attribute }: Constraint): string | undefined {
  const value =
    own(attributes, attribute) ??
    (attribute.startsWith(`${driver}/`) ? own(attributes, attribute.slice(driver.length + 1)) : undefined)
  return value && JSON.stringify(value)
}

/** What is left of the pools' shared counters, once the devices that are taken have had their part. */
export function countersLeft(pools: readonly Pool[], isTaken: (device: Device) => boolean): Counters {
  const left = new Map(pools.flatMap(({ counters }) => [...counters]))
  for (const device of pools.flatMap(({ consumers }) => consumers).filter(isTaken)) {
    for (const [counter, amount] of device.consumes) left.set(counter, (left.get(counter) ?? 0n) - amount)
  }
  return left
}

/** The devices that a search has chosen so far, and the rules that relate one choice to the others. */
export class PartialAllocation {
  readonly choices: DeviceChoice[] = []

  /** Admin access shares a device with other claims, but no claim gets a device twice. */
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
