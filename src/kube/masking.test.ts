import { expect, test } from 'vitest'
import { container, nodes, planned, pod } from '../../test/fixtures/objects.js'
import { check } from '../index.js'

/** All that a question tells, be it a result or an error. */
function saidBy(ask) {
  try {
    return JSON.stringify(ask())
  } catch (error) {
    return JSON.stringify([error.message, error])
  }
}

test.each([
  { env: ['A=hunter2'] },
  { env: 'A=hunter2' },
  { env: { A: 'hunter2' } },

  { env: [{ name: 'A', value: 20242 }] },
  { env: [{ name: 'A', value: ['hunter2'] }] },
  { env: [{ name: 'A', valeu: 'hunter2' }] },
  { args: '--password=hunter2' },
  { command: [20242] },
])('a mistake in %j is told without the value', (fields) => {
  const faulty = pod('one', container(fields))
  const said = [
    () => planned(nodes(1), faulty),
    () => planned([nodes(1), faulty], pod('other')),
    () => check({ changes: [faulty] }),
  ].map(saidBy)
  expect(said.join()).not.toMatch(/hunter2|20242/)
  expect(said[0]).toContain(`containers[0].${Object.keys(fields)[0]}`)
})

test('a mistake in any other field is quoted', () => {
  expect(saidBy(() => planned(nodes(1), pod('one', { cpu: 'plenty' })))).toContain('plenty')
})
