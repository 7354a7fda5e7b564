// The fields with which a pod says where it wants to be.
import type { Dice } from './dice.js'
import { HOSTNAME, RACK, ZONE, ZONES } from './fixtures.js'
import { CONDITION_KEYS, EFFECTS, POOLS, TAINT_KEYS, TAINT_VALUES } from './nodes.js'

export const APPS = ['web', 'api', 'db']
export const NAMESPACES = ['default', 'shop', 'lab']
const TOPOLOGY_KEYS = [HOSTNAME, ZONE, RACK, 'pool']

export function toleration(dice: Dice): object {
  const effect = dice.maybe(60, () => dice.pick(...EFFECTS))
  const tolerationSeconds = effect === 'NoExecute' ? dice.pick(undefined, 0, 60) : undefined
  const key = dice.pick(
    ...TAINT_KEYS,
    ...TAINT_KEYS,
    dice.pick(...CONDITION_KEYS),
    dice.pick(...CONDITION_KEYS),
    undefined,
  )
  if (!key || dice.chance(50)) return { key, operator: 'Exists', effect, tolerationSeconds }
  const operator = dice.pick('Equal', undefined)
  return { key, operator, value: dice.pick(...TAINT_VALUES), effect, tolerationSeconds }
}

function requirement(dice: Dice, key: string, values: string[]): object {
  const operator = dice.pick('In', 'In', 'NotIn', 'Exists', 'DoesNotExist')
  return { key, operator, values: operator.endsWith('In') ? dice.some(1, 2, values) : undefined }
}

function nodeRequirement(dice: Dice): object {
  if (dice.chance(25)) {
    return { key: 'generation', operator: dice.pick('Gt', 'Lt'), values: [dice.pick('3', '4', '9', '06')] }
  }
  const [key, values] = dice.pick<[string, string[]]>(
    [ZONE, ZONES],
    ['pool', POOLS],
    [RACK, ['r1', 'r2', '']],
    [HOSTNAME, ['node-0', 'node-1', 'node-2']],
  )
  return requirement(dice, key, values)
}

function nodeTerm(dice: Dice): object {
  const byName = () => ({
    key: 'metadata.name',
    operator: dice.pick('In', 'In', 'NotIn'),
    values: [`node-${dice.int(0, 6)}`],
  })
  if (dice.chance(20)) {
    return { matchFields: dice.list(1, 2, byName), matchExpressions: dice.list(0, 1, () => nodeRequirement(dice)) }
  }
  return { matchExpressions: dice.maybe(95, () => dice.list(1, 2, () => nodeRequirement(dice))) }
}

/** The server takes it, but the scheduler cannot parse it. */
const NOT_A_NUMBER = { matchExpressions: [{ key: 'generation', operator: 'Gt', values: ['next'] }] }

export function nodeAffinity(dice: Dice, unparsablePercent = 0): object {
  const preference = () => ({ weight: dice.int(1, 100), preference: nodeTerm(dice) })
  return {
    requiredDuringSchedulingIgnoredDuringExecution: dice.maybe(55, () => ({
      nodeSelectorTerms: dice.list(1, 3, () => (dice.chance(unparsablePercent) ? NOT_A_NUMBER : nodeTerm(dice))),
    })),
    preferredDuringSchedulingIgnoredDuringExecution: dice.maybe(60, () => dice.list(1, 3, preference)),
  }
}

export function podSelector(dice: Dice): object | undefined {
  if (dice.chance(10)) return dice.pick({}, undefined)
  if (dice.chance(65)) return { matchLabels: { app: dice.pick(...APPS), version: dice.maybe(10, () => 'v1') } }
  return {
    matchExpressions: [
      requirement(dice, 'app', APPS),
      ...dice.list(0, 1, () => requirement(dice, 'tier', ['front', 'back'])),
    ],
  }
}

/** The server refuses a key that the selector has too. */
function keysBeside(dice: Dice, selector: object): string[] {
  const unused = ['version', 'tier', 'absent'].filter((key) => !JSON.stringify(selector).includes(key))
  return dice.some(1, 2, unused)
}

function podTerm(dice: Dice): object {
  const labelSelector = podSelector(dice)
  const labelKeys = labelSelector && dice.maybe(20, () => dice.pick('matchLabelKeys', 'mismatchLabelKeys'))
  return {
    labelSelector,
    topologyKey: dice.pick(...TOPOLOGY_KEYS),
    namespaces: dice.maybe(20, () => dice.some(0, 2, NAMESPACES)),
    namespaceSelector: dice.maybe(25, () =>
      dice.pick<object>(
        {},
        { matchLabels: { team: dice.pick('retail', 'retail', 'nobody') } },
        { matchLabels: { 'kubernetes.io/metadata.name': 'default' } },
        { matchExpressions: [{ key: 'tier', operator: 'DoesNotExist' }] },
      ),
    ),
    ...(labelKeys && { [labelKeys]: keysBeside(dice, labelSelector) }),
  }
}

/** The shape of both `podAffinity` and `podAntiAffinity`. */
export function podAffinity(dice: Dice, requiredPercent: number): object {
  const preference = () => ({ weight: dice.int(1, 100), podAffinityTerm: podTerm(dice) })
  return {
    requiredDuringSchedulingIgnoredDuringExecution: dice.maybe(requiredPercent, () =>
      dice.list(1, 2, () => podTerm(dice)),
    ),
    preferredDuringSchedulingIgnoredDuringExecution: dice.maybe(60, () => dice.list(1, 2, preference)),
  }
}

export function spreadConstraints(dice: Dice): object[] {
  const slots = TOPOLOGY_KEYS.flatMap((topologyKey) =>
    ['DoNotSchedule', 'ScheduleAnyway'].map((whenUnsatisfiable) => ({ topologyKey, whenUnsatisfiable })),
  )
  return dice.some(1, 3, slots).map((slot) => {
    const labelSelector = podSelector(dice)
    return {
      ...slot,
      labelSelector,
      maxSkew: dice.pick(1, 1, 2, 3),
      minDomains: slot.whenUnsatisfiable === 'DoNotSchedule' ? dice.maybe(25, () => dice.int(1, 5)) : undefined,
      nodeAffinityPolicy: dice.maybe(35, () => dice.pick('Honor', 'Ignore')),
      nodeTaintsPolicy: dice.maybe(35, () => dice.pick('Honor', 'Ignore')),
      matchLabelKeys: labelSelector && dice.maybe(25, () => keysBeside(dice, labelSelector)),
    }
  })
}
