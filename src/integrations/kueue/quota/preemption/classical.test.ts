// The situations and answers are those of Kueue's own tests of preemption.
import { describe, expect, test } from 'vitest'
import { firstDecisions } from '../../../../../test/fixtures/quotas.js'

describe('preemption within a queue', () => {
  test.each([
    [
      'takes the lowest priority',
      `queue a cpu=6 alpha/memory=3Gi beta/memory=3Gi within=LowerPriority
       run a-p in a cpu=2
       run a-q in a cpu=2 priority=-1
       run a-r in a cpu=2 priority=1
       wait new-a in a cpu=2 priority=1`,
      'preempt a-q',
    ],
    [
      'takes as many as it must',
      `queue a cpu=6 alpha/memory=3Gi beta/memory=3Gi within=LowerPriority
       run a-p in a cpu=2
       run a-q in a cpu=2 priority=-1
       run a-r in a cpu=2 priority=1
       wait new-a in a cpu=3 priority=1`,
      'preempt a-p; preempt a-q',
    ],
    [
      'takes nobody of equal or higher priority',
      `queue a cpu=6 alpha/memory=3Gi beta/memory=3Gi within=LowerPriority
       run a-p in a cpu=3
       run a-q in a cpu=3 priority=-1
       wait new-a in a cpu=1 priority=-1`,
      'nothing',
    ],
    [
      'takes nobody if all would not be enough',
      `queue a cpu=6 alpha/memory=3Gi beta/memory=3Gi within=LowerPriority
       run a-p in a cpu=3
       run a-q in a cpu=3 priority=-1
       wait new-a in a cpu=4`,
      'nothing',
    ],
    [
      'counts the quota that is free',
      `queue a cpu=6 alpha/memory=3Gi beta/memory=3Gi within=LowerPriority
       run a-p in a cpu=1
       run a-q in a cpu=1 priority=-1
       run a-r in a cpu=3 priority=1
       wait new-a in a cpu=2 priority=1`,
      'preempt a-q',
    ],
    [
      'gives back a victim that it turns out not to need',
      `queue a cpu=6 alpha/memory=3Gi beta/memory=3Gi within=LowerPriority
       run a-p in a cpu=2
       run a-q in a cpu=1 priority=-1
       run a-r in a cpu=3 priority=1
       wait new-a in a cpu=2 priority=1`,
      'preempt a-p',
    ],
    [
      "takes a victim for each pod set's flavor",
      `queue a cpu=6 alpha/memory=3Gi beta/memory=3Gi within=LowerPriority
       run a-p in a beta/memory=2Gi priority=-1
       run a-q in a alpha/memory=2Gi priority=-1
       wait new-a in a memory=2Gi + memory=1Gi pods=2`,
      'preempt a-p; preempt a-q',
    ],
    [
      'takes a newer workload of equal priority, if allowed to',
      `queue a cpu=6 within=LowerOrNewerEqualPriority
       run a-p in a cpu=2 priority=1 created=0
       run a-q in a cpu=2 priority=2 created=-99999
       run a-r in a cpu=2 priority=1 created=0
       wait new-a in a cpu=2 priority=1 created=-15`,
      'preempt a-r',
    ],
    [
      'is not hindered by a request for none of a resource',
      `queue a cpu=4 within=LowerPriority
       run a in a cpu=4 priority=-1
       wait new-a in a cpu=2 gpu=0`,
      'preempt a',
    ],
    [
      'is not for a workload larger than the nominal quota',
      `queue a in all on-demand/cpu=2 within=LowerPriority reclaim=Any
       queue b in all on-demand/cpu=2
       run b in b on-demand/cpu=1 priority=-1
       run a in a on-demand/cpu=1 priority=-1
       wait new-a in a cpu=3 priority=1`,
      'nothing',
    ],
    [
      'may go with borrowing another resource',
      `queue a in all cpu=6,borrow:6 memory=3Gi,borrow:3Gi within=LowerPriority reclaim=LowerPriority
       queue b in all cpu=6,borrow:6 memory=3Gi,borrow:3Gi reclaim=Any
       run b-p in b cpu=4 priority=-1
       run b-q in b cpu=4 priority=1
       run a in a cpu=4 priority=-1
       wait new-a in a cpu=4 memory=5Gi priority=1`,
      'preempt a',
    ],
    [
      'may go with borrowing the same resource',
      `queue a in all cpu=6,borrow:6 memory=3Gi,borrow:3Gi within=LowerPriority reclaim=LowerPriority
       queue b in all cpu=6,borrow:6 memory=3Gi,borrow:3Gi reclaim=Any
       run b in b cpu=4 priority=-1
       run a-p in a cpu=4
       run a-q in a cpu=4 priority=-1
       wait new-a in a cpu=4 priority=1`,
      'preempt a-q',
    ],
    [
      'leaves borrowers alone if the preemptor would borrow',
      `queue a in all cpu=6,borrow:6 memory=3Gi,borrow:3Gi within=LowerPriority reclaim=LowerPriority
       queue b in all cpu=6,borrow:6 memory=3Gi,borrow:3Gi reclaim=Any
       run b-p*2 in b cpu=1 priority=-1
       run b-q in b cpu=5 priority=-1
       run a in a cpu=4
       wait new-a in a cpu=2 memory=5Gi priority=1`,
      'preempt a',
    ],
    [
      'leaves borrowers alone if the queue is full',
      `queue a in all on-demand/cpu=2 within=LowerPriority reclaim=Any
       queue b in all on-demand/cpu=2
       queue c in all on-demand/cpu=2
       run b*3 in b on-demand/cpu=1
       run a-p in a on-demand/cpu=1 priority=-1
       run a-q*2 in a on-demand/cpu=1 priority=-2
       wait new-a in a cpu=2`,
      'preempt a-q1; preempt a-q2',
    ],
    [
      'does so if it is full of only one resource',
      `queue a in all cpu=2 memory=2 within=LowerPriority reclaim=Any
       queue b in all cpu=2 memory=2
       queue c in all cpu=2 memory=2
       run b*3 in b cpu=1
       run a-p in a cpu=1 priority=-1
       run a-q*2 in a cpu=1 priority=-2
       wait new-a in a cpu=2 memory=2`,
      'preempt a-q1; preempt a-q2',
    ],
  ])('%s', (_, scenario, decisions) => expect(firstDecisions(scenario)).toBe(decisions))
})

