// The report's suggested fixes, each with its diff.
import { sumOf } from '../../kube/collections.js'
import { plural } from '../../kube/wording.js'
import type { Fix, Patch } from '../../questions/results.js'
import { describeFirst } from '../document/bounded.js'
import { type Block, good, type Line, paragraph, quiet, unsure } from '../document/model.js'
import { narrowOrWide } from '../document/views.js'
import { describeLocation, sentence } from '../sentences/names.js'

const MAX_PATCHES = 3
const LONGEST_NARROW_DIFF = 14

function patchBlocks(patch: Patch): Block[] {
  const { kind, namespace, name, diff } = patch
  const object = `${kind} ${namespace ? `${namespace}/` : ''}${name}`
  return [paragraph(quiet(`${object}, in ${describeLocation(patch) ?? 'the cluster'}`)), { type: 'diff', lines: diff }]
}

/** The fix's actions that its summary does not already state. */
export function furtherActions({ summary, actions }: Fix): string[] {
  const said = summary.split(', and ')
  return actions.filter((action) => !said.includes(action))
}

function titleOf({ summary, tried }: Fix, position: number): Line {
  return [good(`${position === 0 ? 'Fix' : 'Or instead'} (tried: ${tried})`), `  ${summary}`]
}

function givesUpBlocks({ givesUp }: Fix): Block[] {
  return givesUp.length > 0 ? [paragraph([unsure('Gives up:'), ` ${sentence(givesUp.join('; '))}`])] : []
}

function fixSection(fix: Fix, position: number): Block {
  const diffs = describeFirst(fix.patches, MAX_PATCHES, 'object', patchBlocks)
  const isLong = sumOf(fix.patches, ({ diff }) => 1 + diff.length) > LONGEST_NARROW_DIFF
  return {
    type: 'section',
    title: titleOf(fix, position),
    blocks: [
      ...(isLong ? narrowOrWide([paragraph(quiet('-o wide shows the patch.'))], diffs) : diffs),
      ...furtherActions(fix).map((action) => paragraph(action)),
      ...givesUpBlocks(fix),
    ],
  }
}

/** An alternative in one sentence, with what it gives up. */
function alternative(fix: Fix): Line {
  const { summary, givesUp } = fix
  return [summary, quiet(givesUp.length > 0 ? ` (gives up: ${givesUp.join('; ')})` : '')]
}

interface WithFixes {
  readonly fixes?: readonly Fix[]
  readonly noFix?: string
}

/** The first fix in full. The others are alternatives to it, which plain text gives in a sentence each. */
export function fixBlocks({ fixes = [], noFix }: WithFixes): Block[] {
  const [first, ...others] = fixes.map(fixSection)
  const hasPatches = fixes.slice(1).some(({ patches }) => patches.length > 0)
  const title = [
    good('Or instead'),
    quiet(` (${others.length > 1 ? 'each tried alone' : 'tried too'}${hasPatches ? '; -o wide has the patches' : ''})`),
  ]
  const inBrief: Block[] = [paragraph(title), { type: 'list', items: fixes.slice(1).map(alternative) }]
  return [
    ...(first ? [first] : []),
    ...(others.length > 0 ? narrowOrWide(inBrief, others) : []),
    ...(noFix ? [paragraph(unsure(noFix))] : []),
  ]
}

/** For plain text that is short of room: the first fix without its patch. */
export function briefFixBlocks(subject: WithFixes): Block[] {
  const [first, ...others] = subject.fixes ?? []
  if (!first || (first.patches.length === 0 && others.length === 0)) return fixBlocks(subject)
  const more = [
    ...(first.patches.length > 0 ? ['the patch'] : []),
    ...(others.length > 0 ? [plural(others.length, 'alternative')] : []),
  ]
  const brief = [
    ...fixBlocks({ fixes: [{ ...first, patches: [] }], noFix: subject.noFix }),
    paragraph(quiet(`-o wide has ${more.join(' and ')}.`)),
  ]
  return narrowOrWide(brief, fixBlocks(subject))
}
