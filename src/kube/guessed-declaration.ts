// Guesses a declaration for a custom resource from where it has containers and counts. Only its keys are used.
import { groupBy, isRecord } from './collections.js'
import type { KubeObject } from './kinds.js'
import { KINDS_FILE_VERSION, type KindsFile } from './kinds-file.js'
import { mapsIn, podSpecsIn } from './pod-spec-search.js'
import { valueAt } from './shape-check.js'
import type { FieldPath } from './source.js'

/** The likeliest first. */
const COUNT_FIELDS = [
  ...['replicas', 'count', 'size', 'instances', 'numberOfInstances', 'replicaCount', 'parallelism', 'workers'],
  ...['members', 'nodes', 'minReplicas'],
]
const PLACEMENT_FIELDS = ['nodeSelector', 'affinity', 'tolerations', 'topologySpreadConstraints']
/** The keys that say what is in them, and not whose it is. */
const PLAIN_KEY = /^(spec|template|pod|pod(template|spec|templatespec))$/i

/** Names such as `numWorkers` and `workerReplicas`. */
const COUNT_LIKE = /^num[A-Z]\w*s$|^(?!max)\w+(Replicas|Instances)$|^(worker|node|pod|instance|replica|member)Count$/

function countIn(map: unknown): string | undefined {
  const alike = isRecord(map) ? Object.keys(map).filter((name) => COUNT_LIKE.test(name)) : []
  return [...COUNT_FIELDS, ...alike].find((name) => Number.isInteger(valueAt(map, [name])))
}

function hasResources({ resources }: Record<string, unknown>): boolean {
  return isRecord(resources) && (isRecord(resources.requests) || isRecord(resources.limits))
}

/** The fields of a pod that a map has, each with its path. */
function fieldsIn(map: Record<string, unknown>, path: FieldPath): [string, FieldPath][] {
  const names = [
    ...PLACEMENT_FIELDS.filter((name) => (/s$/.test(name) ? Array.isArray(map[name]) : isRecord(map[name]))),
    ...(hasResources(map) ? ['resources'] : []),
  ]
  return names.map((name) => [name, [...path, name]])
}

/** The paths of the maps around a field, the nearest first. */
function outwards(path: FieldPath): FieldPath[] {
  return path.map((_, steps) => path.slice(0, path.length - steps))
}

/** The set whose pods are described by the map at `path`. `undefined` if no declaration can have that path. */
function podSetAt(object: KubeObject, path: FieldPath, hasContainers: boolean) {
  const item = path.findIndex((step) => typeof step === 'number')
  if (path.slice(item + 1).some((step) => typeof step === 'number')) return undefined
  if (!path.every((step) => /^[\w-]+$/.test(String(step)))) return undefined
  const written = (at: FieldPath) => (item >= 0 && at.length > item ? ['item', ...at.slice(item + 1)] : at).join('.')
  const nearest = (fieldIn: (map: unknown) => string | undefined) =>
    outwards(path).flatMap((at) => {
      const name = fieldIn(valueAt(object, at))
      return name ? [written([...at, name])] : []
    })[0]
  const claimTemplates = nearest((map) => ['volumeClaimTemplates'].find((name) => Array.isArray(valueAt(map, [name]))))
  const fields = hasContainers ? [] : fieldsIn(valueAt(object, path) as Record<string, unknown>, path)
  const isTemplate = path.length > 1 && path.at(-1) === 'spec'
  const hasName = item >= 0 && typeof valueAt(object, [...path.slice(0, item + 1), 'name']) === 'string'
  return {
    ...(item >= 0 && { list: path.slice(0, item).join('.') }),
    ...(hasName && { nameFrom: 'item.name' }),
    ...(hasContainers && (isTemplate ? { template: written(path.slice(0, -1)) } : { podSpec: written(path) })),
    ...(fields.length > 0 && { fields: Object.fromEntries(fields.map(([name, at]) => [name, written(at)])) }),
    count: nearest(countIn) ?? 1,
    ...(claimTemplates && { claimTemplates }),
    lostPods: claimTemplates ? 'same-name' : 'anywhere',
  }
}

/** One set for the items of a list, of which some may lack a count, or describe no pods. */
function sharedSet(object: KubeObject, ofItems: readonly ReturnType<typeof podSetAt>[]): object | undefined {
  const counted = ofItems.find((each) => typeof each?.count === 'string') ?? ofItems[0]
  if (!counted?.list) return counted
  const { length } = valueAt(object, counted.list.split('.')) as unknown[]
  const needsDefault = ofItems.some((each) => each?.count !== counted.count)
  return {
    ...counted,
    ...(needsDefault && { count: { path: counted.count, default: 1 } }),
    ...(ofItems.length < length && { optional: true }),
  }
}

function nameFor(path: FieldPath, taken: readonly string[]): string {
  const key = path.findLast((step) => typeof step === 'string' && !PLAIN_KEY.test(step)) ?? ''
  const name = (
    String(key)
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? ['pods']
  ).join('-')
  return taken.includes(name) ? `${name}-${taken.length}` : name
}

/** Where a custom resource describes pods: by containers, or else by a count beside requests or placement rules. */
export function podDescriptionsIn(object: unknown): FieldPath[] {
  const specs = podSpecsIn(object)
  const describesPods = (map: Record<string, unknown>) => countIn(map) !== undefined && fieldsIn(map, []).length > 0
  return specs.length > 0 ? specs : mapsIn(valueAt(object, ['spec']), describesPods, ['spec'])
}

/** A `--kinds` file for the object's kind, if it describes pods in a way that one can say. */
export function guessDeclaration(object: KubeObject): KindsFile | undefined {
  const { apiVersion, kind } = object
  const hasContainers = podSpecsIn(object).length > 0
  // The items of a list share a set.
  const byPlace = groupBy(podDescriptionsIn(object), (path) =>
    path.map((step) => (typeof step === 'number' ? 0 : step)).join('.'),
  )
  const [names, podSets]: [string[], object[]] = [[], []]
  for (const paths of byPlace.values()) {
    const podSet = sharedSet(
      object,
      paths.map((path) => podSetAt(object, path, hasContainers)),
    )
    if (!podSet) return undefined
    names.push(nameFor(paths[0] ?? [], names))
    podSets.push(byPlace.size > 1 ? { name: names.at(-1), ...podSet } : podSet)
  }
  if (podSets.length === 0 || !/\..*\//.test(apiVersion)) return undefined
  return { version: KINDS_FILE_VERSION, kinds: [{ apiVersion, kind, podSets }] }
}
