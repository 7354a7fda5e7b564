import { expect, it } from 'vitest'
import { survive } from '../../test/fixtures/engine.js'
import { apart, budget, node, running, stored } from '../../test/fixtures/running.js'

const NODES = ['a', 'b', 'c', 'd'].map((name) => node(name))
const web = (on, spec) => running('Deployment', 'web', on, spec)
const ask = (objects, more) =>
  survive({ cluster: stored([NODES, ...objects]), each: 'node', fixes: false, ...more }).result
const withoutA = (result) => result.trials.find(({ target }) => target === 'a')

it.each([
  ['a lone replica', 'fail', [web(['a'])], ['down', 360, 360], true],
  ['a lone replica', 'drain', [web(['a'])], ['down', 10, 10], true],
  ['two replicas on one node', 'fail', [web(['a', 'a'])], ['down', 360, 360], false],
  ['a lone StatefulSet pod', 'fail', [running('StatefulSet', 'db', ['a'])], ['down', null, null], false],
  ['a bare pod', 'drain', [running('Pod', 'solo', ['a'])], ['down', null, null], false],
  ['one of two replicas', 'fail', [web(['a', 'b'])], ['degraded', 360, 360], true],
  ['a replica with no other node', 'fail', [web(['a', 'b', 'c', 'd'], apart('web'))], ['degraded', null, null], false],
  [
    'a replica that its budget spares',
    'fail',
    [web(['a', 'b']), budget('web', { minAvailable: 1 })],
    ['degraded', 360, 360],
    true,
  ],
  [
    'more than the budget spares',
    'fail',
    [web(['a', 'a', 'b']), budget('web', { maxUnavailable: 1 })],
    ['below-budget', 360, 360],
    true,
  ],
  [
    'more than the budget spares',
    'drain',
    [web(['a', 'a', 'b']), budget('web', { maxUnavailable: 1 })],
    ['degraded', 20, 20],
    true,
  ],
  [
    'a budget that was never met',
    'fail',
    [web(['a', 'b']), budget('web', { minAvailable: 5 })],
    ['below-budget', 360, 360],
    true,
  ],
  [
    'a budget that is not met again',
    'fail',
    [running('StatefulSet', 'db', ['a', 'b']), budget('db', { minAvailable: 2 })],
    ['below-budget', null, null],
    false,
  ],
  [
    'a budget that is met before all pods are back',
    'fail',
    [
      web(['a', 'a', 'b', 'c'], { cpu: 2 }),
      running('Pod', 'big', ['d'], { cpu: 4 }),
      running('Pod', 'half', ['c'], { cpu: 2 }),
      budget('web', { minAvailable: 3 }),
    ],
    ['below-budget', 360, null],
    false,
  ],
  [
    'a batch pod, which backs off and starts again',
    'drain',
    [running('Job', 'crunch', ['a'])],
    ['moved', 20, 20],
    true,
  ],
])('%s, lost by %s', (_, by, objects, [state, seconds, shortFor], survived) => {
  const trial = withoutA(ask(objects, { by }))
  expect(trial).toMatchObject({ survived, impacts: [{ state, seconds, shortFor }] })
  expect(trial.impacts[0].finding).toBe(survived ? undefined : true)
})

it('does not count the pods that a workload lacked before', () => {
  const pinned = { nodeSelector: { 'kubernetes.io/hostname': 'b' }, cpu: 3 }
  const result = ask([web(['a', 'b'], { cpu: 1 }), running('Deployment', 'full', ['b', undefined], pinned)])
  expect(withoutA(result).impacts).toEqual([
    { state: 'degraded', seconds: 360, shortFor: 360, workloads: ['Deployment default/web'] },
  ])
})

it('lists equal impacts once, findings first, and no daemon', () => {
  const objects = [
    running('Deployment', 'one', ['a']),
    running('Deployment', 'other', ['a']),
    running('StatefulSet', 'db', ['a', 'b']),
    running('DaemonSet', 'logs', ['a', 'b', 'c', 'd'], { cpu: 0 }),
  ]
  expect(withoutA(ask(objects)).impacts.map(({ state, workloads }) => [state, workloads])).toEqual([
    ['degraded', ['StatefulSet default/db']],
    ['down', ['Deployment default/one', 'Deployment default/other']],
  ])
})

it('makes a finding of a budget only under --fail-on budget', () => {
  const objects = [web(['a', 'b']), budget('web', { minAvailable: 2 })]
  expect(ask(objects).ok).toBe(true)
  expect(ask(objects, { policy: { failOn: ['budget'] } }).weakest).toMatchObject([
    { cause: 'it falls below its budget', finding: true, worst: { state: 'below-budget', seconds: 360 } },
  ])
})

it('ranks every workload that goes down, apart from the findings', () => {
  const { weakest, withoutFinding } = ask([
    running('Deployment', 'alone', ['a']),
    running('StatefulSet', 'db', ['b', 'c']),
  ])
  expect(weakest).toMatchObject([{ workload: 'StatefulSet default/db', finding: true, targets: ['b', 'c'], fixes: [] }])
  expect(withoutFinding).toMatchObject([
    { workload: 'Deployment default/alone', finding: false, targets: ['a'], worst: { state: 'down' }, fixes: [] },
  ])
})

it('gives the weakest workloads their causes, however many trials fail before theirs', () => {
  const names = Array.from({ length: 700 }, (_, index) => `n${String(index).padStart(3, '0')}`)
  const pinnedTo = (labels) => ({ nodeSelector: labels, cpu: 3 })
  const cluster = stored([
    names.map((name, index) => node(name, { labels: index >= 698 ? { last: 'yes' } : {} })),
    ...names
      .slice(0, 600)
      .map((name) => running('Deployment', name, [name], pinnedTo({ 'kubernetes.io/hostname': name }))),
    running('Deployment', 'weakest', names.slice(698), pinnedTo({ last: 'yes' })),
  ])
  const { weakest, trials, notes } = survive({ cluster, each: 'node', fixes: false }).result
  const hasCauses = ({ targets }) =>
    trials.some(({ target, workloads }) => targets.includes(target) && workloads[0].problems[0].causes)
  expect(weakest[0].workload).toBe('Deployment default/weakest')
  expect(weakest.slice(0, 10).every(hasCauses)).toBe(true)
  expect(weakest.every(hasCauses)).toBe(false)
  expect(notes.map(({ code }) => code)).toContain('causes-left-out')
}, 120_000)
