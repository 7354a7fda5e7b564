import { describe, expect, test } from 'vitest'
import {
  changing,
  HOST,
  job,
  messagesOf,
  node,
  nodes,
  nodesOf,
  noteCodes,
  object,
  planned,
  pod,
  simulated,
  snapshotted,
  stored,
  timeline,
  withMetadata,
  without,
} from '../../../test/fixtures/objects.js'

const finished = (type) => ({ status: { succeeded: 1, conditions: [{ type, status: 'True' }] } })

describe('how many pods a Job runs', () => {
  test.each([
    ['one by default', {}, 1],
    ['its parallelism', { parallelism: 3, completions: 10 }, 3],
    ['no more than its completions', { parallelism: 3, completions: 2 }, 2],
    ['none while suspended', { suspend: true }, 0],
  ])('%s', (_, spec, count) => {
    expect(planned(nodes(1), job('train', spec)).workloads).toMatchObject([
      { verdict: 'ok', desired: count, placed: count },
    ])
  })

  test.each([
    ['the completions that are left', { parallelism: 3, completions: 5 }, { status: { succeeded: 3 } }, 2],
    ['none more once a work queue is empty', { parallelism: 3 }, { status: { succeeded: 1 } }, 0],
    ['none once it is Complete', { parallelism: 3, completions: 5 }, finished('Complete'), 0],
    ['none once it has Failed', { parallelism: 3, completions: 5 }, finished('Failed'), 0],
  ])('%s, even if it is applied again', (_, spec, status, count) => {
    const result = planned([nodes(1), { ...job('train', spec), ...status }], job('train', spec))
    expect(result.workloads).toMatchObject([{ change: 'unchanged', verdict: 'ok', placed: count }])
  })

  test('suspending deletes its pods, with a note', () => {
    const result = planned([nodes(1), stored(job('train'), 'n1')], job('train', { suspend: true }))
    expect(timeline(result)).toEqual(['0 Deleted train-0 n1'])
    expect(noteCodes(result)).toEqual(['suspended'])
  })
})

describe('another template', () => {
  const steered = job('train', {}, { nodeSelector: { pool: 'gpu' } })
  const cluster = [node('n1'), node('n2', { labels: { pool: 'gpu' } })]

  test('is refused, and the old pod runs on', () => {
    expect(planned([cluster, stored(job('train'), 'n1')], steered).workloads).toMatchObject([
      { verdict: 'refused', placed: 1 },
    ])
  })

  test('steers a Job that was suspended', () => {
    expect(nodesOf(planned([cluster, job('train', { suspend: true })], steered))).toEqual(['n2'])
  })

  test('runs a finished Helm hook again', () => {
    const hook = withMetadata(steered, { annotations: { 'helm.sh/hook': 'pre-install,pre-upgrade' } })
    const { events } = planned([cluster, { ...job('train'), ...finished('Complete') }], hook)
    expect(events).toMatchObject([{ type: 'Scheduled', node: 'n2' }])
  })
})

describe('a pod that is evicted', () => {
  const drained = (spec) => simulated([nodes(2), stored(job('train', spec), 'n1')], { drain: { node: 'n1' } })
  const onDisruption = (action) => ({
    podFailurePolicy: { rules: [{ action, onPodConditions: [{ type: 'DisruptionTarget', status: 'True' }] }] },
  })

  test.each([
    ['after a back-off', {}, 10],
    ['once it has gone, if the Job says so', { podReplacementPolicy: 'Failed' }, 30],
    ['without counting, if the policy ignores disruptions', { backoffLimit: 0, ...onDisruption('Ignore') }, 30],
  ])('is replaced %s', (_, spec, at) => {
    expect(timeline(drained(spec), 'Scheduled')).toEqual([`${at} Scheduled train-1 n2`])
  })

  test.each([
    [{ backoffLimit: 0 }, '1 failure is past backoffLimit 0'],
    [onDisruption('FailJob'), 'its podFailurePolicy says so'],
  ])('fails a Job with %j', (spec, rule) => {
    expect(messagesOf(drained(spec).workloads[0])).toEqual([`The Job fails when it loses a pod (drained): ${rule}.`])
  })
})

describe('a Job with a limit for each index', () => {
  const drains = (...names) => names.map((name, turn) => ({ at: 100 * (turn + 1), drain: { node: name } }))
  const lossOf = (pods, spec, steps) => {
    const indexed = job('train', { completionMode: 'Indexed', completions: pods, parallelism: pods, ...spec })
    const late = { at: 50, apply: nodes(3).slice(1) }
    return simulated(nodes(1), [{ apply: [indexed] }, late, ...steps], { fixes: false }).workloads[0]
  }

  test('outlives more failures than the usual backoffLimit', () => {
    expect(lossOf(8, { backoffLimitPerIndex: 1 }, drains('n1'))).toMatchObject({ verdict: 'ok', placed: 8 })
  })

  test.each([
    [{ backoffLimitPerIndex: 0 }, drains('n1'), 0, '1 failure is past backoffLimitPerIndex 0'],
    [{ backoffLimitPerIndex: 1 }, drains('n1', 'n2'), 1, '2 failures is past backoffLimitPerIndex 1'],
    [{ backoffLimitPerIndex: 1, maxFailedIndexes: 0 }, drains('n1', 'n2'), 0, 'more than maxFailedIndexes'],
  ])('gives up a pod with %j', (spec, steps, placed, rule) => {
    const problems = [{ code: 'failed', message: expect.stringContaining(rule) }]
    expect(lossOf(2, spec, steps)).toMatchObject({ verdict: 'short', placed, problems })
  })
})

