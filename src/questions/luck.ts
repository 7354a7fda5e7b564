import { compareText, getOrCreate } from '../kube/collections.js'
import { Notes } from '../kube/notes.js'
import { InputError } from '../kube/source.js'
import { MOST_LUCK_TRIALS } from '../simulation/settings.js'
import type { Luck, SimulationResult } from './results.js'
import { type Run, simulate } from './simulate.js'
import { isFinding } from './workload-results.js'

function failuresOf({ workloads, drains }: SimulationResult): Set<string> {
  return new Set([
    ...workloads.filter(isFinding).map(({ kind, namespace, name }) => `${kind} ${namespace}/${name}`),
    ...drains.filter(({ completed }) => !completed).map(({ node }) => `drain of ${node}`),
  ])
}

/** Repeats a run with random tie-breaks, and adds what that showed. A verdict that depends on them is a finding. */
export function withLuck(run: Run, trials: number, onProgress?: (done: number, total: number) => void): Run {
  if (!Number.isInteger(trials) || trials < 1 || trials > MOST_LUCK_TRIALS)
    throw new InputError(`expected from 1 to ${MOST_LUCK_TRIALS} trials, found ${trials}`)
  const { inputs, result } = run
  const ownSeed = inputs.settings?.seed
  const ownFailures = failuresOf(result)
  const failingSeeds = new Map([...ownFailures].map((subject) => [subject, [] as number[]]))
  for (let trial = 1; trial <= trials; trial++) {
    const seed = (ownSeed ?? 0) + trial
    const again = simulate({ ...inputs, settings: { ...inputs.settings, seed }, notes: new Notes(), fixes: false })
    for (const subject of failuresOf(again.result)) getOrCreate(failingSeeds, subject, () => []).push(seed)
    onProgress?.(trial, trials)
  }
  const depends: Luck['depends'] = [...failingSeeds]
    .filter(([subject, seeds]) => seeds.length < trials || !ownFailures.has(subject))
    .map(([subject, seeds]) => ({ subject, failed: seeds.length, seed: seeds[0] ?? ownSeed }))
    .sort((a, b) => b.failed - a.failed || compareText(a.subject, b.subject))
  return { ...run, result: { ...result, ok: result.ok && depends.length === 0, luck: { trials, depends } } }
}
