// Reads one cell of a trace. Each function returns `undefined` for a text that it cannot read.

import { parseDuration } from '../../../kube/duration.js'
import { labelKeyProblem, labelValueProblem } from '../../../kube/label-syntax.js'
import type { Requirement } from '../../../kube/objects/meta.js'
import { NANOS_PER_UNIT, parseNanos } from '../../../kube/quantity.js'
import { parseSelector } from '../../../kube/selectors.js'
import { DAY, TIME_UNITS, type Units, unitsOfResource } from './units.js'

const NUMBER = String.raw`(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,3})?`
const BARE_NUMBER = new RegExp(`^${NUMBER}$`)
const NUMBER_AND_UNIT = new RegExp(String.raw`^(${NUMBER})\s*([a-zA-Z]+)$`)
/** As Slurm and spreadsheets write a duration: `[DAYS-]HH:MM:SS`. */
const CLOCK_TIME = /^(?:(\d+)-)?(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)$/
const TIMESTAMP = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(?:Z|UTC|([+-]\d\d):?(\d\d)?)?)?$/i

/** A product without the noise in its last digits, which would make 700 × 0.001 more than 0.7. */
function product(a: number, b: number): number {
  return b === 1 ? a : Number((a * b).toPrecision(15))
}

function withUnit(text: string, units: Units): number | undefined {
  const [, number, unit = ''] = NUMBER_AND_UNIT.exec(text) ?? []
  const size = units.get(unit.toLowerCase())
  return size && product(Number(number), size)
}

/** In seconds. `scale` is the unit of a bare number. */
export function durationIn(text: string, scale = 1): number | undefined {
  if (BARE_NUMBER.test(text)) return product(Number(text), scale)
  const [, days = 0, hours, minutes, seconds] = CLOCK_TIME.exec(text) ?? []
  if (seconds) return Number(days) * DAY + Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)
  return withUnit(text, TIME_UNITS) ?? parseDuration(text)
}

/** A duration, or a timestamp as seconds since 1970. One without a zone is in UTC, whatever this machine's zone is. */
export function timeIn(text: string, scale?: number): number | undefined {
  const [, day, time = '00:00', hours = '+00', minutes = '00'] = TIMESTAMP.exec(text) ?? []
  if (!day) return durationIn(text, scale)
  const millis = Date.parse(`${day}T${time}${hours}:${minutes}`)
  // JavaScript takes February 30 for a day in March.
  return millis >= 0 && new Date(day).toISOString().startsWith(day) ? millis / 1000 : undefined
}

/** In cores, bytes or devices. A suffix means what it does to Kubernetes, if it means anything. */
export function amountIn(text: string, resource: string, scale = 1): number | undefined {
  if (BARE_NUMBER.test(text)) return product(Number(text), scale)
  const nanos = parseNanos(text)
  if (nanos === undefined) return withUnit(text, unitsOfResource(resource))
  return nanos < 0n ? undefined : product(Number(nanos), 1 / Number(NANOS_PER_UNIT))
}

export function integerIn(text: string, least: number, most: number): number | undefined {
  const value = BARE_NUMBER.test(text.replace(/^[+-]/, '')) ? Number(text) : Number.NaN
  return Number.isInteger(value) && value >= least && value <= most ? value : undefined
}

/** Values of a label, with `|` between them. */
export function valuesIn(text: string): string[] | undefined {
  const values = text.split('|').map((value) => value.trim())
  return values.some((value) => value === '' || labelValueProblem(value)) ? undefined : [...new Set(values)]
}

/** The syntax of `kubectl -l`, and `key=a|b`, which needs no comma and so no quotes. */
export function selectorIn(text: string): Requirement[] | undefined {
  const withSets = text.replace(
    /(!?)==?\s*([\w.-]+(?:\|[\w.-]+)+)/g,
    (_, not, values: string) => ` ${not && 'not'}in (${values.replaceAll('|', ',')})`,
  )
  const requirements = parseSelector(withSets)
  const isValid = ({ key, values = [] }: Requirement) => !labelKeyProblem(key) && !values.some(labelValueProblem)
  return requirements?.every(isValid) ? requirements : undefined
}
