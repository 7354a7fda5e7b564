import fc from 'fast-check'
import { expect, test } from 'vitest'
import { jobSet, replicated } from '../../../test/fixtures/job-sets.js'
import {
  admitted,
  annotated,
  clusterQueue,
  labelled,
  localQueue,
  POOLS,
  queued,
  queuedJob,
  waiting,
  withQueue,
  workloadClass,
} from '../../../test/fixtures/kueue.js'
import { container, deployment, job, simulated, statefulSet } from '../../../test/fixtures/objects.js'
import { survive } from '../../index.js'
import { inputsOf } from '../../library/inputs.js'
import { setUp } from '../../questions/setup.js'
import { apply } from '../../simulation/apply.js'
import { letTimePass } from '../../simulation/time/passing-time.js'

const FLAVORS = ['reserved', 'spot']
const ONE_CPU = { pod: container({ resources: { requests: { cpu: 1 } } }) }
const KINDS = {
  Job: (name, pods) => job(name, { parallelism: pods }),
  JobSet: (name, pods) => jobSet([replicated('a', 1, 1, ONE_CPU), replicated('b', pods, 1, ONE_CPU)], {}, name),
  Deployment: deployment,
  StatefulSet: (name, pods) => statefulSet(name, pods, {}, { podManagementPolicy: 'Parallel' }),
}

const quota = fc.record({ nominalQuota: fc.nat(4), borrowingLimit: fc.nat(4) })
const queue = fc.record({
  quotas: fc.record({ reserved: quota, spot: quota }),
  queueingStrategy: fc.constantFrom('BestEffortFIFO', 'StrictFIFO'),
  preemption: fc.record({
    withinClusterQueue: fc.constantFrom('Never', 'LowerPriority'),
    reclaimWithinCohort: fc.constantFrom('Never', 'LowerPriority', 'Any'),
  }),
})
const arrival = fc.record({
  kind: fc.constantFrom(...Object.keys(KINDS)),
  pods: fc.integer({ min: 1, max: 4 }),
  queue: fc.nat(2),
  priority: fc.nat(2),
  after: fc.constantFrom(0, 5, 60),
  minutes: fc.integer({ min: 1, max: 5 }),
})

test('no queue passes its limits and no job starts in part, at any instant', () => {
  let preemptions = 0
  const property = fc.property(
    fc.tuple(queue, queue, queue),
    fc.array(arrival, { minLength: 4, maxLength: 12 }),
    (queues, arrivals) => {
      const cluster = [
        ...POOLS,
        ...queues.flatMap(({ quotas, ...spec }, at) => [
          clusterQueue(`q${at}`, quotas, { ...spec, cohortName: 'all' }),
          localQueue(`q${at}`),
          workloadClass(`p${at}`, at),
        ]),
      ]
      const changes = arrivals.map(({ kind, pods, queue, priority, minutes }, at) =>
        annotated(labelled(queued(KINDS[kind](`w${at}`, pods), `q${queue}`), { 'priority-class': `p${priority}` }), {
          'stowage.dev/duration': `${minutes}m`,
        }),
      )
      const inputs = inputsOf({ cluster, changes })
      const sim = setUp(inputs)
      const workloads = []
      const instantEnded = () => {
        const running = workloads.map(({ allPods }) => allPods.filter(({ node, terminating }) => node && !terminating))
        for (const flavor of FLAVORS) {
          const used = queues.map(
            (_, at) =>
              running
                .filter((_, job) => arrivals[job].queue === at)
                .flat()
                .filter(({ node }) => node.labels.pool === flavor).length,
          )
          const quotas = queues.map(({ quotas }) => quotas[flavor])
          expect(used.filter((count, at) => count > quotas[at].nominalQuota + quotas[at].borrowingLimit)).toEqual([])
          expect(used.reduce((a, b) => a + b)).toBeLessThanOrEqual(
            quotas.reduce((sum, { nominalQuota }) => sum + nominalQuota, 0),
          )
        }
        for (const workload of workloads.filter(({ kind }) => kind !== 'Deployment')) {
          const released = workload.allPods.filter(
            ({ shape, terminating }) => !terminating && !shape.spec.schedulingGates?.length,
          )
          // A StatefulSet's pod returns only once its predecessor has gone.
          if (!workload.allPods.some(({ terminating }) => terminating))
            expect([0, workload.desired]).toContain(released.length)
        }
      }
      sim.start()
      letTimePass(sim)
      sim.loop.add({ instantEnded })
      for (const [at, entry] of inputs.changes.entries()) {
        sim.loop.settle(sim.clock.elapsed + arrivals[at].after)
        workloads.push(apply(sim, entry))
      }
      sim.loop.settle(sim.clock.elapsed + 1500)
      preemptions += sim.pods.disrupted.length
    },
  )
  fc.assert(property, { seed: 19, numRuns: 60 })
  expect(preemptions).toBeGreaterThan(10)
})

test('each trial of survive ends as its own simulation does', () => {
  const cluster = [
    ...withQueue({ reserved: 3, spot: 2 }),
    ...admitted(queuedJob('frail', 3, { backoffLimit: 0 }), 'reserved'),
    ...admitted(queuedJob('weak', 2, { backoffLimit: 0 }), 'spot'),
    ...waiting(queuedJob('next', 2)),
  ]
  const { trials } = survive({ cluster, each: 'node', by: 'drain', fixes: false })
  const short = (workloads) =>
    workloads.filter(({ verdict }) => verdict !== 'ok').map(({ name, placed, flavors }) => [name, placed, flavors])
  expect(trials.filter(({ survived }) => !survived)).toHaveLength(2)
  for (const { target, workloads } of trials)
    expect(short(workloads)).toEqual(short(simulated(cluster, { drain: { node: target } }).workloads))
})
