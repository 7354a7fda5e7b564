// The situations and answers are those of Kueue's own tests of preemption under fair sharing.
import { describe, expect, test } from 'vitest'
import { firstDecisions } from '../../../../../test/fixtures/quotas.js'

describe('a workload within its nominal quota', () => {
  test.each([
    [
      'takes from the highest share',
      `fair
       queue a in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue b in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue c in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue d in all cpu=0
       run c in c cpu=1
       run b*5 in b cpu=1
       run a*3 in a cpu=1
       wait new-c in c cpu=1`,
      'reclaim b5',
    ],
    [
      'takes from a lower share if that alone is enough',
      `fair
       queue a in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue b in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue c in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue d in all cpu=0
       run b-p in b cpu=3
       run b-q in b cpu=2
       run a-p in a cpu=1
       run a-q in a cpu=3
       wait new-c in c cpu=3`,
      'reclaim a-q',
    ],
    [
      'takes from each borrower in turn',
      `fair
       queue a in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue b in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue c in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue d in all cpu=0
       run b-p in b cpu=3
       run b-q*2 in b cpu=0.5
       run a-p in a cpu=3
       run a-q*2 in a cpu=0.5
       wait new-c in c cpu=2`,
      'reclaim a-q2; reclaim b-q2',
    ],
    [
      'takes from the highest shares, whatever their priorities',
      `fair
       queue a in all on-demand/cpu=50,borrow:50 spot/cpu=100,borrow:0 strategy=StrictFIFO
       queue b in all on-demand/cpu=50,borrow:10 spot/cpu=0,borrow:100 model-a/gpu=20,borrow:0 within=LowerPriority reclaim=Any strategy=StrictFIFO
       queue c in all on-demand/cpu=50,borrow:0
       run c-p*3 in c on-demand/cpu=20
       run c-q in c on-demand/cpu=10
       run a-p*4 in a on-demand/cpu=20
       run a-q in a spot/cpu=100
       wait new-b in b cpu=30`,
      'reclaim a-p4; reclaim c-q',
    ],
    [
      'takes a victim much larger than itself',
      `fair
       queue a in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue b in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue c in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue d in all cpu=0
       run b in b cpu=9
       wait new-a in a cpu=2`,
      'reclaim b',
    ],
    [
      'does so at weight 0',
      `fair
       queue a in all cpu=1 weight=0.0 reclaim=Any
       queue b in all cpu=0 weight=1.0
       run b in b cpu=1
       wait new-a in a cpu=1`,
      'reclaim b',
    ],
    [
      'does so while its queue borrows another flavor',
      `fair
       queue a in all premium/cpu=3 cheap/cpu=0 reclaim=Any whenCanPreempt=MayStopSearch
       queue b in all premium/cpu=0 cheap/cpu=6
       run b in b premium/cpu=1
       run a-p*2 in a premium/cpu=1
       run a-q*5 in a cheap/cpu=1
       wait new-a in a cpu=1`,
      'reclaim b',
    ],
  ])('%s', (_, scenario, decisions) => expect(firstDecisions(scenario)).toBe(decisions))
})

