import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { daemonSet, nodes } from '../../test/fixtures/objects.js'
import { node, pod, running, workload } from '../../test/fixtures/running.js'
import { plan, simulate, why } from '../index.js'

test("a DaemonSet's causes cover the node of each Pending pod, and no other", () => {
  const cluster = [...nodes(3), running('Deployment', 'web', ['n1', 'n3'], { cpu: 4 })].flat()
  const [{ problems }] = plan({ cluster, changes: [daemonSet('agent', { cpu: 1 })], fixes: false }).workloads
  expect(problems[0].causes).toMatchObject([{ nodes: ['n1', 'n3'], causes: ['less than 1 cpu free'] }])
})

test('a dead node is blocked by that alone, and comes last', () => {
  const cluster = [...nodes(2), running('Deployment', 'web', ['n1', 'n2'], { cpu: 4 })].flat()
  const [{ problems }] = simulate({ cluster, steps: [{ fail: { node: 'n1' } }], fixes: false }).workloads
  expect(problems[0].causes).toMatchObject([
    { nodes: ['n2'], causes: ['less than 4 cpu free'] },
    { nodes: ['n1'], causes: [expect.stringContaining('node.kubernetes.io/unreachable')] },
  ])
})

test.each([
  [9, ['autoscaler']],
  [1, []],
])('why on a pod of %i cpu in a cluster that can grow has the notes %j', (cpu, codes) => {
  const cluster = [node('n1', { labels: { 'karpenter.sh/nodepool': 'general' } })]
  expect(why({ cluster, changes: [pod('web', { cpu })] }).notes.map(({ code }) => code)).toEqual(codes)
})

const GPU = 'nvidia.com/gpu'
const tainted = (key, value = 'true') => ({ taints: [{ key, value, effect: 'NoSchedule' }] })
const inPool = (pool, name, more = {}) => node(name, { labels: { pool }, ...more })
const withGpus = (count, object) => ({
  ...object,
  status: { allocatable: { ...object.status.allocatable, [GPU]: count } },
})
const gpuPod = { containers: [{ name: 'app', image: 'app:1', resources: { limits: { [GPU]: 2 } } }] }
const causesOf = (cluster, spec) =>
  plan({ cluster, changes: [pod('web', spec)], fixes: false }).workloads.find(({ name }) => name === 'web').problems[0]
    .causes

describe('the nodes that a pod was meant for', () => {
  const others = [inPool('other', 'o1'), inPool('other', 'o2')]
  const general = { nodeSelector: { pool: 'general' } }

  test.each([
    ['are those that its nodeSelector picks', [node('n1', { cpu: 0.5 }), ...others], general, ['n1']],
    ['include cordoned ones', [node('n1', { unschedulable: true }), ...others], general, ['n1']],
    [
      'include those with a health taint',
      [node('n1', tainted('example.com/gpu-unhealthy')), node('n2', { cpu: 0.5 }), node('n3', tainted('default-db'))],
      {},
      ['n1', 'n2'],
    ],
    ['are those that it picks, if it lacks their toleration', [node('n1', tainted('db')), ...others], general, ['n1']],
    ['are the untainted ones, if it picks none', [inPool('db', 'n1', tainted('db')), ...others], general, ['o1', 'o2']],
    ['have its extended resource', [withGpus(1, node('n1')), ...others], gpuPod, ['n1']],
    ['include one whose device plugin is down', [withGpus(0, node('n1')), ...others], gpuPod, ['n1']],
    [
      'have its extended resource, even if its selector and tolerations miss them',
      [withGpus(4, inPool('gpu', 'n1', tainted('gpu'))), node('n2')],
      { ...gpuPod, ...general },
      ['n1'],
    ],
  ])('%s', (_, cluster, spec, meant) => {
    const causes = causesOf(cluster, spec)
    const own = causes.filter(({ otherPool }) => !otherPool)
    expect(own.flatMap(({ nodes }) => nodes).sort()).toEqual(meant)
    expect(causes.slice(0, own.length)).toEqual(own)
    expect(causes.flatMap(({ nodes }) => nodes)).toHaveLength(cluster.length)
  })

  test('leave other pools with only what rules them out', () => {
    expect(causesOf([node('n1'), inPool('db', 'd1', tainted('db'))], { ...general, cpu: 9 })[1]).toMatchObject({
      causes: ['taint db=true:NoSchedule', 'nodeSelector needs pool=general'],
      otherPool: ['taints', 'nodeSelector'],
    })
  })
})

test('causes that workloads share are those that why finds for each alone', () => {
  const someNode = fc.record({
    cpu: fc.constantFrom(1, 2, 4),
    zone: fc.constantFrom('a', 'b'),
    labels: fc.record({ pool: fc.constantFrom('x', 'y') }),
    unschedulable: fc.boolean(),
    taints: fc.subarray(['db', 'maintenance'].flatMap((key) => tainted(key).taints)),
  })
  const someSpec = fc.record({
    cpu: fc.constantFrom(3, 5),
    nodeSelector: fc.constantFrom(undefined, { pool: 'x' }, { pool: 'y', 'topology.kubernetes.io/zone': 'a' }),
    tolerations: fc.constantFrom([], [{ key: 'db', operator: 'Exists' }]),
  })
  const property = fc.property(
    fc.array(someNode, { minLength: 1 }),
    fc.array(someSpec, { minLength: 2 }),
    (specs, pods) => {
      const names = specs.map((_, position) => `n${position}`)
      const cluster = [
        ...specs.map((spec, at) => node(names[at], spec)),
        ...running('Deployment', 'old', names, { cpu: 2 }),
      ]
      const changes = pods.map((spec, position) => pod(`p${position}`, spec))
      const alone = why({ cluster, changes, fixes: false }).pods
      for (const { name, problems } of plan({ cluster, changes, fixes: false }).workloads) {
        const answer = alone.find((each) => each.name === name)
        if (!answer.sameAs) expect(problems[0].causes).toEqual(answer.causes)
      }
    },
  )
  fc.assert(property, { seed: 1, numRuns: 30 })
})

test('every problem of a large result has its causes, and the later ones count the nodes that they do not name', () => {
  const cluster = Array.from({ length: 1000 }, (_, position) => node(`n${position}`))
  const changes = Array.from({ length: 60 }, (_, position) =>
    workload('Deployment', `w${position}`, 1, { cpu: 5 + position }),
  )
  const groups = plan({ cluster, changes, fixes: false }).workloads.map(({ problems }) => problems[0].causes[0])
  expect(groups.map(({ nodes, moreNodes = 0 }) => nodes.length + moreNodes)).toEqual(Array(60).fill(1000))
  expect(groups.filter(({ moreNodes }) => moreNodes)).toHaveLength(10)
})
