import { confOf, isOn, numberIn } from './conf.js'
import type { SparkSpec } from './objects.js'

/** How many executors an application starts with, and the bounds within which dynamic allocation moves that. */
export interface ExecutorBounds {
  readonly isDynamic: boolean
  readonly initial: number
  readonly min: number
  /** Infinite if nothing limits it. */
  readonly max: number
}

export function executorBounds(spec: SparkSpec): ExecutorBounds {
  const written = spec.executor?.instances ?? numberIn(confOf(spec, 'executor.instances'))
  const own = spec.dynamicAllocation?.enabled ? spec.dynamicAllocation : undefined
  if (!own && !isOn(spec, 'dynamicAllocation.enabled')) {
    const count = Math.max(0, written ?? 1)
    return { isDynamic: false, initial: count, min: count, max: count }
  }
  const bound = (name: `${'initial' | 'min' | 'max'}Executors`) =>
    own?.[name] ?? numberIn(confOf(spec, `dynamicAllocation.${name}`))
  const [min = 0, max = Number.POSITIVE_INFINITY] = [bound('minExecutors'), bound('maxExecutors')]
  // The operator's default of one instance does not yield to dynamic allocation that only `sparkConf` turns on.
  const instances = written ?? (own ? 0 : 1)
  return { isDynamic: true, initial: Math.max(0, min, instances, bound('initialExecutors') ?? 0), min, max }
}
