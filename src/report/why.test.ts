import { expect, test } from 'vitest'
import { why } from '../../test/fixtures/engine.js'
import { job, task } from '../../test/fixtures/gangs.js'
import { nodes, priorityClass } from '../../test/fixtures/objects.js'
import { applied, node, pod, running, stored } from '../../test/fixtures/running.js'
import { asText } from './document/text.js'
import { whyReport } from './why.js'

const textOf = (cluster, changes = [], names = []) =>
  asText(whyReport(why({ cluster: stored(cluster), changes: applied(changes), names, fixes: false })))

test('a gang that cannot start is told once', () => {
  const text = textOf(nodes(2), [job('train', [task('master', 1, 2), task('worker', 2, 3)])])
  expect(text).toMatch(
    /^Gang default\/train cannot start\.\n\ngang default\/train\n {2}Gang needs 3, there is room for 2/,
  )
  expect(text.match(/Gang needs/g)).toHaveLength(1)
})

test('every blocker is listed, grouped by cause and with its numbers', () => {
  const tainted = node('gpu', { cpu: 1, taints: [{ key: 'gpu', effect: 'NoSchedule' }] })
  expect(textOf([nodes(2), tainted], [pod('big', { cpu: 5 })])).toMatchInlineSnapshot(`
    "default/big fits none of 3 nodes.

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
