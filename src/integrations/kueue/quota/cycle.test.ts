// The situations and answers are those of Kueue's own tests of its scheduler.
import { describe, expect, test } from 'vitest'
import { firstDecisions } from '../../../../test/fixtures/quotas.js'

describe('a cycle', () => {
  test.each([
    [
      'admits nothing to a full queue',
      `queue a cpu=50,borrow:0 strategy=StrictFIFO
       run a in a cpu=40
       wait new-a in a cpu=1 pods=11`,
      'nothing',
    ],
    [
      'admits the head of each tree',
      `queue a cpu=50,borrow:0 strategy=StrictFIFO
       queue b in all on-demand/cpu=50,borrow:50 spot/cpu=100,borrow:0 strategy=StrictFIFO
       queue c in all on-demand/cpu=50,borrow:10 spot/cpu=0,borrow:100 model-a/gpu=20,borrow:0 within=LowerPriority reclaim=Any strategy=StrictFIFO
       wait new-a in a cpu=1
       wait new-b in b cpu=1 pods=51`,
      'admit new-a default; admit new-b on-demand',
    ],
    [
      'admits several heads of a cohort within their quotas',
      `queue a in all on-demand/cpu=50,borrow:50 spot/cpu=100,borrow:0 strategy=StrictFIFO
       queue b in all on-demand/cpu=50,borrow:10 spot/cpu=0,borrow:100 model-a/gpu=20,borrow:0 within=LowerPriority reclaim=Any strategy=StrictFIFO
       wait new-a in a cpu=1 pods=40
       wait new-b in b cpu=1 pods=40`,
      'admit new-a on-demand; admit new-b on-demand',
    ],
    [
      'lets the older of two borrowers have what suffices for one',
      `queue a in all on-demand/cpu=50,borrow:50 spot/cpu=100,borrow:0 strategy=StrictFIFO
       queue b in all on-demand/cpu=50,borrow:10 spot/cpu=0,borrow:100 model-a/gpu=20,borrow:0 within=LowerPriority reclaim=Any strategy=StrictFIFO
       wait new-a in a cpu=1 pods=45
       wait new-b in b cpu=1 pods=56`,
      'admit new-a on-demand',
    ],
    [
      'admits two borrowers if there is enough for both',
      `queue a in all on-demand/cpu=50,borrow:50 spot/cpu=100,borrow:0 strategy=StrictFIFO
       queue b in all on-demand/cpu=50,borrow:10 spot/cpu=0,borrow:100 model-a/gpu=20,borrow:0 within=LowerPriority reclaim=Any strategy=StrictFIFO
       wait new-a in a cpu=1 pods=45
       wait new-b in b cpu=1 pods=55`,
      'admit new-a on-demand; admit new-b on-demand',
    ],
    [
      'admits no more borrowers than the cohort holds',
      `queue a in all on-demand/cpu=50,borrow:50 spot/cpu=100,borrow:0 strategy=StrictFIFO
       queue b in all on-demand/cpu=50,borrow:10 spot/cpu=0,borrow:100 model-a/gpu=20,borrow:0 within=LowerPriority reclaim=Any strategy=StrictFIFO
       queue c in all on-demand/cpu=50,borrow:10 spot/cpu=0,borrow:100 within=LowerPriority reclaim=Any
       run c in c on-demand/cpu=51 + spot/cpu=100
       wait new-b in b cpu=1 pods=50
       wait new-a in a cpu=1
       wait new-c in c cpu=1 pods=50`,
      'admit new-a on-demand; admit new-b on-demand',
    ],
    [
      'lets a head borrow while another waits for a different flavor',
      `queue a in all on-demand/cpu=50,borrow:50 spot/cpu=100,borrow:0 strategy=StrictFIFO
       queue b in all on-demand/cpu=50,borrow:10 spot/cpu=0,borrow:100 model-a/gpu=20,borrow:0 within=LowerPriority reclaim=Any strategy=StrictFIFO
       run b-p in b spot/cpu=1
       run b-q in b on-demand/cpu=50
       wait new-a in a cpu=100
       wait new-b in b cpu=1`,
      'admit new-b on-demand',
    ],
    [
      'keeps to a lendingLimit',
      `queue a in all cpu=3,lend:2
       queue b in all cpu=2,lend:2
       run b in b cpu=2
       wait new-b in b cpu=3`,
      'nothing',
    ],
    [
      'keeps to the lendingLimit of a cohort',
      `cohort c1 in all
       queue a in c1 on-demand/cpu=10,lend:3
       queue b in c1 on-demand/cpu=5,borrow:10
       run b in b on-demand/cpu=5
       wait new-b in b cpu=4`,
      'nothing',
    ],
    [
      'lends up to that limit',
      `cohort c1 in all
       queue a in c1 on-demand/cpu=10,lend:5
       queue b in c1 on-demand/cpu=5,borrow:10
       run b in b on-demand/cpu=5
       wait new-b in b cpu=5`,
      'admit new-b on-demand',
    ],
    [
      'borrows no resource that the queue does not list',
      `queue a in all on-demand/cpu=50,borrow:50 spot/cpu=100,borrow:0 strategy=StrictFIFO
       queue b in all on-demand/cpu=50,borrow:10 spot/cpu=0,borrow:100 model-a/gpu=20,borrow:0 within=LowerPriority reclaim=Any strategy=StrictFIFO
       wait new-a in a gpu=1`,
      'nothing',
    ],
    [
      'admits nothing to a queue that names a missing flavor',
      `queue a missing/cpu=50 strategy=StrictFIFO
       wait new-a in a cpu=1`,
      'nothing',
    ],
    [
      'lets a head borrow past one that has nobody to preempt',
      `queue a in all cpu=4,borrow:0
       queue b in all cpu=0,borrow:3 reclaim=LowerPriority whileBorrowing=LowerPriority
       queue c in all cpu=0 reclaim=LowerPriority whileBorrowing=LowerPriority
       run b in b cpu=2
       wait new-b in b cpu=3
       wait new-c in c cpu=1`,
      'admit new-c default',
    ],
    [
      'keeps nothing for a head that can always reclaim',
      `queue a in all on-demand/gpu=2 reclaim=Any
       queue b in all on-demand/gpu=0
       run a in a on-demand/gpu=1
       wait new-a in a gpu=2
       wait new-b in b gpu=1`,
      'admit new-b on-demand',
    ],
    [
      'serves first the head that borrows from nearer',
      `cohort c1 in all cpu=4
       queue a in c1 cpu=0
       queue b in all cpu=0
       wait new-a in a cpu=4
       wait new-b in b cpu=4 priority=3`,
      'admit new-a default',
    ],
    [
      'serves a head that reclaims before one whose queue is full',
      `queue a in all on-demand/gpu=10
       queue b in all on-demand/gpu=10 reclaim=Any
       queue c in all on-demand/gpu=0
       run c-p in c on-demand/gpu=5 priority=1
       run c-q in c on-demand/gpu=5
       run a in a on-demand/gpu=5
       wait new-a in a gpu=10
       wait new-b in b gpu=10`,
      'reclaim c-q',
    ],
    [
      'lets heads preempt side by side',
      `queue a in all cpu=2 within=LowerPriority
       queue b in all cpu=2 within=LowerPriority
       run b in b cpu=2
       run a in a cpu=2
       wait new-a in a cpu=2 priority=100
       wait new-b in b cpu=2 priority=100`,
      'preempt a; preempt b',
    ],
    [
      'admits one head while another preempts',
      `queue a in all cpu=1 within=LowerPriority
       queue b in all cpu=2 within=LowerPriority
       run b in b cpu=2
       wait new-a in a cpu=1 priority=100
       wait new-b in b cpu=2 priority=99`,
      'admit new-a default; preempt b',
    ],
    [
      'lets only one head preempt for a resource that both want',
      `queue a in all cpu=2 within=LowerPriority whileBorrowing=LowerPriority
       queue b in all cpu=2 within=LowerPriority whileBorrowing=LowerPriority
       queue c in all cpu=1
       run b in b cpu=2
       run a in a cpu=2
       wait new-a in a cpu=3 priority=100
       wait new-b in b cpu=3 priority=99`,
      'preempt a',
    ],
    [
      'lets a second head wait for the victim of the first',
      `cohort all cpu=3005
       cohort c1 in all cpu=0
       cohort c2 in all
       cohort c3 in all
       queue a in c1 cpu=3000 within=LowerPriority reclaim=Any
       queue b in c1 cpu=0 within=LowerPriority reclaim=Any
       queue c in c2 cpu=50 within=LowerPriority reclaim=Any
       queue d in c3 cpu=0 within=LowerPriority reclaim=Any
       run d in d cpu=6055
       wait new-c in c cpu=50
       wait new-a in a cpu=2950`,
      'reclaim d',
    ],
  ])('%s', (_, scenario, decisions) => expect(firstDecisions(scenario)).toBe(decisions))
})

