import { expect, test } from 'vitest'
import { nodes, statefulSet, stored, workload } from '../../../../test/fixtures/objects.js'
import { objectsDeletedBy } from '../../../../test/fixtures/patches.js'
import { plan, simulate, why } from '../../../index.js'

const DELETE = {
  summary: 'delete the Pending pod db-0, made from an earlier template',
  patches: [],
  actions: ['kubectl delete pod -n default db-0'],
}

test.each(['StatefulSet', 'ReplicaSet'])(
  'a %s whose template is mended is told to delete its stale Pending pod',
  (kind) => {
    const cluster = [...nodes(1), ...stored(workload(kind, 'db', 1, { cpu: 9 }), undefined)]
    const changes = [workload(kind, 'db', 1)]
    const [fix] = plan({ cluster, changes }).workloads[0].fixes
    expect(fix).toMatchObject(DELETE)
    expect(simulate({ cluster, changes, steps: [{ at: 60, delete: objectsDeletedBy(fix) }] }).findings).toEqual([])
  },
)

test('why sees from the dump that the template was mended', () => {
  const [, revision, pod] = stored(statefulSet('db', 2, { cpu: 9 }), undefined)
  expect(why({ cluster: [...nodes(1), statefulSet('db', 2), revision, pod] }).pods[0].fixes).toMatchObject([DELETE])
})
