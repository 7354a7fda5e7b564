import type { PodAnswer } from '../../questions/results.js'
import { tableOf } from '../document/bounded.js'
import { type Block, good, paragraph, quiet } from '../document/model.js'

const MAX_NODES = 5

type Row = [node: string, scores: Record<string, number>]

/** The scores of a pod's best nodes and of its current one. Only plugins whose scores differ get a column. */
export function scoreTable({ scores = {}, best = [], node: current }: PodAnswer): Block[] {
  const ranked = Object.entries(scores).sort(([, a], [, b]) => (b.total ?? 0) - (a.total ?? 0))
  const isCurrent = ([node]: Row) => node === current
  const rows = ranked.filter((row, position) => position < MAX_NODES || isCurrent(row))
  const [, top] = rows[0] ?? []
  if (!top) return []
  const plugins = Object.keys(top).filter((plugin) => plugin !== 'total')
  const differing = plugins.filter((plugin) => rows.some(([, own]) => own[plugin] !== top[plugin]))
  const table = tableOf([...rows, ...ranked.filter((row) => !rows.includes(row))], {
    most: rows.length,
    noun: 'node',
    columns: {
      NODE: (row) => [best.includes(row[0]) ? good(row[0]) : row[0], quiet(isCurrent(row) ? ' (now)' : '')],
      SCORE: ([, own]) => `${own.total}`,
      ...Object.fromEntries(differing.map((plugin) => [plugin, ([, own]: Row) => `${own[plugin]}`])),
    },
  })
  const alike = plugins.filter((plugin) => !differing.includes(plugin) && top[plugin] !== 0)
  const parts = alike.map((plugin) => `${plugin} ${top[plugin]}`).join(' + ')
  if (rows.length === 1) return [paragraph(quiet(`Its score there is ${top.total}${parts && ` = ${parts}`}.`))]
  return parts ? [...table, paragraph(quiet(`Each score includes ${parts}.`))] : table
}
