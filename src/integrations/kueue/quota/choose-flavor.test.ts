// The situations and answers are those of Kueue's own tests of flavor assignment and of its scheduler.
import { describe, expect, test } from 'vitest'
import { firstDecisions } from '../../../../test/fixtures/quotas.js'

describe('a flavor', () => {
  test.each([
    [
      'is chosen for each resource group',
      `queue a one/cpu=2 two/cpu=4 other/memory=1Gi b_two/memory=5Gi
       wait new-a in a cpu=3 memory=10Mi`,
      'admit new-a other,two',
    ],
    [
      'must hold all resources of its group',
      `queue a one/cpu=2 one/memory=1Gi two/cpu=4 two/memory=15Mi other/gpu=4 b_two/gpu=2
       wait new-a in a cpu=3 memory=10Mi gpu=3`,
      'admit new-a other,two',
    ],
    [
      'is of no use if one of them is too small',
      `queue a one/cpu=2 one/memory=1Gi two/cpu=4 two/memory=5Mi
       wait new-a in a cpu=3 memory=10Mi`,
      'nothing',
    ],
    [
      'may differ between pod sets, and the earlier counts against the later',
      `queue a one/cpu=4 two/cpu=10
       wait new-a in a cpu=5 + cpu=3`,
      'admit new-a two + one',
    ],
    [
      'is chosen for each pod set and each group',
      `queue a in all on-demand/cpu=50,borrow:50 spot/cpu=100,borrow:0 strategy=StrictFIFO
       queue b in all on-demand/cpu=50,borrow:10 spot/cpu=0,borrow:100 model-a/gpu=20,borrow:0 within=LowerPriority reclaim=Any strategy=StrictFIFO
       wait new-b in b cpu=6 gpu=1 pods=10 + cpu=1 pods=40`,
      'admit new-b model-a,on-demand + spot',
    ],
    [
      'may have taints that the pods tolerate',
      `flavor tainted taint=instance:spot
       queue a tainted/cpu=4
       wait new-a in a cpu=1 tolerate=instance:spot`,
      'admit new-a tainted',
    ],
    [
      'may tolerate its own taints',
      `flavor tolerant taint=instance:spot tolerate=instance:spot
       queue a tolerant/cpu=4
       wait new-a in a cpu=1`,
      'admit new-a tolerant',
    ],
    [
      'is skipped for a taint',
      `flavor tainted taint=instance:spot
       queue a tainted/cpu=4 two/cpu=4
       wait new-a in a cpu=3`,
      'admit new-a two',
    ],
    [
      'is not used against its taints when the others are full',
      `flavor spot-tainted taint=type:spot
       queue a spot-tainted/cpu=20,borrow:20 on-demand/cpu=15,borrow:15 strategy=StrictFIFO
       run a in a on-demand/cpu=10
       wait new-a in a cpu=10`,
      'nothing',
    ],
    [
      'is skipped if it contradicts the node selector',
      `flavor one label=type:one
       flavor two label=type:two
       queue a one/cpu=4 two/cpu=4
       wait new-a in a cpu=1 select=type:two,ignored1:foo affinity=ignored2:bar`,
      'admit new-a two',
    ],
    [
      'is skipped if it contradicts the affinity',
      `flavor one label=type:one
       flavor two label=type:two
       queue a one/cpu=4 one/memory=1Gi two/cpu=4 two/memory=1Gi
       wait new-a in a cpu=1 memory=1Mi select=ignored1:foo affinity=type:two`,
      'admit new-a two',
    ],
    [
      'suits if one term of the affinity names none of its labels',
      `flavor one label=type:one
       flavor two label=type:two
       queue a one/cpu=4 two/cpu=4
       wait new-a in a cpu=1 affinity=ignored2:bar|cpuType:two`,
      'admit new-a one',
    ],
    [
      'is compared by its own keys alone',
      `flavor xa label=x:a
       flavor xyb label=x:b,y:k
       queue a xa/cpu=4 xyb/cpu=4
       wait new-a in a cpu=1 select=x:a,y:g`,
      'admit new-a xa',
    ],
    [
      'without labels suits any selector',
      `flavor two label=type:two
       queue a cpu=4 two/cpu=4
       wait new-a in a cpu=1 select=type:two`,
      'admit new-a default',
    ],
    [
      'is not found if all contradict the affinity',
      `flavor one label=type:one
       flavor two label=type:two
       queue a one/cpu=4 two/cpu=4
       wait new-a in a cpu=1 affinity=type:three`,
      'nothing',
    ],
    [
      'is not found for a resource that no group covers',
      `queue a one/cpu=4
       wait new-a in a gpu=2`,
      'nothing',
    ],
    [
      'is not needed for none of such a resource',
      `queue a cpu=4
       wait new-a in a cpu=1 gpu=0`,
      'admit new-a default',
    ],
    [
      'counts pods, if it covers them',
      `queue a cpu=10 default/pods=3
       wait new-a in a cpu=1 pods=3`,
      'admit new-a default',
    ],
    [
      'holds no more pods than its quota',
      `queue a cpu=10 default/pods=2
       wait new-a in a cpu=1 pods=3`,
      'nothing',
    ],
    [
      'holds no request whose sum is beyond 64 bits',
      `queue a cpu=10000
       wait new-a in a cpu=1000 + cpu=9223372036854775`,
      'nothing',
    ],
  ])('%s', (_, scenario, decisions) => expect(firstDecisions(scenario)).toBe(decisions))
})

