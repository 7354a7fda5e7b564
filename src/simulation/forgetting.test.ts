import { expect, test } from 'vitest'
import { setUp } from '../../test/fixtures/engine.js'
import { apart, job, nodes, withMetadata } from '../../test/fixtures/objects.js'
import { stored } from '../../test/fixtures/running.js'

const JOBS = 1100
const PODS = 10

/** Runs Jobs of 10 pods, a few at a time and each with an anti-affinity of its own. Returns where their pods ran. */
function runJobs(keepsHistory) {
  const sim = setUp({ cluster: stored(nodes(12)), settings: { keepsHistory } }, { recordsEvents: false })
  sim.start()
  const places = []
  for (let number = 0; number < JOBS; number++) {
    const name = `job-${number}`
    const key = { kind: 'Job', namespace: 'default', name }
    const spec = { cpu: 1 + (number % 2), terminationGracePeriodSeconds: 0, ...apart(name) }
    sim.clock.after(number, () => sim.api.create(withMetadata(job(name, { parallelism: PODS }, spec), key)))
    sim.clock.after(number + 2.5, () => {
      places.push(sim.workloads.find(key).pods.map(({ node }) => node?.name))
      sim.api.delete(key)
    })
  }
  sim.loop.settle()
  return { sim, places }
}

test('a run without history places pods as any other, and frees what is gone', () => {
  const [whole, lean] = [runJobs(true), runJobs(false)]
  expect(lean.places).toEqual(whole.places)
  const jobsKeptBy = ({ sim: { cluster, pods, workloads } }) => [
    cluster.shapes.all.size,
    cluster.index.podCounts.termCount,
    cluster.deleted.size,
    pods.newOrPending.length / PODS,
    workloads.all().length,
    workloads.involved.size,
  ]
  expect(Math.min(...jobsKeptBy(whole))).toBe(JOBS)
  expect(Math.max(...jobsKeptBy(lean))).toBeLessThan(JOBS / 5)
})
