import { describe, expect, test } from 'vitest'
import { fit as fitOf, simulate, why } from '../../test/fixtures/engine.js'
import { queue, workers } from '../../test/fixtures/gangs.js'
import { applied, node, podSpec, stored, workload } from '../../test/fixtures/running.js'
import { asText } from '../report/document/text.js'
import { whyPage } from '../report/html/why-page.js'
import { planReport, simulateReport } from '../report/run.js'
import { whyReport } from '../report/why.js'
import { briefWhy } from './brief/brief.js'
import { applyStep } from './simulate.js'

const kueue = (kind, name, fields, metadata = {}) => ({
  apiVersion: 'kueue.x-k8s.io/v1beta2',
  kind,
  metadata: { name, ...metadata },
  ...fields,
})

/** A ClusterQueue of one cohort with this much CPU, and a LocalQueue of the same name. */
function team(name, cpu, spec = {}) {
  const flavors = [{ name: 'plain', resources: [{ name: 'cpu', nominalQuota: cpu }] }]
  const resourceGroups = [{ coveredResources: ['cpu'], flavors }]
  return [
    kueue('ClusterQueue', name, { spec: { cohortName: 'all', namespaceSelector: {}, resourceGroups, ...spec } }),
    kueue('LocalQueue', name, { spec: { clusterQueue: name } }, { namespace: 'default' }),
  ]
}

const inQueue = (name) => ({ 'kueue.x-k8s.io/queue-name': name })

function job(name, queueName, pods, cpu, metadata = {}) {
  const template = { spec: podSpec({ cpu, restartPolicy: 'Never' }) }
  return {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name, namespace: 'default', labels: inQueue(queueName), ...metadata },
    spec: { parallelism: pods, completions: pods, suspend: true, template },
  }
}

const ownedBy = (name) => [{ apiVersion: 'batch/v1', kind: 'Job', name, controller: true }]

/** A Job that runs one pod for an hour. */
function runningJob(name, queueName, cpu, nodeName) {
  const owner = job(name, queueName, 1, cpu, { annotations: { 'stowage.dev/duration': '1h' } })
  const metadata = { name: `${name}-0`, namespace: 'default', ownerReferences: ownedBy(name) }
  return [
    { ...owner, spec: { ...owner.spec, suspend: false } },
    { apiVersion: 'v1', kind: 'Pod', metadata, spec: podSpec({ cpu, nodeName }), status: { phase: 'Running' } },
  ]
}

const BASE = [node('a'), node('b'), kueue('ResourceFlavor', 'plain', {})]
/** Each team has 4 CPUs. `blue` uses 6 of the 8, so it borrows. */
const busy = (redSpec) => [
  ...BASE,
  ...team('red', 4, redSpec),
  ...team('blue', 4),
  ...runningJob('large', 'blue', 4, 'a'),
  ...runningJob('little', 'blue', 2, 'b'),
]
const TRAIN = job('train', 'red', 1, 4)

const ask = (cluster, more = {}, changes = []) =>
  why({ cluster: stored(cluster), changes: applied(changes), fixes: false, ...more })
const plan = (cluster, changes, fixes = false) =>
  simulate({ cluster: stored(cluster), steps: [applyStep(applied(changes))], fixes })

