// The report's account of what a plan changes: the cluster, the objects, the requests and the room that is left.
import { distinct, groupBy } from '../../kube/collections.js'
import { keyOf } from '../../kube/objects/meta.js'
import { describeAmount } from '../../kube/quantity.js'
import { plural } from '../../kube/wording.js'
import type { Changes, ClusterSummary, FieldChange, ObjectChange, PoolRoom } from '../../questions/results.js'
import { atMost, tableOf } from '../document/bounded.js'
import { type Block, bad, type Cell, good, paragraph, quiet, strong, unsure } from '../document/model.js'
import { someOf } from '../sentences/names.js'

const MAX_ROWS = 20
const MAX_FIELDS = 3
const MAX_POOLS = 10
const LONGEST_VALUE = 40

/** `2025-01-31 12:00 UTC` */
function describeTime(timestamp: string): string {
  const time = new Date(timestamp)
  return Number.isNaN(time.getTime()) ? timestamp : `${time.toISOString().slice(0, 16).replace('T', ' ')} UTC`
}

/** "Cluster prod: 12 nodes and 340 pods, as of 2025-01-31 12:00 UTC." */
export function clusterLine(summary: ClusterSummary, files: readonly string[] = []): Block {
  const { context, name, kubeVersion, nodes, pods, takenAt, newestTimestamp } = summary
  const title = context ?? name ?? (files.length > 0 ? `in ${someOf(files, 60)}` : undefined)
  const age = takenAt
    ? `, taken ${describeTime(takenAt)}`
    : newestTimestamp && `, newest timestamp ${describeTime(newestTimestamp)}`
  const size = `${plural(nodes, 'node')} and ${plural(pods, 'pod')}`
  const release = kubeVersion ? `Kubernetes ${kubeVersion}, ` : ''
  return paragraph(quiet(`Cluster${title ? ` ${title}` : ''}: ${release}${size}${age ?? ''}.`))
}

/** The end of a long value, which is where an image has its tag. */
function describeValue(value: FieldChange['to']): string {
  const text = String(value)
  return text.length > LONGEST_VALUE ? `...${text.slice(3 - LONGEST_VALUE)}` : text
}

/** The new value, without the repository of an image whose tag alone changes. */
function withoutRepeat(from: FieldChange['from'], to: FieldChange['to']): FieldChange['to'] {
  const [repository] = /^.+:(?=[^:/]+$)/.exec(String(from)) ?? []
  return repository && String(to).startsWith(repository) ? `...:${String(to).slice(repository.length)}` : to
}

function describeField({ path, change, from, to }: FieldChange): string {
  if (/template(\.spec)?$/.test(path)) return 'the pod template, as in an env value or a command'
  const name = path
    .replace(/^.*?\btemplate\.spec\.|^.*?\b(?=template\.)|^(spec|metadata)\./, '')
    .replace('.metadata.', '.')
  if (change === 'changed')
    return from === undefined ? name : `${name}: ${describeValue(from)} -> ${describeValue(withoutRepeat(from, to))}`
  return to === undefined ? `${name} ${change}` : `${name}: ${describeValue(to)} added`
}

/** What a row says was done, in the order of the rows. */
const VERBS = { deleted: bad, restarted: unsure, changed: unsure, created: good, unknown: quiet }

function verbOf({ action, restarts }: ObjectChange): keyof typeof VERBS {
  return restarts ? 'restarted' : action
}

function describeFields({ fields = [] }: ObjectChange): Cell {
  const shown = fields.length > MAX_FIELDS ? fields.slice(0, MAX_FIELDS - 1) : fields
  const rest = fields.length - shown.length
  return { lines: [...shown.map(describeField), ...(rest > 0 ? [quiet(`and ${rest} more fields`)] : [])] }
}

/** Each row's objects. If there are too many for a row each, those of one kind share a row, unless their fields are shown. */
function rowsOf(objects: readonly ObjectChange[], most: number): ObjectChange[][] {
  const order = Object.keys(VERBS)
  const sorted = objects.toSorted((a, b) => order.indexOf(verbOf(a)) - order.indexOf(verbOf(b)))
  const byKind = (object: ObjectChange) => `${verbOf(object)} ${object.kind}`
  const byFields = (object: ObjectChange) => `${byKind(object)} ${object.fields?.map(({ path }) => withoutItems(path))}`
  const groupings = [(object: ObjectChange) => object, byFields, byKind].map((key) => [
    ...groupBy<ObjectChange, unknown>(sorted, key).values(),
  ])
  return groupings.find(({ length }) => length <= most) ?? groupings.at(-1) ?? []
}

