import fc from 'fast-check'
import { expect, it, vi } from 'vitest'
import { applied, job, task } from '../../../../test/fixtures/gangs.js'
import { configOf, machine, schedule, team } from '../../../../test/fixtures/volcano.js'
import { apply } from '../../../simulation/apply.js'
import { PodGroups } from '../pod-groups.js'
import { Rooms } from './cache/rooms.js'

const between = (min, max) => fc.integer({ min, max })
const LEAVES = ['a', 'b', 'c']

const scenarios = fc.record({
  actions: fc.constantFrom(
    'enqueue, allocate, backfill',
    'allocate, preempt',
    'enqueue, allocate, backfill, reclaim, preempt',
    'reclaim, preempt, allocate',
  ),
  divider: fc.constantFrom('proportion', 'capacity', { name: 'capacity', enableHierarchy: true }),
  keepsGangs: fc.boolean(),
  isOneTier: fc.boolean(),
  nodes: fc.array(between(2, 6), { minLength: 1, maxLength: 4 }),
  queues: fc.tuple(
    ...LEAVES.map(() => fc.record({ weight: between(1, 3), deserved: between(0, 3), capability: between(3, 12) })),
  ),
  jobs: fc.array(
    fc.record({
      at: fc.constantFrom(0, 0, 20, 35, 100),
      lasts: fc.constantFrom(undefined, 40, 200),
      queue: fc.constantFrom(...LEAVES),
      priorityClassName: fc.constantFrom('low', 'high'),
      min: between(1, 3),
      extra: between(0, 3),
      cpu: between(1, 2),
    }),
    { minLength: 2, maxLength: 9 },
  ),
})

const PARENT_CAPABILITY = 8

function play({ actions, divider, keepsGangs, isOneTier, nodes, queues, jobs }) {
  const gang = { name: 'gang', enablePreemptable: keepsGangs, enableReclaimable: keepsGangs }
  const tiers = [
    ['priority', gang, 'conformance'],
    ['overcommit', divider, 'predicates', 'nodeorder'],
  ]
  const teams = queues.map(({ weight, deserved, capability }, index) =>
    team(LEAVES[index], {
      weight,
      deserved: `cpu=${deserved}`,
      capability: `cpu=${capability}`,
      parent: index < 2 ? 'p' : undefined,
    }),
  )
  const steps = jobs.flatMap(({ at, lasts, min, extra, cpu, ...spec }, index) => [
    { at, apply: [job(`j${index}`, [task('worker', min + extra, cpu, { minAvailable: min })], spec)] },
    ...(lasts ? [{ at: at + lasts, delete: [job(`j${index}`, [])] }] : []),
  ])
  const objects = [
    nodes.map((size, index) => machine(`n${index}`, `${size}`)),
    teams,
    team('p', { capability: `cpu=${PARENT_CAPABILITY}` }),
  ]
  return schedule(
    configOf(actions, ...(isOneTier ? [tiers.flat()] : tiers)),
    objects,
    [],
    ...steps.sort((a, b) => a.at - b.at),
  )
}

/** For each event, the jobs' placed pods that are not terminating. */
function* statesOf({ sim }, jobs) {
  const placed = jobs.map(() => new Set())
  const events = [...sim.timeline.events].filter(({ pod }) => pod)
  for (const [position, { type, pod, at }] of events.entries()) {
    const index = Number(/j(\d+)-/.exec(pod)[1])
    if (type === 'Scheduled') placed[index].add(pod)
    if (type === 'Preempted' || type === 'Deleted') placed[index].delete(pod)
    const next = events[position + 1]
    const endsTurn = type === 'Scheduled' && !(next?.type === type && next.at === at && next.pod.includes(`j${index}-`))
    yield { counts: placed.map(({ size }) => size), started: endsTurn ? index : undefined }
  }
}

it('no queue passes its capability, no gang starts in part, and no pod stays pipelined', () => {
  const holds = (scenario) => {
    const { jobs, queues, divider } = scenario
    const ran = play(scenario)
    for (const { counts, started } of statesOf(ran, jobs)) {
      const held = LEAVES.map((name) =>
        jobs.reduce((sum, { queue, cpu }, index) => sum + (queue === name ? cpu * counts[index] : 0), 0),
      )
      for (const [index, amount] of held.entries()) expect(amount).toBeLessThanOrEqual(queues[index].capability)
      if (divider.enableHierarchy) expect(held[0] + held[1]).toBeLessThanOrEqual(PARENT_CAPABILITY)
      if (started !== undefined) expect(counts[started]).toBeGreaterThanOrEqual(jobs[started].min)
    }
    const { cluster } = ran.sim
    expect(cluster.part(PodGroups).pipelined.size).toBe(0)
    for (const node of cluster.nodes) expect(cluster.index.resources.free('cpu', node)).toBeGreaterThanOrEqual(0)
  }
  fc.assert(fc.property(scenarios, holds), { seed: 1, numRuns: 80 })
})

it('passing over the jobs that surely lack room changes nothing', () => {
  const holds = (scenario) => {
    const eventsOf = () => [...play(scenario).sim.timeline.events]
    const withShortcut = eventsOf()
    const shortcut = vi.spyOn(Rooms.prototype, 'mayHold').mockReturnValue(true)
    const without = eventsOf()
    shortcut.mockRestore()
    expect(withShortcut).toEqual(without)
  }
  fc.assert(fc.property(scenarios, holds), { seed: 2, numRuns: 40 })
})

it('a trial that is undone leaves no trace in what the scheduler keeps', () => {
  const holds = (scenario) => {
    const outcomeOf = (sim, queue) =>
      sim.cluster.journal.trial(() => {
        const late = job('late', [task('worker', 3, 1, { minAvailable: 2 })], { queue, priorityClassName: 'high' })
        apply(sim, applied([late])[0])
        sim.loop.settle()
        const pods = [...sim.cluster.podsByKey.values()].map(({ name, node }) => `${name} ${node?.name}`)
        return [pods.sort(), sim.queues.systems.map((system) => system.usage())]
      })
    const { sim } = play(scenario)
    const first = outcomeOf(sim, 'a')
    outcomeOf(sim, 'c')
    expect(outcomeOf(sim, 'a')).toEqual(first)
  }
  fc.assert(fc.property(scenarios, holds), { seed: 3, numRuns: 30 })
})
