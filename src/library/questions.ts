import { Notes } from '../kube/notes.js'
import { check as checkObjects } from '../questions/check/check.js'
import type { CheckResult } from '../questions/check/findings.js'
import type { SimulationResult, WhyResult } from '../questions/results.js'
import { applyStep, simulate as runSteps } from '../questions/simulate.js'
import { why as judgePods } from '../questions/why.js'
import { parseScenario } from '../simulation/scenario.js'
import { ADMISSION_PLUGINS } from '../simulation/settings.js'
import {
  checkOptions,
  date,
  type Expectations,
  flag,
  listOf,
  object,
  objects,
  oneOf,
  optional,
  seconds,
  text,
  wholeFrom,
} from './expectations.js'
import { changeDocuments, clusterOf, inputsOf } from './inputs.js'
import type { CheckOptions, ClusterOptions, PlanOptions, SimulateOptions, TimeOptions, WhyOptions } from './options.js'
import { documentOf, plainResult } from './plain.js'

const CLUSTER: Expectations<ClusterOptions> = {
  cluster: objects,
  namespace: optional(text),
  schedulerConfig: optional(object),
  admission: optional(listOf(oneOf(ADMISSION_PLUGINS))),
}

const TIME: Expectations<TimeOptions> = {
  ...CLUSTER,
  startup: optional(seconds),
  seed: optional(wholeFrom(0)),
  now: optional(date),
  deleteDeadNodesAfter: optional(seconds),
}

/** Where each pod lands if these objects are applied, what stays Pending, and whether rollouts finish. */
export function plan(options: PlanOptions): SimulationResult {
  checkOptions('plan', options, { ...TIME, changes: objects, fixes: optional(flag) })
  const inputs = inputsOf(options)
  return plainResult(runSteps({ ...inputs, fixes: options.fixes, steps: [applyStep(inputs.changes)] }).result)
}

/** Why a pod is Pending, or why it would go to that node. Each pod is judged alone. */
export function why(options: WhyOptions): WhyResult {
  checkOptions('why', options, {
    ...CLUSTER,
    changes: optional(objects),
    names: optional(listOf(text)),
    fixes: optional(flag),
  })
  const { names, namespace, fixes } = options
  return plainResult(judgePods({ ...inputsOf(options), names, namespace, fixes }).result)
}

/** What happens, second by second, after these taints, drains, failures and changes. */
export function simulate(options: SimulateOptions): SimulationResult {
  checkOptions('simulate', options, {
    ...TIME,
    changes: optional(objects),
    steps: listOf(object),
    fixes: optional(flag),
  })
  const steps = parseScenario(documentOf({ steps: options.steps }, 'simulate()'), options.namespace)
  const inputs = inputsOf(options)
  return plainResult(runSteps({ ...inputs, fixes: options.fixes, steps: [applyStep(inputs.changes), ...steps] }).result)
}

/** What the API server would refuse in these objects' placement rules, and which of them are traps. */
export function check(options: CheckOptions): CheckResult {
  checkOptions('check', options, {
    changes: objects,
    cluster: optional(objects),
    namespace: optional(text),
    disable: optional(listOf(text)),
  })
  const { changes, cluster, namespace, disable } = options
  const notes = new Notes()
  const documents = changeDocuments(changes, notes)
  return plainResult(
    checkObjects({ documents, cluster: cluster && clusterOf(cluster, notes), namespace, disable }, notes),
  )
}
