// Tells which column of a trace holds which field: as the user has said, or else by its name.

import { labelKeyProblem } from '../../../kube/label-syntax.js'
import { isMeasuredInBytes } from '../../../kube/quantity.js'
import { InputError, type Source } from '../../../kube/source.js'
import { didYouMean } from '../../../kube/suggest.js'
import { describeValue, listSome } from '../../../kube/wording.js'
import { quoted } from '../../fixes/changes/commands.js'
import { mainUnits, TIME_UNITS, type Units, unitsOfResource } from './units.js'

/** By field, `COLUMN` or `COLUMN:UNIT`. An empty text leaves the field without a column. */
export type ColumnNames = Readonly<Record<string, string>>

export interface Column {
  /** One of `FIELDS`, the name of a resource, or `label:` and the key of a node label. */
  readonly field: string
  readonly header: string
  readonly position: number
  /** What a bare number has to be multiplied by. `undefined` if nothing names a unit. */
  readonly scale: number | undefined
  /** Whether the user has given the unit, and so vouches for numbers that look like a mistake. */
  readonly hasStatedUnit?: boolean
}

export const LABEL_PREFIX = 'label:'

/** The headers of each field, without their spaces, units and `FILLERS`. */
const HEADERS: Readonly<Record<string, string>> = {
  time: 'time at t timestamp arrival arrivaltime arrivesat submit submittime submitted submittedat submissiontime created createdat createtime creationtime creationtimestamp',
  start: 'start starttime started startedat scheduledtime',
  end: 'end endtime ended endedat finish finishtime finished finishedat completiontime deletiontime',
  duration: 'duration runtime elapsed length',
  cpu: 'cpu cpus vcpu vcpus cores',
  memory: 'memory mem ram',
  'ephemeral-storage': 'ephemeralstorage',
  gpu: 'gpu gpus gpucount',
  'gpu-share': 'gpushare gpufraction gpumilli',
  'gpu-model': 'gpumodel gputype gpuspec gpuproduct',
  count: 'count pods podcount replicas workers parallelism',
  queue: 'queue queuename localqueue',
  priority: 'priority priorityclass priorityclassname',
  selector: 'selector nodeselector',
  scheduler: 'scheduler schedulername',
  namespace: 'namespace ns',
  name: 'name podname',
  id: 'id',
}
const FIELDS = Object.keys(HEADERS)
const BY_HEADER = new Map(
  Object.entries(HEADERS).flatMap(([field, headers]) => headers.split(' ').map((header) => [header, field] as const)),
)
const FILLERS = new Set(['job', 'num', 'n', 'req', 'request', 'requests', 'requested', 'resources'])

/** A column that stands in for a field which has none of its own. */
const STAND_INS = { time: 'start', name: 'id' }

/** The flag that gives a field this column, to copy into a shell. */
export function columnsFlag(field: string, column = ''): string {
  return `--columns ${quoted(`${field}=${column}`)}`
}

export function isTime(field: string): boolean {
  return ['time', 'start', 'end', 'duration'].includes(field)
}

export function isRequest(field: string): boolean {
  if (field.startsWith(LABEL_PREFIX)) return false
  return ['cpu', 'gpu', 'gpu-share'].includes(field) || isMeasuredInBytes(field) || field.includes('/')
}

function unitsOf(field: string): Units | undefined {
  return isTime(field) ? TIME_UNITS : isRequest(field) ? unitsOfResource(field) : undefined
}

function wordsOf(header: string): string[] {
  // A capital starts a word, but not within a unit such as `MiB`.
  const spaced = header.normalize('NFKC').replace(/(?<=[a-z])(?=[A-Z])(?<![KMGT]i)/g, ' ')
  return spaced.toLowerCase().match(/[\p{L}\d]+/gu) ?? []
}

/** The unit that a header ends with, as in `cpu_milli` or `Memory (GiB)`. */
function scaleIn(header: string, field: string): number | undefined {
  const words = wordsOf(header)
  return words.length > 1 ? unitsOf(field)?.get(words.at(-1) ?? '') : undefined
}

