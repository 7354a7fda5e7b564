import { describe, expect, test } from 'vitest'
import {
  DEFAULT_CLASS,
  DISK,
  declaring,
  herd,
  herdKind,
  podNames,
  podsOf,
  rowsOf,
  runningHerd,
  SIMPLE_SET,
  simpleHerd,
  template,
} from '../../../test/fixtures/declared.js'
import {
  budget,
  container,
  doubtCodes,
  findingCodes,
  node,
  nodes,
  nodesOf,
  noteCodes,
  planned,
  podSpec,
  settled,
  simulated,
  timeline,
} from '../../../test/fixtures/objects.js'
import { check, fit as countFits, plan } from '../../index.js'

const cow = template()
const withSets = (...podSets) => ({ kinds: [herdKind(podSets.map((set) => ({ ...SIMPLE_SET, ...set })))] })
const ofItem = { template: 'item.cow', count: 'item.size' }

test.each([
  ['a count', [{}], { size: 2, cow }, ['herd-1', 'herd-2']],
  ['paths that start with a dot', [{ template: '.spec.cow', count: '.spec.size' }], { size: 1, cow }, ['herd-1']],
  ['a fixed count', [{ count: 1 }], { cow }, ['herd-1']],
  ['a default', [{ count: { path: 'spec.size', default: 2 } }], { cow }, ['herd-1', 'herd-2']],
  ['a zero in place of a default', [{ count: { path: 'spec.size', default: 2 } }], { size: 0, cow }, []],
  ['a product', [{ count: ['spec.size', 2] }], { size: 2, cow }, ['herd-1', 'herd-2', 'herd-3', 'herd-4']],
  ['a count inside the template', [{ count: 'spec.cow.size' }], { cow: { ...cow, size: 1 } }, ['herd-1']],
  ['a bare pod spec', [{ template: undefined, podSpec: 'spec' }], { size: 1, ...podSpec() }, ['herd-1']],
  [
    'names of their own',
    [{ lostPods: 'same-name', podName: '$(name)-cow$(index)', firstIndex: 1 }],
    { size: 2, cow },
    ['herd-cow1', 'herd-cow2'],
  ],
  [
    'a list',
    [{ ...ofItem, list: 'spec.pens', nameFrom: 'item.name' }],
    {
      pens: [
        { name: 'a', size: 1, cow },
        { size: 1, cow },
      ],
    },
    ['herd-1-1', 'herd-a-1'],
  ],
  [
    'items of one name',
    [{ ...ofItem, list: 'spec.pens', nameFrom: 'item.name' }],
    { pens: Array(2).fill({ name: 'a', size: 1, cow }) },
    ['herd-a-1', 'herd-a-1-1'],
  ],
  ['a map', [{ ...ofItem, map: 'spec.pens' }], { pens: { North: { size: 1, cow } } }, ['herd-north-1']],
  [
    'an absent optional set',
    [{ name: 'cow' }, { name: 'bull', template: 'spec.bull', optional: true }],
    { size: 1, cow },
    ['herd-cow-1'],
  ],
  [
    'a StatefulSet',
    [{ lostPods: undefined, through: { kind: 'StatefulSet', name: 'barn-$(name)' } }],
    { size: 1, cow },
    ['barn-herd-0'],
  ],
])('pods come from %s', (_, sets, spec, names) => {
  const result = planned(nodes(2), herd(spec), withSets(...sets))
  expect(podNames(result).sort()).toEqual(names)
  expect([result.ok, rowsOf(result)]).toEqual([true, [`Herd ${names.length}/${names.length} ok`]])
})

test.each(['Deployment', 'StatefulSet', 'Job'])('the pods of a %s that it makes count as its own', (kind) => {
  const options = declaring({
    lostPods: undefined,
    through: { kind },
    ordered: kind === 'StatefulSet' ? false : undefined,
  })
  const result = planned(nodes(1), herd({ size: 5, cow: { spec: podSpec() } }), options)
  expect(rowsOf(result)).toEqual(['Herd 4/5 short'])
})

test('single fields lie over the default template', () => {
  const fields = { nodeSelector: 'spec.where', resources: 'spec.appetite' }
  const defaults = { spec: { containers: [{ name: 'cow', resources: { requests: { cpu: 3 } } }] } }
  const ask = (spec) =>
    nodesOf(
      planned(
        [node('n1'), node('n2', { labels: { grass: 'yes' } })],
        herd({ size: 2, ...spec }),
        declaring({ template: undefined, fields, defaults }),
      ),
    )
  expect(ask({})).toEqual(['n1', 'n2'])
  expect(ask({ where: { grass: 'yes' } })).toEqual(['n2', null])
  expect(ask({ where: { grass: 'yes' }, appetite: { requests: { cpu: 2 } } })).toEqual(['n2', 'n2'])
})

