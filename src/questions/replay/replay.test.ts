import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import {
  deployment,
  fromServer,
  job,
  object,
  priorityClass,
  quota,
  stored,
  withMetadata,
} from '../../../test/fixtures/objects.js'
import { codesOf, GPU, gpuNode, replayed, waitsIn } from '../../../test/fixtures/replay.js'
import { replay } from '../../index.js'

const HEAD = 'name time duration gpu'
const ONE = [gpuNode('n1')]
const TWO = [gpuNode('n1'), gpuNode('n2')]
const allGpus = {
  containers: [{ name: 'app', image: 'app:1', resources: { limits: { [GPU]: 8 }, requests: { [GPU]: 8 } } }],
}
const lasting = (duration, target) => withMetadata(target, { annotations: { 'stowage.dev/duration': duration } })

describe('waits', () => {
  test.each([
    ['jobs that fit together do not wait', ['a 0 100 4', 'b 10 100 4'], {}, 110],
    ['a job waits for the one before it', ['a 0 100 8', 'b 10 50 8', 'c 20 5 8'], { b: 90, c: 130 }, 155],
    ['rows may be out of order', ['c 20 5 8', 'a 0 100 8', 'b 10 50 8'], { b: 90, c: 130 }, 155],
    ['jobs of one instant go in the order of their rows', ['z 0 100 8', 'a 0 7 8'], { a: 100 }, 107],
    ['a job may arrive just as another ends', ['a 0 100 8', 'b 100 1 8'], {}, 101],
    ['a small job passes a large one', ['a 0 100 4', 'large 1 10 8', 'small 2 200 4'], { large: 201 }, 212],
    ['a job may take no time', ['a 0 0 8', 'b 0 0 8', 'c 5 0.5 8'], {}, 5.5],
    ['a part of a GPU takes a whole one', ['a 0 60 7', 'b 0 60 0.25', 'c 0 60 0.25'], { c: 60 }, 120],
  ])('%s', (_, rows, waits, seconds) => {
    const result = replayed(ONE, [HEAD, ...rows])
    expect(waitsIn(result)).toEqual(waits)
    expect(result).toMatchObject({ ok: true, seconds, total: { started: rows.length, finished: rows.length } })
  })

  test('a job of several pods starts with its last', () => {
    const result = replayed(TWO, [`${HEAD} count`, 'a 0 100 8 1', 'pair 10 50 8 2'])
    expect(waitsIn(result)).toEqual({ pair: 90 })
    expect(result.seconds).toBe(150)
  })

  test('are given by nearest rank, in all and by queue', () => {
    const rows = Array.from({ length: 20 }, (_, at) => `j${at} 0 10 8 ${at < 15 ? 'early' : 'late'}`)
    const { total, queues, notes } = replayed(ONE, [`${HEAD} queue`, ...rows])
    expect(total).toMatchObject({ waited: 19, waits: { mean: 95, p50: 90, p90: 170, p95: 180, p99: 190, max: 190 } })
    expect(queues).toMatchObject([
      { name: 'early', arrived: 15, waits: { p50: 70, max: 140 } },
      { name: 'late', arrived: 5, waits: { p50: 170, max: 190 } },
    ])
    expect(codesOf(notes)).toContain('replay-queues')
  })

  test('equal those of a queue that is served in order, with every job that fits', () => {
    const whole = (min, max) => fc.integer({ min, max })
    const row = fc.record({ time: whole(0, 60), duration: whole(1, 40), gpu: whole(1, 8) })
    const property = fc.property(fc.array(row, { minLength: 1, maxLength: 25 }), (rows) => {
      const jobs = rows.map((each, at) => ({ ...each, queue: `q${at}`, start: -1 }))
      const inOrder = jobs.toSorted((a, b) => a.time - b.time)
      for (let now = 0; jobs.some(({ start }) => start < 0); now++) {
        const running = jobs.filter(({ start, duration }) => start >= 0 && start + duration > now)
        let free = running.reduce((left, { gpu }) => left - gpu, 8)
        for (const each of inOrder) {
          if (each.start >= 0 || each.time > now || each.gpu > free) continue
          each.start = now
          free -= each.gpu
        }
      }
      const { queues, gpus, seconds } = replay({ cluster: ONE, arrivals: jobs.map(({ start: _, ...cells }) => cells) })
      expect(Object.fromEntries(queues.map(({ name, waits }) => [name, waits?.max]))).toEqual(
        Object.fromEntries(jobs.map(({ queue, start, time }) => [queue, start - time])),
      )
      expect(seconds).toBe(Math.max(...jobs.map(({ start, duration }) => start + duration)))
      expect(gpus?.used).toBeCloseTo(jobs.reduce((sum, { gpu, duration }) => sum + gpu * duration, 0) / seconds, 2)
    })
    fc.assert(property, { seed: 19, numRuns: 60 })
  })
})