describe('why', () => {
  const record = kueue(
    'Workload',
    'job-train-1a2b3',
    { spec: { queueName: 'red', podSets: [{ name: 'main', count: 1, template: TRAIN.spec.template }] } },
    { namespace: 'default', ownerReferences: ownedBy('train') },
  )

  test.each([[[]], [['job', 'train']], [['job/train']], [['job-train-1a2b3']], [['workload', 'job-train-1a2b3']]])(
    'finds a stored job that has no pods, asked as %j',
    (names) => {
      const { result } = ask([...busy(), TRAIN, record], { names })
      expect(result).toMatchObject({ ok: false, pods: [{ workload: 'Job default/train', verdict: 'pending' }] })
    },
  )

  test('does not say that all is well if the input has only the record of a waiting job', () => {
    expect(ask([...busy(), record]).result).toMatchObject({ ok: false, doubts: [{ code: 'job-not-in-dump' }] })
  })

  test('says what is short, who holds it and when the job starts, in every format', () => {
    const answer = ask(busy(), {}, [TRAIN])
    const [train] = answer.result.pods
    expect(train).toMatchObject({ admitted: false, startsAt: expect.closeTo(3600, -2), feasible: [] })
    expect(train.queue).toMatchObject({ system: 'Kueue', name: 'red', waits: true, line: { place: 1, length: 1 } })
    expect(train.queue.shortages).toMatchObject([
      { flavor: 'plain', resource: 'cpu', requested: 4000, available: 2000 },
    ])
    expect(train.queue.shortages[0].holders[0]).toEqual({
      workload: 'Job default/large',
      queue: 'blue',
      amount: 4000,
      borrowing: true,
    })
    const lines = asText(whyReport(answer)).split('\n')
    expect(lines[0]).toBe('Job default/train waits in queue red: 2 cpu short. It starts in 1h.')
    expect(lines[3]).toMatch(/Starts +in 1h, when job default\/(large|little)/)
    expect(briefWhy(answer.result).pods[0].queue.name).toBe('red')
    expect(whyPage(answer).subjects[0].facts.map(([label]) => label)).toEqual(['Starts', 'Short', 'Held by', 'In line'])
  })

  test('a pod that fits a node does not fit if its queue would hold the job', () => {
    expect(ask(busy(), {}, [job('wide', 'red', 3, 1)]).result.pods).toMatchObject([{ verdict: 'pending' }])
    expect(ask(busy(), {}, [job('wide', 'red', 2, 1)]).result).toMatchObject({
      ok: true,
      pods: [{ verdict: 'fits', admitted: true, flavors: ['plain'] }],
    })
  })

  test('names whom a job preempts, and that the victim is left waiting', () => {
    const { pods, findings } = ask([...busy({ preemption: { reclaimWithinCohort: 'Any' } }), node('c')], {}, [
      TRAIN,
    ]).result
    expect(findings.map(({ code }) => code)).toEqual(['preemption'])
    expect(pods[0].queue.preempts).toHaveLength(1)
    expect(pods[0].queue.leftWaiting).toEqual(pods[0].queue.preempts)
  })

  test('answers for a gated pod with the wait of its queue, and does not offer to remove the gate', () => {
    const metadata = { name: 'solo', namespace: 'default', labels: inQueue('red') }
    const spec = podSpec({ cpu: 4, schedulingGates: [{ name: 'kueue.x-k8s.io/admission' }] })
    const gated = { apiVersion: 'v1', kind: 'Pod', metadata, spec, status: { phase: 'Pending' } }
    const [solo] = ask([...busy(), gated], { names: ['solo'], fixes: true }).result.pods
    expect(solo).toMatchObject({ verdict: 'pending', queue: { name: 'red', waits: true } })
    expect(solo.fixes).not.toEqual([])
    expect(JSON.stringify(solo.fixes)).not.toContain('schedulingGates')
  })

  test('judges the applied Pods of a group together', () => {
    const metadata = {
      labels: { ...inQueue('red'), 'kueue.x-k8s.io/pod-group-name': 'pair' },
      annotations: { 'kueue.x-k8s.io/pod-group-total-count': '2' },
    }
    const pair = ['p', 'q'].map((name) => ({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name, ...metadata },
      spec: podSpec(),
    }))
    expect(ask(busy(), {}, pair).result.pods.map(({ verdict }) => verdict)).toEqual(['fits', 'fits'])
  })

  test('doubts a job that would be admitted, and that the real queue has long left waiting', () => {
    const old = job('old', 'red', 1, 1, { creationTimestamp: '2026-01-01T00:00:00Z' })
    const more = { provenance: { source: 'dump', kinds: {} }, settings: { now: Date.parse('2026-01-02') / 1000 } }
    const { doubts, pods } = ask([...busy(), old], more).result
    expect(pods).toMatchObject([{ verdict: 'unknown' }])
    expect(doubts.map(({ code }) => code)).toContain('scheduler-disagrees')
  })

  test.each([
    ['Kueue', busy(), (name) => job(name, 'red', 1, 4)],
    ['Volcano', [node('a'), queue('default', { capability: { cpu: 2 } })], (name) => workers(name, 1, 3)],
  ])('lists many jobs that wait for %s on two screens', (_, cluster, jobNamed) => {
    const answer = ask([...cluster, ...Array.from({ length: 60 }, (_, index) => jobNamed(`job-${index}`))])
    const lines = asText(whyReport(answer)).split('\n')
    expect(lines[0]).toMatch(/^60 jobs wait in queue/)
    expect(lines.length).toBeLessThanOrEqual(48)
  })
})

