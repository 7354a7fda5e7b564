import fc from 'fast-check'
import { expect, test } from 'vitest'
import { patched } from '../../../test/fixtures/patches.js'
import { jsonPatch, yamlDiff } from './differences.js'
import { append, applyEdits, remove, set, withoutRemoved } from './edits.js'

const patchOf = (written, ...edits) => jsonPatch(written, applyEdits(written, edits))

test('an absent or null parent is added with its child', () => {
  const edits = [append(['spec', 'tolerations'], 'a'), set(['spec', 'strategy', 'type'], 'b')]
  expect(patchOf({ spec: { tolerations: null } }, ...edits)).toEqual([
    { op: 'add', path: '/spec/tolerations', value: ['a'] },
    { op: 'add', path: '/spec/strategy', value: { type: 'b' } },
  ])
})

test('a slash or tilde in a key is escaped', () => {
  expect(patchOf({ labels: { 'a/b~c': 'x' } }, set(['labels', 'a/b~c'], 'y'))).toEqual([
    { op: 'replace', path: '/labels/a~1b~0c', value: 'y' },
  ])
})

test('a rule goes with its last entry, and resources stay', () => {
  const written = { affinity: { podAffinity: { requiredTerms: ['a'] } }, resources: { limits: { gpu: 1 } } }
  const edits = [remove(['affinity', 'podAffinity', 'requiredTerms', 0]), remove(['resources', 'limits', 'gpu'])]
  expect(withoutRemoved(applyEdits(written, edits))).toEqual({ resources: {} })
})

test('the diff names the list item that changes, and quotes what YAML would misread', () => {
  const written = { containers: [{ name: 'a' }, { name: 'b', image: 'kept', flag: 'no' }, { flag: 1 }] }
  const after = applyEdits(written, [set(['containers', 1, 'flag'], 'yes'), remove(['containers', 2, 'flag'])])
  expect(yamlDiff(written, after)).toEqual([
    ' containers:',
    '   - name: b',
    '-    flag: "no"',
    '+    flag: "yes"',
    '   - # item 3',
    '-    flag: 1',
  ])
})

test('the patch turns the written object into the edited one, whatever the edits', () => {
  const written = { list: [{ a: 1 }, null, { a: 2, inner: [1, 2, 3] }, { a: 3 }], none: null, map: { 'x/y': 1 } }
  const edits = fc.constantFrom(
    ...[0, 2, 3].flatMap((at) => [remove(['list', at]), set(['list', at, 'a'], 9), append(['list', at, 'inner'], 9)]),
    ...[0, 2].map((at) => remove(['list', 2, 'inner', at])),
    append(['list'], { a: 4 }),
    set(['none', 'deep', 'er'], 1),
    remove(['none', 'deep']),
    remove(['map', 'x/y']),
  )
  const holds = (some) => {
    const after = applyEdits(written, some)
    expect(patched(written, jsonPatch(written, after))).toEqual(withoutRemoved(after))
  }
  fc.assert(fc.property(fc.array(edits), holds), { seed: 1, numRuns: 300 })
})