test('each pod gets its own claims', () => {
  const options = declaring({ claimTemplates: 'spec.disks', lostPods: 'same-name' })
  const applied = herd({ size: 2, cow, disks: [DISK] })
  expect(planned([...nodes(1), DEFAULT_CLASS], applied, options).ok).toBe(true)
  expect(rowsOf(planned(nodes(1), applied, options))).toEqual(['Herd 0/2 short'])
})

test('a set waits for the one that it comes after', () => {
  const result = planned(nodes(1), simpleHerd(1), withSets({ name: 'bull' }, { name: 'cow', after: ['bull'] }))
  expect(timeline(result, 'Scheduled')).toEqual(['0 Scheduled herd-bull-1 n1', '10 Scheduled herd-cow-1 n1'])
})

test('labels tell which set a stored pod belongs to', () => {
  const options = withSets(...['a', 'b'].map((name) => ({ name, count: `spec.${name}`, labels: { pen: '$(set)' } })))
  const owner = herd({ a: 1, b: 1, cow })
  const pods = ['b', 'a'].flatMap((pen, at) => podsOf(owner, template({}, { app: 'herd', pen }), ['n1'], `x${at}`))
  const result = planned([...nodes(1), owner, ...pods], herd({ a: 1, b: 0, cow }), options)
  expect(timeline(result, 'Deleted')).toEqual(['0 Deleted x0-0 n1'])
})

describe('a stored object', () => {
  const cluster = [...nodes(3), ...runningHerd(['n1', 'n2'])]

  test('is left alone, and so when it is applied again', () => {
    expect(settled(cluster, declaring()).events).toEqual([])
    expect(planned(cluster, simpleHerd(2), declaring()).workloads).toMatchObject([{ change: 'unchanged' }])
  })

  test.each([
    ['anywhere', ['herd-2'], 'Herd 2/2 ok'],
    ['same-name', ['herd-0'], 'Herd 2/2 ok'],
    ['same-node', [], 'Herd 1/1 ok'],
    ['never', [], 'Herd 1/2 short'],
  ])('gets a drained pod back %s', (lostPods, names, row) => {
    const result = simulated(cluster, { drain: { node: 'n1' } }, declaring({ lostPods }))
    expect([podNames(result), rowsOf(result)]).toEqual([names, [row]])
  })

  test.each([
    [undefined, 'complete'],
    [{ maxSurge: 1, maxUnavailable: 0 }, 'stalled'],
    [{ maxSurge: 1, maxUnavailable: { path: 'spec.spare', default: '50%' } }, 'complete'],
    ['on-delete', null],
  ])('on full nodes with the update %j rolls out: %s', (update, rollout) => {
    const full = [...nodes(2), ...runningHerd(['n1', 'n2'], { cpu: 4 })]
    const result = planned(full, simpleHerd(2, { cpu: 4, image: 'app:2' }), declaring({ update }))
    expect(result.workloads[0].rollout).toBe(rollout)
  })

  test('is scaled by its short name, and its budget reads its scale', () => {
    const options = declaring({}, { scale: 'spec.size', shortNames: ['hd'] })
    expect(rowsOf(plan({ cluster, scale: [{ kind: 'hd', name: 'herd', replicas: 3 }], ...options }))).toEqual([
      'Herd 3/3 ok',
    ])
    const drain = (kinds) =>
      simulated([...cluster, budget('herd', { maxUnavailable: 1 })], { drain: { node: 'n1' } }, kinds).blocked
    expect([drain(options), drain(declaring())]).toEqual([[], ['default/herd-0']])
  })

  test('loses its pods when it is suspended', () => {
    const result = planned(cluster, herd({ size: 2, cow, asleep: true }), declaring({}, { suspend: 'spec.asleep' }))
    expect([rowsOf(result), noteCodes(result)]).toEqual([['Herd 0/0 ok'], ['suspended']])
  })

  test.each([
    [{ path: 'status.phase', values: ['Done'] }, { phase: 'Done' }, 0],
    [{ path: 'status.phase', values: ['Done'] }, { phase: 'Busy' }, 2],
    [{ conditions: ['Done'] }, { conditions: [{ type: 'Done', status: 'True' }] }, 0],
    [{ conditions: ['Done'] }, { conditions: [{ type: 'Done', status: 'False' }] }, 2],
  ])('that finishes by %j, with the status %j, makes %i pods', (finished, status, count) => {
    const result = planned([...nodes(1), { ...simpleHerd(2), status }], simpleHerd(2), declaring({}, { finished }))
    expect(result.workloads[0].placed).toBe(count)
  })

  test('keeps its pods if the count is not found', () => {
    expect(settled(cluster, declaring({ count: 'spec.heads' })).events).toEqual([])
  })

  test('counts as undeclared if it does not fit', () => {
    const result = simulated(
      cluster,
      { drain: { node: 'n1' } },
      declaring({ count: 'spec.cow.metadata.labels2', template: 'spec.size' }),
    )
    expect(doubtCodes(result)).toEqual(['unknown-controller'])
    expect(result.notes[0].message).toContain(
      'spec.size: expected a map, found a number (declared in options, kinds[0].podSets[0].template)',
    )
  })
})

