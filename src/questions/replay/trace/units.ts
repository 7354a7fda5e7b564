import { isMeasuredInBytes } from '../../../kube/quantity.js'

/** By unit, in lower case: what one of it comes to. */
export type Units = ReadonlyMap<string, number>

function unitsOf(sizes: Readonly<Record<string, number>>): Units {
  return new Map(
    Object.entries(sizes).flatMap(([names, size]) => names.split(' ').map((name) => [name, size] as const)),
  )
}

export const DAY = 86_400

/** In seconds. */
export const TIME_UNITS = unitsOf({
  's sec secs second seconds': 1,
  'ms millis milliseconds': 1e-3,
  'us microseconds': 1e-6,
  'ns nanoseconds': 1e-9,
  'm min mins minute minutes': 60,
  'h hr hrs hour hours': 3600,
  'd day days': DAY,
})

const BYTE_UNITS = unitsOf({
  'bytes b': 1,
  'ki kib': 2 ** 10,
  'mi mib': 2 ** 20,
  'gi gib': 2 ** 30,
  'ti tib': 2 ** 40,
  'kb k': 1e3,
  'mb m': 1e6,
  'gb g': 1e9,
  'tb t': 1e12,
})

/** In cores or devices. */
const COUNT_UNITS = unitsOf({ 'whole core cores': 1, 'm milli millis millicores': 1e-3, 'percent pct': 1e-2 })

export function unitsOfResource(resource: string): Units {
  return isMeasuredInBytes(resource) ? BYTE_UNITS : COUNT_UNITS
}

/** One name for each size, for an error to list. */
export function mainUnits(units: Units): string[] {
  return [...new Map([...units].reverse().map(([name, size]) => [size, name])).values()].reverse()
}
