import { describe, expect, test } from 'vitest'
import { describeDecisions, quotasFor, settle, setupOf, workloadsOf } from '../../../../test/fixtures/quotas.js'

const decided = (quotas) => settle(quotas).flatMap(describeDecisions)
const submit = (quotas, line, time = 1000) => quotas.add(...workloadsOf(line, time)[0])

function settled(scenario) {
  const quotas = quotasFor(scenario)
  settle(quotas)
  return quotas
}

describe('cycles until nothing changes', () => {
  const BIG_THEN_SMALL = 'run old in a cpu=2\n wait big in a cpu=3\n wait small in a cpu=1'

  test.each([
    [
      'BestEffortFIFO lets a job pass one that does not fit',
      `queue a cpu=4\n${BIG_THEN_SMALL}`,
      ['admit small default'],
    ],
    ['StrictFIFO does not', `queue a cpu=4 strategy=StrictFIFO\n${BIG_THEN_SMALL}`, []],
    [
      'priority goes before age',
      'queue a cpu=1\n wait old in a cpu=1\n wait urgent in a cpu=1 priority=1',
      ['admit urgent default'],
    ],
    [
      'the head of a StrictFIFO queue keeps its free quota from borrowers',
      `queue a in all cpu=2 strategy=StrictFIFO\n queue b in all cpu=0
       run old in a cpu=1\n wait big in a cpu=2\n wait small in b cpu=1`,
      [],
    ],
    [
      'that of a BestEffortFIFO queue does so only until it is set aside',
      `queue a in all cpu=2\n queue b in all cpu=0
       run old in a cpu=1\n wait big in a cpu=2\n wait small in b cpu=1`,
      ['admit small default'],
    ],
    [
      'each head that fails costs its queue a turn',
      `queue a in all cpu=0\n queue b in all cpu=0\n cohort all cpu=1
       wait huge in a cpu=9\n wait older in a cpu=1\n wait younger in b cpu=1`,
      ['admit younger default'],
    ],
    [
      'a victim returns on another flavor',
      `flavor fast label=type:fast\n flavor slow label=type:slow\n queue a fast/cpu=1 slow/cpu=1 within=LowerPriority
       run low in a fast/cpu=1\n wait high in a cpu=1 priority=1 select=type:fast`,
      ['preempt low', 'admit high fast', 'admit low slow'],
    ],
    [
      'a stopped queue still lends, and its jobs are not preempted',
      `queue a in all cpu=1 reclaim=Any\n queue b in all cpu=2 stop=Hold
       run held in b cpu=3\n wait own in a cpu=1`,
      [],
    ],
    [
      'queues of equal weight share what is lent equally, however old their jobs',
      `fair\n cohort all cpu=4\n queue a in all cpu=0\n queue b in all cpu=0 reclaim=Any
       run a*4 in a cpu=1\n wait b*4 in b cpu=1`,
      ['share a4', 'admit b1 default', 'share a3', 'admit b2 default'],
    ],
  ])('%s', (_, scenario, decisions) => expect(decided(quotasFor(scenario))).toEqual(decisions))

  test('freed quota wakes the jobs of the whole tree that were set aside', () => {
    const quotas = settled(`cohort c in all\n queue a in c cpu=0\n queue b in all cpu=2
      run old in b cpu=2\n wait next*3 in a cpu=1`)
    quotas.remove('old')
    expect(decided(quotas)).toEqual(['admit next1 default', 'admit next2 default'])
  })

  test('the job behind a StrictFIFO head starts when that is withdrawn', () => {
    const quotas = settled(`queue a cpu=4 strategy=StrictFIFO\n${BIG_THEN_SMALL}`)
    quotas.remove('big')
    expect(decided(quotas)).toEqual(['admit small default'])
  })

  test('a preemptor waits for a victim that is slow to leave, and evicts nobody else', () => {
    const quotas = quotasFor(
      'queue a cpu=2 within=LowerPriority\n run low*2 in a cpu=1\n wait high in a cpu=1 priority=1',
    )
    expect(describeDecisions(quotas.cycle(10))).toEqual(['preempt low2'])
    expect(quotas.cycle(20)).toBeUndefined()
    expect(quotas.explain('high').victims).toEqual(['low2'])
    quotas.remove('low2')
    expect(decided(quotas)).toEqual(['admit high default'])
  })

  test('a preemptor gets what it has freed before an older job that was set aside', () => {
    const quotas = settled(`queue a in all cpu=1 within=LowerPriority\n queue b in all cpu=0\n cohort all cpu=1
      run kept in a cpu=1 priority=1\n run low in a cpu=1\n wait older in b cpu=1 priority=9`)
    submit(quotas, 'wait high in a cpu=1 priority=1')
    expect(decided(quotas)).toEqual(['preempt low', 'admit high default'])
  })

  test('new quotas admit what now fits, evict nobody, and leave other trees as they were', () => {
    const quotas = settled(`queue a cpu=1\n queue b cpu=2\n queue c cpu=1
      wait a*2 in a cpu=1\n wait b*3 in b cpu=1\n wait c*2 in c cpu=1\n wait d in d cpu=1`)
    quotas.configure(setupOf('queue a cpu=2\n queue b cpu=1\n queue c cpu=1\n queue d cpu=1'))
    expect(decided(quotas)).toEqual(['admit a2 default', 'admit d default'])
    quotas.remove('b1')
    quotas.remove('c1')
    expect(decided(quotas)).toEqual(['admit c2 default'])
  })

  test('a cycle can be held to one admission', () => {
    const quotas = quotasFor('queue a cpu=1\n queue b cpu=1\n wait first in b cpu=1\n wait second in a cpu=1')
    const next = () => describeDecisions(quotas.cycle(0, { admitsOne: true }))
    expect([next(), next()]).toEqual([['admit first default'], ['admit second default']])
  })

  test('preemptions that go round in a circle end, with a caveat', () => {
    // The preemptor's share is the lower only while its own queue's job is counted as gone, and that is then put back.
    const quotas = quotasFor(`fair\n queue a in all cpu=3 within=LowerPriority reclaim=Any\n queue b in all cpu=2
      run own in a cpu=2\n run guest in b cpu=3\n wait train in a cpu=3 priority=1`)
    expect(decided(quotas)).toEqual(Array(6).fill(['share guest', 'admit guest default']).flat())
    expect(quotas.explain('train').caveat.message).toContain('go round in a circle')
  })
})