describe('partial admission', () => {
  test.each([
    [
      'takes the largest count that fits',
      `queue a cpu=50,borrow:0 strategy=StrictFIFO
       wait new-a in a cpu=2 pods=50 min=20`,
      'admit new-a 25*default',
    ],
    [
      'shrinks all pod sets by the same part of what they can spare',
      `queue a cpu=50,borrow:0 strategy=StrictFIFO
       wait new-a in a cpu=1 pods=20 + cpu=1 pods=30 min=10 + cpu=1 pods=15 min=5`,
      'admit new-a default + 20*default + 10*default',
    ],
    [
      'preempts for the whole before it shrinks',
      `queue a in all on-demand/cpu=50,borrow:50 spot/cpu=100,borrow:0 strategy=StrictFIFO
       queue b in all on-demand/cpu=50,borrow:10 spot/cpu=0,borrow:100 model-a/gpu=20,borrow:0 within=LowerPriority reclaim=Any strategy=StrictFIFO
       run b in b model-a/gpu=10 priority=-4
       wait new-b in b gpu=1 pods=20 min=10 priority=4`,
      'preempt b',
    ],
    [
      'shrinks to a count for which it can preempt',
      `queue a in all on-demand/cpu=50,borrow:50 spot/cpu=100,borrow:0 strategy=StrictFIFO
       queue b in all on-demand/cpu=50,borrow:10 spot/cpu=0,borrow:100 model-a/gpu=20,borrow:0 within=LowerPriority reclaim=Any strategy=StrictFIFO
       run b in b model-a/gpu=10 priority=-4
       wait new-b in b gpu=1 pods=30 min=10 priority=4`,
      'preempt b',
    ],
  ])('%s', (_, scenario, decisions) => expect(firstDecisions(scenario)).toBe(decisions))
})

