import { describe, expect, test } from 'vitest'
import { EXCLUSIVE, jobSet, replicated, storedJobSet } from '../../../test/fixtures/job-sets.js'
import {
  changing,
  container,
  deployment,
  doubtCodes,
  dumped,
  messagesOf,
  node,
  nodes,
  noteCodes,
  object,
  planned,
  priorityClass,
  settled,
  simulated,
  snapshotText,
  snapshotted,
  timeline,
  withMetadata,
  without,
  ZONE,
} from '../../../test/fixtures/objects.js'
import { rowOf, unlabelled, withStatus } from '../../../test/fixtures/operated.js'
import { check, fit as fitting, plan, why } from '../../index.js'

const asking = (cpu, more = {}) => ({ pod: { ...container({ resources: { requests: { cpu } } }), ...more } })
const awaiting = (name, status) => ({ dependsOn: [{ name, status }] })
const placesOf = ({ pods }) => Object.fromEntries(pods.map(({ name, node }) => [name, node]))
const IN_ORDER = { startupPolicy: { startupPolicyOrder: 'InOrder' } }

describe('a new JobSet', () => {
  test('has one row, and pods that are named for Job and index', () => {
    const result = planned(nodes(2), jobSet([replicated('head', 1, 1), replicated('work', 2, 2)]))
    expect(result.workloads).toMatchObject([{ kind: 'JobSet', change: 'new', desired: 5, placed: 5, verdict: 'ok' }])
    const names = ['head-0-0', 'work-0-0', 'work-0-1', 'work-1-0', 'work-1-1'].map((name) => `run-${name}-1`)
    expect(Object.keys(placesOf(result))).toEqual(names)
  })

  test.each([
    ['all at once', [replicated('a', 1, 1, asking('9')), replicated('b', 2, 1)], {}, [3, 2, 1]],
    ['in order', [replicated('a', 1, 1, asking('9')), replicated('b', 2, 1)], IN_ORDER, [3, 0, 1]],
    [
      'after all pods are Ready',
      [replicated('a', 1, 2, asking('3')), replicated('b', 1, 1, awaiting('a', 'Ready'))],
      {},
      [3, 1, 1],
    ],
    [
      'beside one that waits',
      [replicated('a', 1, 1, asking('9')), replicated('b', 1, 1, awaiting('a', 'Ready')), replicated('c', 1, 1)],
      {},
      [3, 1, 1],
    ],
    ['not while suspended', [replicated('a', 2, 2)], { suspend: true }, [0, 0, 0]],
    ['no more pods than completions', [replicated('a', 1, 4, { job: { completions: 2 } })], {}, [2, 2, 0]],
  ])('starts its Jobs: %s', (_, replicatedJobs, spec, [desired, placed, pending]) => {
    expect(planned(nodes(1), jobSet(replicatedJobs, spec)).workloads).toMatchObject([{ desired, placed, pending }])
  })

  test('starts a later Job when the earlier one is Ready, and says what it waits for', () => {
    const set = (cpu) => jobSet([replicated('a', 1, 1, asking(cpu)), replicated('b', 1, 1)], IN_ORDER)
    expect(timeline(planned(nodes(1), set('1')))).toEqual(['0 Scheduled run-a-0-0-1 n1', '10 Scheduled run-b-0-0-1 n1'])
    expect(messagesOf(planned(nodes(1), set('9')).workloads[0])).toContain(
      'No Job of b starts until every pod of a is Ready.',
    )
  })

  test.each([
    [3, 'ok', []],
    [
      4,
      'unknown',
      [expect.stringContaining('Once the Jobs that default/run waits for have ended, a pod stays Pending')],
    ],
  ])('does not count %i pods that wait for a Job to end, and is %s', (pods, verdict, doubts) => {
    const later = [replicated('b', 1, pods, awaiting('a', 'Complete')), replicated('c', 1, 1, awaiting('b', 'Ready'))]
    const result = planned(nodes(1), jobSet([replicated('a', 1, 2, { job: { completions: 900_000 } }), ...later]))
    expect(result.workloads).toMatchObject([{ desired: 2, placed: 2, verdict }])
    expect(result.doubts.map(({ message }) => message)).toEqual(doubts)
    expect(noteCodes(result)).toContain('starts-later')
  })

  test('has as many Jobs fit as do after those that they wait for', () => {
    const changes = [jobSet([replicated('a', 1, 1), replicated('b', 1, 2, awaiting('a', 'Complete'))])]
    expect(fitting({ cluster: nodes(2), changes }).fits).toBe(4)
  })

  test('stops at a Job that the API server refuses', () => {
    const set = jobSet([
      replicated('a', 1, 1),
      replicated('b', 1, 2, { job: { completions: undefined } }),
      replicated('c', 1, 1),
    ])
    const [result] = planned(nodes(1), set).workloads
    expect(result).toMatchObject({ verdict: 'refused', placed: 1 })
    expect(messagesOf(result)[0]).toMatch(/^Job run-b-0 is refused: spec.completions/)
    expect(check({ changes: [set] }).findings).toMatchObject([
      { code: 'pods-refused', field: 'spec.replicatedJobs[1].template.spec.completions' },
    ])
  })

  test('shares the claims of its policies', () => {
    const templates = [
      { metadata: { name: 'data' }, spec: { storageClassName: 'absent', accessModes: ['ReadWriteMany'] } },
    ]
    const mounting = { pod: container({ volumeMounts: [{ name: 'data', mountPath: '/data' }] }) }
    const set = jobSet([replicated('a', 1, 2, mounting), replicated('b', 1, 1)], {
      volumeClaimPolicies: [{ templates }],
    })
    expect(planned(nodes(1), set).workloads).toMatchObject([{ placed: 1, pending: 2 }])
  })

  test('that another controller manages makes no pods, with a doubt', () => {
    const result = planned(nodes(1), jobSet(replicated('a', 1, 1), { managedBy: 'example.com/other' }))
    expect([result.pods, doubtCodes(result)]).toEqual([[], ['custom-resource']])
  })

  test.each([
    ['a name that is too long', jobSet(replicated('w'.repeat(52), 1, 1)), 'spec.replicatedJobs[0].name'],
    [
      'a dependency on a later job',
      jobSet([replicated('a', 1, 1, awaiting('b', 'Ready')), replicated('b', 1, 1)]),
      'spec.replicatedJobs[0].dependsOn[0].name',
    ],
    [
      'both kinds of order',
      jobSet([replicated('a', 1, 1), replicated('b', 1, 1, awaiting('a', 'Ready'))], IN_ORDER),
      'spec.replicatedJobs[1].dependsOn[0]',
    ],
    [
      'a rule for an unknown job',
      jobSet(replicated('a', 1, 1), {
        failurePolicy: { rules: [{ action: 'FailJobSet', targetReplicatedJobs: ['z'] }] },
      }),
      'spec.failurePolicy.rules[0].targetReplicatedJobs[0]',
    ],
  ])('is refused with %s', (_, set, field) => {
    expect(check({ changes: [set] }).findings.filter(({ severity }) => severity === 'error')).toMatchObject([{ field }])
  })
})

