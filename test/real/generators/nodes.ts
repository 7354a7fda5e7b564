import type { KubeObject } from '../api.js'
import type { Dice } from './dice.js'
import { HOSTNAME, OLD_ZONE, object, RACK, REGION, ZONE, ZONES } from './fixtures.js'

export const POOLS = ['general', 'batch', 'gpu']
export const TAINT_KEYS = ['dedicated', 'spot', 'example.com/maintenance']
/** Admission gives pods tolerations for some of these, and not for others. */
export const CONDITION_KEYS = ['not-ready', 'unreachable', 'memory-pressure', 'unschedulable'].map(
  (condition) => `node.kubernetes.io/${condition}`,
)
export const TAINT_VALUES = ['', 'db', 'true']
export const EFFECTS = ['NoSchedule', 'PreferNoSchedule', 'NoExecute']

const IMAGES = [
  { names: ['registry.example/web:1', `registry.example/web@sha256:${'ab'.repeat(32)}`], sizeBytes: 180_000_000 },
  { names: ['registry.example/tool:latest'], sizeBytes: 420_000_000 },
  { names: ['registry.example:5000/train:latest'], sizeBytes: 3_100_000_000 },
  { names: ['docker.io/library/redis:7'], sizeBytes: 900_000_000 },
  { names: ['tiny:1'], sizeBytes: 5_000_000 },
]

function taints(dice: Dice): object[] {
  const keys = dice.some(1, 3, [...TAINT_KEYS, dice.pick(...CONDITION_KEYS)])
  return keys.flatMap((key) =>
    dice.some(1, dice.pick(1, 1, 2), EFFECTS).map((effect) => ({ key, value: dice.pick(...TAINT_VALUES), effect })),
  )
}

export function node(dice: Dice, name: string, taintPercent: number, small: boolean): KubeObject {
  const labels = {
    [HOSTNAME]: dice.maybe(97, () => (dice.chance(4) ? 'node-0' : name)),
    [ZONE]: dice.maybe(88, () => dice.pick(...ZONES)),
    [OLD_ZONE]: dice.maybe(10, () => dice.pick(...ZONES)),
    [REGION]: dice.maybe(30, () => dice.pick('north', 'north', 'south')),
    [RACK]: dice.maybe(70, () => dice.pick('r1', 'r2', 'r3', '')),
    pool: dice.pick(...POOLS),
    generation: dice.maybe(75, () => dice.pick('2', '3', '5', '10', '007', '4.5', 'next')),
  }
  const allocatable = {
    cpu: small ? dice.pick('3920m', '4') : dice.pick('2', '3920m', '4', '8', '16'),
    memory: dice.maybe(98, () => dice.pick('4Gi', '7901234Ki', '16Gi', '64G')),
    pods: dice.pick('3', '6', '110', '110', '110', '110'),
    'ephemeral-storage': dice.maybe(85, () => dice.pick('20Gi', '47233297124')),
    'hugepages-2Mi': dice.maybe(35, () => dice.pick('0', '512Mi')),
    'nvidia.com/gpu': dice.maybe(50, () => dice.pick('0', '1', '4', '8')),
  }
  return object('v1', 'Node', name, {
    metadata: { labels },
    spec: {
      unschedulable: dice.maybe(taintPercent / 4, () => true),
      taints: dice.maybe(taintPercent, () => taints(dice)),
    },
    status: {
      capacity: allocatable,
      allocatable,
      images: dice.some(0, 3, IMAGES),
      conditions: [{ type: 'Ready', status: 'True' }],
    },
  })
}
