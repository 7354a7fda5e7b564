import { describe, expect, it } from 'vitest'
import {
  job,
  members,
  node,
  nodes,
  podGroup,
  podSpec,
  pods,
  queue,
  run,
  task,
  workers,
} from '../../../../test/fixtures/gangs.js'
import { apart, HOST, object, workload, ZONE } from '../../../../test/fixtures/running.js'

const priority = (name, value, more = {}) => object('scheduling.k8s.io/v1', 'PriorityClass', name, { value, ...more })
const resident = (nodeName, cpu) => pods(`on-${nodeName}`, 1, podSpec(cpu, { nodeName }))
const inQueue = (name, replicas, cpu, more = {}) => workers(name, replicas, cpu, { queue: name, ...more })
const withSpec = (name, replicas, cpu, spec, more = {}) => job(name, [task('worker', replicas, cpu, {}, spec)], more)
const labelled = (replicas, spec) => ({
  name: 'worker',
  replicas,
  template: { metadata: { labels: { app: 'a' } }, spec: podSpec(1, spec) },
})
const onPort = { containers: [{ ...podSpec(1).containers[0], ports: [{ containerPort: 80, hostPort: 80 }] }] }
const notReady = (each) => ({ ...each, status: { ...each.status, conditions: [{ type: 'Ready', status: 'False' }] } })
const cordoned = (each) => ({ ...each, spec: { unschedulable: true } })
const zonal = (...cpus) => cpus.map((cpu, index) => node(`n${index}`, cpu, { [ZONE]: `z${index}` }))
const selector = { labelSelector: { matchLabels: { app: 'a' } } }
const spread = {
  topologySpreadConstraints: [{ ...selector, maxSkew: 1, topologyKey: ZONE, whenUnsatisfiable: 'DoNotSchedule' }],
}
const together = {
  affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ ...selector, topologyKey: HOST }] } },
}
const guarantee = (cpu) => ({ guarantee: { resource: { cpu } }, deserved: { cpu } })
const annotated = (target, annotations) => ({ ...target, metadata: { ...target.metadata, annotations } })

const placing = (_, cluster, changes, placed) => expect(run(cluster, changes).placed).toEqual(placed)

describe('filters', () => {
  it.each([
    [
      'a host port takes a node for each pod',
      nodes(4, 4),
      [withSpec('a', 3, 1, onPort, { minAvailable: 1 })],
      { a: 2 },
    ],
    ['members keep apart', nodes(4, 4), [job('a', [labelled(3, apart('a'))])], { a: 0 }],
    ['members stay together', nodes(2, 2), [job('a', [labelled(3, together)])], { a: 0 }],
    ['a full zone caps a spread', zonal(1, 8), [job('a', [labelled(5, spread)], { minAvailable: 1 })], { a: 3 }],
    ['the Ready condition is not read', nodes(2).map(notReady), [workers('a', 2, 1)], { a: 2 }],
    ['a pod without requests still needs a slot', [node('n', 4, {}, { pods: 2 })], [workers('a', 3, 0)], { a: 2 }],
  ])('%s', placing)
})

describe('minimums', () => {
  it.each([
    ['a job minimum of 0 is the sum of the tasks', nodes(2), [workers('a', 3, 1, { minAvailable: 0 })], { a: 0 }],
    [
      'a task minimum alone makes a job elastic',
      nodes(2),
      [job('a', [task('w', 3, 1, { minAvailable: 1 })])],
      { a: 2 },
    ],
    [
      'a task without replicas has no pods',
      nodes(2),
      [job('a', [task('w', 2, 1), task('none', undefined, 1)])],
      { a: 2 },
    ],
    [
      'partitions give the task its minimum',
      nodes(3),
      [job('a', [task('w', 4, 1, { partitionPolicy: { totalPartitions: 2, partitionSize: 2, minPartitions: 2 } })])],
      { a: 0 },
    ],
    [
      'a job minimum above the task minimums needs spare replicas',
      nodes(3, 1),
      [job('a', [task('w', 4, 2, { minAvailable: 1 })], { minAvailable: 2 })],
      { a: 0 },
    ],
    [
      'pods without requests count, even if they fit nowhere',
      nodes(2),
      [job('a', [task('w', 2, 1), task('idle', 1, 0, {}, { nodeSelector: { kind: 'none' } })])],
      { a: 2 },
    ],
    [
      'nor are they placed if the others cannot be',
      nodes(3, 3),
      [job('a', [task('w', 3, 2), task('idle', 1, 0)])],
      { a: 0 },
    ],
    [
      'a task that fits nowhere leaves the minimum to the others',
      nodes(3, 3),
      [job('a', [task('big', 1, 4), task('small', 3, 1)], { minAvailable: 2 })],
      { a: 3 },
    ],
    [
      "an owner's annotation sets the minimum",
      nodes(3, 3),
      [
        annotated(workload('Deployment', 'a', 3, { cpu: 2, schedulerName: 'volcano' }), {
          'scheduling.volcano.sh/group-min-member': '3',
        }),
      ],
      { a: 0 },
    ],
  ])('%s', placing)
})

