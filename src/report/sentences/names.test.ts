import { expect, test } from 'vitest'
import { describeLocation, someOf, workloadLabel } from './names.js'
import { describeZones } from './workload.js'

test.each([
  [['gpu-1', 'gpu-2', 'gpu-3'], 'gpu-1, gpu-2, gpu-3'],
  [['gpu-1', 'gpu-2', 'gpu-3', 'gpu-4', 'gpu-5'], 'gpu-1, gpu-2 and 3 more'],
  [['ip-10-0-0-1.ec2.internal', 'ip-10-0-0-2.ec2.internal'], 'ip-10-0-0-1.ec2.internal and 1 more'],
  [[], ''],
])('%j is shortened to %j', (names, text) => {
  expect(someOf(names, 24)).toBe(text)
})

test.each([
  ['volcano job', 'volcano job ml/train'],
  [undefined, 'job ml/train'],
])('a Job with the label %s is a %s', (label, text) => {
  expect(workloadLabel({ label, kind: 'Job', namespace: 'ml', name: 'train' })).toBe(text)
})

test('the place to edit is the Helm template, or else the file and line', () => {
  expect(describeLocation({ file: 'stdin', line: 40, template: 'shop/templates/web.yaml' })).toBe(
    'shop/templates/web.yaml',
  )
  expect(describeLocation({ file: 'web.yaml', line: 4 })).toBe('web.yaml:4')
})

test.each([
  [{ 'us-east-1a': 2, 'us-east-1b': 1 }, 'a:2 b:1'],
  [{ 'us-east-1a': 2, 'us-west-1a': 1 }, 'us-east-1a:2 us-west-1a:1'],
  [{ 'zone-1': 2, 'zone-2': 1 }, 'zone-1:2 zone-2:1'],
  [{ a: 1, b: 1, c: 1, d: 1, e: 1 }, '5 zones'],
])('the zones %j read %j', (zones, text) => {
  expect(describeZones(zones, Object.keys(zones))).toBe(text)
})