describe('reclaiming', () => {
  test.each([
    [
      'takes from a borrower',
      `queue a in all cpu=6,borrow:6 memory=3Gi,borrow:3Gi within=LowerPriority reclaim=LowerPriority
       queue b in all cpu=6,borrow:6 memory=3Gi,borrow:3Gi reclaim=Any
       run b-p in b cpu=3
       run b-q in b cpu=6 priority=1
       run a in a cpu=3 priority=-1
       wait new-a in a cpu=3 priority=1`,
      'reclaim b-p',
    ],
    [
      'takes no more than is borrowed',
      `queue a in all cpu=6,borrow:6 memory=3Gi,borrow:3Gi within=LowerPriority reclaim=LowerPriority
       queue b in all cpu=6,borrow:6 memory=3Gi,borrow:3Gi reclaim=Any
       run b*2 in b cpu=4 priority=-1
       run a in a cpu=4 priority=1
       wait new-a in a cpu=4 priority=1`,
      'nothing',
    ],
    [
      'with LowerPriority spares equal priority',
      `queue a in all cpu=6,borrow:6 memory=3Gi,borrow:3Gi within=LowerPriority reclaim=LowerPriority
       queue b in all cpu=6,borrow:6 memory=3Gi,borrow:3Gi reclaim=Any
       run b*2 in b cpu=4
       run a in a cpu=2
       wait new-a in a cpu=4`,
      'nothing',
    ],
    [
      'with Any does not',
      `queue a in all cpu=6,borrow:6 memory=3Gi,borrow:3Gi within=LowerPriority reclaim=LowerPriority
       queue b in all cpu=6,borrow:6 memory=3Gi,borrow:3Gi reclaim=Any
       run b in b cpu=2
       run a-p in a cpu=4 priority=1
       run a-q in a cpu=4
       wait new-b in b cpu=4`,
      'reclaim a-q',
    ],
    [
      'takes from its own queue too',
      `queue a in all cpu=6,borrow:6 memory=3Gi,borrow:3Gi within=LowerPriority reclaim=LowerPriority
       queue b in all cpu=6,borrow:6 memory=3Gi,borrow:3Gi reclaim=Any
       run b-p in b cpu=4
       run b-q in b cpu=3 priority=-1
       run a-p in a cpu=2
       run a-q in a cpu=3 priority=-1
       wait new-a in a cpu=4`,
      'preempt a-q; reclaim b-q',
    ],
    [
      'does so if that keeps the preemptor within its quota',
      `queue a in all cpu=2 memory=2 within=LowerPriority reclaim=Any
       queue b in all cpu=2 memory=2
       queue c in all cpu=2 memory=2
       run b-p in b cpu=1 priority=-1
       run b-q*4 in b cpu=1
       run a in a cpu=1 priority=-1
       wait new-a in a cpu=2`,
      'preempt a; reclaim b-p',
    ],
    [
      'takes back what was lent within a lendingLimit',
      `queue a in all cpu=6,lend:4 within=LowerPriority reclaim=LowerPriority
       queue b in all cpu=6,lend:2 within=LowerPriority reclaim=LowerPriority
       run b-p in b cpu=3
       run b-q in b cpu=4 priority=1
       run a in a cpu=3 priority=-1
       wait new-a in a cpu=3 priority=1`,
      'reclaim b-p',
    ],
    [
      'gains nothing that a lendingLimit keeps',
      `queue a in all cpu=6,lend:4 within=LowerPriority reclaim=LowerPriority
       queue b in all cpu=6,lend:2 within=LowerPriority reclaim=LowerPriority
       run b in b cpu=10 priority=-1
       wait new-a in a cpu=9`,
      'nothing',
    ],
    [
      'reaches across the whole tree',
      `cohort c1 in all
       cohort c2 in all
       queue a in c1 cpu=10 reclaim=Any
       queue b in c2 cpu=0
       run b in b cpu=5
       wait new-a in a cpu=8`,
      'reclaim b',
    ],
  ])('%s', (_, scenario, decisions) => expect(firstDecisions(scenario)).toBe(decisions))
})