describe('the cluster', () => {
  test('has jobs of its own, which hold their GPUs until they end', () => {
    const cluster = [ONE, stored(lasting('10m', job('old', {}, allGpus)), 'n1')]
    expect(waitsIn(replayed(cluster, [HEAD, 'a 60 5 1']))).toEqual({ a: 540 })
  })

  test('keeps those that never end, and says so', () => {
    const { findings, notes } = replayed([ONE, stored(job('old', {}, allGpus), 'n1')], [HEAD, 'a 60 5 1'])
    expect(codesOf(findings)).toEqual(['never-starts'])
    expect(notes).toContainEqual({ code: 'endless-job', message: expect.stringContaining('Job default/old') })
  })

  test('fires its CronJobs, unless their Jobs would never end', () => {
    const cronJob = object('batch/v1', 'CronJob', 'hourly', {
      spec: { schedule: '0 * * * *', jobTemplate: { spec: job('run', {}, allGpus).spec } },
    })
    const now = new Date('2026-01-01T00:30:00Z')
    const waitsBeside = (target) => waitsIn(replayed([ONE, target], [HEAD, 'a 95m 5 1'], { now }))
    expect(waitsBeside(lasting('10m', cronJob))).toEqual({ a: 300 })
    expect(waitsBeside(cronJob)).toEqual({})
  })

  test('takes the changes before the first job', () => {
    const changes = [quota({ [`requests.${GPU}`]: 4 })]
    expect(waitsIn(replayed(ONE, [HEAD, 'a 0 100 4', 'b 0 100 4'], { changes }))).toEqual({ b: 100 })
  })

  test('reports a change that goes wrong', () => {
    const result = replayed(ONE, [HEAD, 'a 0 100 4'], { changes: [deployment('web', 1, { cpu: 100 })] })
    expect(result).toMatchObject({ findings: [{ code: 'pending' }], workloads: [{ name: 'web' }], stuck: [] })
  })

  test('has its steps among the arrivals, and a job that is drained starts over', () => {
    const steps = [{ at: 40, drain: { node: 'n1' } }]
    const { total, seconds } = replayed(TWO, [HEAD, 'a 0 100 8'], { steps })
    expect(total).toMatchObject({ evictions: 1, preemptions: 0, finished: 1, waits: { max: 0 } })
    expect(seconds).toBe(40 + 30 + 100)
  })

  test('grows by its autoscaler', () => {
    const nodePools = [{ name: 'gpu', like: 'pool=general', maxSize: 2, bootTime: 90 }]
    const result = replayed(ONE, [HEAD, 'a 0 1000 8', 'b 10 100 8'], { nodePools })
    expect(result.newNodes).toHaveLength(1)
    expect(waitsIn(result)).toEqual({ b: result.newNodes[0]?.at - 10 })
  })

  test('packs as its scheduler is configured', () => {
    const scoringStrategy = { type: 'MostAllocated', resources: [{ name: GPU, weight: 1 }] }
    const schedulerConfig = {
      apiVersion: 'kubescheduler.config.k8s.io/v1',
      kind: 'KubeSchedulerConfiguration',
      profiles: [{ pluginConfig: [{ name: 'NodeResourcesFit', args: { scoringStrategy } }] }],
    }
    const trace = [`${HEAD} cpu`, 'a 0 100 1 8', 'b 0 100 1 8', 'whole 10 10 8 8']
    expect(waitsIn(replayed(TWO, trace))).toEqual({ whole: 90 })
    expect(waitsIn(replayed(TWO, trace, { schedulerConfig }))).toEqual({})
  })
})

