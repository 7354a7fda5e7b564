import { afterAll, afterEach, beforeEach, expect, test } from 'vitest'
import type { ScenarioStep } from '../../src/index.js'
import type { KubeObject } from './api.js'
import { generate } from './generators/dice.js'
import { drain, failure, type Lane, NEW_IMAGE, rollout } from './generators/workloads.js'
import type { Pod } from './kubelet.js'
import { nameOf } from './objects.js'
import { type Outcome, ourOutcome, type Rehearsal } from './outcomes.js'
import { RealControllers } from './real-controllers.js'
import { ROUND, writeRecordings } from './round.js'

const recordings: Record<string, Rehearsal> = {}
let real: RealControllers

beforeEach(async () => {
  real = await RealControllers.start()
})
afterEach(() => real?.stop())
afterAll(() => {
  if (ROUND.record) writeRecordings('controllers', recordings)
})

function populate(lanes: Lane[]): Promise<KubeObject[]> {
  const podCount = lanes.reduce((sum, lane) => sum + lane.podCount, 0)
  return real.populate(
    lanes.flatMap((lane) => lane.objects),
    podCount,
  )
}

/** Each generated workload is named as its pods' `app` label. */
function countPods(pods: Pod[], { updates = false } = {}): Outcome['workloads'] {
  const workloadOf = ({ metadata }: Pod) => `${metadata.namespace}/${metadata.labels?.app}`
  const active = pods.filter(({ metadata }) => !metadata.deletionTimestamp)
  const counts = [...new Set(pods.map(workloadOf))].map((name) => {
    const own = active.filter((pod) => workloadOf(pod) === name)
    const placed = own.filter(({ spec }) => spec.nodeName)
    const updated = placed.filter(({ spec }) => spec.containers[0]?.image === NEW_IMAGE).length
    return [name, { placed: placed.length, pending: own.length - placed.length, ...(updates && { updated }) }]
  })
  return Object.fromEntries(counts)
}

async function expectSameEnd(
  title: string,
  cluster: KubeObject[],
  steps: ScenarioStep[],
  read: (pods: Pod[]) => Outcome,
) {
  const ours = ourOutcome(cluster, steps)
  const outcome = await real.settle(async () => read(await real.pods()), ours)
  recordings[title] = { cluster, steps, outcome }
  expect(ours).toEqual(outcome)
}

test(`${ROUND.workloads} rollouts end as under the real controllers`, async () => {
  const lanes = generate(ROUND.seed, ROUND.workloads, rollout)
  const cluster = await populate(lanes)
  const changes = lanes.flatMap((lane) => lane.changes)
  await real.replace(changes)
  await expectSameEnd('rollouts', cluster, [{ at: 0, apply: changes }], (pods) => ({
    workloads: countPods(pods, { updates: true }),
  }))
})

const drainCount = Math.ceil(ROUND.workloads / 2)

test(`${drainCount} drains end as with kubectl`, async () => {
  const lanes = generate(ROUND.seed, drainCount, drain)
  const cluster = await populate(lanes)
  const nodes = lanes.map(({ firstNode }) => firstNode)
  for (const node of nodes) await real.drain(node)
  const leftOn = (node: string, pods: Pod[]) =>
    pods.filter(({ metadata, spec }) => spec.nodeName === node && metadata.labels?.app !== 'agent').length
  const steps = nodes.map((node) => ({ at: 0, drain: { node } }))
  await expectSameEnd('drains', cluster, steps, (pods) => ({
    workloads: countPods(pods),
    blocked: Object.fromEntries(nodes.map((node) => [node, leftOn(node, pods)])),
  }))
})

test('a node failure ends as under the real controllers', async () => {
  const lane = failure()
  const cluster = await populate([lane])
  await real.fail(lane.firstNode)
  await expectSameEnd('failure', cluster, [{ at: 0, fail: { node: lane.firstNode } }], (pods) => ({
    workloads: countPods(pods),
    evicted: pods
      .filter(({ metadata }) => metadata.deletionTimestamp)
      .map(nameOf)
      .sort(),
  }))
})
