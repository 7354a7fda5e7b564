import fc from 'fast-check'
import { expect, test } from 'vitest'
import { adjustableChange, COST, withheld } from './fix-change.js'
import { search } from './search.js'
import { fixesOf } from './to-fix.js'
import { WorkBudget } from './work-budget.js'

const change = (summary, cost = 1) => ({ topic: summary, summary, cost })
const SUCCESS = { nodes: [], tried: 'works' }

/** Searches with a fake trial, in which `works` decides from the changes' summaries. */
function searchIn(works, hints, work = new WorkBudget(1000), leastHints = 1) {
  const runTrial = (changes, read) => {
    work.spend(1)
    return read({ success: works(changes.map(({ summary }) => summary)) ? SUCCESS : undefined, hints: () => hints })
  }
  const result = search(runTrial, work, leastHints)
  return { ...result, ...fixesOf(result) }
}

test('every fix works, and fails without any one of its parts', () => {
  const names = ['a', 'b', 'c', 'd', 'e']
  const some = fc.subarray(names, { minLength: 1 })
  const holds = (solutions, hints) => {
    const works = (parts) => solutions.some((solution) => solution.every((name) => parts.includes(name)))
    const { fixes } = searchIn(
      works,
      [...hints, names].map((hint) => hint.map((name) => change(name))),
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

test('an amount is reduced to the least that works', () => {
  const holds = (least) => {
    const { fixes } = searchIn(
      ([amount]) => Number(amount) >= least,
      [[adjustableChange(1, 100, (amount) => ({ ...change(`${amount}`), topic: 'n' }))]],
    )
    expect(fixes.map(({ summary }) => summary)).toEqual([`${least}`])
  }
  fc.assert(fc.property(fc.integer({ min: 1, max: 100 }), holds), { seed: 1 })
})

test('the cheapest three are shown, and a drastic one only alone', () => {
  const shown = (...costs) =>
    searchIn(
      (parts) => parts.length > 0,
      costs.map((cost) => [change(`${cost}`, cost)]),
    )
  expect(shown(9, 2, 7, 4).fixes.map(({ summary }) => summary)).toEqual(['2', '4', '7'])
  expect(shown(COST.drastic, 9).fixes).toMatchObject([{ summary: '9' }])
  expect(shown(COST.never, COST.drastic).fixes).toMatchObject([{ summary: `${COST.drastic}` }])
})

test('a change that is never offered is not tried, and says why', () => {
  expect(searchIn((parts) => parts.length > 0, [[withheld('cheat', 'it is wrong')]])).toMatchObject({
    fixes: [],
    noFix: 'No fix. It is no fix to cheat: it is wrong.',
  })
})

test('a search that is owed some hints tries them with no work left', () => {
  const hints = ['a', 'b', 'c'].map((name) => [change(name)])
  const works = (parts) => parts.includes('c')
  expect(searchIn(works, hints, new WorkBudget(0)).fixes).toEqual([])
  expect(searchIn(works, hints, new WorkBudget(0), 3).fixes).toMatchObject([{ summary: 'c' }])
})

test('it says whether nothing works or the work ran out', () => {
  const hints = [[change('a')], [change('b')]]
  expect(searchIn(() => false, hints).noFix).toBe('No fix works: 3 changes were tried in vain.')
  expect(searchIn(() => false, hints, new WorkBudget(2)).noFix).toMatch(/limit of work: 1 change was tried/)
  expect(searchIn(() => false, []).noFix).toMatch(/^No fix: no change/)
})

test('a search that has used its fair share stops at its first fix', () => {
  const hints = ['a', 'b', 'c'].map((name) => [change(name)])
  const works = (parts) => parts.length > 0
  expect(searchIn(works, hints).fixes).toHaveLength(3)
  expect(searchIn(works, hints, new WorkBudget(1000).share(1000, 1000)).fixes).toHaveLength(1)
})

test('with no work left an amount is within twice the least, and says so', () => {
  const hints = [[adjustableChange(1, 1000, (amount) => ({ ...change(`${amount}`), topic: 'n' }))]]
  const [fix] = searchIn(([amount]) => Number(amount) >= 100, hints, new WorkBudget(0)).fixes
  expect(Number(fix.summary)).toBeGreaterThan(100)
  expect(Number(fix.summary)).toBeLessThanOrEqual(200)
  expect(fix.givesUp).toEqual([expect.stringContaining('perhaps more than it must')])
})
