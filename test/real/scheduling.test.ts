import { afterAll, beforeAll, expect, test } from 'vitest'
import { type Difference, differences } from './differences.js'
import { generate } from './generators/dice.js'
import { FAMILIES, needsDevices, probeCountOf, scenario } from './generators/scenarios.js'
import { isAtLeast } from './processes.js'
import { RealScheduler } from './real-scheduler.js'
import { ROUND, saveDifference, writeRecordings } from './round.js'
import type { Recording, Scenario } from './scenario.js'
import { shrink } from './shrink.js'

const families = Object.entries(FAMILIES).map(([name, family], index, all) => {
  const clusters = Math.ceil(ROUND.pods / all.length / probeCountOf(family))
  return { name, family, index, clusters, pods: clusters * probeCountOf(family) }
})
const recordings: Record<string, Recording> = {}
let real: RealScheduler

beforeAll(async () => {
  real = await RealScheduler.start()
})

afterAll(async () => {
  await real?.stop()
  if (ROUND.record) writeRecordings('scheduling', recordings)
})

/** Shrinks the difference, saves the small case, and says where. */
async function saveSmallCase(title: string, large: Scenario, { probe, what }: Difference): Promise<string> {
  const differs = async (smaller: Scenario) =>
    differences(await real.ask(smaller)).some(
      (found) => found.probe === smaller.probes.length - 1 && found.what === what,
    )
  const small = await real.ask(await shrink({ ...large, probes: large.probes.slice(0, probe + 1) }, differs))
  const file = saveDifference(title, { differences: differences(small), ...small })
  return `${title} differs; a small case is in ${file}`
}

test.each(families.filter(({ family }) => isAtLeast(34) || !needsDevices(family)))(
  "$name: $pods pods get kube-scheduler's answer",
  async (each) => {
    const seed = ROUND.seed * families.length + each.index
    for (const [index, generated] of generate(seed, each.clusters, (dice) => scenario(dice, each.family)).entries()) {
      const title = `${each.name} ${ROUND.seed}.${index}`
      recordings[title] = await real.ask(generated)
      const found = differences(recordings[title])
      expect(found, found[0] && (await saveSmallCase(title, generated, found[0]))).toEqual([])
    }
  },
)
