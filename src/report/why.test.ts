import { expect, test } from 'vitest'
import { why } from '../../test/fixtures/engine.js'
import { job, task } from '../../test/fixtures/gangs.js'
import { ask, at, having, resizing, unschedulable } from '../../test/fixtures/incidents.js'
import { nodes, priorityClass } from '../../test/fixtures/objects.js'
import { applied, node, pod, running, stored } from '../../test/fixtures/running.js'
import { asText } from './document/text.js'
import { WHOLE } from './document/views.js'
import { whyPage } from './html/why-page.js'
import { whyReport } from './why.js'

const textOf = (cluster, changes = [], names = []) =>
  asText(whyReport(why({ cluster: stored(cluster), changes: applied(changes), names, fixes: false })))

test('a gang that cannot start is told once', () => {
  const text = textOf(nodes(2), [job('train', [task('master', 1, 2), task('worker', 2, 3)])])
  expect(text).toMatch(
    /^Gang default\/train cannot start: gang needs 3, there is room for 2: after those, train-worker-1 fits no node\.\n\ngang default\/train\n {2}Gang needs 3, there is room for 2/,
  )
  expect(text.match(/Gang needs/g)).toHaveLength(1)
})

test('every blocker is listed, grouped by cause and with its numbers', () => {
  const tainted = node('gpu', { cpu: 1, taints: [{ key: 'gpu', effect: 'NoSchedule' }] })
  expect(textOf([nodes(2), tainted], [pod('big', { cpu: 5 })])).toMatchInlineSnapshot(`
    "default/big fits none of 3 nodes: too small for 5 cpu, even if empty.

    default/big
      It fits none of 3 nodes.
        2 nodes  n1, n2  too small for 5 cpu, even if empty
                           on n1: needs 5 cpu; 4 of 4 is free
        1 node of another pool is ruled out: taint gpu:NoSchedule.
    "
  `)
})

test('a pod that fits gets the scores that tell the best nodes apart', () => {
  expect(
    textOf([nodes(2, { cpu: 8 }), node('small'), node('tiny', { cpu: 0.5 })], [pod('web')]),
  ).toMatchInlineSnapshot(`
    "default/web fits 3 of 4 nodes.

    default/web
      It goes to one of 2 equal nodes: n1, n2.
      NODE   SCORE  NodeResourcesFit  NodeResourcesBalancedAllocation
      n1     485    92                93
      n2     485    92                93
      small  473    86                87
      Each score includes TaintToleration 300.
      It does not fit 1 other node:
        1 node  tiny  needs 1 cpu; 500m of 500m is free
    "
  `)
})

test('the node that a pod runs on is among the scores, however low', () => {
  const text = textOf([nodes(9, { cpu: 8 }), node('small'), running('Pod', 'web', ['small'])], [], ['web'])
  expect(text).toContain('If made again, it would go to one of 9 equal nodes')
  expect(text).toMatch(/\n {2}small \(now\) +\d+.*\n {2}\.\.\. and 4 more nodes/)
})

test('preemption names the node and the victims', () => {
  const cluster = [node('n1'), priorityClass('high', 9), running('Pod', 'batch', ['n1'], { cpu: 4 })]
  expect(textOf(cluster, [pod('urgent', { priorityClassName: 'high' })])).toContain(
    'It would take n1, by preempting 1 pod: default/batch.',
  )
})

test('siblings are explained once, with a count', () => {
  const text = textOf([node('n1'), running('Deployment', 'web', Array(40).fill(undefined), { cpu: 5 })])
  expect(text).toContain('default/web-0 and 39 like it\n')
  expect(text.match(/needs 5 cpu/g)).toHaveLength(1)
})

test('with nothing Pending it says so', () => {
  expect(textOf([node('n1')])).toMatch(/^No pod is Pending\..*\n$/)
})

const reportOn = (cluster, inputs = {}, view = undefined) =>
  asText(whyReport({ result: ask(cluster, inputs) }), undefined, view)

test('many kinds of Pending pod get a row each, and the first its explanation', () => {
  const pending = Array.from({ length: 30 }, (_, each) =>
    running('Deployment', `app${each}`, Array(each === 7 ? 3 : 1).fill(undefined), { cpu: 5 + each }),
  )
  const text = reportOn([nodes(3), ...pending])
  expect(text).toMatch(/^None of the 32 pods can be placed\. For 3 of them: too small for 12 cpu/)
  expect(text.split('\n').length).toBeLessThan(30)
  expect(text.match(/It fits none/g)).toHaveLength(1)
  expect(reportOn([nodes(3), ...pending], {}, WHOLE).match(/It fits none/g)).toHaveLength(20)
})

