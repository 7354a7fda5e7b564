// The report's suggested fixes, each with its diff.
import type { Fix, Patch } from '../../questions/results.js'
import { describeFirst } from '../document/bounded.js'
import { type Block, good, paragraph, quiet, unsure } from '../document/model.js'
import { describeLocation, sentence } from '../sentences/names.js'

const MAX_PATCHES = 3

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

function fixSection(fix: Fix, position: number): Block {
  const { summary, tried, patches, givesUp } = fix
  return {
    type: 'section',
    title: [good(`${position === 0 ? 'Fix' : 'Or'} (tried: ${tried})`), `  ${summary}`],
    blocks: [
      ...describeFirst(patches, MAX_PATCHES, 'object', patchBlocks),
      ...furtherActions(fix).map((action) => paragraph(action)),
      ...(givesUp.length > 0 ? [paragraph([unsure('Gives up:'), ` ${sentence(givesUp.join('; '))}`])] : []),
    ],
  }
}

export function fixBlocks({ fixes = [], noFix }: { fixes?: readonly Fix[]; noFix?: string }): Block[] {
  return [...fixes.map(fixSection), ...(noFix ? [paragraph(unsure(noFix))] : [])]
}