describe('is never all is well', () => {
  test.each([
    ['no template', [{ template: 'spec.calf' }], 'nothing at spec.calf'],
    ['a path that stops short', [{ template: 'spec.cow.spec' }], 'no pod template at spec.cow.spec'],
    ['no count', [{ count: 'spec.heads' }], 'nothing at spec.heads'],
    ['no list', [{ ...ofItem, list: 'spec.pens' }], 'nothing at spec.pens'],
    [
      'none of the fields',
      [{ template: undefined, fields: { resources: 'spec.appetite' } }],
      'nothing at spec.appetite',
    ],
    ['containers that nothing reads', [{ template: 'spec.calf', defaults: {} }], 'containers at spec.cow.spec'],
  ])('with %s', (_, sets, message) => {
    const options = withSets(...sets)
    const result = planned(nodes(1), simpleHerd(1), options)
    expect([result.ok, result.workloads[0].verdict]).toEqual([false, 'unknown'])
    for (const { doubts } of [result, check({ changes: [simpleHerd(1)], ...options })])
      expect(doubts).toMatchObject([{ code: 'custom-resource', message: expect.stringContaining(message) }])
  })

  test('with a negative count', () => {
    const { doubts } = planned(nodes(1), simpleHerd(-2), declaring())
    expect(doubts).toMatchObject([{ message: expect.stringContaining('a negative count at spec.size') }])
  })

  test('with none of its optional sets', () => {
    expect(doubtCodes(planned(nodes(1), herd({}), declaring({ optional: true })))).toEqual(['custom-resource'])
  })
})

test('a path that leads to another type is an error that names the declaration, and not the value', () => {
  expect(() => planned(nodes(1), herd({ size: 'hunter2', cow }), declaring())).toThrow(
    'changes[0]: spec.size: expected a whole number, found a string (declared in options, kinds[0].podSets[0].count)',
  )
})

test('check, fit and fixes work at its own paths', () => {
  const misspelt = simpleHerd(1, { tolerations: [{ key: 'a', operator: 'exists' }] })
  expect(check({ changes: [misspelt], ...declaring() }).findings).toMatchObject([
    { field: 'spec.cow.spec.tolerations[0].operator' },
  ])
  expect(countFits({ cluster: nodes(2), changes: [simpleHerd(1)], ...declaring() }).fits).toBe(8)
  const tainted = [node('n1', { taints: [{ key: 'fence', effect: 'NoSchedule' }] })]
  const result = planned(tainted, simpleHerd(1), { ...declaring(), fixes: true })
  expect(findingCodes(result)).toEqual(['pending'])
  expect(result.workloads[0].fixes[0].patches).toMatchObject([
    { kind: 'Herd', patch: [{ path: '/spec/cow/spec/tolerations' }] },
  ])
})

test.each([
  ['a template', {}, (spec) => ({ cow: { spec } })],
  ['a pod spec', { template: undefined, podSpec: 'spec.cow' }, (cow) => ({ cow })],
  ['containers', { template: undefined, fields: { containers: 'spec.containers' } }, (spec) => spec],
])('no result has an env value of %s, or a field that is not read', (_, set, specWith) => {
  const version = (secret) =>
    herd({ size: 1, password: secret, ...specWith(container({ env: [{ name: 'A', value: secret }] })) })
  const result = planned([...nodes(1), version('hunter2')], version('hunter3'), declaring(set))
  expect(result.ok).toBe(true)
  expect(JSON.stringify(result)).not.toContain('hunter')
})

test("a declaration replaces an add-on's kind", () => {
  const names = { apiVersion: 'apps.kruise.io/v1alpha1', kind: 'CloneSet' }
  const result = planned(nodes(1), { ...simpleHerd(3), ...names }, declaring({}, names))
  expect(rowsOf(result)).toEqual(['CloneSet 3/3 ok'])
})
