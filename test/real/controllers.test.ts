import { isDeepStrictEqual } from 'node:util'
import { afterAll, test as base, expect } from 'vitest'
import type { ScenarioStep } from '../../src/index.js'
import type { KubeObject } from './api.js'
import { generate } from './generators/dice.js'
import { drain, failure, firstNodeOf, NEW_IMAGE, rollout } from './generators/workloads.js'
import type { Pod } from './kubelet.js'
import { nameOf } from './objects.js'
import { type Outcome, ourOutcome, type Rehearsal } from './outcomes.js'
import { kubeVersion } from './processes.js'
import { RealControllers } from './real-controllers.js'
import { ROUND, saveDifference, writeRecordings } from './round.js'

const recordings: Record<string, Rehearsal> = {}
afterAll(() => {
  if (ROUND.record) writeRecordings('controllers', recordings)
})

/** These mostly wait, so they run side by side, each with a control plane of its own. */
function test(title: string, body: (real: RealControllers) => Promise<void>) {
  base.concurrent(title, async () => {
    const real = await RealControllers.start()
    await body(real).finally(() => real.stop())
  })
}

/** Each generated workload is named as its pods' `app` label. */
function countPods(pods: Pod[], { updates = false } = {}): Outcome['workloads'] {
  const workloadOf = ({ metadata }: Pod) => `${metadata.namespace}/${metadata.labels?.app}`
  const active = pods.filter(({ metadata }) => metadata.ownerReferences && !metadata.deletionTimestamp)
  const counts = [...new Set(active.map(workloadOf))].map((name) => {
    const own = active.filter((pod) => workloadOf(pod) === name)
    const placed = own.filter(({ spec }) => spec.nodeName)
    const updated = placed.filter(({ spec }) => spec.containers[0]?.image === NEW_IMAGE).length
    return [name, { placed: placed.length, pending: own.length - placed.length, ...(updates && { updated }) }]
  })
  return Object.fromEntries(counts)
}

async function expectSameEnd(
  real: RealControllers,
  { title, cluster, steps }: { title: string; cluster: KubeObject[]; steps: ScenarioStep[] },
  read: (pods: Pod[]) => Outcome,
) {
  const ours = ourOutcome(cluster, steps, kubeVersion())
  const outcome = await real.settle(async () => read(await real.pods()), ours)
  recordings[title] = { kubeVersion: kubeVersion(), cluster, steps, outcome }
  if (isDeepStrictEqual(ours, outcome)) return
  expect(ours, `the case is in ${saveDifference(`${title} ${ROUND.seed}`, recordings[title])}`).toEqual(outcome)
}

test(`${ROUND.workloads} rollouts end as under the real controllers`, async (real) => {
  const lanes = generate(ROUND.seed, ROUND.workloads, rollout)
  const cluster = await real.populate(lanes)
  const changes = lanes.flatMap((lane) => lane.changes)
  await real.replace(changes)
  await expectSameEnd(real, { title: 'rollouts', cluster, steps: [{ at: 0, apply: changes }] }, (pods) => ({
    workloads: countPods(pods, { updates: true }),
  }))
})

const drainCount = Math.ceil(ROUND.workloads / 2)

test(`${drainCount} drains end as with kubectl`, async (real) => {
  const lanes = generate(ROUND.seed, drainCount, drain)
  const cluster = await real.populate(lanes)
  const nodes = lanes.map(firstNodeOf)
  for (const node of nodes) await real.drain(node)
  const leftOn = (node: string, pods: Pod[]) =>
    pods.filter(({ metadata, spec }) => spec.nodeName === node && metadata.labels?.app !== 'agent').length
  const steps = nodes.map((node) => ({ at: 0, drain: { node } }))
  await expectSameEnd(real, { title: 'drains', cluster, steps }, (pods) => ({
    workloads: countPods(pods),
    blocked: Object.fromEntries(nodes.map((node) => [node, leftOn(node, pods)])),
  }))
})

test('a node failure ends as under the real controllers', async (real) => {
  const lane = failure()
  const cluster = await real.populate([lane])
  const node = firstNodeOf(lane)
  await real.fail(node)
  await expectSameEnd(real, { title: 'failure', cluster, steps: [{ at: 0, fail: { node } }] }, (pods) => ({
    workloads: countPods(pods),
    evicted: pods
      .filter(({ metadata }) => metadata.deletionTimestamp)
      .map(nameOf)
      .sort(),
  }))
})