describe('borrowWithinCohort', () => {
  test.each([
    [
      'lets a borrower preempt a lower priority',
      `queue a in all cpu=1,borrow:12 reclaim=LowerPriority whileBorrowing=LowerPriority threshold=0
       queue b in all cpu=1,borrow:12 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=0
       queue c in all cpu=1,borrow:12 reclaim=LowerPriority whileBorrowing=LowerPriority threshold=0
       queue d in all cpu=0,borrow:13 reclaim=LowerPriority whileBorrowing=LowerPriority threshold=0
       queue e in all cpu=10
       run d in d cpu=1 priority=-1
       run c in c cpu=10 priority=-1
       wait new-a in a cpu=10`,
      'reclaim-while-borrowing c',
    ],
    [
      'but none above the threshold',
      `queue a in all cpu=1,borrow:12 reclaim=LowerPriority whileBorrowing=LowerPriority threshold=0
       queue b in all cpu=1,borrow:12 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=0
       queue c in all cpu=1,borrow:12 reclaim=LowerPriority whileBorrowing=LowerPriority threshold=0
       queue d in all cpu=0,borrow:13 reclaim=LowerPriority whileBorrowing=LowerPriority threshold=0
       queue e in all cpu=10
       run b in b cpu=10 priority=1
       wait new-a in a cpu=10 priority=2`,
      'nothing',
    ],
    [
      'unless it then no longer borrows',
      `queue a in all cpu=1,borrow:12 reclaim=LowerPriority whileBorrowing=LowerPriority threshold=0
       queue b in all cpu=1,borrow:12 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=0
       queue c in all cpu=1,borrow:12 reclaim=LowerPriority whileBorrowing=LowerPriority threshold=0
       queue d in all cpu=0,borrow:13 reclaim=LowerPriority whileBorrowing=LowerPriority threshold=0
       queue e in all cpu=10
       run b in b cpu=13 priority=1
       wait new-a in a cpu=1 priority=2`,
      'reclaim b',
    ],
    [
      'allows nothing within the queue',
      `queue a in all cpu=1,borrow:12 reclaim=LowerPriority whileBorrowing=LowerPriority threshold=0
       queue b in all cpu=1,borrow:12 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=0
       queue c in all cpu=1,borrow:12 reclaim=LowerPriority whileBorrowing=LowerPriority threshold=0
       queue d in all cpu=0,borrow:13 reclaim=LowerPriority whileBorrowing=LowerPriority threshold=0
       queue e in all cpu=10
       run a in a cpu=13 priority=1
       wait new-a in a cpu=1 priority=2`,
      'nothing',
    ],
    [
      'leaves only the own queue if all others are above the threshold',
      `queue a in all cpu=1,borrow:12 reclaim=LowerPriority whileBorrowing=LowerPriority threshold=0
       queue b in all cpu=1,borrow:12 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=0
       queue c in all cpu=1,borrow:12 reclaim=LowerPriority whileBorrowing=LowerPriority threshold=0
       queue d in all cpu=0,borrow:13 reclaim=LowerPriority whileBorrowing=LowerPriority threshold=0
       queue e in all cpu=10
       run b-p in b cpu=1 priority=2
       run b-q in b cpu=1 priority=1
       run a-p in a cpu=1 priority=1
       run a-q in a cpu=10 priority=1
       wait new-b in b cpu=1 priority=3`,
      'preempt b-q',
    ],
    [
      'combines with preemption within the queue',
      `queue a in all cpu=1,borrow:12 reclaim=LowerPriority whileBorrowing=LowerPriority threshold=0
       queue b in all cpu=1,borrow:12 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=0
       queue c in all cpu=1,borrow:12 reclaim=LowerPriority whileBorrowing=LowerPriority threshold=0
       queue d in all cpu=0,borrow:13 reclaim=LowerPriority whileBorrowing=LowerPriority threshold=0
       queue e in all cpu=10
       run b-p in b cpu=1 priority=1
       run b-q in b cpu=10 priority=2
       run c-p in c cpu=1 priority=-2
       run c-q in c cpu=1 priority=-1
       wait new-b in b cpu=2 priority=2`,
      'preempt b-p; reclaim-while-borrowing c-p',
    ],
  ])('%s', (_, scenario, decisions) => expect(firstDecisions(scenario)).toBe(decisions))
})

