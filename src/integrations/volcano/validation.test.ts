import { expect, it } from 'vitest'
import { formatPath } from '../../kube/source.js'
import { Field } from '../../kube/validation/field.js'
import { checkQueue } from './validation.js'

it.each([
  [{ guarantee: { resource: { cpu: 1 } }, deserved: { cpu: '1000m' }, capability: { cpu: 2 } }, []],
  [{ guarantee: { resource: { cpu: 1 } } }, ['spec.deserved.cpu']],
  [{ deserved: { cpu: 3, memory: '1Gi' }, capability: { cpu: 2 } }, ['spec.deserved.cpu']],
  [{ weight: -1 }, ['spec.weight']],
])('a Queue with %j is refused for %j', (spec, fields) => {
  const { refusals } = Field.judge((root) => checkQueue({ metadata: { name: 'q' }, spec }, root))
  expect(refusals.map(({ path }) => formatPath(path))).toEqual(fields)
})