describe('exclusive topology', () => {
  const zones = (...names) => names.map((zone, at) => node(`n${at + 1}`, { labels: { [ZONE]: zone } }))
  const exclusive = (set) => withMetadata(set, { annotations: { [EXCLUSIVE]: ZONE } })
  const zoneOf = (name) => (name < 'n3' ? 'a' : name < 'n5' ? 'b' : 'c')
  const running = (...more) =>
    storedJobSet(exclusive(jobSet(replicated('w', 1, 2, ...more), {}, 'old')), ['n1', 'n2'], zoneOf)

  test('gives each Job a domain, and makes no followers for a leader without one', () => {
    const result = planned(zones('a', 'a', 'b', 'b'), exclusive(jobSet(replicated('w', 3, 2, asking('3')))))
    const [{ causes }] = result.workloads[0].problems
    expect(JSON.stringify(causes)).toContain('anti-affinity to pods with another jobset.sigs.k8s.io/job-key and ')
    expect(placesOf(result)).toEqual({
      'run-w-0-0-1': 'n1',
      'run-w-0-1-1': 'n2',
      'run-w-1-0-1': 'n3',
      'run-w-1-1-1': 'n4',
      'run-w-2-0-1': null,
    })
    expect(messagesOf(result.workloads[0]).at(-1)).toContain(
      'only once pod 0 has a domain of topology.kubernetes.io/zone to itself',
    )
  })

  test.each([
    ['of the same priority', {}, 0],
    ['but not of another', { priorityClassName: 'high' }, 1],
  ])('keeps out the Jobs of any namespace, %s', (_, pod, placed) => {
    const other = withMetadata(jobSet(replicated('w', 1, 1, { pod })), { namespace: 'other' })
    expect(planned([zones('a', 'a'), running(), priorityClass('high', 5)], other).workloads).toMatchObject([{ placed }])
  })

  test('gives no pods to a Job that is not Indexed', () => {
    const set = exclusive(jobSet(replicated('w', 1, 2, { job: { completionMode: 'NonIndexed' } })))
    expect(planned(zones('a'), set).workloads).toMatchObject([{ verdict: 'short', placed: 0, pending: 0 }])
  })

  test('by node selector needs nodes that are labelled for the Job', () => {
    const set = withMetadata(jobSet(replicated('w', 2, 1)), {
      annotations: { [EXCLUSIVE]: ZONE, 'alpha.jobset.sigs.k8s.io/node-selector': 'true' },
    })
    const own = node('own', { labels: { 'alpha.jobset.sigs.k8s.io/namespaced-job': 'default_run-w-1' } })
    expect(placesOf(planned([nodes(1), own], set))).toEqual({ 'run-w-0-0-1': null, 'run-w-1-0-1': 'own' })
  })

  const reads = [
    ['a dump', (all) => all],
    ['a snapshot', snapshotted],
    ['pods alone', (all) => without(all, 'Job', 'JobSet')],
  ]
  test.each(
    reads.flatMap((read) => [
      [...read, 'n1', 0],
      [...read, 'n2', 1],
    ]),
  )('in %s keeps a lost pod in its domain', (_, read, lost, index) => {
    const cluster = read([...zones('a', 'a', 'b', 'b'), ...running(asking('3'))])
    expect(placesOf(simulated(cluster, { drain: { node: lost } }))).toEqual({ [`old-w-0-${index}-1`]: null })
  })

  test('moves a whole Job when its domain is drained', () => {
    const result = simulated([zones('a', 'a', 'b', 'b'), running(asking('3'))], { drain: { selector: `${ZONE}=a` } })
    expect(result.workloads).toMatchObject([{ verdict: 'ok', zones: { b: 2 } }])
  })

  test('is not taken for a webhook that changes other pods', () => {
    const result = planned(dumped([zones('a', 'a', 'b'), running()]), deployment('web', 1))
    expect([doubtCodes(result), noteCodes(result).filter((code) => code === 'mutated-pod')]).toEqual([[], []])
  })

  test('limits how many more Jobs fit', () => {
    const changes = [exclusive(jobSet(replicated('w', 1, 2)))]
    expect(fitting({ cluster: zones('a', 'a', 'b', 'c'), changes }).fits).toBe(3)
  })
})

