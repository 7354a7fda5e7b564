import { plural } from '../../kube/wording.js'
import type { Luck } from '../../questions/results.js'
import { atMost, tableOf } from '../document/bounded.js'
import { type Block, paragraph, unsure } from '../document/model.js'
import { titleLabel } from '../sentences/names.js'

const MAX_ROWS = 15

/** The section for `--trials`: which verdicts change when the scheduler breaks ties at random. */
export function luckSection(luck: Luck | undefined, most = MAX_ROWS): Block[] {
  if (!luck) return []
  const trials = `${plural(luck.trials, 'trial')} with random tie-breaks`
  if (luck.depends.length === 0) return [paragraph(`No verdict changed in ${trials}.`)]
  const blocks = tableOf(luck.depends, {
    most: atMost(most, MAX_ROWS),
    noun: 'verdict',
    plain: true,
    columns: {
      SUBJECT: ({ subject }) => titleLabel(subject),
      FAILS: ({ failed }) => `fails in ${failed} of ${luck.trials}`,
      'TO SEE IT': ({ seed }) => (seed === undefined ? 'as in this run' : `see it with --seed ${seed}`),
    },
  })
  return [{ type: 'section', title: [unsure('Depends on luck'), ` (${trials})`], blocks }]
}