describe('the search for a flavor', () => {
  test.each([
    [
      'stops at one that borrows',
      `queue a in all one/cpu=10,borrow:1 one/pods=10 two/cpu=10 two/pods=10
       queue b in all one/cpu=1
       run a in a one/cpu=2
       wait new-a in a cpu=9`,
      'admit new-a one',
    ],
    [
      'goes past one that borrows, with TryNextFlavor',
      `queue a in all one/cpu=10,borrow:1 one/pods=10 two/cpu=10 two/pods=10 whenCanBorrow=TryNextFlavor
       queue b in all one/cpu=1
       run a in a one/cpu=2
       wait new-a in a cpu=9`,
      'admit new-a two',
    ],
    [
      'comes back to one that borrows if no later one fits',
      `queue a in all one/cpu=10,borrow:1 one/pods=10 two/cpu=1 two/pods=10 whenCanBorrow=TryNextFlavor
       queue b in all one/cpu=1
       run a in a one/cpu=2
       wait new-a in a cpu=9`,
      'admit new-a one',
    ],
    [
      'goes past one that borrows what a lendingLimit allows',
      `queue a in all one/cpu=10,lend:1 one/pods=10 two/cpu=10,lend:0 two/pods=10 whenCanBorrow=TryNextFlavor
       queue b in all one/cpu=1
       run a in a one/cpu=2
       wait new-a in a cpu=9`,
      'admit new-a two',
    ],
    [
      'comes back to it if the next is not lent',
      `queue a in all one/cpu=10,lend:1 one/pods=10 two/cpu=1,lend:0 two/pods=10 whenCanBorrow=TryNextFlavor
       queue b in all one/cpu=1
       run a in a one/cpu=2
       wait new-a in a cpu=9`,
      'admit new-a one',
    ],
    [
      'goes past one that needs preemption',
      `queue a on-demand/cpu=1 spot/cpu=1 within=LowerPriority
       run a in a on-demand/cpu=1 priority=50
       wait new-a in a cpu=1 priority=100`,
      'admit new-a spot',
    ],
    [
      'goes past one with nobody to preempt, even with MayStopSearch',
      `queue a on-demand/cpu=50,borrow:50 spot/cpu=100,borrow:0 within=LowerPriority whenCanPreempt=MayStopSearch
       run a in a on-demand/cpu=50
       wait new-a in a cpu=20`,
      'admit new-a spot',
    ],
    [
      'prefers borrowing to a flavor with nobody to preempt',
      `queue a in all on-demand/cpu=0,borrow:1 spot/cpu=0,borrow:1 within=LowerPriority reclaim=Any whileBorrowing=LowerPriority whenCanPreempt=MayStopSearch
       queue b in all on-demand/cpu=1 spot/cpu=1
       run b in b on-demand/cpu=1
       wait new-a in a cpu=1 priority=100`,
      'admit new-a spot',
    ],
    [
      'prefers borrowing to preempting',
      `queue a in all on-demand/cpu=5,borrow:0 spot/cpu=0,borrow:5 within=LowerPriority whenCanBorrow=TryNextFlavor preference=BorrowingOverPreemption
       queue b in all on-demand/cpu=0 spot/cpu=5
       run a in a on-demand/cpu=5 priority=-1
       wait new-a in a cpu=5`,
      'admit new-a spot',
    ],
    [
      'prefers preempting to borrowing, if told to',
      `queue a in all on-demand/cpu=5,borrow:0 spot/cpu=0,borrow:5 within=LowerPriority whenCanBorrow=TryNextFlavor preference=PreemptionOverBorrowing
       queue b in all on-demand/cpu=0 spot/cpu=5
       run a in a on-demand/cpu=5 priority=-1
       wait new-a in a cpu=5`,
      'preempt a',
    ],
    [
      'does so under fair sharing too',
      `fair
       queue a in all on-demand/cpu=5,borrow:0 spot/cpu=0,borrow:5 weight=1 within=LowerPriority whenCanBorrow=TryNextFlavor preference=PreemptionOverBorrowing
       queue b in all on-demand/cpu=0 spot/cpu=5 weight=1
       run a in a on-demand/cpu=5 priority=-1
       wait new-a in a cpu=5`,
      'preempt a',
    ],
    [
      'borrows, whatever the preference, if there is nobody to preempt',
      `cohort all on-demand/cpu=0 spot/cpu=5
       cohort c1 in all
       queue a in c1 on-demand/cpu=5,borrow:0 spot/cpu=0 within=LowerPriority whenCanBorrow=TryNextFlavor preference=PreemptionOverBorrowing
       queue b in c1 on-demand/cpu=5 spot/cpu=0
       run a in a on-demand/cpu=5
       wait new-a in a cpu=5`,
      'admit new-a spot',
    ],
    [
      'prefers reclaiming to preempting in its own queue',
      `queue a in all on-demand/gpu=10 spot/gpu=10 within=LowerPriority reclaim=LowerPriority
       queue b in all on-demand/gpu=0 spot/gpu=0 within=LowerPriority reclaim=LowerPriority
       run b in b spot/gpu=5 priority=50
       run a in a on-demand/gpu=5 priority=50
       wait new-a in a gpu=6 priority=100`,
      'reclaim b',
    ],
    [
      'keeps the first if the second would reclaim and preempt',
      `queue a in all on-demand/gpu=10 spot/gpu=10 within=LowerPriority reclaim=LowerPriority
       queue b in all on-demand/gpu=0 spot/gpu=0
       run b in b spot/gpu=5 priority=50
       run a-p in a spot/gpu=5 priority=50
       run a-q in a on-demand/gpu=5 priority=50
       wait new-a in a gpu=6 priority=100`,
      'preempt a-q',
    ],
    [
      'keeps the first if both would preempt',
      `queue a in all on-demand/gpu=10 spot/gpu=10 within=LowerPriority reclaim=LowerPriority
       queue b in all on-demand/gpu=0 spot/gpu=0
       run b in b spot/gpu=5 priority=9001
       run a-p in a spot/gpu=5 priority=50
       run a-q in a on-demand/gpu=6 priority=50
       wait new-a in a gpu=5 priority=100`,
      'preempt a-q',
    ],
    [
      'prefers taking a fair share to preempting in its own queue',
      `fair
       queue a in all on-demand/gpu=7 spot/gpu=7 within=LowerPriority reclaim=LowerPriority
       queue b in all on-demand/gpu=3 spot/gpu=3
       run b in b spot/gpu=5 priority=50
       run a in a on-demand/gpu=5 priority=50
       wait new-a in a gpu=8 priority=100`,
      'share b',
    ],
    [
      'prefers to borrow from the nearest cohort',
      `cohort all on-demand/gpu=2 spot/gpu=0
       cohort c1 in all on-demand/gpu=5 spot/gpu=7
       queue a in c1 on-demand/gpu=3 spot/gpu=3 within=LowerPriority reclaim=Any whenCanBorrow=TryNextFlavor
       run a-p in a spot/gpu=3
       run a-q in a on-demand/gpu=8
       wait new-a in a gpu=1`,
      'admit new-a spot',
    ],
  ])('%s', (_, scenario, decisions) => expect(firstDecisions(scenario)).toBe(decisions))
})