/** A path without the names of containers and the like, which differ between objects that change in the same way. */
function withoutItems(path: string): string {
  return path.replace(/(?<=ontainers|volumes)\[[^\]]*\]/g, '[]')
}

function fieldsOfRow(row: readonly ObjectChange[]): Cell {
  const [only, other] = row
  if (only && !other) return describeFields(only)
  const paths = distinct(row.flatMap(({ fields = [] }) => fields.map(({ path }) => withoutItems(path))))
  return someOf(
    paths.map((path) => describeField({ path, change: 'changed' })),
    80,
  )
}

function objectTable(objects: readonly ObjectChange[], most: number): Block[] {
  const verb = ([first]: readonly ObjectChange[]) => (first ? VERBS[verbOf(first)](verbOf(first)) : '')
  const names = (row: readonly ObjectChange[]) => `${row[0]?.kind.toLowerCase()} ${someOf(row.map(keyOf), 40)}`
  return tableOf(rowsOf(objects, most), {
    most: atMost(most, MAX_ROWS),
    noun: 'kind',
    plain: true,
    columns: { CHANGE: verb, OBJECT: names, FIELDS: fieldsOfRow },
  })
}

/** "2 created, 1 restarted, 40 unchanged" */
export function describeCounts({ objects, unchanged }: Changes): string {
  const byVerb = groupBy(objects, verbOf)
  const counts = (['created', 'changed', 'restarted', 'deleted'] as const).map((verb) => [
    byVerb.get(verb)?.length,
    verb,
  ])
  const all = [...counts, [unchanged, 'unchanged'], [byVerb.get('unknown')?.length, 'not compared']]
  return all.flatMap(([count, verb]) => (count ? `${count} ${verb}` : [])).join(', ')
}

/** An amount, with more than one CPU as a decimal. */
function roughly(resource: string, amount: number): string {
  if (resource !== 'cpu' || amount < 1000) return describeAmount(resource, amount)
  return String(Math.floor(amount / 10) / 100)
}

function signed(resource: string, amount: number): string {
  return `${amount < 0 ? '-' : '+'}${roughly(resource, Math.abs(amount))}`
}

function poolTable(pools: readonly PoolRoom[]): Block[] {
  const resources = distinct(pools.flatMap((pool) => pool.resources.map(({ resource }) => resource)))
  const freeIn = (resource: string) => (pool: PoolRoom) => {
    const room = pool.resources.find((each) => each.resource === resource)
    if (!room) return ''
    const { free, freeBefore, allocatable } = room
    const change = free === freeBefore ? '' : ` (${signed(resource, free - freeBefore)})`
    return [`${roughly(resource, free)} of ${roughly(resource, allocatable)}`, quiet(change)]
  }
  return tableOf(pools, {
    most: MAX_POOLS,
    noun: 'pool',
    columns: {
      POOL: ({ selector }) =>
        selector === '' ? 'all nodes' : (selector?.slice(selector.indexOf('=') + 1) ?? 'other nodes'),
      NODES: ({ nodes }) => `${nodes}`,
      ...Object.fromEntries(
        resources.map((each) => [`FREE ${each.includes('/') ? each : each.toUpperCase()}`, freeIn(each)]),
      ),
    },
  })
}

/** "cpu +2, memory +4Gi" */
export function describeRequests({ requests }: Changes): string {
  return requests.map(({ resource, before, after }) => `${resource} ${signed(resource, after - before)}`).join(', ')
}

export function objectSection(changes: Changes, most = MAX_ROWS): Block[] {
  const { objects, unchanged } = changes
  if (objects.length + unchanged === 0) return []
  const byAction = groupBy(objects, ({ action }) => action === 'unknown')
  const unknown = distinct((byAction.get(true) ?? []).map(({ kind }) => kind))
  const blocks = [
    ...objectTable(byAction.get(false) ?? [], most),
    ...(unknown.length > 0
      ? [paragraph(quiet(`Not compared, since the input lacks them or their values: ${someOf(unknown, 60)}.`))]
      : []),
  ]
  const title = [strong('Changes'), quiet(` (${describeCounts(changes)})`)]
  return [blocks.length > 0 ? { type: 'section', title, blocks } : paragraph(title)]
}

export function changeSections(changes: Changes): Block[] {
  const { objects, unchanged, requests, pools } = changes
  if (objects.length + unchanged === 0) return []
  const room = [strong('Requests:'), ` ${describeRequests(changes) || 'no change'}`]
  return [
    ...objectSection(changes),
    ...(pools.length > 0 ? [{ type: 'section', title: room, blocks: poolTable(pools) } as const] : []),
    ...(pools.length === 0 && requests.length > 0 ? [paragraph(room)] : []),
  ]
}
