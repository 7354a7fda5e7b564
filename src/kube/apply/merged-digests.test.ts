import { expect, test } from 'vitest'
import { decodeApplied, decodeStored } from '../../../test/fixtures/engine.js'
import { container, object, withMetadata } from '../../../test/fixtures/objects.js'
import { Template } from '../template.js'
import { LAST_APPLIED_ANNOTATION } from '../well-known.js'
import { merged } from './merged-entry.js'

const source = { file: 'test' }
const role = (value, more = {}) => ({
  template: { spec: { ...container({ name: 'pytorch', env: [{ name: 'A', value }] }), ...more } },
})
const job = (pytorchReplicaSpecs) => object('kubeflow.org/v1', 'PyTorchJob', 'train', { spec: { pytorchReplicaSpecs } })

const LAST = { Master: role('1'), Worker: role('2') }
// Someone has added a field to the workers since.
const STORED = withMetadata(job({ ...LAST, Worker: role('2', { hostname: 'w' }) }), {
  annotations: { [LAST_APPLIED_ANNOTATION]: JSON.stringify(job(LAST)) },
})

test.each([
  ['as before', LAST, ['same', 'same']],
  ['in another order', { Worker: LAST.Worker, Master: LAST.Master }, ['same', 'same']],
  ['with another env value in one', { ...LAST, Worker: role('3') }, ['same', 'changed']],
])('templates in a map, applied %s, are each compared after their own merge', (_, roles, comparisons) => {
  const stored = decodeStored({ value: STORED, source })
  const { entry } = merged(decodeApplied({ value: job(roles), source }), stored)
  const before = Template.allOf(stored)
  expect(Template.allOf(entry).map((template, position) => before[position].compare(template))).toEqual(comparisons)
})
