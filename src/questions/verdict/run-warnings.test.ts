import { expect, test } from 'vitest'
import {
  budget,
  daemonSet,
  deployment,
  findingCodes,
  node,
  nodes,
  planned,
  spread,
  stored,
  withMetadata,
} from '../../../test/fixtures/objects.js'

const BLOCKS = 'budget-allows-no-eviction'
const web = [nodes(3), stored(deployment('web', 3), 'n1', 'n2', 'n3')].flat()
const needing = (minAvailable) => budget('web', { minAvailable })
const zones = [node('n1'), node('n2', { zone: 'b' }), node('n3', { zone: 'b' }), node('n4', { zone: 'b' })]
const spreading = (replicas) => deployment('web', replicas, spread('web'))
const spreadOut = [zones, stored(spreading(5), 'n1', 'n1', 'n2', 'n3', 'n4')]

test.each([
  ['a new budget that needs every pod', web, needing(3), BLOCKS],
  ['a budget that is raised to 100%', [web, needing(1)], needing('100%'), BLOCKS],
  ['a scale-down to the minimum of a budget', [web, needing(2)], deployment('web', 2), BLOCKS],
  ['a second budget over the same pods', [web, needing(1)], withMetadata(needing(1), { name: 'more' }), BLOCKS],
  ['a scale-down that empties a zone', spreadOut, spreading(3), 'spread-exceeded'],
])('%s is a warning, and one finding under failOn', (_, cluster, change, code) => {
  expect(planned(cluster, change)).toMatchObject({ ok: true, warnings: [{ code, workloads: ['default/web'] }] })
  expect(findingCodes(planned(cluster, change, { failOn: ['warning'] }))).toEqual(['warning'])
})

test.each([
  ['a budget that spares a pod', web, needing(2)],
  ['a blocking budget that is applied again', [web, needing(3)], needing(3)],
  ['a scale-down under a budget that blocked before', [web, needing(3)], deployment('web', 2)],
  ['a budget with a scale-up that makes room for it', web, [needing(3), deployment('web', 4)]],
  ['a budget over daemons', [nodes(1), stored(daemonSet('web'), 'n1')], needing(1)],
  ['a scale-down that keeps the skew', spreadOut, spreading(1)],
  ['a scale-down of pods that were skewed before', [zones, stored(spreading(3), 'n2', 'n3', 'n4')], spreading(2)],
])('%s is no warning', (_, cluster, change) => {
  expect(planned(cluster, change).warnings).toEqual([])
})