describe('a workload that would borrow', () => {
  test.each([
    [
      'takes from the highest share',
      `fair
       queue a in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue b in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue c in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue d in all cpu=0
       run c in c cpu=1
       run b*5 in b cpu=1
       run a*3 in a cpu=1
       wait new-a in a cpu=1`,
      'share b5',
    ],
    [
      'takes nothing while nobody borrows',
      `fair
       queue a in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue b in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue c in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue d in all cpu=0
       run c*3 in c cpu=1
       run b*3 in b cpu=1
       run a*3 in a cpu=1
       wait new-c in c cpu=1`,
      'nothing',
    ],
    [
      'does not turn the imbalance round',
      `fair
       queue a in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue b in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue c in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue d in all cpu=0
       run b*5 in b cpu=1
       run a*3 in a cpu=1
       wait new-a in a cpu=2`,
      'nothing',
    ],
    [
      'takes lower priorities of its own queue',
      `fair
       queue a in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue b in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue c in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue d in all cpu=0
       run b*5 in b cpu=1
       run a-p*2 in a cpu=1
       run a-q*2 in a cpu=1 priority=-1
       wait new-a in a cpu=2`,
      'preempt a-q1; preempt a-q2',
    ],
    [
      'takes from its own queue and from the highest share',
      `fair
       queue a in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue b in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue c in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue d in all cpu=0
       run b*6 in b cpu=1
       run a-p in a cpu=1 priority=-1
       run a-q*2 in a cpu=1
       wait new-a in a cpu=2`,
      'preempt a-p; share b6',
    ],
    [
      'does so while its queue borrows already',
      `fair
       queue a in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue b in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue c in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue d in all cpu=0
       run b*2 in b cpu=3
       run a-p in a cpu=1 priority=-1
       run a-q in a cpu=2 priority=-1
       wait new-a in a cpu=4`,
      'preempt a-q; share b2',
    ],
    [
      'takes no large victim if it is as large',
      `fair
       queue a in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue b in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue c in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue d in all cpu=0
       run b in b cpu=7
       run a in a cpu=2
       wait new-a in a cpu=5`,
      'nothing',
    ],
    [
      'takes no two victims if it is as large as both',
      `fair
       queue a in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue b in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue c in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue d in all cpu=0
       run b-p in b cpu=3
       run b-q*2 in b cpu=2
       wait new-a in a cpu=6`,
      'nothing',
    ],
    [
      'picks the victim that leaves the other share no lower than its own',
      `fair
       queue a in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue b in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue c in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue d in all cpu=0
       run c in c cpu=1
       run b-p in b cpu=2
       run b-q in b cpu=1
       run b-r in b cpu=2
       wait new-a in a cpu=3.5`,
      'share b-q',
    ],
    [
      'takes from several queues if the highest share falls',
      `fair
       queue a in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue b in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue c in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue d in all cpu=0
       run c-p in c cpu=2.5
       run c-q in c cpu=2
       run b-p in b cpu=2.5
       run b-q in b cpu=2
       wait new-a in a cpu=3.5`,
      'share b-q; share c-q',
    ],
    [
      'is not preempted back by those victims',
      `fair
       queue a in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue b in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue c in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue d in all cpu=0
       run c in c cpu=2.5
       run b in b cpu=2.5
       run a in a cpu=3.5
       wait new-b in b cpu=2`,
      'nothing',
    ],
    [
      'takes nothing that would leave a queue below its quota',
      `fair
       queue a in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue b in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue c in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue d in all cpu=0
       run c in c cpu=3
       run b*2 in b cpu=3
       wait new-a in a cpu=4`,
      'nothing',
    ],
    [
      'pays no heed to maxPriorityThreshold',
      `fair
       queue a in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue b in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue c in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue d in all cpu=0
       run d*3 in d cpu=1 priority=-3
       run b*3 in b cpu=1
       run a*3 in a cpu=1
       wait new-a in a cpu=2`,
      'nothing',
    ],
    [
      'by LessThanInitialShare alone takes the lowest priority, however large',
      `fair LessThanInitialShare
       queue a in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue b in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue c in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue d in all cpu=0
       run b-p in b cpu=5
       run b-q in b cpu=1 priority=1
       run a in a cpu=3
       wait new-a in a cpu=1`,
      'share b-p',
    ],
    [
      'by LessThanOrEqualToFinalShare alone takes the one that keeps the balance',
      `fair LessThanOrEqualToFinalShare
       queue a in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue b in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue c in all cpu=3 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority threshold=-3
       queue d in all cpu=0
       run b-p in b cpu=5
       run b-q in b cpu=1 priority=1
       run a in a cpu=3
       wait new-a in a cpu=1`,
      'share b-q',
    ],
    [
      'tries by the second strategy those that the first passed over',
      `fair
       cohort c1 in all cpu=1 weight=0
       queue a in c1 cpu=2 weight=1 reclaim=Any
       queue b in c1 cpu=2 weight=1
       queue c in all cpu=1 weight=1
       run b*2 in b cpu=2
       run c*2 in c cpu=1
       run a in a cpu=2
       wait new-a in a cpu=1`,
      'share b2; share c2',
    ],
    [
      'preempts within a queue that has no cohort',
      `fair
       queue a cpu=1 within=LowerPriority
       run a in a cpu=1
       wait new-a in a cpu=1 priority=1000`,
      'preempt a',
    ],
  ])('%s', (_, scenario, decisions) => expect(firstDecisions(scenario)).toBe(decisions))
})