describe('a drain', () => {
  const drained = (job, spec = {}, edit = (all) => all, step = { drain: { node: 'n1' } }) => {
    const set = jobSet(replicated('w', 2, 1, { job }), spec)
    return simulated(edit([...nodes(3), ...storedJobSet(set, ['n1', 'n2'])]), step)
  }
  const fragile = { backoffLimit: 0 }
  const policy = (maxRestarts, ...rules) => ({ failurePolicy: { maxRestarts, rules } })
  const ignoring = {
    podFailurePolicy: { rules: [{ action: 'Ignore', onPodConditions: [{ type: 'DisruptionTarget' }] }] },
  }
  const [replaced, restarted] = [['run-w-0-0-1'], ['run-w-0-0-1', 'run-w-1-0-1']]

  test.each([
    ['replaces the pod', {}, {}, replaced],
    ['replaces a pod whose loss is ignored', { ...fragile, ...ignoring }, {}, replaced],
    ['restarts all Jobs within maxRestarts', fragile, policy(1), restarted],
    [
      'restarts without counting if a rule says so',
      fragile,
      policy(0, { action: 'RestartJobSetAndIgnoreMaxRestarts' }),
      restarted,
    ],
    ['restarts one Job if a rule says so', fragile, policy(1, { action: 'RestartJob' }), replaced],
    [
      'passes a rule for another reason',
      fragile,
      policy(1, { action: 'FailJobSet', onJobFailureReasons: ['PodFailurePolicy'] }),
      restarted,
    ],
  ])('%s', (_, job, spec, names) => {
    const result = drained(job, spec)
    expect(result.workloads).toMatchObject([{ kind: 'JobSet', verdict: 'ok', placed: 2 }])
    expect(Object.keys(placesOf(result))).toEqual(names)
  })

  const restartedOnce = (all) =>
    changing(all, 'run', (set) => ({ ...set, status: { restarts: 1, restartsCountTowardsMax: 1 } }))
  test.each([
    ['it has no failurePolicy', {}],
    ['it has no failurePolicy', {}, snapshotted],
    ['it has no failurePolicy', {}, (all) => without(all, 'Job')],
    ['it has reached maxRestarts 0', policy(undefined)],
    ['it has reached maxRestarts 1', policy(1), restartedOnce],
    ['a rule of its failurePolicy says so', policy(3, { action: 'FailJobSet', targetReplicatedJobs: ['w'] })],
  ])('past backoffLimit fails it, since %s', (reason, spec, edit) => {
    const [result] = drained(fragile, spec, edit).workloads
    expect(result).toMatchObject({ kind: 'JobSet', verdict: 'short', placed: 0, pending: 0 })
    expect(messagesOf(result)).toEqual([expect.stringContaining(`The whole JobSet then fails, since ${reason}.`)])
  })

  test.each([
    ['Recreate', [30, 60]],
    ['BlockingRecreate', [60, 60]],
  ])('with %s makes each Job again when the old pods have gone', (restartStrategy, times) => {
    const { events } = drained(fragile, { failurePolicy: { maxRestarts: 1, restartStrategy } })
    expect(events.filter(({ type }) => type === 'Scheduled').map(({ at }) => at)).toEqual(times)
  })

  test('is in doubt where a rule goes by the message', () => {
    const rule = { action: 'FailJobSet', onJobFailureMessagePatterns: ['limit'] }
    expect(doubtCodes(drained(fragile, policy(1, rule)))).toContain('custom-resource')
  })

  test('is in doubt if the dump lacks the JobSet', () => {
    const result = drained({}, {}, (all) => dumped(without(all, 'JobSet')))
    expect(result.workloads).toMatchObject([{ kind: 'JobSet', name: 'run', placed: 2 }])
    expect(doubtCodes(result)).toContain('inferred-owner')
  })

  test('unlike a dead node, lets the failed Job end', () => {
    const [result] = drained(fragile, policy(1), undefined, { fail: { node: 'n1' } }).workloads
    expect(result).toMatchObject({ verdict: 'short', placed: 1 })
    expect(messagesOf(result).at(-1)).toContain('stays Terminating on dead n1')
  })
})

