import { expect, test } from 'vitest'
import { admitted, clusterQueue, kueue, localQueue, POOLS, queued, waiting } from '../../../test/fixtures/kueue.js'
import { job, nodes } from '../../../test/fixtures/objects.js'
import { capacity } from '../../index.js'
import { capacityReport } from '../capacity.js'
import { PLAIN_TERMINAL } from '../document/terminal.js'
import { asText } from '../document/text.js'

const textOf = (cluster) =>
  asText(capacityReport({ result: capacity({ cluster: cluster.flat(2), by: 'queue' }) }), PLAIN_TERMINAL)
const team = (name, cpus, spec) => [clusterQueue(name, { reserved: cpus }, spec), localQueue(name)]
const jobIn = (queue, parallelism) => queued(job(`of-${queue}`, { parallelism }), queue)
/** The words of each row, without its bar. */
const rowsOf = (text) =>
  text.match(/^.* reserved +cpu .*$/gm).map((row) => row.replace(/ +reserved +cpu +\S+/, '').replace(/(\w) +/g, '$1 '))

test('queues stand under their cohorts, with what they borrow, lend and wait for', () => {
  const text = textOf([
    POOLS,
    kueue('Cohort', 'labs', { parentName: 'all' }),
    team('main', 2, { cohortName: 'labs' }),
    team('other', 4, { cohortName: 'all' }),
    team('shut', 0, { cohortName: 'all', stopPolicy: 'Hold' }),
    admitted(jobIn('main', 5), 'reserved'),
    waiting(jobIn('other', 4)),
  ])
  expect(text).toMatch(
    /^3 queues: 1 job is admitted, and 1 waits for 4 CPU in other\.\n\n- main borrows 3 CPU\.\n- shut admits nothing: /,
  )
  expect(rowsOf(text)).toEqual([
    'all 6 5 4 1 + 1 waiting',
    '├ labs 2 5 3 1',
    '│ └ main 2 5 3 1',
    '├ other 4 0 3 4 0 + 1 waiting',
  ])
  expect(text).toContain('└ shut (inactive)')
})

test('of many queues, two screens keep the one that waits', () => {
  const teams = Array.from({ length: 100 }, (_, number) => team(`team-${number}`, 1))
  const text = textOf([POOLS, teams, waiting(jobIn('team-99', 2))])
  expect(text.split('\n').length).toBeLessThanOrEqual(48)
  expect(rowsOf(text).at(-1)).toBe('team-99 1 0 2 0 + 1 waiting')
})

test('a cluster without queues says so', () => {
  expect(textOf([nodes(1)])).toContain('The input has no queues.')
})
