import { expect, test } from 'vitest'
import { mpiMasterTask, withVolcanoDefaults } from './defaults.js'

const job = (spec) => ({ apiVersion: 'batch.volcano.sh/v1alpha1', kind: 'Job', metadata: { name: 'train' }, spec })

test('fills in what the webhook does, and leaves its input alone', () => {
  const written = job({
    minAvailable: 0,
    plugins: { mpi: [], ssh: ['--no-root'] },
    tasks: [
      { replicas: 2, template: { spec: { hostNetwork: true } } },
      { name: 'worker', replicas: 4, minAvailable: 0 },
      { replicas: 6, partitionPolicy: { totalPartitions: 2, partitionSize: 3, minPartitions: 1 } },
      {},
    ],
  })
  const before = structuredClone(written)
  expect(withVolcanoDefaults(written).spec).toMatchObject({
    queue: 'default',
    schedulerName: 'volcano',
    maxRetry: 3,
    minAvailable: 5,
    plugins: { mpi: [], ssh: ['--no-root'], svc: [] },
    tasks: [
      { name: 'default0', minAvailable: 2, maxRetry: 3, template: { spec: { dnsPolicy: 'ClusterFirstWithHostNet' } } },
      { name: 'worker', minAvailable: 0 },
      { name: 'default2', minAvailable: 3 },
      { name: 'default3', replicas: 0, minAvailable: 0 },
    ],
  })
  expect(written).toEqual(before)
})

test.each([
  [[], 'master'],
  [['--port=22', '--master=launcher'], 'launcher'],
  [['-master', 'launcher'], 'launcher'],
])('with the arguments %j the MPI master is %s', (pluginArguments, name) => {
  expect(mpiMasterTask(pluginArguments)).toBe(name)
})
