import { afterAll, beforeAll, expect, test } from 'vitest'
import { type Fix, why } from '../../src/index.js'
import { addsNodes, withFix } from '../fixtures/patches.js'
import { generate } from './generators/dice.js'
import { FAMILIES, needsDevices, scenario } from './generators/scenarios.js'
import { isAtLeast } from './processes.js'
import { RealScheduler } from './real-scheduler.js'
import { ROUND } from './round.js'
import type { Probe, Recording, Scenario } from './scenario.js'

const NAMES = ['nodes', 'resources', 'pod affinity', 'spread', 'mixed', 'devices'] as const
const clustersEach = Math.ceil(ROUND.pods / 400)
let real: RealScheduler

beforeAll(async () => {
  real = await RealScheduler.start()
})

afterAll(() => real?.stop())

interface Case {
  probe: Probe
  fix: Fix
}

/** Our fixes for each pod that the real scheduler left Pending. Adding nodes is no patch, so there is nothing to apply. */
function casesIn({ kubeVersion, cluster, probes }: Recording): Case[] {
  const pending = probes.filter(({ answer }) => answer.message && answer.feasible.length === 0 && !answer.preemption)
  return pending.flatMap(({ pod, claims }) => {
    const { fixes = [] } = why({ kubeVersion, cluster, changes: [...claims, pod] }).pods[0] ?? {}
    return fixes.filter((fix) => !addsNodes(fix)).map((fix) => ({ probe: { pod, claims }, fix }))
  })
}

/** Cases that can share a cluster: they patch it alike, and each is about another pod. */
function inBatches(cases: Case[]): Case[][] {
  const onCluster = ({ fix, probe: { pod, claims } }: Case) =>
    JSON.stringify(
      fix.patches.filter(
        ({ kind, name }) => ![pod, ...claims].some((own) => own.kind === kind && own.metadata.name === name),
      ),
    )
  const batches: Case[][] = []
  for (const each of cases) {
    const batch = batches.find((others) =>
      others.every((other) => onCluster(other) === onCluster(each) && other.probe.pod !== each.probe.pod),
    )
    if (batch) batch.push(each)
    else batches.push([each])
  }
  return batches
}

function fixed({ objects }: Scenario, batch: Case[], sequence: boolean): Scenario {
  const probes = batch.map(({ probe, fix }) => {
    const [pod = probe.pod, ...claims] = withFix([probe.pod, ...probe.claims], fix)
    return { pod, claims }
  })
  return { objects: withFix(objects, batch[0]?.fix ?? { patches: [] }), probes, sequence }
}

test.each(NAMES.filter((name) => isAtLeast(34) || !needsDevices(FAMILIES[name])))(
  '%s: the real scheduler places each fixed pod, on the nodes that the fix names',
  async (name) => {
    const scenarios = generate(ROUND.seed * NAMES.length + NAMES.indexOf(name), clustersEach, (dice) =>
      scenario(dice, FAMILIES[name]),
    )
    let tried = 0
    for (const generated of scenarios) {
      const cases = casesIn(await real.ask(generated))
      for (const batch of inBatches(cases)) {
        const { probes } = await real.ask(fixed(generated, batch, false))
        for (const [position, { fix, probe }] of batch.entries()) {
          expect(probes[position]?.answer, `${probe.pod.metadata.name}: ${fix.summary}`).toMatchObject({
            feasible: fix.nodes.toSorted(),
          })
        }
      }
      // Above, binds are turned down so that each pod is judged alone. This one goes through.
      for (const first of cases.slice(0, 1)) {
        const { probes } = await real.ask(fixed(generated, [first], true))
        expect(first.fix.nodes).toContain(probes[0]?.answer.bound?.node)
      }
      tried += cases.length
    }
    expect(tried).toBeGreaterThan(0)
  },
)
