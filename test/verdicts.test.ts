import { expect, test } from 'vitest'
import { Notes } from '../src/kube/notes.js'
import { check } from './fixtures/engine.js'
import { ACCEPTED, MALFORMED, recordedCases } from './verdicts/cases.js'

/** Where the server names a field that is not the one written, or none that exists. */
const RESPELT: [RegExp, string][] = [
  [/^metadata\.taints/, 'spec.taints'],
  [/^(metadata\.ownerReferences|spec\.scopeSelector\.matchExpressions|scheduling\.tolerations)\..*/, '$1'],
  [/overhead\.limits$/, 'overhead'],
  [/^spec\.resources\.containers$/, 'spec.resources.limits'],
  [/^spec\.template\.labels$/, 'metadata.name'],
]

/** Our verdict where it is known not to be the server's. docs/fidelity.md lists these. */
const DIFFERENT: Record<string, string> = {
  // The server takes this for a fraction, because its count of thousandths overflows.
  'limits: {a.io/gpu: 3Ei}': ACCEPTED,
  // The server reads the null as an empty term, which matches no node. We read a list without terms.
  'requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [null]}': 'spec.affinity.nodeAffinity',
}

for (const { heading, change, verdict: recorded, object } of recordedCases()) {
  const verdict = DIFFERENT[change] ?? recorded
  test(`${heading} ${change}: ${verdict}${verdict === recorded ? '' : ', unlike the server'}`, () => {
    const { findings } = check({ documents: [{ value: object, source: { file: 'case.yaml' } }] }, new Notes())
    const refusedBy134 = findings.filter(({ code }) => code === 'refused' || code === 'needs-later-release')
    const fields = refusedBy134.map(({ field }) => field)
    if (verdict === ACCEPTED) return expect(fields).toEqual([])
    expect(fields).not.toEqual([])
    if (verdict === MALFORMED) return
    const stems = verdict.split(' ').map((stem) => RESPELT.reduce((text, [from, to]) => text.replace(from, to), stem))
    // Where a whole block is missing, we name the block and the server its fields.
    const agreeing = fields.filter((field) =>
      stems.some((stem) => field.startsWith(stem) || stem.startsWith(`${field}.`)),
    )
    expect(agreeing, `${fields}`).not.toEqual([])
  })
}
