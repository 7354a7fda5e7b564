import type { ResourceRequirements } from '../../kube/objects/pod.js'
import { isQuantity } from '../../kube/quantity.js'
import { confOf, confUnder, isOn, numberIn } from './conf.js'
import type { Role, SparkSpec } from './objects.js'

// What Spark asks for in the main container of a driver or an executor. A field of the spec goes before its key in
// `sparkConf`.

const DEFAULT_MEMORY_MIB = 1024
const MIN_OVERHEAD_MIB = 384
const JVM_OVERHEAD_FACTOR = 0.1
const NON_JVM_OVERHEAD_FACTOR = 0.4
const UNITS = 'bkmgtp'

/** A size in Spark's notation, in which every unit is binary, as whole MiB. `undefined` if Spark cannot read it. */
export function mebibytesIn(size: string | undefined, defaultUnit = 'm'): number | undefined {
  const [, digits, prefix, bytes] = /^(\d+)(?:([kmgtp])b?|(b))?$/.exec(size?.trim().toLowerCase() ?? '') ?? []
  return digits === undefined
    ? undefined
    : Math.floor(Number(digits) * 1024 ** (UNITS.indexOf(prefix ?? bytes ?? defaultUnit) - 2))
}

function overheadOf(spec: SparkSpec, role: Role, heap: number): number {
  const factor =
    numberIn(confOf(spec, `${role}.memoryOverheadFactor`)) ??
    // The operator passes `sparkConf` after this one field, so here the key wins.
    numberIn(confOf(spec, 'kubernetes.memoryOverheadFactor') ?? spec.memoryOverheadFactor) ??
    (spec.type === 'Python' || spec.type === 'R' ? NON_JVM_OVERHEAD_FACTOR : JVM_OVERHEAD_FACTOR)
  const least = mebibytesIn(confOf(spec, `${role}.minMemoryOverhead`)) ?? MIN_OVERHEAD_MIB
  const given = mebibytesIn(spec[role]?.memoryOverhead ?? confOf(spec, `${role}.memoryOverhead`))
  return given ?? Math.max(least, Math.trunc(factor * heap))
}

/** The memory that a pod's main container requests, in MiB. */
export function memoryOf(spec: SparkSpec, role: Role): number {
  const heap = mebibytesIn(spec[role]?.memory ?? confOf(spec, `${role}.memory`)) ?? DEFAULT_MEMORY_MIB
  const total = heap + overheadOf(spec, role, heap)
  if (role === 'driver') return total
  const offHeap = isOn(spec, 'memory.offHeap.enabled') ? mebibytesIn(confOf(spec, 'memory.offHeap.size'), 'b') : 0
  const python = spec.type === 'Python' ? mebibytesIn(confOf(spec, 'executor.pyspark.memory')) : 0
  return total + (offHeap ?? 0) + (python ?? 0)
}

/** The extended resources, from `gpu` and from Spark's own resource scheduling. */
function devicesOf(spec: SparkSpec, role: Role): [string, string | number][] {
  const asked = Object.entries(confUnder(spec, `${role}.resource`)).flatMap(([key, amount]): [string, string][] => {
    const [name, option] = key.split('.')
    const vendor = confOf(spec, `${role}.resource.${name}.vendor`)
    return option === 'amount' && vendor && numberIn(amount) ? [[`${vendor}/${name}`, amount]] : []
  })
  const { name, quantity = 0 } = spec[role]?.gpu ?? {}
  return name && quantity > 0 ? [...asked, [name, quantity]] : asked
}

/** `written` are the resources of the container in a pod template, which stay unless Spark sets them. */
export function resourcesOf(spec: SparkSpec, role: Role, written: ResourceRequirements = {}): ResourceRequirements {
  const { cores, coreRequest, coreLimit, memoryLimit } = spec[role] ?? {}
  const requested = [
    coreRequest,
    confOf(spec, `kubernetes.${role}.request.cores`),
    cores,
    confOf(spec, `${role}.cores`),
  ]
  const cpuLimit = [coreLimit, confOf(spec, `kubernetes.${role}.limit.cores`)].find(isQuantity)
  const memory = `${memoryOf(spec, role)}Mi`
  const ownLimit = mebibytesIn(memoryLimit, 'b')
  return {
    requests: { ...written.requests, cpu: String(requested.find(isQuantity) ?? 1), memory },
    limits: {
      ...written.limits,
      ...(cpuLimit !== undefined && { cpu: cpuLimit }),
      memory: ownLimit === undefined ? ([memoryLimit].find(isQuantity) ?? memory) : `${ownLimit}Mi`,
      ...Object.fromEntries(devicesOf(spec, role)),
    },
  }
}

/** The settings whose values Spark cannot read, by where they are written. */
export function unreadableSettings(spec: SparkSpec, role: Role): string[] {
  const { memory, memoryOverhead, coreRequest, coreLimit } = spec[role] ?? {}
  const sizeKeys = [`${role}.memory`, `${role}.memoryOverhead`]
  const coreKeys = [`kubernetes.${role}.request.cores`, `kubernetes.${role}.limit.cores`, `${role}.cores`]
  const named = (fields: Record<string, string | undefined>, keys: string[]) => [
    ...Object.entries(fields).map(([field, value]) => [`spec.${role}.${field}`, value] as const),
    ...keys.map((key) => [`spark.${key}`, confOf(spec, key)] as const),
  ]
  return [
    ...named({ memory, memoryOverhead }, sizeKeys).filter(([, size]) => size && mebibytesIn(size) === undefined),
    ...named({ coreRequest, coreLimit }, coreKeys).filter(([, cores]) => cores && !isQuantity(cores)),
  ].map(([name]) => name)
}
