import fc from 'fast-check'
import { expect, test } from 'vitest'
import { clusterObjects } from '../../bench/dump.js'
import { decodeApplied, decodeStored } from '../../test/fixtures/engine.js'
import { valueAt } from './shape-check.js'
import { InputError } from './source.js'

const source = { file: 'input', line: 7 }
const stored = (value) => decodeStored({ value, source })
const applied = (value, namespace) => decodeApplied({ value, source }, namespace)
const pod = (spec, metadata) => ({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'a', ...metadata }, spec })
const deployment = (template) => ({ ...pod({ template }), apiVersion: 'apps/v1', kind: 'Deployment' })
const objects = [...clusterObjects({ nodes: 1, pods: 4 })]

/** An entry with its document, which is otherwise a function. */
const whole = (value) => {
  const entry = stored(value)
  return { ...entry, document: entry.document?.() }
}

test('a stored object decodes to itself, also once its schema is compiled', () => {
  const resources = objects.map(whole)
  for (let round = 0; round < 600; round++) objects.forEach(stored)
  expect(objects.map(whole)).toEqual(resources)
  for (const { object } of resources) expect(stored(JSON.parse(JSON.stringify(object))).object).toEqual(object)
})

test('a stored object keeps only what scheduling reads, and an applied one all but env values', () => {
  const annotations = { 'kubernetes.io/config.mirror': 'x', other: 'y' }
  const written = pod(
    { containers: [{ name: 'c', command: ['run'], env: [{ name: 'A', value: 'b' }] }] },
    { annotations },
  )
  expect(stored(written).object).toEqual(
    pod({ containers: [{ name: 'c' }] }, { namespace: 'default', annotations: { 'kubernetes.io/config.mirror': '' } }),
  )
  const containers = [{ name: 'c', command: ['run'], env: [{ name: 'A', value: '(hidden)' }] }]
  expect(applied(written, 'shop').object).toEqual(pod({ containers }, { namespace: 'shop', annotations }))
})

test('null is an absent field', () => {
  const written = deployment({ metadata: null, spec: { affinity: null, containers: [{ env: null }] } })
  expect(whole(written)).toEqual(whole(deployment({ spec: { containers: [{}] } })))
})

test('a kind is told by its group too', () => {
  const job = (apiVersion) => stored({ ...pod({ template: {} }), apiVersion, kind: 'Job' })?.kind
  expect(['batch/v1', 'batch.volcano.sh/v1alpha1', 'example.com/v1'].map(job)).toEqual([
    'Job',
    'VolcanoJob',
    'example.com/Job',
  ])
})

test("a stored template's annotations leave no trace in it, and a change shows beside it", () => {
  const [before, after] = ['hunter2', 'hunter3'].map((token) =>
    stored(deployment({ metadata: { annotations: { token } } })),
  )
  expect(before.object).toEqual(stored(deployment({})).object)
  expect(before.digests).not.toEqual(after.digests)
})

test('a Secret keeps its keys and nothing of its values', () => {
  const secret = { ...pod(), kind: 'Secret', data: { a: 'hunter2' }, stringData: { b: 1234 } }
  for (const { object } of [stored(secret), applied(secret)]) expect(object.data).toEqual({ a: '', b: '' })
  expect(JSON.stringify(applied(secret))).not.toMatch(/hunter2|1234/)
})

test.each([
  [pod({ priority: '3' }), 'input:7: spec.priority: expected a whole number, found "3"'],
  [
    pod({ nodeSelector: { 'a/b': true } }),
    'spec.nodeSelector[a/b]: expected a string, found the boolean true (put it in quotes)',
  ],
  [pod({ tolerations: {} }), 'spec.tolerations: expected a list, found a map'],
  [pod({ overhead: { cpu: '1 core' } }), 'spec.overhead.cpu: expected a quantity'],
  [pod({}, { name: undefined }), 'metadata.name: expected a string, found nothing'],
  [{ ...pod({}), kind: 'pod' }, 'kind: expected Pod, found "pod"'],
  [{ kind: 'Pod' }, 'apiVersion: expected a string'],
])('says which field is wrong, and what was expected (%#)', (value, message) => {
  expect(() => stored(value)).toThrow(message)
  expect(() => applied(value)).toThrow(message)
})

function pathsIn(value, path = []) {
  const inner = typeof value === 'object' && value !== null ? Object.keys(value) : []
  return inner.flatMap((key) => [[...path, key], ...pathsIn(value[key], [...path, key])])
}

test('whatever stands in any field, decoding succeeds or gives an InputError', () => {
  const junk = fc.oneof(fc.constantFrom(null, [], {}, [null], [[]], '', 0, true), fc.jsonValue({ maxDepth: 2 }))
  fc.assert(
    fc.property(
      fc.constantFrom(...objects),
      fc.nat(),
      junk,
      fc.constantFrom(stored, applied),
      (object, choice, junk, decode) => {
        const damaged = JSON.parse(JSON.stringify(object))
        const paths = pathsIn(damaged)
        const path = paths[choice % paths.length]
        valueAt(damaged, path.slice(0, -1))[path.at(-1)] = junk
        try {
          decode(damaged)
        } catch (error) {
          expect(error).toBeInstanceOf(InputError)
        }
      },
    ),
    { seed: 1, numRuns: 3000 },
  )
})

test("a container's status stays only while it differs from the spec", () => {
  const resources = (cpu) => ({ requests: { cpu } })
  const containers = ['settled', 'shrinking'].map((name) => ({ name, resources: resources('1') }))
  const shrinking = { name: 'shrinking', allocatedResources: { cpu: '1' }, resources: resources('2') }
  const status = { containerStatuses: [{ ...containers[0], allocatedResources: { cpu: '1' } }, shrinking] }
  expect(stored({ ...pod({ containers }), status }).object.status.containerStatuses).toEqual([shrinking])
})