describe('a stored JobSet', () => {
  const set = (options, spec) => jobSet(replicated('w', 2, 1, options), spec)
  const cluster = [nodes(2), storedJobSet(set(), ['n1', 'n2'])]

  test.each([
    ['a dump', cluster],
    ['a snapshot', snapshotted(cluster)],
    ['pods alone', without(cluster.flat(), 'Job', 'JobSet')],
  ])('in %s is left alone when it is applied again', (_, objects) => {
    const result = planned(objects, set())
    expect([result.events, result.workloads]).toMatchObject([[], [{ kind: 'JobSet', placed: 2 }]])
  })

  test.each([
    ['replicas', jobSet(replicated('w', 3, 1))],
    ['template.spec.template', set(asking('2'))],
    ['template.spec.template', set({ pod: { nodeSelector: { pool: 'a' } } })],
    ['template.spec.backoffLimit', set({ job: { backoffLimit: 1 } })],
    ['template.spec.completionMode', set({ job: { completionMode: undefined } })],
  ])('refuses a change to %s', (field, applied) => {
    const [result] = planned(cluster, applied).workloads
    expect(result).toMatchObject({ verdict: 'refused', placed: 2 })
    expect(messagesOf(result)[0]).toContain(`spec.replicatedJobs[0].${field}:`)
  })

  test.each([
    ['2', 'refused'],
    ['1', 'unknown'],
  ])('that the dump lacks, applied with %s CPUs, is %s', (cpu, verdict) => {
    expect(planned(dumped(without(cluster.flat(), 'JobSet')), set(asking(cpu))).workloads).toMatchObject([{ verdict }])
  })

  test('keeps its defaults in a server-side apply', () => {
    const applied = set({ job: { completionMode: undefined } })
    expect(planned(cluster, applied, { serverSide: true }).workloads).toMatchObject([
      { verdict: 'ok', change: 'unchanged' },
    ])
  })

  test('loses its pods while suspended, and may be steered meanwhile', () => {
    const steered = { pod: { nodeSelector: { 'kubernetes.io/hostname': 'n2' } } }
    const result = simulated(cluster, [
      { apply: [set({}, { suspend: true })] },
      { at: 60, apply: [set(steered, { suspend: false })] },
    ])
    expect(timeline(result)).toEqual([
      '0 Deleted run-w-0-0-old n1',
      '0 Deleted run-w-1-0-old n2',
      '60 Scheduled run-w-0-0-1 n2',
      '60 Scheduled run-w-1-0-1 n2',
    ])
  })

  test('takes its pods with it when it is deleted', () => {
    const result = simulated(cluster, { delete: [object('jobset.x-k8s.io/v1alpha2', 'JobSet', 'run')] })
    expect(result.workloads).toMatchObject([{ change: 'deleted', placed: 0, verdict: 'ok' }])
  })

  test.each([
    ['it has ended', { terminalState: 'Completed' }, []],
    [
      'its status shows that they are complete',
      { replicatedJobsStatus: [{ name: 'a', succeeded: 1 }] },
      ['run-b-0-0-1'],
    ],
  ])('does not run Jobs again if %s', (_, status, names) => {
    const stored = { ...jobSet([replicated('a', 1, 1), replicated('b', 1, 1, awaiting('a', 'Complete'))]), status }
    expect(Object.keys(placesOf(settled([nodes(1), stored])))).toEqual(names)
  })

  test('keeps its secrets out of a snapshot', () => {
    const secret = set({ pod: container({ env: [{ name: 'TOKEN', value: 'hunter2' }] }) })
    secret.spec.replicatedJobs[0].template.metadata = { annotations: { token: 'hunter2' } }
    expect(snapshotText([nodes(1), secret])).not.toContain('hunter2')
  })
})

