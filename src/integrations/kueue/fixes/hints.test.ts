import { describe, expect, test } from 'vitest'
import { summariesOf } from '../../../../test/fixtures/fixes.js'
import {
  admitted,
  clusterQueue,
  configuration,
  labelled,
  localQueue,
  POOLS,
  PREEMPTS,
  queued,
  queuedJob,
  waiting,
  withQueue,
  workloadClass,
} from '../../../../test/fixtures/kueue.js'
import { deployment, named, object } from '../../../../test/fixtures/objects.js'
import { plan } from '../../../index.js'

const TRAIN = queuedJob('train', 4)
const fixesFor = (cluster, change = TRAIN, options = {}) =>
  summariesOf(named(plan({ cluster, changes: [change], ...options }), change.metadata.name))
const raise = (field, queue, from, to) =>
  `raise the ${field} of ClusterQueue ${queue} for cpu in flavor reserved from ${from} to ${to}`

/** The queues `main` and `other` in one cohort. The namespace can submit only to `main`. */
const inCohort = (main, other, spec = {}) => [
  ...withQueue({ reserved: main }, { cohortName: 'all', ...spec }),
  clusterQueue('other', { reserved: other }, { cohortName: 'all' }),
]
const guest = (name, pods) => admitted(queued(queuedJob(name, pods), 'other'), 'reserved')

describe('a job that lacks quota', () => {
  test.each([
    ['the least nominalQuota that holds it', withQueue({ reserved: 1 }), [raise('nominalQuota', 'main', 1, 4)]],
    [
      'enough for the older jobs too',
      [...withQueue({ reserved: 1 }), ...waiting(queuedJob('older', 3))],
      [raise('nominalQuota', 'main', 1, 7)],
    ],
    [
      'another queue that has the quota, and none that lacks it',
      [
        ...withQueue({ reserved: 1 }),
        ...[
          clusterQueue('large', { spot: 4 }),
          localQueue('large'),
          clusterQueue('tiny', { spot: 1 }),
          localQueue('tiny'),
        ],
      ],
      ['submit it to LocalQueue large in place of main', raise('nominalQuota', 'main', 1, 4)],
    ],
    [
      'a higher borrowingLimit',
      inCohort({ nominalQuota: 1, borrowingLimit: 1 }, 8),
      [raise('borrowingLimit', 'main', 1, 3), raise('nominalQuota', 'main', 1, 3)],
    ],
    [
      "a lender's higher lendingLimit",
      inCohort(1, { nominalQuota: 8, lendingLimit: 1 }),
      [raise('lendingLimit', 'other', 1, 3), raise('nominalQuota', 'main', 1, 3)],
    ],
    [
      'reclaiming what it has lent',
      [...inCohort(4, 1), ...guest('guest', 4)],
      ['set preemption.reclaimWithinCohort: Any in ClusterQueue main', raise('nominalQuota', 'main', 4, 7)],
    ],
    [
      'the lowest priority class that preempts',
      [
        ...withQueue({ reserved: 4 }, PREEMPTS),
        ...admitted(queuedJob('old', 4), 'reserved', { priority: 10 }),
        ...[workloadClass('low', 5), workloadClass('high', 20), workloadClass('top', 30)],
      ],
      ['give it the WorkloadPriorityClass high', raise('nominalQuota', 'main', 4, 8)],
    ],
  ])('is offered %s', (_, cluster, fixes) => expect(fixesFor(cluster)).toEqual(fixes))

  test('is offered a flavor that its selector rules out', () => {
    const job = queuedJob('train', 4, {}, { nodeSelector: { pool: 'reserved' } })
    expect(fixesFor(withQueue({ reserved: 1, spot: 4 }), job)[0]).toBe('use flavor spot: select pool=spot')
  })

  test('is offered the least weight that gives it its share', () => {
    const cluster = [
      ...inCohort(0, 0, { preemption: { reclaimWithinCohort: 'Any' } }),
      clusterQueue('idle', { reserved: 6 }, { cohortName: 'all' }),
      ...guest('guest', 3),
    ]
    expect(fixesFor(cluster, TRAIN, { kueueConfig: configuration({ fairSharing: {} }) })[0]).toBe(
      'raise the fair-sharing weight of ClusterQueue main from 1 to 2',
    )
  })

  test('may be the gated pods of a Deployment', () => {
    expect(fixesFor(withQueue({ reserved: 1 }), queued(deployment('serve', 3)))).toEqual([
      raise('nominalQuota', 'main', 1, 3),
    ])
  })
})

describe('a job that is in no line', () => {
  const working = withQueue({ reserved: 4 })
  const namespace = object('v1', 'Namespace', 'default', {})

  test.each(
    [
      [
        withQueue({ reserved: 4 }, { stopPolicy: 'Hold' }),
        TRAIN,
        'change the stopPolicy of ClusterQueue main from Hold to None',
      ],
      [
        [...POOLS, clusterQueue('main', { reserved: 4 }), localQueue('main', 'main', { stopPolicy: 'HoldAndDrain' })],
        TRAIN,
        'change the stopPolicy of LocalQueue main from HoldAndDrain to None',
      ],
      [working, queued(TRAIN, 'mian'), 'submit it to LocalQueue main in place of mian'],
      [
        [...POOLS, clusterQueue('main', { reserved: 4 })],
        TRAIN,
        'create LocalQueue default/main for ClusterQueue main',
      ],
      [withQueue({ reserverd: 4 }), TRAIN, 'name the flavor reserved in place of reserverd in ClusterQueue main'],
      [withQueue({ any: 4 }), TRAIN, 'create ResourceFlavor any'],
      [
        [...working, workloadClass('urgent', 1)],
        labelled(TRAIN, { 'priority-class': 'urgnet' }),
        'give it the WorkloadPriorityClass urgent',
      ],
      [
        withQueue({ reserved: 4 }, { namespaceSelector: undefined }),
        TRAIN,
        'give ClusterQueue main the namespaceSelector {}',
      ],
      [
        [...withQueue({ reserved: 4 }, { namespaceSelector: { matchLabels: { team: 'ml' } } }), namespace],
        TRAIN,
        'label namespace default with team=ml',
      ],
    ].map(([cluster, job, fix]) => [fix, cluster, job]),
  )('is offered: %s', (fix, cluster, job) => expect(fixesFor(cluster, job)?.[0]).toBe(fix))
})
