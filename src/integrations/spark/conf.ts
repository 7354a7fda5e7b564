import { own } from '../../kube/collections.js'
import type { SparkSpec } from './objects.js'

// Reads `sparkConf`. Any other key than these may hold a secret, and is dropped.

const ROLE = '(driver|executor)'
const READ = new RegExp(
  `^spark\\.(${[
    `${ROLE}\\.(cores|memory|memoryOverhead|memoryOverheadFactor|minMemoryOverhead)`,
    `${ROLE}\\.resource\\.[^.]+\\.(amount|vendor)`,
    'executor\\.(instances|pyspark\\.memory)',
    'memory\\.offHeap\\.(enabled|size)',
    'dynamicAllocation\\.(enabled|(initial|min|max)Executors)',
    'kubernetes\\.(memoryOverheadFactor|driver\\.pod\\.name|scheduler\\.volcano\\.podGroupTemplateFile)',
    `kubernetes\\.(${ROLE}\\.)?(scheduler\\.name|node\\.selector\\..+)`,
    `kubernetes\\.${ROLE}\\.((request|limit)\\.cores|label\\..+|podTemplateFile|pod\\.featureSteps)`,
    `kubernetes\\.${ROLE}\\.volumes\\.persistentVolumeClaim\\.[^.]+\\.options\\.(claimName|storageClass|sizeLimit)`,
  ].join('|')})$`,
)

export function withReadKeys(conf: NonNullable<SparkSpec['sparkConf']>): Record<string, unknown> {
  return Object.fromEntries(Object.entries(conf).filter(([key]) => READ.test(key)))
}

/** The value of `spark.<key>`. */
export function confOf({ sparkConf }: SparkSpec, key: string): string | undefined {
  return String(own(sparkConf, `spark.${key}`) ?? '').trim() || undefined
}

export function isOn(spec: SparkSpec, key: string): boolean {
  return confOf(spec, key)?.toLowerCase() === 'true'
}

/** A number that is not negative, or `undefined` for any other text. */
export function numberIn(text: string | undefined): number | undefined {
  return text !== undefined && /^(\d+\.?\d*|\.\d+)$/.test(text) ? Number(text) : undefined
}

/** The values of the keys that begin with `spark.<prefix>.`, by the rest of the key. */
export function confUnder({ sparkConf = {} }: SparkSpec, prefix: string): Record<string, string> {
  const start = `spark.${prefix}.`
  const entries = Object.entries(sparkConf).filter(([key]) => key.startsWith(start))
  return Object.fromEntries(entries.map(([key, value]) => [key.slice(start.length), String(value)]))
}