describe('admission', () => {
  const stuck = withSpec('stuck', 4, 1, { nodeSelector: { kind: 'none' } })
  it.each([
    ['a stuck gang keeps a job out of an empty cluster', nodes(4), [stuck, workers('a', 1, 1)], { stuck: 0, a: 0 }],
    [
      'a cordoned node counts towards the total',
      [node('n0', 4), cordoned(node('n1', 4))],
      [stuck, workers('a', 1, 1)],
      { stuck: 0, a: 1 },
    ],
    [
      'a group without minResources passes a stuck gang',
      nodes(4),
      [stuck, podGroup('g', { minMember: 1 }), ...members('g', 1, 1)],
      { g: 1, stuck: 0 },
    ],
    [
      'a group is admitted for its minResources, whatever its pods ask',
      nodes(4),
      [podGroup('g', { minMember: 1, minResources: { cpu: 5 } }), ...members('g', 1, 1)],
      { g: 0 },
    ],
    [
      'pods outside any group count against the overcommit',
      [...nodes(5, 5), ...resident('n0', 5)],
      [withSpec('stuck', 5, 1, { nodeSelector: { a: 'b' } }), workers('a', 3, 1), workers('b', 2, 1)],
      { stuck: 0, a: 0, b: 2 },
    ],
    [
      'the pod count keeps no job out',
      [node('n', 4, {}, { pods: 2 })],
      [workers('stuck', 3, '100m'), workers('a', 2, '100m')],
      { stuck: 0, a: 2 },
    ],
    [
      'the minimum is of the most urgent task',
      [...nodes(4), priority('high', 9)],
      [job('a', [task('big', 1, 9), task('small', 1, 1, {}, { priorityClassName: 'high' })], { minAvailable: 1 })],
      { a: 1 },
    ],
  ])('%s', placing)
})

describe('order', () => {
  it.each([
    [
      'a job without a class has the default one',
      [...nodes(4), priority('low', 1), priority('usual', 5, { globalDefault: true })],
      [workers('a', 3, 1, { priorityClassName: 'low' }), workers('b', 3, 1)],
      { a: 0, b: 3 },
    ],
    [
      'a gang below its minimum goes before the extras of another',
      nodes(4),
      [workers('a', 4, 1, { minAvailable: 1 }), workers('b', 3, 1)],
      { a: 1, b: 3 },
    ],
    [
      'but not before those of a more urgent one',
      [...nodes(4), priority('high', 9)],
      [workers('a', 4, 1, { minAvailable: 1, priorityClassName: 'high' }), workers('b', 3, 1)],
      { a: 4, b: 0 },
    ],
    [
      'extras go to the lower dominant share',
      nodes(12),
      [workers('a', 9, 1, { minAvailable: 1 }), workers('b', 9, 3, { minAvailable: 1 })],
      { a: 6, b: 2 },
    ],
  ])('%s', placing)
})

describe('queues', () => {
  const elastic = (name, replicas) => inQueue(name, replicas, 1, { minAvailable: 1 })
  it.each([
    [
      'a guarantee beats a weight',
      [...nodes(8), queue('a', guarantee(6)), queue('b', { weight: 9 })],
      [elastic('a', 8), elastic('b', 8)],
      { a: 6, b: 2 },
    ],
    [
      'what a capability cuts off is shared again',
      [...nodes(8), queue('a', { capability: { cpu: 2 } }), queue('b')],
      [elastic('a', 8), elastic('b', 8)],
      { a: 2, b: 6 },
    ],
    [
      'a capability caps only what it names',
      [...nodes(8), queue('a', { capability: { memory: '1Gi' } })],
      [elastic('a', 8)],
      { a: 8 },
    ],
    ['spec.deserved is not read', [...nodes(8), queue('a', { deserved: { cpu: 1 } })], [elastic('a', 8)], { a: 8 }],
    [
      'a queue without groups takes no share',
      [...nodes(8), queue('a'), queue('b', { weight: 9 })],
      [elastic('a', 8)],
      { a: 8 },
    ],
    [
      'a job that was not admitted makes no demand',
      [...nodes(8), queue('a'), queue('b')],
      [inQueue('a', 6, 1), inQueue('b', 6, 1)],
      { a: 6, b: 0 },
    ],
    [
      'a fraction of a share holds no pod',
      [...nodes(8), queue('a'), queue('b'), queue('c')],
      ['a', 'b', 'c'].map((name) => elastic(name, 8)),
      { a: 2, b: 2, c: 2 },
    ],
    [
      'pods outside any group do not shrink a share',
      [...nodes(4, 4), ...resident('n0', 4), queue('a'), queue('b')],
      [inQueue('a', 3, 1), elastic('b', 4)],
      { a: 3, b: 1 },
    ],
    [
      'a queue with children takes no job',
      [...nodes(4), queue('a'), queue('child', { parent: 'a' })],
      [inQueue('a', 1, 1)],
      { a: 0 },
    ],
    [
      'a queue may follow its job in the files',
      [...nodes(4), queue('default')],
      [inQueue('a', 1, 1), queue('a')],
      { a: 1 },
    ],
    [
      'a group in a closed queue gets nothing',
      [...nodes(4), queue('a', {}, 'Closed')],
      [podGroup('g', { minMember: 1, queue: 'a' }), ...members('g', 1, 1)],
      { g: 0 },
    ],
  ])('%s', placing)
})

it.each([
  ['replicas', workers('a', 3, 1, { minAvailable: 2 }), 'ok'],
  ['template', workers('a', 2, 2), 'refused'],
  ['queue', workers('a', 2, 1, { queue: 'other' }), 'refused'],
])("a change to a running job's %s is %s", (_, changed, verdict) => {
  const { named } = run([...nodes(8), queue('other')], [workers('a', 2, 1)], { at: 60, apply: [changed] })
  expect(named('a').verdict).toBe(verdict)
})
