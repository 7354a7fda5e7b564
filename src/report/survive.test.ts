import { expect, test } from 'vitest'
import { survive } from '../../test/fixtures/engine.js'
import { nodes } from '../../test/fixtures/objects.js'
import { applied, budget, node, pod, running, spread, stored } from '../../test/fixtures/running.js'
import { PLAIN_TERMINAL } from './document/terminal.js'
import { asText } from './document/text.js'
import { WHOLE } from './document/views.js'
import { surviveReport } from './survive.js'

const textOf = (cluster, changes = [], more = {}, view = undefined) =>
  asText(
    surviveReport(
      survive({ cluster: stored(cluster), each: 'node', changes: applied(changes), fixes: false, ...more }),
    ),
    PLAIN_TERMINAL,
    view,
  )

test('the nodes are ranked, and what breaks is told by workload and cause', () => {
  const cluster = [nodes(3), running('Pod', 'solo', ['n3']), running('Deployment', 'web', ['n2'])]
  expect(textOf(cluster)).toMatchInlineSnapshot(`
    "1 of 3 nodes cannot be lost: n3.

    What breaks
      pod default/solo  it has no owner to replace it

    Trials
      1 node  n3  not survived: pod default/solo down for good
      1 node  n2  survived: deployment default/web down for 6m
      1 node  n1  survived: no workload is hit

    pod default/solo: down for good without n3
      The pod was evicted from n3 (tolerates node.kubernetes.io/unreachable:NoExecute for only 5m), and has no owner to
      replace it.

    Down (no pod serving): 2 workloads
      WORKLOAD                DOWN      WITHOUT  VERDICT
      pod default/solo        for good  n3       finding
      deployment default/web  for 6m    n2       no finding

    Notes
      - The dump lacks 1 owner, inferred from its pods: ReplicaSet default/web-abc.
    "
  `)
})

test('a cluster that survives says so first', () => {
  expect(textOf([nodes(3), running('Deployment', 'web', ['n1', 'n2'])])).toMatch(/^Any one of 3 nodes can be lost\.\n/)
})

test('a change that fails with nothing lost is a finding, not old trouble', () => {
  const text = textOf(nodes(2), [pod('big', { cpu: 9 })])
  expect(text).toMatch(/^Even with nothing lost, default\/big will not run as asked\.\n/)
  expect(text).not.toContain('Already in trouble')
})

test('the verdict does not call safe what stowage cannot place', () => {
  const text = textOf(nodes(2), [pod('odd', { schedulerName: 'other' })])
  expect(text).toMatch(/^Cannot tell whether default\/odd will run\. Scheduler other is not modelled/)
})

test('trials that end alike are one row', () => {
  const cluster = [
    nodes(6),
    running('Deployment', 'web', ['n1', 'n2', 'n3']),
    running('Deployment', 'api', ['n4', 'n5']),
    budget('api', { minAvailable: 2 }),
  ]
  const text = textOf(cluster)
  expect(text).toMatch(/2 nodes +n4, n5 +survived: deployment default\/api below budget for 6m\n/)
  expect(text).toMatch(/3 nodes +n1, n2, n3 +survived: pods move, degraded for 6m\n/)
  expect(text).toMatch(/1 node +n6 +survived: no workload is hit\n/)
})

const lonely = (count) => Array.from({ length: count }, (_, index) => `lonely-service-${index}-x`)
const withOutages = (count) => [
  nodes(20),
  running('Deployment', 'zebra', ['n1', 'n1'], { cpu: 0 }),
  ...lonely(count).map((name, index) => running('Deployment', name, [`n${(index % 20) + 1}`], { cpu: 0 })),
]

test.each([20, 100])('all of %i outages are named on two screens, findings first', (count) => {
  const text = textOf(withOutages(count))
  const down = text.slice(text.indexOf('\nDown'))
  expect(text.trimEnd().split('\n').length).toBeLessThanOrEqual(48)
  expect(lonely(count).filter((name) => !down.includes(name))).toEqual([])
  expect(down.match(/zebra|lonely/)[0]).toBe('zebra')
})