describe('plan', () => {
  test('gives a queued job a row with its start, and the details under it', () => {
    const text = asText(planReport(plan(busy(), [TRAIN])))
    expect(text).toMatch(/^default\/train will wait in queue red\./)
    expect(text).toMatch(/job default\/train +0\/1 +waits in queue red: starts in 1h\n/)
    expect(text).toMatch(/Held by +job default\/large \(4\), job default\/little \(2\) of queue blue, which borrows/)
  })

  test('says of a job that ends within --until that it completes', () => {
    const inputs = { cluster: stored([...busy(), TRAIN]), steps: [], settings: { until: 7200 }, fixes: false }
    const text = asText(simulateReport(simulate(inputs)))
    expect(text).toMatch(/^After 2h, 2 jobs have completed\./)
    expect(text).toMatch(/job default\/train .* starts in 1h on flavor plain\n/)
  })

  test('tells of a preemption in the rows of both jobs', () => {
    const cluster = [...busy({ preemption: { reclaimWithinCohort: 'Any' } }), node('c')]
    const text = asText(planReport(plan(cluster, [TRAIN])))
    expect(text).toMatch(/runs on flavor plain, by preempting job default\/l/)
    expect(text).toMatch(/preempted, and waits in queue blue/)
  })

  test.each([
    ['in pieces', 3, 'fragmented'],
    ['too little', 7, 'pending'],
  ])('finds that an admitted job has room that is %s', (_, cpu, code) => {
    const cluster = [...BASE, ...team('red', 20), ...runningJob('x', 'red', 2, 'a'), ...runningJob('y', 'red', 2, 'b')]
    const { findings, workloads } = plan(cluster, [job('train', 'red', 1, cpu)]).result
    expect(findings.map((finding) => finding.code)).toEqual([code])
    const fragmented = { resource: 'cpu', requested: 3000, free: 4000, largest: 2000 }
    expect(workloads[0].queue.fragmented).toEqual(code === 'fragmented' ? fragmented : undefined)
  })

  test('offers changes to the job before shared quota, and says who then waits', () => {
    const cluster = [...busy(), node('c'), ...team('spare', 4, { cohortName: 'apart' })]
    const { fixes } = plan(cluster, [TRAIN], true).result.workloads[0]
    expect(fixes.map(({ patches }) => patches[0].kind)).toEqual(['Job', 'ClusterQueue', 'ClusterQueue'])
    expect(fixes.flatMap(({ givesUp }) => givesUp).join()).toMatch(/it preempts .*then waits instead/)
  })

  test('offers no fix that admits a job which then finds no node', () => {
    const cluster = [...busy(), ...team('spare', 4, { cohortName: 'apart' })]
    const { fixes } = plan(cluster, [TRAIN], true).result.workloads[0]
    expect(fixes.map(({ summary }) => summary)).not.toContain('submit it to LocalQueue spare in place of red')
  })

  test("a chain of changes to a gang keeps half of the user's own minimum", () => {
    const { fixes } = plan([node('a', { cpu: 1 })], [workers('mpi', 4, 1, { minAvailable: 4 })], true).result
      .workloads[0]
    expect(JSON.stringify(fixes)).not.toMatch(/start with 1 of|of the [123] pods that it waits/)
  })
})

describe('fit', () => {
  const labelled = (object) => ({ ...object, metadata: { ...object.metadata, labels: inQueue('red') } })
  test.each([
    ['Job', job('more', 'red', 1, 1)],
    ['Deployment', labelled(workload('Deployment', 'more', 1))],
    ['Pod', labelled({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'more' }, spec: podSpec() })],
  ])('counts only the pods of a %s that its queue admits', (_, object) => {
    const { result } = fitOf({ cluster: stored([...BASE, ...team('red', 3)]), changes: applied([object]) })
    expect(result).toMatchObject({ fits: 3, doubts: [], message: expect.stringContaining('ClusterQueue red') })
  })
})
