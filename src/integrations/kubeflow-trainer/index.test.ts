import { describe, expect, test } from 'vitest'
import { jobSet, replicated, storedJobSet } from '../../../test/fixtures/job-sets.js'
import {
  doubtCodes,
  dumped,
  messagesOf,
  node,
  nodes,
  nodesOf,
  noteCodes,
  object,
  ownedBy,
  planned,
  simulated,
  snapshotText,
  snapshotted,
  timeline,
  without,
} from '../../../test/fixtures/objects.js'
import { fit as fitting, plan, why } from '../../index.js'

const API = 'trainer.kubeflow.org/v1alpha1'

function step(name, ancestor, { pod = {}, container = {}, ...more } = {}) {
  const metadata = ancestor && { labels: { 'trainer.kubeflow.org/trainjob-ancestor-step': ancestor } }
  const containers = [{ name: ancestor?.endsWith('initializer') ? ancestor : 'node', image: 'app:1', ...container }]
  return { name, template: { metadata, spec: { template: { spec: { containers, ...pod } } } }, ...more }
}

const TRAINER = step('node', 'trainer')
const runtime = (replicatedJobs = [TRAINER], spec = {}, kind = 'ClusterTrainingRuntime') =>
  object(API, kind, 'base', { spec: { mlPolicy: { numNodes: 1 }, template: { spec: { replicatedJobs } }, ...spec } })
const trainJob = (numNodes, spec = {}, cpu = '3') =>
  object(API, 'TrainJob', 'tune', {
    spec: { runtimeRef: { name: 'base' }, trainer: { numNodes, resourcesPerNode: { requests: { cpu } } }, ...spec },
  })
const namesOf = ({ pods }) => pods.map(({ name }) => name.replace(/^tune-|-1$/g, ''))

describe('a new TrainJob', () => {
  const mpi = (runLauncherAsNode) =>
    runtime([step('node'), step('launcher', 'trainer')], { mlPolicy: { numNodes: 1, mpi: { runLauncherAsNode } } })

  test.each([
    ['its numNodes', runtime(), trainJob(2), ['node-0-0', 'node-0-1']],
    ["the runtime's", runtime([TRAINER], { mlPolicy: { numNodes: 2 } }), trainJob(undefined), ['node-0-0', 'node-0-1']],
    ['a launcher beside the nodes', mpi(false), trainJob(2), ['node-0-0', 'node-0-1', 'launcher-0-0']],
    ['a launcher that is one of them', mpi(true), trainJob(2), ['node-0-0', 'launcher-0-0']],
    ['none while suspended', runtime(), trainJob(2, { suspend: true }), []],
    [
      'a runtime of its namespace',
      runtime([TRAINER], {}, 'TrainingRuntime'),
      trainJob(1, { runtimeRef: { name: 'base', kind: 'TrainingRuntime' } }),
      ['node-0-0'],
    ],
  ])('has pods by %s', (_, base, job, names) => {
    const result = planned(nodes(4), [job, base])
    expect(namesOf(result).sort()).toEqual(names.sort())
    expect(result.workloads).toMatchObject([{ kind: 'TrainJob', verdict: 'ok', placed: names.length }])
  })

  test.each([
    ['goes before what the runtime asks', { requests: { cpu: '1' } }, 2],
    ['leaves the rest of it', { requests: { 'example.com/gpu': '1' }, limits: { 'example.com/gpu': '1' } }, 0],
  ])('resourcesPerNode %s', (_, resources, placed) => {
    const base = runtime([step('node', 'trainer', { container: { resources } })])
    expect(planned([nodes(2), base], trainJob(3)).workloads).toMatchObject([{ placed }])
  })

  test('places the trainer after its initializers have succeeded', () => {
    const download = step('dataset-initializer', 'dataset-initializer', {
      container: { resources: { requests: { cpu: '3' } } },
    })
    const base = runtime([
      download,
      step('node', 'trainer', { dependsOn: [{ name: 'dataset-initializer', status: 'Complete' }] }),
    ])
    const result = planned([nodes(1), base], trainJob(2))
    expect(timeline(result, 'Scheduled')).toEqual([
      '0 Scheduled tune-dataset-initializer-0-0-1 n1',
      '10 Scheduled tune-node-0-0-1 n1',
    ])
    expect([result.workloads, noteCodes(result)]).toMatchObject([
      [{ desired: 2, placed: 1, pending: 1 }],
      ['assumed-success'],
    ])
  })

  const rules = { nodeSelector: { pool: 'gpu' } }
  const targetJobs = [{ name: 'node' }]
  const patch = {
    template: { spec: { replicatedJobs: [{ name: 'node', template: { spec: { template: { spec: rules } } } }] } },
  }
  test.each([
    { podSpecOverrides: [{ targetJobs, ...rules }] },
    { podTemplateOverrides: [{ targetJobs, spec: rules }] },
    { runtimePatches: [{ manager: 'example.com/me', trainingRuntimeSpec: patch }] },
  ])('is steered by %j', (spec) => {
    expect(
      nodesOf(planned([node('n1'), node('n2', { labels: { pool: 'gpu' } }), runtime()], trainJob(1, spec))),
    ).toEqual(['n2'])
  })

  test('is one gang with Volcano', () => {
    const base = runtime([step('node', 'trainer', { pod: { schedulerName: 'volcano' } })], {
      podGroupPolicy: { volcano: {} },
    })
    const placedOf = (numNodes) => planned([nodes(2), base], trainJob(numNodes)).workloads.map(({ placed }) => placed)
    expect([placedOf(2), placedOf(3)]).toEqual([[2], [0]])
  })

  test.each([
    ['a runtime that the cluster lacks', { runtimeRef: { name: 'other' } }, 'there is no ClusterTrainingRuntime other'],
    [
      'an initializer that the runtime lacks',
      { initializer: { model: {} } },
      'needs a runtime with the replicated job model-initializer',
    ],
    [
      'an override for an unknown job',
      { podTemplateOverrides: [{ targetJobs: [{ name: 'worker' }] }] },
      'must be node',
    ],
  ])('is refused with %s', (_, spec, message) => {
    expect(messagesOf(planned([nodes(1), runtime()], trainJob(1, spec)).workloads[0])).toEqual([
      expect.stringContaining(message),
    ])
  })

  test.each([
    ['a runtime that the dump may have left out', []],
    ['coscheduling', [runtime([TRAINER], { podGroupPolicy: { coscheduling: {} } })]],
  ])('is placed, but in doubt, with %s', (_, more) => {
    const result = planned(dumped([nodes(2), more]), trainJob(2))
    expect([result.workloads, doubtCodes(result)]).toMatchObject([
      [{ placed: 2, verdict: 'unknown' }],
      ['custom-resource'],
    ])
  })
})