test('outages that two screens cannot hold are counted, and -o wide names them all', () => {
  const [text, wide] = [undefined, WHOLE].map((view) => textOf(withOutages(300), [], {}, view))
  expect(text.trimEnd().split('\n').length).toBeLessThanOrEqual(48)
  expect(text).toContain('301 workloads. Too many to name here: -o wide lists all')
  expect(
    text.slice(text.indexOf('\nDown'), text.indexOf('more deployments')).match(/lonely-/g).length +
      Number(text.match(/(\d+) more deployments/)[1]),
  ).toBe(300)
  expect(lonely(300).filter((name) => !wide.includes(name))).toEqual([])
})

test('a narrowed all-clear says first what it leaves out', () => {
  const cluster = [nodes(3), running('Pod', 'solo', ['n3']), running('Deployment', 'web', ['n1', 'n2'])]
  expect(textOf(cluster, [], { selector: 'app=web' })).toMatch(
    /^Any one of 3 nodes can be lost\. Only 1 workload is judged \(-l app=web\); 1 other would have a finding\.\n/,
  )
  expect(textOf(cluster, [], { ignore: ['po/solo'] })).toMatch(/^Any one .* Ignored: default\/solo\.\n.*\(ignored\)/s)
})

test('the fix for the weakest workload follows its cause', () => {
  const answer = survive({ cluster: stored([nodes(2), running('Pod', 'solo', ['n1'])]), each: 'node', fixes: false })
  answer.result.weakest[0].noFix = 'Nothing helps.'
  expect(asText(surviveReport(answer))).toMatch(/replace it\.\n +Nothing helps\./)
})

test('a long patch gives way to the names of the workloads that go down', () => {
  const answer = survive({ cluster: stored(withOutages(100)), each: 'node', fixes: false })
  const patch = { kind: 'Deployment', name: 'zebra', diff: Array.from({ length: 12 }, () => '+ patched') }
  const fix = { summary: 'spread it', tried: 'it recovers', patches: [patch], actions: [], givesUp: [] }
  answer.result.weakest[0].fixes = [fix, fix]
  const [text, wide] = [undefined, WHOLE].map((view) => asText(surviveReport(answer), PLAIN_TERMINAL, view))
  expect(text.trimEnd().split('\n').length).toBeLessThanOrEqual(48)
  expect(text).toMatch(/spread it\n +-o wide has the patch and 1 alternative\./)
  expect(lonely(100).filter((name) => !text.includes(name))).toEqual([])
  expect(wide).toContain('+ patched')
})

test.each([
  [{ selector: 'app=web' }, '1 of 3 nodes cannot be drained: n1.', 'left out', 'not survived:'],
  [{ ignore: ['deploy/lock'] }, '2 of 3 nodes can be drained.', 'ignored', 'no finding, but'],
])('under %j the headline and the row tell of a drain that hangs', (scope, opening, remark, row) => {
  const lock = [running('Deployment', 'lock', ['n1']), budget('lock', { minAvailable: 1 })]
  const text = textOf([nodes(3), ...lock, running('Deployment', 'web', ['n2', 'n3'])], [], { by: 'drain', ...scope })
  expect(text).toContain(`${opening} The drain of n1 hangs on default/lock (${remark}).`)
  expect(text).toContain(`${row} the drain hangs on default/lock (${remark})`)
})

test('the loss of a zone leads with the cause that the live nodes share, and lists the dead ones last', () => {
  const zones = ['a', 'b', 'c'].map((zone) => node(zone, { zone }))
  const cluster = [zones, node('a2', { cpu: '100m' }), running('Deployment', 'web', ['a', 'b', 'c'], spread('web'))]
  const text = textOf(cluster, [], { each: 'zone' })
  expect(text).toContain('no other node fits: spread by topology.kubernetes.io/zone would pass maxSkew 1')
  expect(text).toMatch(/fits none of 4 nodes\.\n.*spread by/)
})
