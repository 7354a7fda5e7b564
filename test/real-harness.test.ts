// The parts of the differential harness that can be tested without a control plane.
import { afterEach, expect, test, vi } from 'vitest'
import { differences } from './real/differences.js'
import { generate } from './real/generators/dice.js'
import { FAMILIES, scenario } from './real/generators/scenarios.js'
import { findProgram } from './real/processes.js'
import { readRecordings } from './real/round.js'
import type { Recording } from './real/scenario.js'
import { shrink } from './real/shrink.js'

afterEach(() => vi.unstubAllEnvs())

const mixed = (seed) => generate(seed, 1, (dice) => scenario(dice, FAMILIES.mixed))[0]

test('a missing program is named, with how to get it', () => {
  vi.stubEnv('STOWAGE_KUBE_BIN', 'no-such-folder')
  expect(() => findProgram('etcd')).toThrow(/^etcd is not in no-such-folder\.\n.*\n.*micromamba create/)
})

test('the seed decides the scenario', () => {
  expect(mixed(1)).toEqual(mixed(1))
  expect(mixed(1)).not.toEqual(mixed(2))
})

test('shrinking keeps only what the difference needs', async () => {
  const needed = ['node-1', 'resident-2']
  const names = (objects) => objects.map(({ metadata }) => metadata.name)
  const large = mixed(1)
  const small = await shrink(
    large,
    async ({ objects, probes }) =>
      needed.every((name) => names(objects).includes(name)) && 'containers' in probes.at(-1).pod.spec,
  )
  expect(names(small.objects)).toEqual(needed)
  expect(small.probes.map(({ pod }) => pod.spec)).toEqual([{ containers: large.probes.at(-1).pod.spec.containers }])
})

test.each([
  ['nodes', 'feasible nodes', ({ feasible }) => feasible.pop()],
  ['nodes', 'scores of', ({ feasible, scores }) => feasible.length > 1 && scores[feasible[0]].total++],
  ['nodes', 'message', (answer) => (answer.message &&= answer.message.replace('0/', '0/1'))],
  ['preemption', 'preemption', ({ preemption }) => preemption?.victims.pop()],
  ['device sequences', 'devices', ({ bound }) => bound?.devices.pop()],
])('a spoilt recording of %s differs in %s', (family, what, spoil) => {
  const [, recording] = readRecordings<Recording>('scheduling-1.34').find(([title]) => title.includes(`, ${family} 1.`))
  const probe = recording.probes.findIndex(({ answer }) => spoil(answer))
  expect(differences({ ...recording, probes: recording.probes.slice(0, probe + 1) })).toMatchObject([
    { probe, what: expect.stringContaining(what) },
  ])
})
