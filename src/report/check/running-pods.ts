// The part of the report of `check` about running pods that break their own rules.
import { distinct } from '../../kube/collections.js'
import { plural } from '../../kube/wording.js'
import type { Evictions, Finding } from '../../questions/check/findings.js'
import { describeFirst } from '../document/bounded.js'
import { type Block, good, paragraph, quiet, strong, unsure } from '../document/model.js'
import { describeEvictions, subjectOf } from './wording.js'

const MAX_FINDINGS = { narrow: 5, wide: 200 }
/** Beside the findings in files, which are what was asked about. */
const MAX_PREEXISTING = { narrow: 1, wide: 200 }
const MAX_COMMANDS = { narrow: 2, wide: 100 }
const MAX_CAVEATS = { narrow: 1, wide: 10 }

function evictionBlocks(evictions: Evictions, shared: readonly string[]): Block[] {
  const { commands, caveats } = evictions
  return [
    paragraph(good(describeEvictions(evictions))),
    // A diff is not wrapped, so that a command can be copied.
    ...describeFirst(commands, MAX_COMMANDS, 'command', (command) => ({ type: 'diff', lines: [`  ${command}`] })),
    ...describeFirst(
      caveats.filter((caveat) => !shared.includes(caveat)),
      MAX_CAVEATS,
      'caveat',
      (caveat) => paragraph(unsure(caveat)),
    ),
  ]
}

function findingSection(finding: Finding, shared: readonly string[]): Block {
  const { code, message, allowed, preexisting, evictions, noFix } = finding
  const label = preexisting ? quiet('already in the cluster:') : unsure('warning:')
  return {
    type: 'section',
    title: [label, ' ', strong(subjectOf(finding)), quiet(` [${code}${allowed ? ', allowed' : ''}]`)],
    blocks: [
      paragraph(message),
      ...(evictions ? evictionBlocks(evictions, shared) : []),
      ...(noFix ? [paragraph(unsure(noFix))] : []),
    ],
  }
}

/** A section for each of the first findings. A caveat that all their evictions have is given once, after them. */
export function runningPodSections(findings: readonly Finding[]): Block[] {
  const caveats = findings.flatMap(({ evictions }) => (evictions?.pods.length ? [evictions.caveats] : []))
  const shared =
    caveats.length > 1 ? distinct(caveats.flat()).filter((one) => caveats.every((all) => all.includes(one))) : []
  const most = findings[0]?.preexisting ? MAX_PREEXISTING : MAX_FINDINGS
  return [
    ...describeFirst(findings, most, 'broken rule', (finding) => findingSection(finding, shared)),
    ...shared.map((caveat) => paragraph(unsure(`For all ${plural(caveats.length, 'set')} of evictions: ${caveat}`))),
  ]
}
