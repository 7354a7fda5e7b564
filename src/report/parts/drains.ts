import { groupBy } from '../../kube/collections.js'
import { formatDuration } from '../../kube/duration.js'
import { plural } from '../../kube/wording.js'
import type { DrainResult } from '../../questions/results.js'
import { firstOf, tableOf } from '../document/bounded.js'
import { type Block, bad, good, strong } from '../document/model.js'
import { someOf } from '../sentences/names.js'
import { fixBlocks } from './fixes.js'

const MOST_ROWS = 15
const MOST_EXPLAINED = 5

export function drainTable(drains: readonly DrainResult[]): Block[] {
  const hungFirst = drains.toSorted((a, b) => Number(a.completed) - Number(b.completed))
  return tableOf(hungFirst, {
    most: MOST_ROWS,
    noun: 'drain',
    columns: {
      DRAIN: ({ node }) => node,
      RESULT: ({ completed, startedAt, endedAt, stuck }) =>
        completed
          ? good(endedAt > startedAt ? `done in ${formatDuration(endedAt - startedAt)}` : 'done at once')
          : bad(`hangs on ${plural(stuck.length, 'pod')}`),
      'KUBECTL NEEDS': ({ flags }) => flags.join(' '),
    },
  })
}

function hungSection(drain: DrainResult): Block {
  const reasons = tableOf([...groupBy(drain.stuck, ({ reason }) => reason)], {
    most: MOST_ROWS,
    noun: 'reason',
    plain: true,
    columns: {
      PODS: ([, stuck]) =>
        someOf(
          stuck.map(({ pod }) => pod),
          60,
        ),
      'BLOCKED BY': ([reason]) => reason,
    },
  })
  return { type: 'section', title: strong(`drain of ${drain.node}`), blocks: [...reasons, ...fixBlocks(drain)] }
}

export function hungDrainSections(drains: readonly DrainResult[]): Block[] {
  const hung = drains.filter(({ completed }) => !completed)
  return firstOf(hung, MOST_EXPLAINED, 'hung drain', hungSection)
}