describe('preemption in a hierarchy', () => {
  test.each([
    [
      "takes back a cohort's quota from outside it",
      `cohort c1 in all cpu=2
       queue a in c1 cpu=0 within=LowerPriority reclaim=Any
       queue b in all cpu=0 within=LowerPriority reclaim=Any
       run b in b cpu=2
       wait new-a in a cpu=2`,
      'reclaim b',
    ],
    [
      'spares queues within their quota',
      `cohort c1 in all cpu=2
       queue a in all cpu=2 within=LowerPriority reclaim=Any
       queue b in c1 cpu=0 within=LowerPriority reclaim=Any
       queue c in all cpu=0 within=LowerPriority reclaim=Any
       run c in c cpu=2
       run a in a cpu=2 priority=-10
       wait new-b in b cpu=2`,
      'reclaim c',
    ],
    [
      'takes any priority from outside',
      `cohort c1 in all cpu=2
       queue a in c1 cpu=0 within=LowerPriority reclaim=Any
       queue b in all cpu=0 within=LowerPriority reclaim=Any
       run b-p in b cpu=1 priority=2
       run b-q in b cpu=1 priority=1
       wait new-a in a cpu=2`,
      'reclaim b-p; reclaim b-q',
    ],
    [
      'takes by priority inside the cohort',
      `cohort c1 in all cpu=3
       queue a in c1 cpu=0 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=0
       queue b in c1 cpu=0 within=LowerPriority reclaim=Any
       run b-p in b cpu=2
       run a in a cpu=1 priority=-1
       run b-q in b cpu=1 priority=1
       wait new-a in a cpu=2 priority=1`,
      'preempt a; reclaim-while-borrowing b-p',
    ],
    [
      'takes from outside before it takes from its own queue',
      `cohort c1 in all cpu=2
       queue a in c1 cpu=0 within=LowerPriority reclaim=Any
       queue b in all cpu=0 within=LowerPriority reclaim=Any
       run a in a cpu=1 priority=-2
       run b in b cpu=1 priority=1
       wait new-a in a cpu=1`,
      'reclaim b',
    ],
    [
      'takes from a sibling if nobody outside borrows',
      `cohort c1 in all cpu=2
       queue a in c1 cpu=0 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=0
       queue b in all cpu=2 within=LowerPriority reclaim=Any
       queue c in c1 cpu=0 within=LowerPriority reclaim=Any
       run c in c cpu=2 priority=-1
       run b in b cpu=2 priority=-10
       wait new-a in a cpu=2`,
      'reclaim-while-borrowing c',
    ],
    [
      "takes from everywhere for the queue's own quota",
      `cohort c1 in all cpu=2
       queue a in c1 cpu=4 within=LowerPriority reclaim=Any
       queue b in all cpu=0 within=LowerPriority reclaim=Any
       queue c in c1 cpu=0 within=LowerPriority reclaim=Any
       run c in c cpu=3 priority=10
       run b in b cpu=3 priority=10
       wait new-a in a cpu=4`,
      'reclaim b; reclaim c',
    ],
    [
      'takes from outside and from a sibling',
      `cohort all cpu=1
       cohort c1 in all cpu=4
       queue a in c1 cpu=0 within=LowerPriority reclaim=LowerPriority whileBorrowing=LowerPriority threshold=0
       queue b in all cpu=0 within=LowerPriority reclaim=Any
       queue c in c1 cpu=0 within=LowerPriority reclaim=Any
       run c in c cpu=1 priority=-1
       run b-p in b cpu=2 priority=1
       run b-q in b cpu=2 priority=-1
       wait new-a in a cpu=3`,
      'reclaim b-q; reclaim-while-borrowing c',
    ],
    [
      'takes from outside and from its own queue',
      `cohort all cpu=1
       cohort c1 in all cpu=4
       queue a in c1 cpu=0 within=LowerPriority reclaim=LowerPriority whileBorrowing=LowerPriority threshold=0
       queue b in all cpu=0 within=LowerPriority reclaim=Any
       queue c in c1 cpu=0 within=LowerPriority reclaim=Any
       run a in a cpu=1 priority=-1
       run b-p in b cpu=2 priority=1
       run b-q in b cpu=2 priority=-1
       wait new-a in a cpu=3`,
      'preempt a; reclaim b-q',
    ],
    [
      'takes the lowest priority among the borrowers',
      `cohort c1 in all cpu=3
       queue a in c1 cpu=0 within=LowerPriority reclaim=Any
       queue b in all cpu=0 within=LowerPriority reclaim=Any
       queue c in all cpu=2 within=LowerPriority reclaim=Any
       run c in c cpu=2 priority=-2
       run b-p in b cpu=1 priority=9
       run b-q in b cpu=1 priority=8
       run b-r in b cpu=1 priority=9
       wait new-a in a cpu=1`,
      'reclaim b-q',
    ],
    [
      'spares a borrower whose cohort does not borrow',
      `cohort c1 in all cpu=2
       cohort c2 in all cpu=2
       queue a in c2 cpu=0 within=LowerPriority reclaim=Any
       queue b in c1 cpu=0 within=LowerPriority reclaim=Any
       queue c in c1 cpu=0 within=LowerPriority reclaim=Any
       run c in c cpu=2
       run a*2 in a cpu=1 priority=-10
       wait new-b in b cpu=2`,
      'nothing',
    ],
    [
      'needs the right to every resource',
      `cohort all cpu=3
       cohort c1 in all cpu=4 memory=4Gi
       queue a in c1 cpu=0 memory=0 within=LowerPriority reclaim=Any
       queue b in all cpu=0 memory=0 within=LowerPriority reclaim=Any
       queue c in c1 cpu=0 memory=0 within=LowerPriority reclaim=Any
       run c in c cpu=1 memory=3Gi priority=-2
       run b in b cpu=3 memory=1Gi
       wait new-a in a cpu=2 memory=1Gi priority=-2`,
      'reclaim b',
    ],
    [
      'counts what lendingLimits keep',
      `cohort c1 in all cpu=2
       queue a in c1 cpu=3,lend:2 within=LowerPriority reclaim=Any
       queue b in all cpu=0 within=LowerPriority reclaim=Any
       run b in b cpu=4
       wait new-a in a cpu=5 priority=-2`,
      'reclaim b',
    ],
    [
      'stops taking from a cohort once it no longer borrows',
      `cohort c1 in all cpu=4
       cohort c2 in all cpu=4
       cohort c3 in c1 cpu=4
       cohort c4 in c1 cpu=4
       cohort c5 in c1 cpu=4
       cohort c6 in c3 cpu=4
       cohort c7 in c3 cpu=4
       queue a in c2 cpu=0 within=LowerPriority reclaim=Any
       queue b in c5 cpu=0 within=LowerPriority reclaim=Any
       queue c in c4 cpu=0 within=LowerPriority reclaim=Any
       queue d in c7 cpu=0 within=LowerPriority reclaim=Any
       queue e in c6 cpu=0 within=LowerPriority reclaim=Any
       run d-p in d cpu=3 priority=2
       run d-q in d cpu=2 priority=4
       run c-p in c cpu=3 priority=-3
       run c-q in c cpu=4 priority=-4
       run b-p in b cpu=4 priority=-10
       run b-q in b cpu=4 priority=-9
       run a-p in a cpu=4 priority=-5
       run a-q in a cpu=4 priority=-6
       wait new-e in e cpu=7 priority=-2`,
      'reclaim a-q; reclaim b-p',
    ],
  ])('%s', (_, scenario, decisions) => expect(firstDecisions(scenario)).toBe(decisions))
})