describe('the questions', () => {
  const tainted = [node('n1', { taints: [{ key: 'gpu', effect: 'NoSchedule' }] })]
  const tolerant = { pod: { tolerations: [{ key: 'gpu', operator: 'Exists' }] } }
  const changes = [jobSet([replicated('a', 1, 1, tolerant), replicated('b', 1, 2)])]

  test('why judges a pod of each replicated job', () => {
    expect(why({ cluster: tainted, changes }).pods.map(({ feasible }) => feasible)).toEqual([['n1'], []])
  })

  test('a fix patches the template of the replicated job', () => {
    const [fix] = plan({ cluster: tainted, changes }).workloads[0].fixes
    expect(fix.patches).toMatchObject([
      { kind: 'JobSet', patch: [{ path: '/spec/replicatedJobs/1/template/spec/template/spec/tolerations' }] },
    ])
  })
})

describe('a JobSet that was written by hand', () => {
  const drain = (dump, name) => rowOf(simulated(dump, { at: 0, drain: { node: name } }), 'run')
  const fragile = replicated('work', 1, 2, { job: { backoffLimit: 0 } })

  test('gives its Job, which only unlabelled pods show, its backoffLimit', () => {
    const dump = without(unlabelled(storedJobSet(jobSet(fragile), ['n1', 'n2']), 'JobSet'), 'Job')
    expect(drain([nodes(3), dump], 'n1')).toBe('short 0/2')
  })

  test.each([
    [1, 'ok 2/2'],
    [2, 'short 0/2'],
  ])('counts the %i restarts of its status towards maxRestarts', (restarts, row) => {
    const dump = storedJobSet(jobSet(fragile, { failurePolicy: { maxRestarts: 2 } }), ['n1', 'n2'])
    expect(drain([nodes(3), withStatus(dump, 'JobSet', { restarts })], 'n1')).toBe(row)
  })

  test.each([
    ['a follower to its leader', 1, 2, 'n2', 'short 1/2, 1 Pending'],
    ['a leader out of the domain of another Job', 2, 1, 'n1', 'short 1/2, 1 Pending'],
  ])('keeps %s, though only the JobSet asks for that', (_, jobs, pods, drained, row) => {
    const zones = pods > 1 ? ['a', 'a', 'b'] : ['a', 'b', 'b']
    const cluster = zones.map((zone, at) => node(`n${at + 1}`, { labels: { [ZONE]: zone } }))
    const [set, ...rest] = storedJobSet(jobSet(replicated('work', jobs, pods, asking('3'))), ['n1', 'n2'])
    const dump = [cluster, withMetadata(set, { annotations: { [EXCLUSIVE]: ZONE } }), unlabelled(rest)]
    expect(drain(dump, drained)).toBe(row)
  })
})