describe('an Indexed Job', () => {
  const INDEX = 'batch.kubernetes.io/job-completion-index'
  const indexed = (spec = {}, pod = {}) =>
    job('train', { completionMode: 'Indexed', completions: 3, parallelism: 3, ...spec }, pod)
  const namesOf = ({ pods }) => pods.map(({ name }) => name)
  /** The Job as a dump holds it, with a pod of each of these indexes on `n1`, `n2` and so on. */
  const running = (owner, ...indexes) =>
    stored(owner, ...indexes.map((_, at) => `n${at + 1}`)).map((each, at) => {
      const index = { [INDEX]: String(indexes[at - 1]) }
      return at === 0 ? each : withMetadata(each, { labels: { app: 'train', ...index }, annotations: index })
    })
  const besideIndex = (index) => ({
    affinity: {
      podAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: [
          { topologyKey: HOST, labelSelector: { matchLabels: { [INDEX]: index } } },
        ],
      },
    },
  })

  test.each([
    ['from 0', {}, undefined, ['train-0-1', 'train-1-1', 'train-2-1']],
    ['the lowest first', { completions: 9, parallelism: 2 }, undefined, ['train-0-1', 'train-1-1']],
    ['but not those that are done', { completions: 6 }, { completedIndexes: '0,2-4' }, ['train-1-1', 'train-5-1']],
    ['nor those that have failed', { backoffLimitPerIndex: 0 }, { failedIndexes: '1' }, ['train-0-1', 'train-2-1']],
  ])('names its pods for their indexes, %s', (_, spec, status, names) => {
    expect(namesOf(planned([nodes(1), { ...indexed(spec), status }], indexed(spec)))).toEqual(names)
  })

  test.each([
    ['with its Job', (objects) => objects],
    ['without its Job', (objects) => without(objects, 'Job')],
    ['in a snapshot', snapshotted],
  ])('brings a lost index back, %s', (_, read) => {
    const owner = { ...indexed({ completions: 8 }), status: { succeeded: 5, completedIndexes: '0-1,3,5-6' } }
    const result = simulated(read([...nodes(3), ...running(owner, 7, 4, 2)]), { drain: { node: 'n2' } })
    expect(namesOf(result)).toEqual(['train-4-1'])
  })

  test('drops the highest indexes when it gets fewer completions', () => {
    const result = planned([nodes(3), running(indexed(), 2, 0, 1)], indexed({ completions: 2, parallelism: 2 }))
    expect(timeline(result)).toEqual(['0 Deleted train-0 n1'])
  })

  test.each([0, 60])('has labels for a pod that selects by them, applied at %i s', (at) => {
    const steps = [{ apply: [indexed()] }, { at, apply: [pod('probe', besideIndex('1'))] }]
    const byName = Object.fromEntries(simulated(nodes(3), steps).pods.map(({ name, node }) => [name, node]))
    expect(byName).toMatchObject({ 'train-1-1': 'n2', probe: 'n2' })
  })

  test('gives a replacement its own index, for a budget that selects by it', () => {
    const guard = object('policy/v1', 'PodDisruptionBudget', 'first', {
      spec: { minAvailable: 1, selector: { matchLabels: { [INDEX]: '0' } } },
    })
    const cluster = [nodes(2), running(indexed({ completions: 2 }), 1, 0), guard]
    const result = simulated(cluster, [{ drain: { node: 'n1' } }, { at: 100, drain: { node: 'n2' } }])
    expect(result.blocked).toEqual(['default/train-1'])
  })

  test('counts the failures that a stored index has had', () => {
    const annotations = { [INDEX]: '0', 'batch.kubernetes.io/job-index-failure-count': '1' }
    const objects = running(indexed({ completions: 1, backoffLimitPerIndex: 1 }), 0)
    const cluster = [nodes(2), changing(objects, 'train-0', (each) => withMetadata(each, { annotations }))]
    expect(simulated(cluster, { drain: { node: 'n1' } }).workloads).toMatchObject([{ problems: [{ code: 'failed' }] }])
  })
})

describe('a CronJob', () => {
  const cronJob = (spec = {}, jobSpec = {}) =>
    object('batch/v1', 'CronJob', 'report', {
      spec: { schedule: '@daily', jobTemplate: { spec: job('report', { parallelism: 2, ...jobSpec }).spec }, ...spec },
    })

  test.each([
    ['gets one run', [], cronJob(), { change: 'new', placed: 2 }],
    ['gets one run when it is applied again', [cronJob()], cronJob(), { change: 'unchanged', placed: 2 }],
    ['gets none while suspended', [], cronJob({ suspend: true }), { placed: 0 }],
    ['gets none if its Jobs start suspended', [], cronJob({}, { suspend: true }), { placed: 0 }],
  ])('%s', (_, known, applied, outcome) => {
    expect(planned([nodes(1), known], applied).workloads).toMatchObject([{ kind: 'CronJob', ...outcome }])
  })

  test('that is only in the dump waits for its time', () => {
    expect(planned([nodes(1), cronJob()], node('n2')).pods).toEqual([])
  })
})