describe('a job of higher priority', () => {
  test.each(['urgent', 'URGENT', '1000', '7'])('%s preempts, and its victim starts over', (priority) => {
    const trace = [`${HEAD} priority`, 'low 0 100 8 -', `high 50 20 8 ${priority}`]
    const result = replayed([ONE, priorityClass('urgent', 1000)], trace)
    expect(waitsIn(result)).toEqual({ high: 30 })
    expect(result).toMatchObject({ ok: true, seconds: 50 + 30 + 20 + 100, total: { preemptions: 1, finished: 2 } })
  })

  test('never makes its victim fail', () => {
    const urgent = Array.from({ length: 10 }, (_, at) => `u${at} ${100 * at + 50} 10 8 1`)
    const { total, findings } = replayed(ONE, [`${HEAD} priority`, 'low 0 500 8 0', ...urgent], {
      failOn: ['preemption'],
    })
    expect(total).toMatchObject({ preemptions: 10, finished: 11 })
    expect(codesOf(findings)).toEqual(['preemption'])
  })

  test("preempts the cluster's own pods too", () => {
    const result = replayed([ONE, stored(deployment('serve', 1, allGpus), 'n1')], [`${HEAD} priority`, 'a 0 60 8 5'])
    expect(result).toMatchObject({ otherPreemptions: 1, total: { preemptions: 0, finished: 1 } })
  })
})

describe('a job finds its node', () => {
  const tainted = (name, key, value, more = {}) =>
    gpuNode(name, 8, { taints: [{ key, value, effect: 'NoSchedule' }], ...more })
  const startsOn = (cluster, header, cell) =>
    replayed(cluster, [`time duration cpu ${header}`, `0 1 1 ${cell}`]).total.started === 1
  const small = gpuNode('small', 1)

  test.each([
    ['behind the taint of its resource', [tainted('n1', GPU, 'present'), small], true],
    ['behind a taint that names GPUs', [tainted('n1', 'sku', 'gpu'), small], true],
    ['behind a taint that every GPU node has', [tainted('n1', 'dedicated', 'ml')], true],
    ['but not in the pool of another team', [tainted('n1', 'team', 'vision'), small], false],
    ['and not on a node that is out of order', [tainted('n1', 'gpu-unhealthy', 'true')], false],
    ['with GPUs of another maker', [gpuNode('n1', 8, { resource: 'amd.com/gpu' })], true],
  ])('%s', (_, cluster, starts) => expect(startsOn(cluster, 'gpu', 8)).toBe(starts))

  const labelled = [tainted('n1', 'team', 'vision', { labels: { team: 'vision', 'example.com/card': 'A100' } }), small]
  test.each([
    ['selector', 'team=vision', true],
    ['selector', 'team=speech|vision', true],
    ['selector', 'team=speech', false],
    ['label:team', 'speech|vision', true],
    ['gpu', '0', true],
    ['example.com/fpga', '1', false],
  ])('by %s %s: %s', (header, cell, starts) => expect(startsOn(labelled, header, cell)).toBe(starts))

  test.each([
    ['V100|A100', true],
    ['V100', false],
  ])('by the GPU model %s, in whichever label has it: %s', (models, starts) => {
    expect(startsOn([gpuNode('n1', 8, { labels: { 'example.com/card': 'A100' } })], 'gpu_spec', models)).toBe(starts)
  })
})