describe('a stored TrainJob', () => {
  const job = trainJob(2)
  const running = (options) => {
    const set = ownedBy(job, jobSet(replicated('node', 1, 2, options), {}, 'tune'))
    return [...nodes(3), runtime(), job, ...storedJobSet(set, ['n1', 'n2'])]
  }

  test.each([
    ['a dump', running()],
    ['a snapshot', snapshotted(running())],
    ['a dump without the runtime', without(running(), 'ClusterTrainingRuntime')],
    ['a dump without the JobSet', without(running(), 'JobSet', 'Job')],
  ])('in %s is left alone when applied again, and replaces a lost pod', (_, cluster) => {
    expect(planned(cluster, job)).toMatchObject({ events: [], workloads: [{ kind: 'TrainJob', placed: 2 }] })
    expect(namesOf(simulated(cluster, { drain: { node: 'n2' } }))).toEqual(['node-0-1'])
  })

  test('fails with its JobSet', () => {
    const { workloads } = simulated(running({ job: { backoffLimit: 0 } }), { drain: { node: 'n1' } })
    expect(workloads).toMatchObject([{ kind: 'TrainJob', placed: 0, problems: [{ code: 'failed' }] }])
  })

  test('loses its pods while it is suspended', () => {
    const result = simulated(running(), [
      { apply: [trainJob(2, { suspend: true })] },
      { at: 60, apply: [trainJob(2, { suspend: false })] },
    ])
    expect(result.events.map(({ at, type }) => `${at} ${type}`)).toEqual([
      '0 Deleted',
      '0 Deleted',
      '60 Scheduled',
      '60 Scheduled',
    ])
  })

  test('has room for as many more nodes as fit', () => {
    expect(fitting({ cluster: running({ pod: { cpu: 3 } }), workload: { kind: 'TrainJob', name: 'tune' } }).fits).toBe(
      1,
    )
  })

  test('keeps its pods when it is changed, with a doubt', () => {
    const result = planned(running(), trainJob(3))
    expect([result.events, doubtCodes(result)]).toEqual([[], ['custom-resource']])
  })

  test('that has ended makes no JobSet', () => {
    const ended = { ...job, status: { conditions: [{ type: 'Complete', status: 'True' }] } }
    expect(planned([nodes(2), runtime(), ended], job).pods).toEqual([])
  })
})

test('secrets reach neither a snapshot nor a pod', () => {
  const env = [{ name: 'TOKEN', value: 'hunter2' }]
  const base = runtime([step('node', 'trainer', { container: { env } })])
  const overrides = [
    {
      targetJobs: [{ name: 'node' }],
      metadata: { annotations: { token: 'hunter2' } },
      spec: { containers: [{ name: 'node', env }] },
    },
  ]
  const job = trainJob(1, { annotations: { token: 'hunter2' }, podTemplateOverrides: overrides }, '9')
  expect(snapshotText([nodes(1), base, job])).not.toContain('hunter2')
  expect(JSON.stringify(plan({ cluster: nodes(1), changes: [base, job] }))).not.toContain('hunter2')
})

describe('the questions', () => {
  const cluster = [...nodes(2), runtime()]

  test('why and fit judge the pods that the runtime gives', () => {
    expect(why({ cluster, changes: [trainJob(1)] }).pods).toMatchObject([{ feasible: ['n1', 'n2'] }])
    expect(fitting({ cluster, changes: [trainJob(1, {}, '2')] }).fits).toBe(4)
  })

  test('a fix patches resourcesPerNode', () => {
    const { fixes } = plan({ cluster, changes: [trainJob(1, {}, '5')] }).workloads[0]
    const paths = fixes.flatMap(({ patches }) =>
      patches.flatMap(({ kind, patch }) => patch.map(({ path }) => `${kind} ${path}`)),
    )
    expect(paths).toContain('TrainJob /spec/trainer/resourcesPerNode/requests/cpu')
  })
})

test.each([
  ['has no trainer', runtime([step('node')]), /numNodes and resourcesPerNode have no effect/],
  ['does not name Volcano', runtime([TRAINER], { podGroupPolicy: { volcano: {} } }), /Set schedulerName: volcano/],
])('says what is asked for in vain of a runtime that %s', (_, base, message) => {
  const notes = planned([nodes(2), base], trainJob(2)).notes.filter(({ code }) => code === 'runtime-ignores')
  expect(notes).toEqual([{ code: 'runtime-ignores', message: expect.stringMatching(message) }])
})
