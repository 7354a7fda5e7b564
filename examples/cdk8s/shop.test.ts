import { App } from 'cdk8s'
import { survive } from 'stowage'
import { expect, test } from 'vitest'
import { Shop, type ShopProps } from './shop.js'

/** A node in each zone. For your own cluster, parse a file that `stowage snapshot` wrote. */
const cluster = ['a', 'b', 'c'].map((zone) => ({
  apiVersion: 'v1',
  kind: 'Node',
  metadata: { name: `node-${zone}`, labels: { 'topology.kubernetes.io/zone': zone } },
  status: { allocatable: { cpu: '4', memory: '16Gi', pods: '110' }, conditions: [{ type: 'Ready', status: 'True' }] },
}))

function loseEachZone(props: ShopProps) {
  return survive({ cluster, changes: new Shop(new App(), 'shop', props).toJson(), each: 'zone' })
}

test('the shop survives the outage of any zone', () => {
  expect(loseEachZone({ whenUneven: 'ScheduleAnyway' }).trials).toMatchObject([
    { target: 'a', survived: true },
    { target: 'b', survived: true },
    { target: 'c', survived: true },
  ])
})

test('with a strict spread it would not, since the dead zone still counts', () => {
  const { ok, trials } = loseEachZone({ whenUneven: 'DoNotSchedule' })
  expect(ok).toBe(false)
  expect(trials[0]?.workloads).toMatchObject([{ name: 'web', desired: 6, placed: 4, pending: 2 }])
})
