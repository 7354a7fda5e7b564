import { describe, expect, test } from 'vitest'
import {
  apart,
  asking,
  budget,
  container,
  deployment,
  node,
  pod,
  running,
  summariesOf,
  ZONE,
} from '../../../test/fixtures/fixes.js'
import { spread, statefulSet, stored } from '../../../test/fixtures/objects.js'
import { addsNodes, withFix } from '../../../test/fixtures/patches.js'
import { plan, simulate, why } from '../../index.js'

const nodes = ['a', 'b', 'c'].map((name) => node(name))

/** The first workload's fixes, each of which is applied and planned again. */
function provenFixes(cluster, changes) {
  const [workload] = plan({ cluster, changes }).workloads
  for (const fix of workload.fixes.filter((each) => !addsNodes(each))) {
    const [again] = plan({ cluster: withFix(cluster, fix), changes: withFix(changes, fix), fixes: false }).workloads
    if (fix.tried.startsWith('the gang starts')) expect(fix.tried).toContain(`${again.placed} of ${again.desired}`)
    else expect(again.verdict, fix.summary).toBe('ok')
  }
  return summariesOf(workload)
}

describe('a workload', () => {
  test('whose rollout stalls may let an old pod go first', () => {
    const updated = deployment('web', 3, { ...apart('web'), containers: [{ name: 'app', image: 'app:2' }] })
    expect(provenFixes([...nodes, ...running('web', ['a', 'b', 'c'], apart('web'))], [updated])).toEqual([
      'set maxUnavailable: 1',
      'add 1 node like a',
      'scale Deployment web to 2 replicas',
    ])
  })

  test('gets the amounts with which all of its replicas fit', () => {
    expect(provenFixes(nodes, [deployment('web', 6, asking('2500m'))])).toEqual([
      'add 3 nodes like a',
      "lower the pod's cpu request from 2500m to 2",
      'scale Deployment web to 3 replicas',
    ])
  })

  test('whose replicas keep apart is told what it gives up', () => {
    const [{ fixes }] = plan({ cluster: nodes, changes: [deployment('web', 4, apart('web'))] }).workloads
    expect(fixes[1]).toMatchObject({ tried: '4 pods are placed', givesUp: ['replicas may then share a node'] })
  })

  test('gets no fix that takes the room of another', () => {
    const changes = [
      deployment('first', 1, { ...asking('3'), nodeSelector: { disk: 'tape' } }),
      deployment('second', 1, asking('3')),
    ]
    const [{ fixes }] = plan({ cluster: [node('a')], changes }).workloads
    for (const fix of fixes.filter((each) => !addsNodes(each)))
      expect(plan({ cluster: [node('a')], changes: withFix(changes, fix) }).ok).toBe(true)
    expect(fixes.map(({ summary }) => summary)).not.toContain('prefer disk=tape instead of requiring it')
    expect(fixes).not.toEqual([])
  })

  test('keeps half of its request and of its replicas, over however many rounds', () => {
    expect(provenFixes(nodes, [deployment('web', 40, asking('3500m'))])).toEqual(['add 37 nodes like a'])
  })

  test('is told the nodes that a fix opens, not those where its pods are only made again', () => {
    const reserved = node('d', { taints: [{ key: 'team', effect: 'NoSchedule' }] })
    const cluster = [...nodes, node('e'), reserved, ...running('web', ['a', 'b', 'c'], apart('web'))]
    const steps = [{ cordon: { node: 'e' } }, { drain: { node: 'a' } }]
    const fix = simulate({ cluster, steps }).workloads[0].fixes.find(({ summary }) =>
      summary.startsWith('tolerate team'),
    )
    expect(fix.nodes).toEqual(['d'])
  })

  test('gets enough new nodes for those that are ahead of it as well', () => {
    const changes = ['first', 'second', 'third'].map((name) => deployment(name, 1, asking('4')))
    const [, , third] = plan({ cluster: [node('a')], changes }).workloads
    expect(summariesOf(third)).toEqual(['add 2 nodes like a'])
  })

  test('that spreads over full zones gets nodes in each, and none where there is room', () => {
    const zoned = (name, cpu) => node(name, { labels: { [ZONE]: name }, room: { cpu } })
    const changes = [deployment('web', 9, { ...asking('4'), ...spread('web') })]
    const [{ fixes }] = plan({ cluster: [zoned('a', '4'), zoned('b', '4'), zoned('c', '12')], changes }).workloads
    expect(fixes[0].actions).toEqual(['add 2 nodes like a', 'add 2 nodes like b'])
  })

  test('that uses no GPU is sent to the GPU nodes only after other fixes', () => {
    const gpus = node('g', { room: { 'nvidia.com/gpu': 1 }, taints: [{ key: 'nvidia.com/gpu', effect: 'NoSchedule' }] })
    expect(provenFixes([node('a'), gpus], [deployment('web', 2, asking('3'))])).toEqual([
      'add 1 node like a',
      "lower the pod's cpu request from 3 to 2",
      'tolerate nvidia.com/gpu:NoSchedule',
    ])
  })

  test('whose pod stays on a dead node is told to take that out of service', () => {
    const cluster = [...nodes, ...stored(statefulSet('db', 1), 'a')]
    const fail = { fail: { node: 'a' } }
    const { workloads, notes } = simulate({ cluster, steps: [fail] })
    expect(workloads[0].fixes.flatMap(({ actions }) => actions)).toEqual([
      'kubectl taint node a node.kubernetes.io/out-of-service=nodeshutdown:NoExecute',
    ])
    expect(notes.map(({ code }) => code)).toContain('dead-node-stays')
    const taint = { node: 'a', key: 'node.kubernetes.io/out-of-service', value: 'nodeshutdown', effect: 'NoExecute' }
    expect(simulate({ cluster, steps: [fail, { at: '1h', taint }] }).ok).toBe(true)
  })

  test('of a run that is too large to repeat gets fixes that are tried on its end', () => {
    const [{ fixes }] = plan({
      cluster: [node('a', { room: { pods: '20000' } })],
      changes: [deployment('web', 20_001)],
    }).workloads
    expect(fixes[0]).toMatchObject({ summary: 'add 1 node like a', tried: 'made after the run, 20001 pods are placed' })
  })

  test('behind many others is told that no search was made, while the first few have their fixes', () => {
    const changes = Array.from({ length: 1200 }, (_, at) => deployment(`w${1000 + at}`, 1, asking('100m')))
    const short = plan({ cluster: [node('a')], changes }).workloads.filter(({ verdict }) => verdict === 'short')
    expect(short.slice(0, 3).map(({ fixes }) => fixes.length > 0)).toEqual([true, true, true])
    expect(short.at(-1).noFix).toMatch(/^No fix was looked for/)
  })
})

