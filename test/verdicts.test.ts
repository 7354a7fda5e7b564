import { expect, test } from 'vitest'
import { parseKubeVersion } from '../src/kube/kube-version.js'
import { Notes } from '../src/kube/notes.js'
import { check } from './fixtures/engine.js'
import {
  ACCEPTED,
  casesForOlderReleases,
  MALFORMED,
  OLDER_RELEASES,
  recordedCases,
  recordingOf,
} from './verdicts/cases.js'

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

function expectVerdict(object, recorded, change, kubeVersion?) {
  const verdict = DIFFERENT[change] ?? recorded
  const documents = [{ value: object, source: { file: 'case.yaml' } }]
  const { findings } = check({ documents, kubeVersion: parseKubeVersion(kubeVersion) }, new Notes())
  const refused = findings.filter(({ code }) => code === 'refused' || code === 'needs-later-release')
  const fields = refused.map(({ field }) => field)
  if (verdict === ACCEPTED) return expect.soft(fields, change).toEqual([])
  expect.soft(fields, change).not.toEqual([])
  if (verdict === MALFORMED) return
  const stems = verdict.split(' ').map((stem) => RESPELT.reduce((text, [from, to]) => text.replace(from, to), stem))
  // Where a whole block is missing, we name the block and the server its fields.
  const agreeing = fields.filter((field) =>
    stems.some((stem) => field.startsWith(stem) || stem.startsWith(`${field}.`)),
  )
  expect.soft(agreeing, `${change}: ${fields}`).not.toEqual([])
}

for (const { heading, change, verdict, object } of recordedCases()) {
  test(`${heading} ${change}: ${DIFFERENT[change] ? 'unlike the server' : verdict}`, () =>
    expectVerdict(object, verdict, change))
}

test.each(OLDER_RELEASES)('each case gets the verdict of kube-apiserver %s', (release) => {
  const titleOf = ({ heading, change }) => `${heading} ${change}`
  const own = new Map(recordedCases(recordingOf(release)).map((each) => [titleOf(each), each.verdict]))
  expect(own.size).toBeGreaterThan(0)
  for (const each of casesForOlderReleases())
    expectVerdict(each.object, own.get(titleOf(each)) ?? each.verdict, each.change, release)
})
