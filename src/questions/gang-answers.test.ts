import { expect, test } from 'vitest'
import { job, node, nodes, task, workers } from '../../test/fixtures/gangs.js'
import { fit as countFits, why } from '../index.js'

const onGpus = { nodeSelector: { kind: 'gpu' } }
const cluster = [node('cpu', 3, { kind: 'cpu' }), node('gpu', 4, { kind: 'gpu' })]
const master = task('master', 1, 1, {}, { nodeSelector: { kind: 'cpu' } })

test('each member of a gang that cannot start has the causes and the fixes of the gang', () => {
  const [first, second] = why({ cluster, changes: [job('train', [master, task('worker', 3, 2, {}, onGpus)])] }).pods
  expect(first).toMatchObject({ name: 'train-master-0', gang: 'default/train', feasible: ['cpu'] })
  expect(first.causes).toContainEqual(expect.objectContaining({ nodes: ['gpu'], causes: ['less than 2 cpu free'] }))
  expect(first.fixes).not.toEqual([])
  expect(second).toMatchObject({ causes: first.causes, fixes: first.fixes })
  expect(second.noFix).toBeUndefined()
})

test('a gang that is not admitted has no node held against it while its pod would fit', () => {
  const [pod] = why({ cluster, changes: [workers('big', 9, 2)], fixes: false }).pods
  expect(pod).toMatchObject({ message: expect.stringMatching(/^not admitted/), causes: [] })
})

test.each([
  ['requests nothing', task('extra', 1, 0, {}, { nodeSelector: { kind: 'none' } })],
  ['the gang can do without', task('extra', 1, 1, { minAvailable: 0 })],
])('a task that %s is Pending if it finds no node, though the gang starts', (_, extra) => {
  const { pods } = why({ cluster: nodes(1), changes: [job('j', [task('main', 1, 1), extra])], fixes: false })
  expect(pods.map(({ verdict }) => verdict)).toEqual(['fits', 'pending'])
  expect(pods[1].gang).toBeUndefined()
})

test('a job whose master waits for its workers grows like any other', () => {
  const tasks = [task('master', 1, 1, { dependsOn: { name: ['worker'] } }), task('worker', 2, 1)]
  expect(countFits({ cluster: nodes(4, 4), changes: [job('mpi', tasks, { minAvailable: 2 })] }).fits).toBe(8)
})
