import { expect, it } from 'vitest'
import { doubtCodes, node, planned, pod } from '../../test/fixtures/objects.js'

/** The first pod may take either node, and the second needs all of one. */
function race(needed, options) {
  const cluster = ['n-1', 'n-2'].map((name) => node(name, { labels: { name } }))
  return planned(cluster, [pod('first'), pod('second', { cpu: 4, nodeSelector: { name: needed } })], options)
}

it.each([
  ['n-2', []],
  ['n-1', ['pending']],
])('counts the trials that fail, with a seed that shows the failure (%s)', (needed, findingsByName) => {
  const result = race(needed, { trials: 20 })
  const { ok, findings, luck } = result
  expect([ok, findings.map(({ code }) => code), doubtCodes(result)]).toEqual([false, findingsByName, ['chance']])
  expect(luck).toMatchObject({ trials: 20, depends: [{ subject: 'Pod default/second' }] })
  expect(luck.depends[0].failed).toBeLessThan(20)
  expect(race(needed, { seed: luck.depends[0].seed }).findings).toMatchObject([{ code: 'pending' }])
})

it('does not blame luck for what always fails', () => {
  expect(race('n-9', { trials: 5 })).toMatchObject({ ok: false, doubts: [], luck: { depends: [] } })
})

it('refuses to make no trials', () => {
  expect(() => race('n-2', { trials: 0 })).toThrow(/trials/)
})