describe('a weight', () => {
  test.each([
    [
      'that is higher lets a queue take more',
      `fair
       queue a in all cpu=3 weight=2 within=LowerPriority reclaim=Any
       queue b in all cpu=3 within=LowerPriority reclaim=Any
       queue c in all cpu=3 within=LowerPriority reclaim=Any
       run b*6 in b cpu=1
       run a*3 in a cpu=1
       wait new-a in a cpu=2`,
      'share b5; share b6',
    ],
    [
      'of 0 loses all that it borrows',
      `fair
       queue a in all cpu=3 within=LowerPriority reclaim=Any
       queue b in all cpu=3 weight=0 within=LowerPriority reclaim=Any
       queue c in all cpu=3 within=LowerPriority reclaim=Any
       run b*6 in b cpu=1
       run a*3 in a cpu=1
       wait new-a in a cpu=3`,
      'share b4; share b5; share b6',
    ],
    [
      'of 0 keeps the nominal quota',
      `fair
       queue a in all cpu=3 within=LowerPriority reclaim=Any
       queue b in all cpu=3 weight=0 within=LowerPriority reclaim=Any
       run b*3 in b cpu=1
       run a*3 in a cpu=1
       wait new-a in a cpu=1`,
      'nothing',
    ],
    [
      "of 0 keeps a cohort's quota",
      `fair
       cohort c1 in all cpu=1 weight=0
       queue a in all cpu=0 reclaim=Any
       queue b in c1 cpu=0 weight=0 reclaim=Any
       run b in b cpu=1
       wait new-a in a cpu=1`,
      'nothing',
    ],
    [
      'of 0 lets a cohort take its quota back',
      `fair
       cohort c1 in all cpu=1 weight=0.0
       queue a in c1 cpu=0 weight=0.0 reclaim=Any
       queue b in all cpu=0 weight=1.0
       run b in b cpu=1
       wait new-a in a cpu=1`,
      'share b',
    ],
    [
      'of 0 takes nothing from a borrower of any weight',
      `fair
       queue a in all cpu=1 weight=0 reclaim=Any
       queue b in all cpu=1 weight=1
       run b*2 in b cpu=1
       run a in a cpu=1
       wait new-a in a cpu=1`,
      'nothing',
    ],
    [
      'of 0 takes from a larger borrower of weight 0',
      `fair
       cohort all cpu=3
       queue a in all cpu=1 weight=0 reclaim=Any
       queue b in all cpu=0 weight=0
       run b*3 in b cpu=1
       wait new-a in a cpu=2`,
      'share b3',
    ],
  ])('%s', (_, scenario, decisions) => expect(firstDecisions(scenario)).toBe(decisions))
})

describe('in a hierarchy', () => {
  test.each([
    [
      'the highest share is followed down the tree',
      `fair
       cohort all cpu=5
       cohort c1 in all cpu=5 weight=2
       cohort c2 in all cpu=5
       queue a in c1 cpu=1 weight=2 reclaim=Any
       queue b in c1 cpu=1
       queue c in all cpu=1
       queue d in c2 cpu=1
       queue e in c2 cpu=1 weight=0.99
       run e-p in e cpu=1 priority=5
       run e-q in e cpu=1 priority=4
       run e-r in e cpu=1 priority=3
       run e-s in e cpu=1 priority=2
       run e-t in e cpu=1 priority=1
       run d-p in d cpu=1 priority=5
       run d-q in d cpu=1 priority=4
       run d-r in d cpu=1 priority=3
       run d-s in d cpu=1 priority=2
       run d-t in d cpu=1 priority=1
       run c-p in c cpu=1 priority=5
       run c-q in c cpu=1 priority=4
       run c-r in c cpu=1 priority=3
       run c-s in c cpu=1 priority=2
       run c-t in c cpu=1 priority=1
       run b-p in b cpu=1 priority=5
       run b-q in b cpu=1 priority=4
       run b-r in b cpu=1 priority=3
       run b-s in b cpu=1 priority=2
       run b-t in b cpu=1 priority=1
       wait new-a in a cpu=5`,
      'share b-s; share b-t; share c-s; share c-t; share e-t',
    ],
    [
      'a borrower in a cohort that does not borrow is safe',
      `fair
       cohort c1 in all cpu=1 weight=0.1
       queue a in all cpu=5 weight=10 within=LowerPriority reclaim=Any
       queue b in c1 cpu=0 weight=0.1
       run b in b cpu=1 priority=-1
       run a*3 in a cpu=1 priority=-1
       wait new-a in a cpu=5`,
      'preempt a1; preempt a2; preempt a3',
    ],
    [
      'a borrower of too high a priority is safe',
      `fair
       cohort c1 in all cpu=3 weight=0.1
       queue a in all cpu=5 weight=10 within=LowerPriority reclaim=LowerPriority
       queue b in c1 cpu=0 weight=0.1
       run b in b cpu=4 priority=100
       run a*3 in a cpu=1 priority=-1
       wait new-a in a cpu=4`,
      'preempt a1; preempt a2; preempt a3',
    ],
  ])('%s', (_, scenario, decisions) => expect(firstDecisions(scenario)).toBe(decisions))
})
