import { expect, test } from 'vitest'
import { daemonSet, nodes } from '../../test/fixtures/objects.js'
import { node, pod, running } from '../../test/fixtures/running.js'
import { plan, simulate, why } from '../index.js'

test("a DaemonSet's causes cover the node of each Pending pod, and no other", () => {
  const cluster = [...nodes(3), running('Deployment', 'web', ['n1', 'n3'], { cpu: 4 })].flat()
  const [{ problems }] = plan({ cluster, changes: [daemonSet('agent', { cpu: 1 })], fixes: false }).workloads
  expect(problems[0].causes).toMatchObject([{ nodes: ['n1', 'n3'], causes: ['less than 1 cpu free'] }])
})

test('a dead node is blocked by that alone', () => {
  const cluster = [...nodes(2), running('Deployment', 'web', ['n1', 'n2'], { cpu: 4 })].flat()
  const [{ problems }] = simulate({ cluster, steps: [{ fail: { node: 'n1' } }], fixes: false }).workloads
  expect(problems[0].causes).toMatchObject([
    { nodes: ['n1'], causes: [expect.stringContaining('node.kubernetes.io/unreachable')] },
    { nodes: ['n2'], causes: ['less than 4 cpu free'] },
  ])
})

test.each([
  [9, ['autoscaler']],
  [1, []],
])('why on a pod of %i cpu in a cluster that can grow has the notes %j', (cpu, codes) => {
  const cluster = [node('n1', { labels: { 'karpenter.sh/nodepool': 'general' } })]
  expect(why({ cluster, changes: [pod('web', { cpu })] }).notes.map(({ code }) => code)).toEqual(codes)
})