describe('why a workload waits', () => {
  test.each([
    ['queue b cpu=1', 'its queue is missing: ClusterQueue a does not exist'],
    ['queue a cpu=9 stop=Hold', 'ClusterQueue a is inactive: its stopPolicy is Hold'],
    ['queue a cpu=9 missing/cpu=9', 'ClusterQueue a is inactive: ResourceFlavor missing does not exist'],
    ['queue a in x cpu=9\n cohort x in y\n cohort y in x', 'inactive: the parents of cohort x form a cycle'],
    ['queue a cpu=9 namespaces=none', 'it has no namespaceSelector'],
    ['queue a cpu=9 namespaces=team:ml', 'its namespaceSelector does not match'],
    ['queue a memory=1Gi', 'can never be admitted by ClusterQueue a: it has no quota for cpu'],
    [
      'queue a cpu=1',
      'never be admitted by ClusterQueue a: it needs 2 cpu of flavor default, and the queue can have 1 at most',
    ],
    [
      'flavor spot taint=spot:yes\n queue a spot/cpu=9',
      'never be admitted by ClusterQueue a: flavor spot has the taint spot=yes',
    ],
    [
      'queue a cpu=3\n run old in a cpu=2',
      'waits for quota in ClusterQueue a: it needs 2 cpu of flavor default, and the queue has 1 available',
    ],
    ['queue a cpu=3 strategy=StrictFIFO\n wait big in a cpu=4', 'waits behind big: ClusterQueue a is StrictFIFO'],
    [
      'queue a in all cpu=0\n queue b in all cpu=3 strategy=StrictFIFO\n run old in b cpu=1\n wait big in b cpu=3',
      'what is free is kept for big, the first in StrictFIFO ClusterQueue b',
    ],
  ])('%j', (scenario, message) => {
    expect(settled(`${scenario}\n wait job in a cpu=2`).explain('job').message).toContain(message)
  })

  test('gives the place in line, and the holders with borrowers first', () => {
    const quotas = settled(`queue a in all cpu=4\n queue b in all cpu=1
      run own in a cpu=3\n run guest*2 in b cpu=1\n wait job in a cpu=1\n wait urgent*2 in a cpu=2 priority=1`)
    const guest = { queue: 'b', amount: 1000, isBorrowing: true }
    const own = { title: 'own', queue: 'a', amount: 3000, isBorrowing: false }
    const holders = [{ title: 'guest1', ...guest }, { title: 'guest2', ...guest }, own]
    expect(quotas.explain('job')).toMatchObject({
      line: { place: 3, length: 3, ahead: ['urgent1', 'urgent2'] },
      shortages: [{ queue: 'a', flavor: 'default', resource: 'cpu', requested: 1000, available: 0, holders }],
    })
  })

  test('names no holder outside a queue that is at its borrowingLimit', () => {
    const quotas = settled(`queue a in all cpu=1,borrow:0\n queue b in all cpu=5
      run own in a cpu=1\n run other in b cpu=5\n wait job in a cpu=1`)
    expect(quotas.explain('job').shortages[0].holders.map(({ title }) => title)).toEqual(['own'])
  })
})

test('usage says what each queue and cohort deserves, uses, borrows, lends and waits for', () => {
  const quotas = settled(`cohort left in all\n queue a in left gpu=2,borrow:6\n queue b in left gpu=2
    queue c in all gpu=8,lend:4\n queue d in all gpu=4\n run big in a gpu=8\n wait next*2 in a gpu=3`)
  const rows = ({ name, resources: [{ deserved, used, borrowed, lent, waiting, limit }], children }) => [
    [name, deserved, used, borrowed, lent, waiting, limit],
    ...children.flatMap(rows),
  ]
  expect(quotas.usage().flatMap(rows)).toEqual([
    ['all', 16, 8, 0, 0, 6, undefined],
    ['c', 8, 0, 0, 2, 0, undefined],
    ['d', 4, 0, 0, 2, 0, undefined],
    ['left', 4, 8, 4, 0, 6, undefined],
    ['a', 2, 8, 6, 0, 6, 8],
    ['b', 2, 0, 0, 2, 0, undefined],
  ])
})
