import type { KubeObject } from '../../kube/kinds.js'
import type { Caveat } from '../../kube/notes.js'
import { keyOf } from '../../kube/objects/meta.js'
import type { Field } from '../../kube/validation/field.js'
import { listSome } from '../../kube/wording.js'
import { caveatsOf } from '../../simulation/operators/caveats.js'
import { VOLCANO_SCHEDULER } from '../volcano/operators.js'
import { confOf } from './conf.js'
import { executorBounds } from './executors.js'
import { ROLES, type SparkSpec } from './objects.js'
import { unreadableSettings } from './resources.js'

/** What the CRD and the operator's webhook refuse. */
export function checkSparkSpec(spec: SparkSpec, field: Field): void {
  field.at('type').oneOf(spec.type, ['Java', 'Python', 'Scala', 'R'])
  field.at('restartPolicy', 'type').oneOf(spec.restartPolicy?.type, ['Never', 'Always', 'OnFailure'])
  field.at('executor', 'instances').between(spec.executor?.instances, 1)
  for (const role of ROLES) {
    if (!spec[role]) field.at(role).refuse('is required')
    field.at(role, 'cores').between(spec[role]?.cores, 1)
    if (spec.nodeSelector && spec[role]?.nodeSelector)
      field.at(role, 'nodeSelector').refuse('must not be set together with spec.nodeSelector')
  }
}

export function sparkCaveats({ kind, metadata }: KubeObject, spec: SparkSpec = {}): Caveat[] {
  const title = `${kind} ${keyOf(metadata)}`
  const unreadable = ROLES.flatMap((role) => unreadableSettings(spec, role))
  const ownKeys = ROLES.flatMap((role) => [`${role}.podTemplateFile`, `${role}.pod.featureSteps`])
  const unread = ownKeys.filter((key) => confOf(spec, `kubernetes.${key}`)).map((key) => `spark.kubernetes.${key}`)
  const { initial, max } = executorBounds(spec)
  const { batchScheduler, mode = 'cluster' } = spec
  return caveatsOf([
    unreadable.length > 0 &&
      `Spark cannot read ${listSome(unreadable)} of ${title}, and then fails. Write sizes as 512m or 4g, and cores as 2 or 500m.`,
    initial > max && `${title} starts with more executors than its maxExecutors, for which Spark fails. Raise that.`,
    unread.length > 0 &&
      `${title} changes its pods through ${listSome(unread)}, which is not modelled. Put those changes under driver and executor.`,
    mode !== 'cluster' &&
      `${title} is not in cluster mode, so its driver runs elsewhere. It is planned with a pod for the driver.`,
    batchScheduler &&
      batchScheduler !== VOLCANO_SCHEDULER &&
      `${title} asks for gang scheduling by ${batchScheduler}, which is not modelled. Remove batchScheduler to see whether its pods fit.`,
  ])
}
