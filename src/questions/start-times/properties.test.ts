import fc from 'fast-check'
import { expect, test } from 'vitest'
import { queue, workers } from '../../../test/fixtures/gangs.js'
import { queued, queueOnAnyNode } from '../../../test/fixtures/kueue.js'
import { named, node, simulated } from '../../../test/fixtures/objects.js'
import { jobEvents, lasting, NOW, timedJob } from '../../../test/fixtures/timed.js'

const RUNS = { seed: 19, numRuns: 15 }

const job = fc.record({
  pods: fc.integer({ min: 1, max: 3 }),
  cpu: fc.integer({ min: 1, max: 4 }),
  duration: fc.constantFrom(undefined, 5, 100, 100, 250, 700, 3000),
  team: fc.constantFrom('a', 'b'),
})

const scene = fc.record({
  sizes: fc.array(fc.constantFrom(2, 4, 4), { minLength: 1, maxLength: 3 }),
  jobs: fc.array(job, { minLength: 2, maxLength: 7 }),
})

const SYSTEMS = {
  'plain Jobs': {
    objects: [],
    jobOf: (name, { pods, cpu }) => timedJob(name, undefined, { parallelism: pods }, { cpu }),
  },
  Kueue: {
    objects: [
      ...queueOnAnyNode('a', { cohortName: 'all', queueingStrategy: 'StrictFIFO' }),
      ...queueOnAnyNode('b', { cohortName: 'all' }),
    ],
    jobOf: (name, { pods, cpu, team }) => queued(timedJob(name, undefined, { parallelism: pods }, { cpu }), team),
  },
  Volcano: {
    objects: [queue('a', { capability: { cpu: 6 } }), queue('b')],
    jobOf: (name, { pods, cpu, team }) => workers(name, pods, cpu, { queue: team }),
  },
}

function runsOf({ objects, jobOf }, { sizes, jobs }) {
  const cluster = [sizes.map((cpu, at) => node(`n${at}`, { cpu })), objects]
  return (until, ends = (_name) => true) => {
    const changes = jobs.map((each, at) => lasting(ends(`j${at}`) ? each.duration : undefined, jobOf(`j${at}`, each)))
    return simulated(cluster, [], { changes, now: NOW, until })
  }
}

test.each(Object.keys(SYSTEMS))('with %s, a job starts at its startsAt when time runs on', (system) => {
  let waits = 0
  const property = fc.property(scene, (given) => {
    const run = runsOf(SYSTEMS[system], given)
    const started = jobEvents(run(100_000), 'JobStarted')
    for (const { name, startsAt } of run(undefined).workloads) {
      const ofJob = started.filter((event) => event.endsWith(` ${name}`))
      expect(ofJob).toEqual(startsAt === null ? [] : [`${startsAt} JobStarted ${name}`])
      if (startsAt) waits++
    }
  })
  fc.assert(property, RUNS)
  expect(waits).toBeGreaterThan(5)
})

test.each(Object.keys(SYSTEMS))('with %s, the ends in waitsFor are enough for that start', (system) => {
  const property = fc.property(scene, (given) => {
    const run = runsOf(SYSTEMS[system], given)
    for (const { name, startsAt, waitsFor } of run(undefined).workloads.filter(({ startsAt }) => startsAt)) {
      // A Job that only partly fits waits for its own pods too.
      const ends = (other) => other === name || waitsFor.includes(`Job default/${other}`)
      expect(named(run(startsAt, ends), name)).toMatchObject({ verdict: 'ok', startsAt })
    }
  })
  fc.assert(property, RUNS)
})
