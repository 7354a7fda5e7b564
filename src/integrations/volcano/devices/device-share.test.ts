import { describe, expect, it } from 'vitest'
import { job, node, pods } from '../../../../test/fixtures/gangs.js'
import {
  doubtCodes,
  judged,
  named,
  nodesOf,
  planned,
  priorityClass,
  simulated,
  snapshotted,
  withMetadata,
} from '../../../../test/fixtures/objects.js'
import { configured, configuredWith, limitedTo } from '../../../../test/fixtures/volcano-nodes.js'

const sharing = (written) => configured('predicates', { name: 'deviceshare', arguments: written })
const placedCount = (result) => nodesOf(result).filter(Boolean).length
const holding = (name, nodeName, limits, annotations) =>
  pods(name, 1, { ...limitedTo(limits), nodeName }, { annotations })

describe('vGPUs', () => {
  const VGPU = { 'deviceshare.VGPUEnable': true }
  const share = (memory, number = 1, cores = undefined) => ({
    'volcano.sh/vgpu-number': number,
    ...(memory && { 'volcano.sh/vgpu-memory': memory }),
    ...(cores && { 'volcano.sh/vgpu-cores': cores }),
  })
  /** Two cards of 10,000, each for three containers. */
  const gpuNode = (name, mode = 'hami-core') =>
    withMetadata(node(name, 8, {}, share(20_000, 6, 200)), {
      annotations: {
        'volcano.sh/node-vgpu-register': [0, 1]
          .map((card) => `${name}-${card},3,10000,NVIDIA-L4,true,${mode}:`)
          .join(''),
      },
    })
  const holder = (nodeName, card, memory) =>
    holding(`holder-${card}`, nodeName, share(memory), {
      'volcano.sh/vgpu-ids-new': `${nodeName}-${card},NVIDIA,${memory},0:;`,
    })
  const CLUSTER = [sharing(VGPU), gpuNode('n1')]

  it.each([
    ['memory is that of one card', 1, [share(11_000)], 0],
    ['what is left on two cards does not add up', 3, [share(6000)], 2],
    ['a share without memory takes a whole card', 3, [share()], 2],
    ['the amount is for each of several cards', 2, [share(6000, 2)], 1],
    ['several shares need as many cards', 1, [share(100, 3)], 0],
    ['cores are those of one card', 3, [share(100, 1, 60)], 2],
    ['the containers of a pod may share a card', 2, [share(3000), share(3000), share(3000)], 2],
    ['the containers of a pod each need room', 1, [share(6000), share(6000), share(6000)], 0],
  ])('%s', (_, count, limits, expected) => {
    const result = planned(CLUSTER, pods('new', count, limitedTo(...limits)))
    expect([placedCount(result), doubtCodes(result)]).toEqual([expected, []])
  })

  it.each([
    [{ 'nvidia.com/use-gputype': 'a100,l4' }, 1],
    [{ 'nvidia.com/use-gputype': 'A100' }, 0],
    [{ 'nvidia.com/nouse-gputype': 'L4' }, 0],
    [{ 'volcano.sh/vgpu-nouse-gpuuuid': 'n1-0, n1-1' }, 0],
    [{ 'volcano.sh/vgpu-mode': 'mig' }, 0],
  ])('are only those that the annotations %j allow', (annotations, expected) => {
    const spec = limitedTo(share(100))
    const asJob = job('new', [{ name: 'worker', replicas: 1, template: { metadata: { annotations }, spec } }])
    for (const applied of [pods('new', 1, spec, { annotations }), asJob])
      expect(placedCount(planned(CLUSTER, applied))).toBe(expected)
  })

  it('count what running pods hold of each card, also in a snapshot', () => {
    const cluster = [...CLUSTER, ...holder('n1', 0, 6000), ...holder('n1', 1, 7000)]
    for (const each of [cluster, snapshotted(cluster)]) {
      expect(judged(each, pods('new', 1, limitedTo(share(5000)))).blockers.n1).toMatchObject([
        { plugin: 'deviceshare', detail: 'needs 5000 volcano.sh/vgpu-memory on 1 card; 4000 of 10000 is free there' },
      ])
    }
  })

  it('are freed by preemption for a whole gang', () => {
    const config = configuredWith('enqueue, allocate, preempt', 'priority', 'predicates', {
      name: 'deviceshare',
      arguments: VGPU,
    })
    const gang = (name, spec) =>
      job(name, [{ name: 'worker', replicas: 2, template: { spec: limitedTo(share(6000)) } }], spec)
    const steps = [
      { at: 0, apply: [gang('low', { minAvailable: 1 })] },
      { at: 60, apply: [gang('high', { priorityClassName: 'high' })] },
    ]
    const result = simulated([config, gpuNode('n1'), priorityClass('high', 100)], steps)
    expect(named(result, 'high').placed).toBe(2)
  })

  it('come free when their pod goes', () => {
    const [first, ...others] = pods('new', 3, limitedTo(share(6000)))
    const result = simulated(CLUSTER, [
      { at: 0, apply: [first, ...others] },
      { at: 60, delete: [first] },
    ])
    expect(result.pods.find(({ name }) => name === 'new-2').node).toBe('n1')
  })

  it.each([
    ['binpack', 2],
    ['spread', 1],
  ])('go to cards by the policy %s', (policy, whole) => {
    const cluster = [sharing({ ...VGPU, 'deviceshare.SchedulePolicy': policy }), gpuNode('n1'), holder('n1', 1, 1000)]
    const steps = [
      { at: 0, apply: pods('small', 1, limitedTo(share(1000))) },
      { at: 60, apply: pods('whole', 1, limitedTo(share())) },
    ]
    expect(placedCount(simulated(cluster, steps))).toBe(whole)
  })

  it('are packed onto nodes by the weight of the policy', () => {
    const config = sharing({ ...VGPU, 'deviceshare.SchedulePolicy': 'binpack', 'deviceshare.ScheduleWeight': 10 })
    expect(
      nodesOf(
        planned([config, gpuNode('n1'), gpuNode('n2'), holder('n2', 0, 1000)], pods('new', 1, limitedTo(share(1000)))),
      ),
    ).toEqual(['n2'])
  })

  it.each([
    ['the plugin is not configured', [gpuNode('n1')], {}],
    ['the node does not list its cards', [sharing(VGPU), node('n1', 8, {}, share(20_000, 6, 200))], {}],
    ['the cards are split by MIG', [sharing(VGPU), gpuNode('n1', 'mig')], {}],
    ['a running pod does not say which card it has', [CLUSTER, holding('old', 'n1', share(1000))], {}],
    ['the pod is for another scheduler', CLUSTER, { schedulerName: undefined }],
  ])('are a doubt if %s', (_, cluster, spec) => {
    const result = planned(cluster, pods('new', 1, { ...limitedTo(share(1000)), ...spec }))
    expect([result.workloads[0].verdict, doubtCodes(result)]).toEqual(['unknown', ['shared-gpus']])
  })
})

describe('gpu-memory', () => {
  const asking = (memory) => ({ 'volcano.sh/gpu-memory': memory })
  const cluster = [
    sharing({ 'deviceshare.GPUSharingEnable': true }),
    node('n1', 8, {}, { ...asking(20_000), 'volcano.sh/gpu-number': 2 }),
  ]

  it.each([
    ['is that of one card', [], 11_000, 0],
    ['fills the cards one by one', [], 6000, 2],
    ['counts the card of a running pod', holding('old', 'n1', asking(5000), { 'volcano.sh/gpu-index': '1' }), 6000, 1],
  ])('%s', (_, others, memory, expected) => {
    expect(placedCount(planned([cluster, others], pods('new', 3, limitedTo(asking(memory)))))).toBe(expected)
  })
})
