import type { FindingCode } from '../kube/codes.js'
import { compareText, getOrCreate, groupBy } from '../kube/collections.js'
import { InputError } from '../kube/source.js'
import { MAX_LUCK_TRIALS } from '../simulation/settings.js'
import { Workload } from '../simulation/workloads/workload.js'
import type { Luck } from './results.js'
import { startAfresh } from './setup.js'
import type { SimulateInputs } from './simulate.js'
import type { Replay } from './verdict/variations.js'
import { chanceDoubt } from './verdict/variations.js'
import type { Assessment, Raised } from './verdict/verdict.js'
import { unallowed } from './verdict/verdict.js'

/** What a finding is listed under: its workload's title, or its message if it is about a drain or about no workload. */
function subjectOf({ code, message, subject }: Raised<FindingCode>): string {
  return subject instanceof Workload && code !== 'blocked' ? subject.title : message.replace(/^The | hangs\.$/g, '')
}

/** Repeats a run with random tie-breaks. A verdict that depends on them is in doubt. */
export function luckOf(inputs: SimulateInputs, trials: number, first: Assessment, replay: Replay) {
  if (!Number.isInteger(trials) || trials < 1 || trials > MAX_LUCK_TRIALS) {
    throw new InputError(`expected from 1 to ${MAX_LUCK_TRIALS} trials, found ${trials}`)
  }
  const failuresOf = ({ findings }: Assessment) => groupBy(unallowed(findings, inputs.policy), subjectOf)
  const ownSeed = inputs.settings?.seed
  const ownFailures = failuresOf(first)
  const failing = new Map([...ownFailures].map(([subject, findings]) => [subject, { findings, seeds: [] as number[] }]))
  for (let trial = 1; trial <= trials; trial++) {
    const seed = (ownSeed ?? 0) + trial
    const again = replay(startAfresh({ ...inputs, settings: { ...inputs.settings, seed } }))
    for (const [subject, findings] of failuresOf(again))
      getOrCreate(failing, subject, () => ({ findings, seeds: [] })).seeds.push(seed)
    inputs.onProgress?.(trial, trials)
  }
  const mixed = [...failing]
    .filter(([subject, { seeds }]) => seeds.length < trials || !ownFailures.has(subject))
    .sort(([a, ofA], [b, ofB]) => ofB.seeds.length - ofA.seeds.length || compareText(a, b))
  const depends = mixed.map(([subject, { seeds }]) => ({ subject, failed: seeds.length, seed: seeds[0] ?? ownSeed }))
  const doubts = mixed.flatMap(([, { findings, seeds }]) => findings.map((finding) => chanceDoubt(finding, seeds[0])))
  return { luck: { trials, depends } satisfies Luck, doubts }
}
