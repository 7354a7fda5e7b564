import type { Fix, Patch } from '../../questions/results.js'
import { firstOf } from '../document/bounded.js'
import { type Block, good, paragraph, quiet, unsure } from '../document/model.js'
import { placeOf, sentence } from '../sentences/names.js'

const MOST_PATCHES = 3

function patchBlocks(patch: Patch): Block[] {
  const { kind, namespace, name, diff } = patch
  const object = `${kind} ${namespace ? `${namespace}/` : ''}${name}`
  return [paragraph(quiet(`${object}, in ${placeOf(patch) ?? 'the cluster'}`)), { type: 'diff', lines: diff }]
}

function fixSection({ summary, tried, patches, actions, givesUp }: Fix, position: number): Block {
  return {
    type: 'section',
    title: [good(`${position === 0 ? 'Fix' : 'Or'} (tried: ${tried})`), `  ${summary}`],
    blocks: [
      ...firstOf(patches, MOST_PATCHES, 'object', patchBlocks),
      ...actions.filter((action) => action !== summary).map((action) => paragraph(action)),
      ...(givesUp.length > 0 ? [paragraph([unsure('Gives up:'), ` ${sentence(givesUp.join('; '))}`])] : []),
    ],
  }
}

export function fixBlocks({ fixes = [], noFix }: { fixes?: readonly Fix[]; noFix?: string }): Block[] {
  return [...fixes.map(fixSection), ...(noFix ? [paragraph(unsure(noFix))] : [])]
}