describe('a blocked drain', () => {
  const steps = [{ drain: { node: 'a' } }]
  const drainOf = (cluster) => simulate({ cluster, steps }).drains[0]

  test.each([
    [{ minAvailable: 2 }, ['scale Deployment web to 3 replicas', 'set minAvailable: 1 in budget default/web']],
    [{ minAvailable: '100%' }, ['set minAvailable: 1 in budget default/web']],
    [{ maxUnavailable: 0 }, ['set maxUnavailable: 1 in budget default/web']],
  ])('under %o completes with each fix', (spec, summaries) => {
    const cluster = [...nodes, ...running('web', ['a', 'b']), budget('web', 'web', spec)]
    const drain = drainOf(cluster)
    expect(summariesOf(drain)).toEqual(summaries)
    for (const fix of drain.fixes) expect(drainOf(withFix(cluster, fix)).completed).toBe(true)
  })

  test('needs every budget in its way loosened', () => {
    const guarded = (name) => [...running(name, ['a', 'b']), budget(name, name, { maxUnavailable: 0 })]
    expect(summariesOf(drainOf([...nodes, ...guarded('api'), ...guarded('web')]))).toEqual([
      'set maxUnavailable: 1 in budget default/api, and set maxUnavailable: 1 in budget default/web',
    ])
  })

  test('under two budgets needs one deleted', () => {
    const budgets = ['one', 'two'].map((name) => budget(name, 'web', { maxUnavailable: 1 }))
    const { fixes } = drainOf([...nodes, ...running('web', ['a', 'b']), ...budgets])
    expect(fixes.flatMap(({ actions }) => actions)).toEqual([
      'kubectl delete pdb -n default one',
      'kubectl delete pdb -n default two',
    ])
  })

  test('is not finished at the price of Pending pods', () => {
    const full = [
      node('a'),
      node('b'),
      ...running('web', ['a', 'a', 'b', 'b'], asking('2')),
      budget('web', 'web', { maxUnavailable: 1 }),
    ]
    const summaries = summariesOf(drainOf(full))
    expect(summaries).toContain('add 1 node like b')
    expect(summaries.filter((summary) => summary.includes('budget'))).toEqual([])
  })
})

describe('a gang', () => {
  const task = (name, replicas, spec) => ({
    name,
    replicas,
    template: { spec: { containers: [container()], ...spec } },
  })
  const job = (...tasks) => ({
    apiVersion: 'batch.volcano.sh/v1alpha1',
    kind: 'Job',
    metadata: { name: 'train' },
    spec: { tasks },
  })
  const reserved = node('d', { taints: [{ key: 'team', effect: 'NoSchedule' }] })

  test('that is too large may ask for less, or get more nodes', () => {
    expect(provenFixes(nodes, [job(task('worker', 8, asking('2')))])).toEqual([
      'add 1 node like a',
      'set minAvailable: 6',
      'run 6 replicas of task worker',
    ])
  })

  test('is patched in the task that is blocked, by plan and by why', () => {
    const changes = [job(task('master', 1), task('worker', 1, { nodeSelector: { 'kubernetes.io/hostname': 'd' } }))]
    const patches = [{ patch: [{ path: '/spec/tasks/1/template/spec/tolerations' }] }]
    expect(plan({ cluster: [...nodes, reserved], changes }).workloads[0].fixes[0]).toMatchObject({ patches })
    expect(why({ cluster: [...nodes, reserved], changes }).pods[1]).toMatchObject({
      verdict: 'pending',
      fixes: expect.arrayContaining([
        expect.objectContaining({ summary: 'tolerate team:NoSchedule in task worker', tried: '2 pods are placed' }),
      ]),
    })
  })

  test('keeps its master when its minimum is lowered', () => {
    const summaries = provenFixes(nodes, [job(task('master', 1, asking('4')), task('worker', 3, asking('4')))])
    expect(summaries).toContain('set minAvailable: 2 for task worker')
  })

  test('whose master waits for its workers may start without it', () => {
    const master = { ...task('master', 1), dependsOn: { name: ['worker'] } }
    expect(provenFixes(nodes, [job(master, task('worker', 2))])).toContain('set minAvailable: 2')
  })

  test('of bare pods has them all patched', () => {
    const group = {
      apiVersion: 'scheduling.volcano.sh/v1beta1',
      kind: 'PodGroup',
      metadata: { name: 'ring' },
      spec: { minMember: 2 },
    }
    const members = ['one', 'two'].map((name) =>
      pod(name, { schedulerName: 'volcano' }, { annotations: { 'scheduling.k8s.io/group-name': 'ring' } }),
    )
    expect(provenFixes([reserved], [group, ...members])).toEqual(['tolerate team:NoSchedule'])
  })
})