test.each([
  ['0/1 nodes are available: 1 Insufficient cpu. preemption: none.', 'The real scheduler said the same.'],
  ['0/3 nodes are available: 3 Too many pods. preemption: none.', 'said: 0/3 nodes are available: 3 Too many pods.\n'],
])('the wait is told, with what the scheduler said: %s', (message, shown) => {
  const web = having(running('Pod', 'web', [undefined], { cpu: 5 }), { status: unschedulable('03:00', message) })
  const cluster = [having(node('n1'), { creationTimestamp: at('05:07') }), web]
  const text = reportOn(cluster).replaceAll('\n  ', ' ')
  expect(text).toContain('Pending since 2026-03-04T03:00:00Z, for at least 2h7m.')
  expect(text).toContain(shown)
  expect(reportOn(cluster, {}, WHOLE)).toContain('preemption:')
})

test('a resize that is held up', () => {
  const web = having(running('Pod', 'web', ['n1'], { cpu: 3 }), { status: resizing(1, 'Deferred', 'no room') })
  expect(reportOn([node('n1'), web, running('Deployment', 'batch', ['n1'], { cpu: 2 })])).toMatchInlineSnapshot(`
    "default/web cannot be resized from 1 to 3 cpu yet: n1 has 1 cpu free.

    default/web
      Its resize from 1 to 3 cpu is deferred: n1 has 1 cpu free.
      Deferred since 2026-03-04T03:00:00Z. The kubelet said: no room.
      Fix  free 1 cpu on n1, as by moving default/batch-0 off it
      Or  ask for at most 2 cpu in the whole pod

    1 note; --notes lists it.
    "
  `)
})

test('a node says what keeps pods off it, and what is on it', () => {
  const cluster = [node('n1', { unschedulable: true }), running('Deployment', 'web', ['n1', undefined], { cpu: 3 })]
  expect(reportOn(cluster, { names: ['node/n1'] })).toMatchInlineSnapshot(`
    "Node n1 is cordoned.

    node n1 (a)
      It is cordoned. It has no taint.
      RESOURCE  REQUESTED  ALLOCATABLE  FREE
      cpu       3 (75%)    4            1
      memory    0 (0%)     16Gi         16Gi
      pods      1 (0%)     110          109
      What keeps Pending pods off it:
        1 pod  deployment default/web  cordoned
                                       and needs 3 cpu; 1 of 4 is free
      It has 1 pod, the largest workloads first:
        1 pod  deployment default/web  3 cpu

    1 note; --notes lists it.
    "
  `)
})

test('the page on a node does not say that no pod is Pending', () => {
  const cluster = stored([node('n1'), running('Deployment', 'web', [undefined], { cpu: 5 })])
  expect(whyPage(why({ cluster, names: ['node/n1'] }))).toMatchObject({
    tone: 'bad',
    verdict: expect.stringMatching(/^Node n1 keeps off 1 Pending pod meant for it: too small/),
    subjects: [{ kind: 'Node', name: 'n1', findings: [{ about: 'Deployment default/web' }] }],
  })
})

const wordsOf = (cluster, inputs) => asText(whyReport({ result: ask(cluster, inputs) })).replace(/\s+/g, ' ')

test("the headline names the pod that its cause is for, and another's doubt does not hide the scheduler's words", () => {
  const refused = (name, cpu) =>
    having(running('Deployment', name, [undefined], { cpu }), { status: unschedulable('03:00', 'No.') })
  const text = wordsOf([node('n1'), refused('web', 9), refused('api', 1)])
  expect(text).toContain('For default/web-0: too small')
  expect(text).toContain('The real scheduler said: No.')
})

test('room that a resize waits for is not called both free and gone', () => {
  const web = having(running('Deployment', 'web', ['n1'], { cpu: 3 }), { status: resizing('1', 'Deferred') })
  const text = wordsOf([node('n1'), web, running('Pod', 'other', ['n1'], { cpu: 2 })], { names: ['node/n1'] })
  expect(text).toContain('has no cpu left for new pods, since what is free is set aside for a resize')
  expect(text).toContain('none (1 set aside for a resize)')
})

test("a daemon's pod is said not to fit its own node", () => {
  const nodeSelectorTerms = [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: ['n1'] }] }]
  const affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } }
  const text = wordsOf([nodes(3), running('DaemonSet', 'logs', [undefined], { cpu: 9, affinity })])
  expect(text).toMatch(/^default\/logs-0 does not fit its node: .* It does not fit its node\./)
})

test('the table of nodes has a column for GPUs', () => {
  const gpu = { ...node('g'), status: { allocatable: { cpu: 4, memory: '1Gi', pods: 9, 'nvidia.com/gpu': 2 } } }
  expect(wordsOf([node('n1'), gpu], { names: ['nodes'] })).toMatch(/PODS GPU RESULT .*g 0% 0% 0% 0\/2 /)
})

test('a pod that has a node and has not started is not said to run', () => {
  const web = having(running('Deployment', 'web', ['n1']), { status: { phase: 'Pending' } })
  expect(wordsOf([node('n1'), web], { names: ['web'] })).toMatch(
    /^default\/web-0 is placed on n1, and has not started\./,
  )
})
