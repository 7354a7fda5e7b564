import type { DeploymentObject } from '../objects/workloads.js'
import type { Field } from './field.js'
import { percentage } from './syntax.js'

type Strategy = NonNullable<DeploymentObject['spec']['strategy']>
/** A count of pods, or a percentage of them. */
type Share = number | string

/** Checks that a count is not negative, or that a percentage is well formed and at most `mostPercent`. */
export function checkShare(share: Share | undefined, field: Field, mostPercent = 100): void {
  if (typeof share === 'number') field.between(share, 0)
  else if (share === undefined || percentage(share)) field.follows(share, percentage)
  else if (Number.parseInt(share, 10) > mostPercent) field.refuse(`must be at most ${mostPercent}%, not ${share}`)
}

export function isZero(share: Share): boolean {
  return share === 0 || /^0+%$/.test(String(share))
}

/** Checks a strategy's type. True if it is a rolling update, which is the default. */
function checkType({ type, rollingUpdate }: Strategy, other: string, field: Field): boolean {
  field.at('type').oneOf(type || undefined, ['RollingUpdate', other])
  if (type === other && rollingUpdate) field.at('rollingUpdate').refuse(`must be left out with type ${other}`)
  return !type || type === 'RollingUpdate'
}

export function checkDeploymentStrategy(strategy: Strategy, field: Field): void {
  if (!checkType(strategy, 'Recreate', field)) return
  const { maxSurge = '25%', maxUnavailable = '25%' } = strategy.rollingUpdate ?? {}
  const unavailable = field.at('rollingUpdate', 'maxUnavailable')
  checkShare(maxSurge, field.at('rollingUpdate', 'maxSurge'), Number.POSITIVE_INFINITY)
  checkShare(maxUnavailable, unavailable)
  if (isZero(maxSurge) && isZero(maxUnavailable)) unavailable.refuse('must not be 0 while maxSurge is 0')
}

export function checkDaemonSetStrategy({ type, rollingUpdate }: Strategy, field: Field): void {
  // Unlike the others, a DaemonSet may keep its rollingUpdate under OnDelete.
  if (!checkType({ type }, 'OnDelete', field)) return
  const { maxSurge = 0, maxUnavailable = 1 } = rollingUpdate ?? {}
  const [surge, unavailable] = [field.at('rollingUpdate', 'maxSurge'), field.at('rollingUpdate', 'maxUnavailable')]
  checkShare(maxSurge, surge)
  checkShare(maxUnavailable, unavailable)
  if (isZero(maxSurge) && isZero(maxUnavailable)) unavailable.refuse('must not be 0 while maxSurge is 0')
  if (!isZero(maxSurge) && !isZero(maxUnavailable)) surge.refuse('needs maxUnavailable: 0 (the default is 1)')
}

export function checkStatefulSetStrategy(strategy: Strategy, field: Field): void {
  if (checkType(strategy, 'OnDelete', field)) {
    field.at('rollingUpdate', 'partition').between(strategy.rollingUpdate?.partition, 0)
  }
}