describe('a cycle under fair sharing', () => {
  test.each([
    [
      'serves the lowest share first',
      `fair
       queue a in all on-demand/cpu=50,borrow:50 spot/cpu=100,borrow:0 strategy=StrictFIFO
       queue b in all on-demand/cpu=50,borrow:10 spot/cpu=0,borrow:100 model-a/gpu=20,borrow:0 within=LowerPriority reclaim=Any strategy=StrictFIFO
       queue c in all on-demand/cpu=10,borrow:0
       run b in b on-demand/cpu=55
       run a in a on-demand/cpu=50
       wait new-b in b cpu=1
       wait new-a in a cpu=1 pods=5`,
      'admit new-a on-demand',
    ],
    [
      'compares the shares with the heads admitted',
      `fair
       cohort all on-demand/cpu=100
       queue a in all on-demand/cpu=0
       queue b in all on-demand/cpu=0
       run a in a on-demand/cpu=10
       wait new-a in a cpu=50
       wait new-b in b cpu=75`,
      'admit new-a on-demand',
    ],
    [
      'serves a head within its quota before a lower share',
      `fair
       queue a in all on-demand/cpu=50,borrow:0 spot/cpu=50,borrow:50
       queue b in all on-demand/cpu=10,borrow:50 spot/cpu=50,borrow:0
       run a in a spot/cpu=80
       run b in b on-demand/cpu=5
       wait new-b in b cpu=1 pods=15
       wait new-a in a cpu=1 pods=45`,
      'admit new-a on-demand',
    ],
    [
      'serves first a cohort that does not borrow',
      `fair
       cohort c1 in all on-demand/cpu=10
       cohort c2 in all
       queue a in c1 on-demand/cpu=0
       queue b in c2 on-demand/cpu=5
       queue c in c2 on-demand/cpu=0
       run c in c on-demand/cpu=10
       wait new-a in a cpu=5
       wait new-b in b cpu=5`,
      'admit new-a on-demand',
    ],
    [
      'does so at any depth',
      `fair
       cohort c1 in all
       cohort c2 in c1 on-demand/cpu=10
       cohort c3 in all
       queue a in c2 on-demand/cpu=0
       queue b in c3 on-demand/cpu=5
       queue c in c3 on-demand/cpu=0
       run c in c on-demand/cpu=10
       wait new-a in a cpu=5
       wait new-b in b cpu=5`,
      'admit new-a on-demand',
    ],
    [
      'does so where both queues and cohorts have quota',
      `fair
       cohort c1 in all on-demand/cpu=10
       cohort c2 in all on-demand/cpu=10
       queue a in c1 on-demand/cpu=5
       queue b in c1 on-demand/cpu=3
       queue c in c2 on-demand/cpu=5
       queue d in c2 on-demand/cpu=3
       run d in d on-demand/cpu=20
       run b in b on-demand/cpu=6
       wait new-a in a cpu=7
       wait new-c in c cpu=4`,
      'admit new-a on-demand',
    ],
    [
      'does not count borrowing of another flavor as borrowing',
      `fair
       cohort c1 in all on-demand/cpu=10
       cohort c2 in all spot/cpu=10
       queue a in c1 on-demand/cpu=0 spot/cpu=0
       queue b in c2 on-demand/cpu=5 spot/cpu=0
       run a in a spot/cpu=5
       run b in b on-demand/cpu=8
       wait new-a in a cpu=4
       wait new-b in b cpu=4`,
      'admit new-a on-demand',
    ],
    [
      'holds a contest at each level',
      `fair
       cohort all on-demand/cpu=200
       cohort c1 in all
       cohort c2 in all
       queue a in c1 on-demand/cpu=0
       queue b in c1 on-demand/cpu=0
       queue c in c2 on-demand/cpu=0
       queue d in c2 on-demand/cpu=0
       run d in d on-demand/cpu=100
       run b in b on-demand/cpu=20
       run a in a on-demand/cpu=10
       wait new-a in a cpu=70
       wait new-b in b cpu=61
       wait new-c in c cpu=1
       wait new-d in d cpu=1`,
      'admit new-a on-demand',
    ],
    [
      'tells two borrowers of weight 0 apart',
      `fair
       cohort all on-demand/cpu=8
       queue a in all on-demand/cpu=0 weight=0 reclaim=Any
       queue b in all on-demand/cpu=0 weight=0 reclaim=Any
       run a in a on-demand/cpu=4
       wait new-a in a cpu=4 priority=9001
       wait new-b in b cpu=4`,
      'admit new-b on-demand',
    ],
    [
      'tells two borrowers of huge weight apart',
      `fair
       cohort all on-demand/cpu=8
       queue a in all on-demand/cpu=0 weight=123456789 reclaim=Any
       queue b in all on-demand/cpu=0 weight=123456789 reclaim=Any
       run a in a on-demand/cpu=4
       wait new-a in a cpu=4 priority=9001
       wait new-b in b cpu=4`,
      'admit new-b on-demand',
    ],
    [
      'serves every tree',
      `fair
       cohort all on-demand/cpu=10
       queue a in all on-demand/cpu=0
       queue b in c1 on-demand/cpu=10
       queue c on-demand/cpu=10
       wait new-a in a cpu=10
       wait new-b in b cpu=10
       wait new-c in c cpu=10`,
      'admit new-a on-demand; admit new-b on-demand; admit new-c on-demand',
    ],
    [
      'breaks a tie by priority',
      `fair
       cohort all on-demand/cpu=10
       queue a in all on-demand/cpu=0
       queue b in all on-demand/cpu=0
       wait new-a in a cpu=10 priority=99
       wait new-b in b cpu=10 priority=101`,
      'admit new-b on-demand',
    ],
    [
      'and then by age',
      `fair
       cohort all on-demand/cpu=10
       queue a in all on-demand/cpu=0
       queue b in all on-demand/cpu=0
       wait new-b in b cpu=10 priority=101
       wait new-a in a cpu=10 priority=101`,
      'admit new-b on-demand',
    ],
    [
      'finds other victims when the first head has taken its own',
      `fair
       cohort all cpu=3005
       cohort c1 in all cpu=0
       cohort c2 in all
       cohort c3 in all
       queue a in c1 cpu=3000 within=LowerPriority reclaim=Any
       queue b in c1 cpu=0 within=LowerPriority reclaim=Any
       queue c in c2 cpu=50 within=LowerPriority reclaim=Any
       queue d in c3 cpu=0 within=LowerPriority reclaim=Any
       run c in c cpu=60
       run d in d cpu=2995
       run b in b cpu=3000
       wait new-c in c cpu=10
       wait new-a in a cpu=2990`,
      'reclaim b; share d',
    ],
    [
      'lets a second head wait for the victim of the first',
      `fair
       cohort all cpu=3005
       cohort c1 in all cpu=0
       cohort c2 in all
       cohort c3 in all
       queue a in c1 cpu=3000 within=LowerPriority reclaim=Any
       queue b in c1 cpu=0 within=LowerPriority reclaim=Any
       queue c in c2 cpu=50 within=LowerPriority reclaim=Any
       queue d in c3 cpu=0 within=LowerPriority reclaim=Any
       run d in d cpu=6055
       wait new-c in c cpu=50
       wait new-a in a cpu=2950
       wait new-d in d cpu=4000 priority=10`,
      'reclaim d',
    ],
    [
      'keeps the flavor when it looks for other victims',
      `fair
       queue a in all cpu=5 on-demand/cpu=5 within=LowerPriority reclaim=Any
       queue b in all cpu=5 on-demand/cpu=5 within=LowerPriority reclaim=Any
       run a-p in a on-demand/cpu=10
       run a-q in a cpu=10
       wait new-a in a cpu=10 priority=11
       wait new-b in b cpu=10 priority=10`,
      'share a-q',
    ],
  ])('%s', (_, scenario, decisions) => expect(firstDecisions(scenario)).toBe(decisions))
})
