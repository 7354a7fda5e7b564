import { expect, test } from 'vitest'
import { ask, at, codesOf, having, unschedulable } from '../../test/fixtures/incidents.js'
import { node, running, workload } from '../../test/fixtures/running.js'
import { fit as fitInto, simulate } from '../index.js'

const SAID = '0/1 nodes are available: 1 node(s) lack a dongle.'
const newest = having(running('Pod', 'dns', ['n1'], { cpu: 1 }), {
  namespace: 'system',
  creationTimestamp: at('05:00'),
})
const clusterWith = (status, spec = {}, metadata = {}) => [
  node('n1'),
  newest,
  having(running('Deployment', 'web', [undefined], spec), { status, ...metadata }),
]
const refused = unschedulable('03:00', SAID)

test('each sibling has its own wait, up to the newest time in a dump', () => {
  const [owner, first, second] = running('Deployment', 'web', [undefined, undefined], { cpu: 9 })
  const pods = [...having(first, { status: refused }), ...having(second, { status: unschedulable('04:30', 'other') })]
  const provenance = { takenAt: at('23:00') }
  expect(ask([node('n1'), newest, owner, pods], { source: 'dump', provenance })).toMatchObject({
    doubts: [],
    pods: [
      { verdict: 'pending', waiting: { since: at('03:00'), seconds: 7200, reason: 'Unschedulable', message: SAID } },
      { sameAs: 'default/web-0', waiting: { seconds: 1800, message: 'other' } },
    ],
  })
})

test('in a live cluster the wait runs until it was read', () => {
  const { pods } = ask(clusterWith(refused), { source: 'live', provenance: { takenAt: at('06:00') } })
  expect(pods[0].waiting.seconds).toBe(3 * 3600)
})

test.each(['Unschedulable', 'SchedulerError'])('a pod that fits and is marked %s is in doubt', (reason) => {
  const cluster = clusterWith(unschedulable('03:00', SAID, reason))
  expect(ask(cluster)).toMatchObject({
    ok: false,
    findings: [],
    doubts: [{ code: 'scheduler-disagrees', message: expect.stringContaining(SAID), workloads: ['default/web'] }],
    pods: [{ verdict: 'unknown', feasible: ['n1'] }],
  })
  expect(ask(cluster, { policy: { allow: ['scheduler-disagrees'] } })).toMatchObject({
    ok: true,
    pods: [{ verdict: 'fits' }],
  })
})

test('a sibling that was turned down does not hide behind one that is new', () => {
  const [owner, first, second] = running('Deployment', 'web', [undefined, undefined])
  const { pods } = ask([node('n1'), owner, first, having(second, { status: refused })])
  expect(pods.map(({ verdict }) => verdict)).toEqual(['fits', 'unknown'])
})

test.each([
  [undefined, 'unknown', [], ['scheduler-disagrees']],
  ['n1', 'preempts', ['preemption'], []],
])('a pod that could preempt, nominated to %s, is %s', (nominatedNodeName, verdict, findings, doubts) => {
  const result = ask(clusterWith({ ...refused, nominatedNodeName }, { cpu: 4, priority: 9 }))
  expect([result.pods[0].verdict, codesOf(result.findings), codesOf(result.doubts)]).toEqual([
    verdict,
    findings,
    doubts,
  ])
})

test.each([
  ['a larger node makes it fit', { cpu: 6 }, [node('n2', { cpu: 8 })], []],
  ['it fitted without the larger node too', {}, [node('n2', { cpu: 8 })], ['scheduler-disagrees']],
  ['a smaller request makes it fit', { cpu: 6 }, [workload('Deployment', 'web', 1)], []],
  ['its workload is applied as it is', {}, [workload('Deployment', 'web', 1)], ['scheduler-disagrees']],
  ['another workload is applied', {}, [workload('Deployment', 'api', 1)], []],
])('with changes, where %s', (_, spec, changes, doubts) => {
  const result = ask(clusterWith(refused, spec), { changes })
  expect([result.pods[0].verdict, codesOf(result.doubts)]).toEqual([doubts.length > 0 ? 'unknown' : 'fits', doubts])
})

test.each([
  ['long ago in a dump', '04:00', { source: 'dump' }, ['scheduler-silent']],
  ['a moment ago', '04:58', { source: 'dump' }, []],
  ['long ago by hand', '04:00', {}, []],
  ['long ago in an old snapshot', '04:00', { source: 'dump', provenance: { lacksSchedulerMessages: true } }, []],
])('a pod without a condition that was made %s', (_, time, inputs, doubts) => {
  const result = ask(clusterWith({}, {}, { creationTimestamp: at(time) }), inputs)
  expect(codesOf(result.doubts)).toEqual(doubts)
  expect(result.pods[0].waiting.since).toBe(at(time))
  expect(codesOf(result.notes).includes('no-scheduler-messages')).toBe('provenance' in inputs)
})

test.each([
  ['applies its workload', { changes: [workload('Deployment', 'web', 1)], steps: [] }, ['scheduler-disagrees']],
  ['moves it', { steps: [{ drain: { node: 'n2' } }] }, ['scheduler-disagrees']],
  ['only lists it', { changes: [workload('Deployment', 'other', 1)], steps: [] }, []],
])(
  'a run that places a pod which the real scheduler turned down says so, as a doubt if it matters: one that %s',
  (_, options, codes) => {
    const { doubts, notes } = simulate({ cluster: [...clusterWith(refused).flat(), node('n2')], ...options })
    expect(notes.filter(({ message }) => message.includes(SAID))).toHaveLength(1)
    expect(doubts.map(({ code }) => code).filter((code) => code.startsWith('scheduler'))).toEqual(codes)
  },
)

test.each([
  ['fit --add-node', (cluster) => fitInto({ cluster, addNode: 'n1' })],
  ['fit of that workload', (cluster) => fitInto({ cluster, workload: { kind: 'deploy', name: 'web' } })],
  ['fit -f of that workload', (cluster) => fitInto({ cluster, changes: [workload('Deployment', 'web', 1)] })],
])('%s doubts a pod which the real scheduler turned down', (_, answer) => {
  expect(codesOf(answer([...clusterWith(refused).flat(), node('n2', { cpu: '100m' })]).doubts)).toContain(
    'scheduler-disagrees',
  )
})

test('fit of another workload has no doubt about that pod', () => {
  const { doubts } = fitInto({ cluster: clusterWith(refused).flat(), changes: [workload('Deployment', 'other', 1)] })
  expect(codesOf(doubts)).not.toContain('scheduler-disagrees')
})