describe('jobs that never start', () => {
  test('are a finding, by cause, and hold up no other', () => {
    const rows = ['a 0 9 16 -', 'b 1 9 32 -', 'c 2 9 1 pool=none', 'd 3 9 8 -']
    const result = replayed(ONE, [`${HEAD} selector`, ...rows])
    expect(result).toMatchObject({
      ok: false,
      findings: [{ code: 'never-starts', message: '3 jobs never start.' }],
      total: { arrived: 4, started: 1 },
      stuck: [
        { jobs: 2, message: expect.stringContaining(`Insufficient ${GPU}`), examples: [{ name: 'a' }, { name: 'b' }] },
        { jobs: 1, message: expect.stringContaining('selector'), examples: [{ name: 'c', position: 3, at: 2 }] },
      ],
    })
    expect(replayed(ONE, [`${HEAD} selector`, ...rows], { allow: ['never-starts'] }).ok).toBe(true)
  })

  test('include one that holds a part of the cluster while it waits for the rest', () => {
    const { stuck } = replayed(TWO, [`${HEAD} count`, 'wide 0 9 8 3', 'a 1 9 1 1'])
    expect(stuck.map(({ examples, message }) => [examples[0]?.name, message.includes('as a gang')])).toEqual([
      ['wide', true],
      ['a', false],
    ])
  })

  test('include one that loses a pod for good', () => {
    const steps = [{ at: 5, drain: { node: 'n1' } }]
    expect(replayed(TWO, [`${HEAD} count`, 'pair 0 60 8 2'], { steps })).toMatchObject({
      findings: [{ code: 'never-starts', message: '1 job never starts, or never again.' }],
      total: { started: 1, finished: 0 },
    })
  })

  test('include those that the API server refuses', () => {
    const { stuck } = replayed(ONE, [`${HEAD} priority`, 'a 0 9 1 absent'])
    expect(stuck).toMatchObject([{ code: 'refused', message: expect.stringContaining('absent') }])
  })

  test('are a doubt under a scheduler that is not modelled', () => {
    const { findings, doubts } = replayed(ONE, [`${HEAD} scheduler`, 'a 0 9 1 other'])
    expect([codesOf(findings), codesOf(doubts)]).toEqual([[], ['unknown-scheduler']])
  })
})

describe('until', () => {
  const trace = [HEAD, 'a 0 100 8', 'b 10 100 8', 'c 500 100 8']

  test('cuts the replay short, and cannot tell of the jobs that wait', () => {
    expect(replayed(ONE, trace, { until: 60 })).toMatchObject({
      cutShort: true,
      seconds: 60,
      jobs: 3,
      total: { arrived: 2, started: 1, finished: 0 },
      stuck: [{ examples: [{ name: 'b', wait: 50 }] }],
      findings: [],
      doubts: [{ code: 'cut-short' }],
    })
  })

  test('changes nothing if all is over by then', () => {
    expect(replayed(ONE, trace, { until: 5000 })).toEqual(replayed(ONE, trace))
  })
})

describe('GPUs', () => {
  test('are used and scattered by the time for which they are', () => {
    const { gpus, samples } = replayed(TWO, [HEAD, 'a 0 100 2', 'b 100 100 8'])
    expect(gpus).toEqual({
      resource: GPU,
      total: 16,
      used: 5,
      free: 11,
      scattered: 3,
      use: 0.3125,
      fragmentation: 0.272727,
      peak: 8,
    })
    expect(samples[0]).toMatchObject({ at: 0, seconds: 5, running: 1, gpus: { used: 2, scattered: 6 } })
    expect(samples.at(-1)).toMatchObject({ at: 195, gpus: { used: 8, fragmentation: 0 } })
  })

  test('are not free on a cordoned node', () => {
    const { gpus } = replayed(TWO, [HEAD, 'a 0 100 8'], { steps: [{ at: 50, cordon: { node: 'n2' } }] })
    expect(gpus).toMatchObject({ total: 16, used: 8, free: 4 })
  })

  test('have a bounded number of samples, which cover the whole replay', () => {
    const { samples, seconds } = replayed(ONE, [HEAD, 'a 0 7 8', 'b 400d 1h 4'])
    expect(samples.length).toBeLessThanOrEqual(120)
    expect(samples.reduce((sum, each) => sum + each.seconds, 0)).toBe(seconds)
  })
})

test('a dump that lacks its pods is a doubt', () => {
  expect(codesOf(replayed(fromServer(ONE), [HEAD, 'a 0 1 1']).doubts)).toEqual(['no-pods'])
})

test('a column that may be a request and is not read is a doubt', () => {
  const { doubts, notes } = replayed(ONE, ['time duration cpu plan_gpu user', '0 1 1 800 ann'])
  expect(codesOf(doubts)).toEqual(['unread-column'])
  expect(notes).toContainEqual({ code: 'unread-columns', message: expect.stringContaining('plan_gpu, user') })
})

test('a job without a duration takes the default one, and needs it', () => {
  const trace = [HEAD, 'a 0 - 8', 'b 0 5 8']
  expect(waitsIn(replayed(ONE, trace, { jobDuration: 70 }))).toEqual({ b: 70 })
  expect(() => replayed(ONE, trace)).toThrow('arrivals[0]: duration: nothing says how long this job runs')
})
