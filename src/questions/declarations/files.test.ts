import { readFileSync } from 'node:fs'
import { Ajv } from 'ajv'
import { dump, load } from 'js-yaml'
import { expect, test } from 'vitest'
import { herdKind, SIMPLE_SET } from '../../../test/fixtures/declared.js'
import { scratchFile } from '../../../test/scratch.js'
import { readKindsFiles } from '../../input/kinds-files.js'
import { isDeclared, kindsFileOf } from '../../kube/declared-kind.js'
import { REGISTRY } from '../../registry.js'

const read = (...texts) =>
  readKindsFiles(
    texts.map((text) => scratchFile(text, 'kinds.yaml')),
    REGISTRY,
  )
const fileOf = (...kinds) => dump({ version: 1, kinds }, { skipInvalid: true, noRefs: true })
const withSet = (set) => fileOf(herdKind([{ ...SIMPLE_SET, ...set }]))
const through = (kind, more) => withSet({ lostPods: undefined, through: { kind }, ...more })

test.each([
  [withSet({ lostPods: undefined, lostpods: 'never' }), 8, 'lostpods', 'unknown field; did you mean "lostPods"?'],
  [withSet({ count: { path: 'spec.size', defualt: 1 } }), 9, 'count.defualt', 'did you mean "default"?'],
  [withSet({ fields: { toleration: 'spec.t' } }), 10, 'fields.toleration', 'did you mean "tolerations"?'],
  [
    withSet({ defaults: { spec: { nodeselector: {} } } }),
    11,
    'defaults.spec.nodeselector',
    'did you mean "nodeSelector"?',
  ],
  [withSet({ lostPods: 'somewhere' }), 8, 'lostPods', 'expected one of anywhere, same-name, same-node, never'],
  [withSet({ lostPods: undefined }), 6, '', 'expected lostPods'],
  [withSet({ template: undefined }), 6, '', 'expected template, podSpec, fields or defaults'],
  [withSet({ count: undefined }), 6, 'count', 'found nothing'],
  [withSet({ count: -1 }), 7, 'count', 'expected a whole number from 0'],
  [withSet({ template: 'spec.pens[0].cow' }), 6, 'template', 'expected a path'],
  [withSet({ template: 'item.cow' }), 6, 'template', 'only a set with list or map has an item'],
  [withSet({ count: 'metadata.annotations.size' }), 7, 'count', 'cannot lead into metadata'],
  [withSet({ count: 'spec.constructor' }), 7, 'count', 'cannot lead into constructor'],
  [withSet({ count: 'spec.cow' }), 7, 'count', 'also suit template: spec.cow'],
  [withSet({ template: 'spec.size.cow' }), 6, 'template', 'also suit count: spec.size'],
  [withSet({ list: 'spec.a', map: 'spec.b' }), 10, 'map', 'cannot be used with list'],
  [withSet({ podName: '$(name)-$(idx)' }), 9, 'podName', 'there is no $(idx) here'],
  [withSet({ podName: '$(name)' }), 9, 'podName', 'needs $(index)'],
  [withSet({ after: ['bull'] }), 10, 'after[0]', 'no set before this one is called bull'],
  [withSet({ through: { kind: 'Job' } }), 8, 'lostPods', 'cannot be used with through'],
  [through('Deployment', { claimTemplates: 'spec.disks' }), 10, 'claimTemplates', 'cannot be used with a Deployment'],
  [through('StatefulSet', { update: { maxSurge: 1 } }), 11, 'update.maxSurge', 'has no maxSurge'],
])('a fault in a pod set has its line and field (%#)', async (text, line, field, problem) => {
  await expect(read(text)).rejects.toMatchObject({
    file: expect.stringContaining('kinds.yaml'),
    line,
    field: `kinds[0].podSets[0]${field && '.'}${field}`,
    problem: expect.stringContaining(problem),
  })
})

test.each([
  ['version: 2\nnovelty: 1\n', /:1: version: expected 1, the only version/],
  ['kinds: []\n', /version: expected 1/],
  ['version: 1\nkinds: []\n', /:2: kinds: expected at least one kind/],
  ['version: 1\nversion: 1\n', /:2: this field comes twice/],
  ['apiVersion: v1\nkind: Pod\nmetadata: {name: a}\n', /objects to apply go after -f/],
  [fileOf(herdKind([SIMPLE_SET, SIMPLE_SET])), /podSets\[0\]: expected a name/],
  [fileOf(herdKind(), herdKind()), /:10: kinds\[1\].kind: Herd of dairy.example.org is declared twice: also in \S+:3/],
  [
    fileOf(herdKind(undefined, { apiVersion: 'apps/v1', kind: 'Deployment' })),
    /:3: kinds\[0\].apiVersion: expected a custom/,
  ],
  [fileOf(herdKind(undefined, { apiVersion: 'node.k8s.io/v1', kind: 'RuntimeClass' })), /is Kubernetes' own/],
])('refuses %j', async (text, message) => {
  await expect(read(text)).rejects.toThrow(message)
})

test('two files cannot declare one kind, even in other versions', async () => {
  const later = herdKind(undefined, { apiVersion: 'dairy.example.org/v2' })
  await expect(read(fileOf(herdKind()), fileOf(later))).rejects.toThrow('is declared twice')
})

test('a declaration keeps no env value of its defaults', async () => {
  const { declared } = await read(
    withSet({ defaults: { spec: { containers: [{ env: [{ name: 'A', value: 'hunter2' }] }] } } }),
  )
  expect(JSON.stringify(declared[0].declaration)).toMatch(/"containers":\[\{"env":\[\{\}\]/)
})

test('the shipped declarations would pass as a file', async () => {
  const shipped = REGISTRY.kinds.filter(isDeclared)
  const { declared } = await read(dump(kindsFileOf(shipped), { noRefs: true }))
  expect(shipped).not.toEqual([])
  expect(declared.map(({ declaration }) => declaration)).toEqual(shipped.map(({ declaration }) => declaration))
})

test.each([
  [fileOf(...REGISTRY.kinds.filter(isDeclared).map(({ declaration }) => declaration)), true],
  [withSet({ count: ['spec.size', { path: 'spec.hosts', default: 1 }] }), true],
  [withSet({ lostpods: 'never' }), false],
  [withSet({ template: 'spec.pens[0]' }), false],
])('the JSON Schema agrees with the reader (%#)', (text, isValid) => {
  const schema = JSON.parse(readFileSync('schemas/kinds.json', 'utf8'))
  expect(new Ajv({ allowUnionTypes: true }).validate(schema, load(text))).toBe(isValid)
})
