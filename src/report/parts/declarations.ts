import { dump } from 'js-yaml'
import { groupBy } from '../../kube/collections.js'
import { groupOf } from '../../kube/kinds.js'
import type { Concern } from '../../questions/results.js'
import { type Block, paragraph, strong } from '../document/model.js'

/** The one `--kinds` file that would settle these doubts, as a section. */
export function declarationSection(doubts: readonly Concern[]): Block[] {
  const files = doubts.flatMap(({ declaration }) => declaration ?? [])
  const byKind = groupBy(
    files.flatMap(({ kinds }) => kinds),
    ({ apiVersion, kind }) => `${groupOf(apiVersion)}/${kind}`,
  )
  const kinds = Array.from(byKind.values(), ([first]) => first)
  if (kinds.length === 0) return []
  const lines = dump({ ...files[0], kinds }, { lineWidth: -1, noRefs: true })
    .trimEnd()
    .split('\n')
  const advice =
    'This is guessed from field names, so check count and lostPods. Save it as kinds.yaml, and add --kinds kinds.yaml.'
  return [{ type: 'section', title: strong('Declaration'), blocks: [paragraph(advice), { type: 'yaml', lines }] }]
}
