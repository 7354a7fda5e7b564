// Replays answers of the real control plane, with no need for its programs. docs/fidelity.md says how to record them.
import { expect, test } from 'vitest'
import { differences } from './real/differences.js'
import { ourOutcome, type Rehearsal } from './real/outcomes.js'
import { readRecordings } from './real/round.js'
import type { Recording } from './real/scenario.js'

test.each(readRecordings<Recording>('scheduling'))("%s: each pod gets kube-scheduler's answer", (_, recording) => {
  expect(differences(recording)).toEqual([])
})

test.each(readRecordings<Rehearsal>('controllers'))('%s: the end is that of the real controllers', (_, rehearsal) => {
  expect(ourOutcome(rehearsal.cluster, rehearsal.steps, rehearsal.kubeVersion)).toEqual(rehearsal.outcome)
})
