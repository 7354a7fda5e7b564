import { expect, test } from 'vitest'
import { DEFAULT_CLASS, DISK, herd, podsOf, rowsOf, simpleHerd, template } from '../../test/fixtures/declared.js'
import { doubtCodes, nodes, object, planned, podSpec } from '../../test/fixtures/objects.js'
import { fit as countFits } from '../index.js'

const cluster = [...nodes(3), DEFAULT_CLASS]
const cow = template()

test.each([
  ['a template and a count', { replicas: 2, template: cow }, 2],
  ['a template alone', { run: { podTemplate: cow } }, 1],
  ['a count further out', { size: 3, barn: { stall: { pod: cow } } }, 3],
  ['a count with a name of its own', { numCows: 4, maxReplicas: 9, cowSpec: podSpec() }, 4],
  ['a bare pod spec', { count: 2, ...podSpec() }, 2],
  ['claims', { replicas: 2, template: cow, volumeClaimTemplates: [DISK] }, 2],
  [
    'a list',
    {
      pens: [
        { name: 'a', replicas: 1, template: cow },
        { name: 'b', replicas: 2, template: cow },
      ],
    },
    3,
  ],
  ['a list of which one item has no count', { pens: [{ template: cow }, { replicas: 2, template: cow }] }, 3],
  ['a list of which one item has no template', { pens: [{ replicas: 2, template: cow }, { note: 'empty' }] }, 2],
  ['two roles', { Bull: { template: cow }, Cow_Shed: { replicas: 2, template: cow } }, 3],
  ['roles of one name', { a: { main: { template: cow } }, b: { main: { template: cow } } }, 2],
  ['single fields', { instances: 2, resources: { requests: { cpu: 1 } }, nodeSelector: { pool: 'general' } }, 2],
])('an undeclared kind with %s cannot be told, until its guessed declaration is given', (_, spec, count) => {
  const unknown = planned(cluster, herd(spec))
  expect([unknown.ok, rowsOf(unknown), doubtCodes(unknown)]).toEqual([false, ['Herd 0/0 unknown'], ['custom-resource']])
  const settled = planned(cluster, herd(spec), { kinds: unknown.doubts[0].declaration.kinds })
  expect([settled.ok, rowsOf(settled)]).toEqual([true, [`Herd ${count}/${count} ok`]])
})

test.each([
  ['lists in a list', { farms: [{ pens: [{ template: cow }] }] }],
  ['a key that no path can have', { 'a.b': { template: cow } }],
])('with %s it has a row, but no declaration', (_, spec) => {
  const result = planned(cluster, herd(spec))
  expect([rowsOf(result), result.doubts[0].declaration]).toEqual([['Herd 0/0 unknown'], undefined])
})

test.each([
  [{ template: cow }, true],
  [{ replicas: 1, template: cow }, false],
])('the doubt says if it has found no count: %#', (spec, says) => {
  expect(planned(cluster, herd(spec)).doubts[0].message.includes('no field was found')).toBe(says)
})

test('fit asks for its declaration', () => {
  const counting = () => countFits({ cluster, changes: [herd({ template: cow })] })
  expect(counting).toThrow('declare its kind with --kinds')
})

test('its row has the pods that it runs already', () => {
  const owner = simpleHerd(2)
  expect(rowsOf(planned([...cluster, owner, ...podsOf(owner, cow, ['n1', 'n2'])], simpleHerd(3)))).toEqual([
    'Herd 2/2 unknown',
  ])
})

test.each([
  ['a policy', object('kyverno.io/v1', 'Policy', 'a', { spec: { pattern: cow } })],
  ['the values of a chart', object('helm.toolkit.fluxcd.io/v2', 'HelmRelease', 'a', { spec: { values: cow } })],
  ['a resource without pods', herd({ colour: 'brown' })],
])('%s gets no row', (_, applied) => {
  expect(planned(cluster, applied).workloads).toEqual([])
})
