import { expect, test } from 'vitest'
import { canAffordToRepeat, WorkBudget, workOfRun } from './work-budget.js'

test.each([
  [{ workloads: 1, nodes: 100, podMoves: 16_000 }, true],
  [{ workloads: 1, nodes: 100, podMoves: 17_000 }, false],
  [{ workloads: 900, nodes: 10, podMoves: 900 }, true],
  [{ workloads: 1000, nodes: 10, podMoves: 900 }, false],
  [{ workloads: 50, nodes: 5000, podMoves: 11_000 }, true],
  [{ workloads: 160, nodes: 5000, podMoves: 160 }, true],
  [{ workloads: 170, nodes: 5000, podMoves: 160 }, false],
])('a run of %j gets fixes: %s', (size, getsFixes) => {
  expect(canAffordToRepeat(workOfRun(size))).toBe(getsFixes)
})

test('a search may go past its fair share, but not past the parent budget', () => {
  const parent = new WorkBudget(100)
  const [first, second] = [parent.share(80, 4), parent.share(80, 4)]
  first.spend(30)
  expect([first.hasUsedFairShare, first.isSpent, second.hasUsedFairShare]).toEqual([true, false, false])
  second.spend(70)
  expect([first.isSpent, second.isSpent]).toEqual([true, true])
})
