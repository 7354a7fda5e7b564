import type { KubeObject } from '../api.js'
import type { Dice } from './dice.js'
import { HOSTNAME, object, RACK, ZONE, ZONES } from './fixtures.js'

export const POOLS = ['general', 'batch', 'gpu']
export const TAINT_KEYS = ['dedicated', 'spot', 'example.com/maintenance']
export const TAINT_VALUES = ['', 'db', 'true']
export const EFFECTS = ['NoSchedule', 'PreferNoSchedule', 'NoExecute']

const IMAGES = [
  { names: ['registry.example/web:1', `registry.example/web@sha256:${'ab'.repeat(32)}`], sizeBytes: 180_000_000 },
  { names: ['registry.example/tool:latest'], sizeBytes: 420_000_000 },
  { names: ['registry.example:5000/train:latest'], sizeBytes: 3_100_000_000 },
  { names: ['docker.io/library/redis:7'], sizeBytes: 900_000_000 },
  { names: ['tiny:1'], sizeBytes: 5_000_000 },
]

export function node(dice: Dice, name: string, taintPercent: number, small: boolean): KubeObject {
  const labels = {
    [HOSTNAME]: dice.maybe(97, () => name),
    [ZONE]: dice.maybe(88, () => dice.pick(...ZONES)),
    [RACK]: dice.maybe(70, () => dice.pick('r1', 'r2', 'r3', '')),
    pool: dice.pick(...POOLS),
    generation: dice.maybe(75, () => dice.pick('2', '3', '5', '10', 'next')),
  }
  const taint = (key: string) => ({ key, value: dice.pick(...TAINT_VALUES), effect: dice.pick(...EFFECTS) })
  const allocatable = {
    cpu: small ? dice.pick('3920m', '4') : dice.pick('2', '3920m', '4', '8', '16'),
    memory: dice.pick('4Gi', '7901234Ki', '16Gi', '64G'),
    pods: dice.pick('3', '6', '110', '110', '110', '110'),
    'ephemeral-storage': dice.maybe(85, () => dice.pick('20Gi', '47233297124')),
    'hugepages-2Mi': dice.maybe(35, () => dice.pick('0', '512Mi')),
    'nvidia.com/gpu': dice.maybe(50, () => dice.pick('0', '1', '4', '8')),
  }
  return object('v1', 'Node', name, {
    metadata: { labels },
    spec: {
      unschedulable: dice.maybe(taintPercent / 4, () => true),
      taints: dice.maybe(taintPercent, () => dice.some(1, 3, TAINT_KEYS).map(taint)),
    },
    status: {
      capacity: allocatable,
      allocatable,
      images: dice.some(0, 3, IMAGES),
      conditions: [{ type: 'Ready', status: 'True' }],
    },
  })
}
