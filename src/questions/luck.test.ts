import { expect, it } from 'vitest'
import { applied, node, pod, stored } from '../../test/fixtures/running.js'
import { withLuck } from './luck.js'
import { applyStep, simulate } from './simulate.js'

/** The first pod may take either node, and the second needs all of one. */
function race(needed, seed) {
  const cluster = stored(['n-1', 'n-2'].map((name) => node(name, { labels: { name } })))
  const changes = applied([pod('first'), pod('second', { cpu: 4, nodeSelector: { name: needed } })])
  return simulate({ cluster, steps: [applyStep(changes)], settings: { seed }, fixes: false })
}

it.each([
  ['n-2', true],
  ['n-1', false],
])('flags a verdict that depends on ties, with a seed that shows the failure (%s)', (needed, okByName) => {
  const run = race(needed)
  expect(run.result.ok).toBe(okByName)
  const { ok, luck } = withLuck(run, 20).result
  expect(ok).toBe(false)
  expect(luck).toMatchObject({ trials: 20, depends: [{ subject: 'Pod default/second' }] })
  expect(luck.depends[0].failed).toBeLessThan(20)
  expect(race(needed, luck.depends[0].seed).result.ok).toBe(false)
})

it('does not blame luck for what always fails', () => {
  expect(withLuck(race('n-9'), 5).result).toMatchObject({ ok: false, luck: { depends: [] } })
})

it('refuses to make no trials', () => {
  expect(() => withLuck(race('n-2'), 0)).toThrow('expected from 1 to 10000 trials')
})
