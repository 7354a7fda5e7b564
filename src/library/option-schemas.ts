// The schemas of the library's options. JavaScript callers have no compiler, and a misspelt option must be an error.

import * as z from 'zod/mini'
import { ALLOWABLE_CODES, STRICTER_CODES } from '../kube/codes.js'
import { GATE_NAMES } from '../kube/features.js'
import { EXPECTED_VERSION, parseKubeVersion } from '../kube/kube-version.js'
import { parseSelector } from '../kube/selectors.js'
import { mismatchesOf } from '../kube/shape-check.js'
import { InputError } from '../kube/source.js'
import { didYouMean } from '../kube/suggest.js'
import { describeValue } from '../kube/wording.js'
import { writtenScale } from '../simulation/scenario.js'
import { ADMISSION_PLUGINS, HPA_LEVELS } from '../simulation/settings.js'
import type * as options from './options.js'

/** A schema for each option, so that the compiler notices an option that has none. */
type Schemas<Options> = Record<keyof Options, z.ZodMiniType>

/** Any object, a class's instance too. Its fields are checked later, when it is decoded. */
export const object = z.object({}, 'an object')
export const objectList = z.array(object, 'a list of objects')
export const date = z.date('a valid Date')

const kubernetesObjects = z.array(z.unknown(), 'a list of Kubernetes objects')
const strings = z.array(z.string(), 'a list of strings')
const seconds = z.number('a number of seconds').check(z.gte(0))
const wholeFrom = (least: number) => z.int(`a whole number from ${least}`).check(z.gte(least))
const A_SELECTOR = 'a label selector such as app=web'
export const labelSelector = z.string(A_SELECTOR).check(z.refine(parseSelector, A_SELECTOR))
const someOf = (words: readonly string[]) => z.array(z.enum(words), `a list with any of ${words.join(', ')}`)

export const VERDICT: Schemas<options.VerdictOptions> = {
  allow: z.optional(someOf(ALLOWABLE_CODES)),
  failOn: z.optional(someOf(STRICTER_CODES)),
  kinds: z.optional(objectList),
  snapshotKey: z.optional(z.string()),
  kubeVersion: z.optional(z.string(EXPECTED_VERSION).check(z.refine(parseKubeVersion, EXPECTED_VERSION))),
  featureGates: z.optional(
    z.strictObject(Object.fromEntries(GATE_NAMES.map((gate) => [gate, z.optional(z.boolean())]))),
  ),
}

export const CLUSTER: Schemas<options.ClusterOptions> = {
  ...VERDICT,
  createNamespace: z.optional(z.boolean()),
  cluster: kubernetesObjects,
  changes: z.optional(kubernetesObjects),
  namespace: z.optional(z.string()),
  schedulerConfig: z.optional(object),
  volcanoConfig: z.optional(object),
  kueueConfig: z.optional(object),
  admission: z.optional(someOf(ADMISSION_PLUGINS)),
}

export const SIZES: Schemas<options.SizeOptions> = {
  hpa: z.optional(z.enum(HPA_LEVELS)),
  scale: z.optional(z.array(writtenScale, 'a list of workloads with their replicas')),
}

export const AUTOSCALERS: Schemas<options.AutoscalerOptions> = {
  nodePools: z.optional(objectList),
  instanceTypes: z.optional(z.array(z.union([object, objectList], 'an object'), 'a list of objects')),
  autoscaler: z.optional(z.boolean()),
}

const JOB_ENDS: Schemas<options.JobEndOptions> = { now: z.optional(date), jobDuration: z.optional(seconds) }

export const TIME: Schemas<options.TimeOptions> = {
  ...CLUSTER,
  ...SIZES,
  ...AUTOSCALERS,
  ...JOB_ENDS,
  previous: z.optional(kubernetesObjects),
  serverSide: z.optional(z.boolean()),
  fieldManager: z.optional(z.string()),
  forceConflicts: z.optional(z.boolean()),
  startup: z.optional(seconds),
  seed: z.optional(wholeFrom(0)),
  deleteDeadNodesAfter: z.optional(seconds),
}

const RUN: Schemas<options.RunOptions> = { ...TIME, trials: z.optional(wholeFrom(1)), fixes: z.optional(z.boolean()) }

/** The schema of a function's options: an object with these fields and no others. */
export function optionsSchema<Options>(fields: Schemas<Options>) {
  return z.strictObject<Record<string, z.ZodMiniType>>(fields, 'an object of options')
}

export const PLAN = optionsSchema<options.PlanOptions>(RUN)

export const SIMULATE = optionsSchema<options.SimulateOptions>({
  ...RUN,
  steps: objectList,
  until: z.optional(seconds),
})

export const WHY = optionsSchema<options.WhyOptions>({
  ...CLUSTER,
  ...AUTOSCALERS,
  ...JOB_ENDS,
  names: z.optional(strings),
  selector: z.optional(labelSelector),
  allNamespaces: z.optional(z.boolean()),
  fixes: z.optional(z.boolean()),
})

export const DIFF = optionsSchema<options.DiffOptions>({
  ...VERDICT,
  before: kubernetesObjects,
  after: kubernetesObjects,
  namespace: z.optional(z.string()),
  selector: z.optional(labelSelector),
  schedulerConfig: z.optional(object),
})

export const SURVIVE = optionsSchema<options.SurviveOptions>({
  ...TIME,
  each: z.string(),
  by: z.optional(z.enum(['fail', 'drain'])),
  onlyNamespace: z.optional(z.string()),
  selector: z.optional(labelSelector),
  ignore: z.optional(strings),
  fixes: z.optional(z.boolean()),
})

export const FIT = optionsSchema<options.FitOptions>({
  ...CLUSTER,
  ...AUTOSCALERS,
  ...SIZES,
  workload: z.optional(z.strictObject({ kind: z.string(), namespace: z.optional(z.string()), name: z.string() })),
  max: z.optional(wholeFrom(1)),
  addNode: z.optional(z.union([object, z.string()], 'a Node or the name of one')),
})

export const CHECK = optionsSchema<options.CheckOptions>({
  ...VERDICT,
  changes: z.optional(kubernetesObjects),
  cluster: z.optional(kubernetesObjects),
  namespace: z.optional(z.string()),
  disable: z.optional(strings),
})

/** Throws an `InputError` if the options that were passed to the function named `call` do not fit the schema. */
export function checkOptions(call: string, given: unknown, schema: z.ZodMiniObject): void {
  const mismatches = mismatchesOf(schema, given)
  // An unknown option comes first: if it is a misspelt one, it explains why another is missing.
  const mismatch = mismatches.find(({ expected }) => expected === undefined) ?? mismatches[0]
  if (!mismatch) return
  const { path, expected, found } = mismatch
  const source = { file: `${call}()` }
  if (expected === undefined && path.length > 1) throw new InputError('unknown field', source, path)
  if (expected === undefined) {
    const names = Object.keys(schema.shape)
    const advice = didYouMean(String(path[0]), names) || `; the options are ${names.join(', ')}`
    throw new InputError(`unknown option${advice}`, source, path)
  }
  const isSecret = path[0] === 'snapshotKey' && typeof found !== 'object'
  throw new InputError(
    `expected ${expected}, found ${isSecret ? `a ${typeof found}` : describeValue(found)}`,
    source,
    path,
  )
}