function fieldNamedBy(header: string): string | undefined {
  // The name of a resource or a label is a field as it stands.
  const key = header.toLowerCase().replace(/^requests\.|\s*[([].*$/g, '')
  if (/^(label:|hugepages-|[\w-]+(\.[\w-]+)+\/)/.test(key))
    return key.replace(/(?<=^hugepages-\d+)\w/, (unit) => unit.toUpperCase())
  const words = wordsOf(header).filter((word) => !FILLERS.has(word))
  if (words.length === 0) return key === 'job' ? 'id' : undefined
  const withoutUnit = BY_HEADER.get(words.slice(0, -1).join(''))
  return BY_HEADER.get(words.join('')) ?? (withoutUnit && scaleIn(header, withoutUnit) ? withoutUnit : undefined)
}

function fieldProblem(field: string): string | undefined {
  if (FIELDS.includes(field) || isMeasuredInBytes(field)) return undefined
  if (!field.includes('/') && !field.startsWith(LABEL_PREFIX)) {
    const advice = `; the fields are ${FIELDS.join(', ')}, a resource's name, and ${LABEL_PREFIX}KEY`
    return `there is no field ${describeValue(field)}${didYouMean(field, FIELDS) || advice}`
  }
  const problem = labelKeyProblem(field.replace(LABEL_PREFIX, ''))
  return problem && `${describeValue(field)} ${problem}`
}

function statedColumn(headers: readonly string[], field: string, written: string, source: Source): Column {
  const positionOf = (name: string) =>
    headers.findIndex((header) => wordsOf(header).join('') === wordsOf(name).join(''))
  const [, name = written, unit] = (headers.includes(written) ? null : /^(.+):\s*(\w+)$/.exec(written)) ?? []
  const position = positionOf(name)
  const header = headers[position]
  if (header === undefined) {
    const advice = didYouMean(name, headers) || `; the columns are ${listSome(headers, 20)}`
    throw new InputError(`there is no column ${describeValue(name)} for ${field}${advice}`, source)
  }
  const units = unitsOf(field)
  const scale = unit === undefined ? scaleIn(header, field) : units?.get(unit.toLowerCase())
  if (unit !== undefined && scale === undefined) {
    const expected = units ? `its units are ${mainUnits(units).join(', ')}` : 'it has none'
    throw new InputError(`${describeValue(unit)} is no unit of ${field}; ${expected}`, source)
  }
  return { field, header, position, scale, hasStatedUnit: unit !== undefined }
}

/** The columns that are read, by field. Throws an `InputError` if they are not enough for a replay. */
export function columnsOf(headers: readonly string[], names: ColumnNames, source: Source): Map<string, Column> {
  const columns = new Map<string, Column>()
  const check = (field: string) => {
    const problem = fieldProblem(field)
    if (problem) throw new InputError(problem, source)
  }
  for (const [field, written] of Object.entries(names)) {
    check(field)
    if (written !== '') columns.set(field, statedColumn(headers, field, written, source))
  }
  const taken = new Set([...columns.values()].map(({ position }) => position))
  for (const [position, header] of headers.entries()) {
    const field = taken.has(position) ? undefined : fieldNamedBy(header)
    if (field === undefined || Object.hasOwn(names, field)) continue
    check(field)
    const rival = columns.get(field)?.header
    if (rival !== undefined)
      throw new InputError(
        `both ${rival} and ${header} could be the ${field}; pick one, as in ${columnsFlag(field, rival)}`,
        source,
      )
    columns.set(field, { field, header, position, scale: scaleIn(header, field) })
  }
  for (const [field, standIn] of Object.entries(STAND_INS)) {
    const column = columns.get(standIn)
    if (!column || columns.has(field)) continue
    columns.set(field, { ...column, field })
    columns.delete(standIn)
  }
  columns.delete('id')
  if (!columns.has('end')) columns.delete('start')

  const found = `The first row must name the columns, and has ${listSome(headers.filter(Boolean).map(describeValue), 12)}`
  if (!columns.has('time'))
    throw new InputError(`no column says when a job arrives; name one with --columns time=COLUMN. ${found}`, source)
  if (![...columns.keys()].some(isRequest))
    throw new InputError(`no column says what a job requests; name one, as in --columns gpu=COLUMN. ${found}`, source)
  return columns
}
