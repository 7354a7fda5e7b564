import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Effort } from './effort.js'
import { COST, dial } from './remedy.js'
import { search } from './search.js'

const remedy = (summary, cost = 1) => ({ topic: summary, summary, cost })
const PROOF = { nodes: [], tried: 'works' }

/** A world in which a set of summaries either works or does not. */
function searchIn(works, leads, effort = new Effort(1000)) {
  const rehearse = (remedies, read) => {
    effort.spend(1)
    return read({ proof: works(remedies.map(({ summary }) => summary)) ? PROOF : undefined, leads: () => leads })
  }
  return search(rehearse, effort)
}

test('every fix works, and fails without any one of its parts', () => {
  const names = ['a', 'b', 'c', 'd', 'e']
  const some = fc.subarray(names, { minLength: 1 })
  const holds = (cures, leads) => {
    const works = (parts) => cures.some((cure) => cure.every((name) => parts.includes(name)))
    const { fixes } = searchIn(
      works,
      [...leads, names].map((lead) => lead.map((name) => remedy(name))),
    )
    expect(fixes.length).toBeGreaterThan(0)
    expect(fixes.length).toBeLessThanOrEqual(3)
    for (const parts of fixes.map(({ summary }) => summary.split(', and '))) {
      expect(works(parts)).toBe(true)
      for (const part of parts) expect(works(parts.filter((other) => other !== part))).toBe(false)
    }
  }
  fc.assert(fc.property(fc.array(some, { minLength: 1 }), fc.array(some), holds), { seed: 1 })
})

test('an amount is turned back to the least that works', () => {
  const holds = (least) => {
    const { fixes } = searchIn(
      ([amount]) => Number(amount) >= least,
      [[dial(1, 100, (amount) => ({ ...remedy(`${amount}`), topic: 'n' }))]],
    )
    expect(fixes.map(({ summary }) => summary)).toEqual([`${least}`])
  }
  fc.assert(fc.property(fc.integer({ min: 1, max: 100 }), holds), { seed: 1 })
})

test('the cheapest three are shown, and a drastic one only alone', () => {
  const shown = (...costs) =>
    searchIn(
      (parts) => parts.length > 0,
      costs.map((cost) => [remedy(`${cost}`, cost)]),
    )
  expect(shown(9, 2, 7, 4).fixes.map(({ summary }) => summary)).toEqual(['2', '4', '7'])
  expect(shown(COST.drastic, 9).fixes).toMatchObject([{ summary: '9' }])
  expect(shown(COST.unsafe, COST.drastic).fixes).toMatchObject([{ summary: `${COST.drastic}` }])
})

test('it says whether nothing works or the work ran out', () => {
  const leads = [[remedy('a')], [remedy('b')]]
  expect(searchIn(() => false, leads).noFix).toBe('No fix works: 3 changes were tried in vain.')
  expect(searchIn(() => false, leads, new Effort(2)).noFix).toMatch(/limit of work. It tried 1 change/)
  expect(searchIn(() => false, []).noFix).toMatch(/^No fix: no change/)
})

test('a search that has had its part stops at its first fix', () => {
  const leads = ['a', 'b', 'c'].map((name) => [remedy(name)])
  const works = (parts) => parts.length > 0
  expect(searchIn(works, leads).fixes).toHaveLength(3)
  expect(searchIn(works, leads, new Effort(1000).share(1000, 1000)).fixes).toHaveLength(1)
})
