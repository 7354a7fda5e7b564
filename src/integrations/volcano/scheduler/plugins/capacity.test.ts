import { describe, expect, it } from 'vitest'
import { configOf, group, machine, schedule, team } from '../../../../../test/fixtures/volcano.js'

// These tables restate the cases of the unit tests of Volcano's capacity plugin.

const gang = { name: 'gang', enableReclaimable: false }
const of = (queue, ...pods) => group(queue, { queue }, ...pods)
/** A job for each pod. */
const jobsOf = (queue, ...pods) => pods.flatMap((pod, index) => group(`${queue}${index}-`, { queue }, pod))
const outcomeOf = (config, objects) => {
  const { evicted, bound } = schedule(config, objects)
  return [...evicted.map((pod) => `-${pod}`), ...bound].map((pod) => pod.replace(/-0$/, ''))
}

describe('queues side by side', () => {
  const config = configOf('enqueue, allocate, reclaim', ['capacity', 'predicates', gang])
  const small = ['m', 'n'].map((name) => machine(name, 'cpu=2 memory=4 gpu=10'))
  const whole = 'cpu=2 memory=4'

  it.each([
    ['a queue may use up to its capability', [small, team('a', { capability: '2' }), jobsOf('a', '1@m', '1')], ['a1']],
    ['and no more', [small, team('a', { capability: '1.5' }), jobsOf('a', '1@m', '1')], []],
    [
      'a queue below what it deserves reclaims',
      [
        small,
        team('a', { deserved: whole }),
        team('b', { deserved: whole }),
        of('a', `${whole}@m!`, `${whole}@n`),
        of('b', whole),
      ],
      ['-a1', 'b0'],
    ],
    [
      'only the resources that the pod asks for count',
      [
        small,
        ['a', 'b'].map((name) => team(name, { deserved: `${whole} gpu=10` })),
        of('a', 'gpu=10@m!', 'gpu=10@n'),
        jobsOf('b', `${whole}@m`, `${whole}@n`, 'gpu=10'),
      ],
      ['-a1', 'b2'],
    ],
    [
      'the queue of the highest priority goes first',
      [
        small,
        [5, 1, 10].map((priority, index) => team('abc'[index], { priority, capability: whole })),
        of('a', `${whole}@m`),
        of('b', whole),
        of('c', whole),
      ],
      ['c0'],
    ],
    [
      'it is enough to deserve one of the resources',
      [
        machine('n', whole),
        team('a', { deserved: '2' }),
        team('b', { deserved: '0' }),
        jobsOf('a', 'cpu=1 memory=3@n', '1'),
        of('b', '1@n'),
      ],
      ['-b0', 'a1'],
    ],
    [
      'a queue that deserves none of them does not reclaim',
      [
        machine('n', whole),
        team('a', { deserved: 'cpu=1 memory=2' }),
        team('b', { deserved: '0' }),
        jobsOf('a', '1@n', 'cpu=1 memory=2'),
        of('b', '1@n'),
      ],
      [],
    ],
    [
      'a queue that holds just what it deserves keeps it',
      [
        machine('n', 'cpu=4 memory=8 gpu=4'),
        ['a', 'c'].map((name) => team(name, { deserved: `${whole} gpu=2` })),
        team('b'),
        of('a', `${whole}@n`),
        of('b', 'gpu=1@n'),
        jobsOf('c', 'cpu=2 memory=1 gpu=1@n', 'cpu=2 memory=3 gpu=1'),
      ],
      [],
    ],
    [
      'a victim has something that the pod asks for',
      [
        machine('n', 'cpu=4 memory=8 gpu=1'),
        team('a', { deserved: '2' }),
        team('b', { deserved: `${whole} gpu=1` }),
        jobsOf('a', 'memory=4@n', 'cpu=1@n', 'gpu=1@n'),
        jobsOf('b', `${whole}@n`, 'cpu=1 gpu=1'),
      ],
      ['-a2', 'b1'],
    ],
    [
      'what a queue does not name is not borrowed, if it deserves the GPUs of the pod',
      [
        machine('n', 'cpu=4 memory=8 gpu=1'),
        team('a', { deserved: 'gpu=1' }),
        team('b', { deserved: '2' }),
        of('a', 'cpu=4 memory=4 gpu=1@n'),
        of('b', '1'),
      ],
      [],
    ],
    [
      'a queue does not reclaim beyond its capability',
      [
        ['m', 'n'].map((name) => machine(name, 'cpu=8 memory=100')),
        team('a', { deserved: 'cpu=8 memory=100', capability: 'cpu=8 memory=100' }),
        team('b', { deserved: 'cpu=1' }),
        jobsOf('a', 'cpu=7 memory=90@m', 'cpu=2 memory=5'),
        of('b', 'cpu=7 memory=5@n'),
      ],
      [],
    ],
    [
      'a guarantee is not reclaimed',
      [
        machine('n', '4'),
        team('a', { deserved: '2', guarantee: '2' }),
        team('b', { deserved: '2' }),
        of('a', '3@n'),
        of('b', '2'),
      ],
      [],
    ],
    [
      'a closed queue does not reclaim',
      [machine('n', '1'), team('a'), team('b', { deserved: '1', state: 'Closed' }), of('a', '1@n'), of('b', '1')],
      [],
    ],
    [
      'of equal shares, a queue that deserves something goes first',
      [machine('n', '2'), team('a'), team('b', { deserved: '1' }), of('a', '1'), jobsOf('b', '1@n', '1')],
      ['b1'],
    ],
  ])('%s', (_, objects, outcome) => {
    expect(outcomeOf(config, objects)).toEqual(outcome)
  })
})

describe('nested queues', () => {
  const configAt = (ancestorReclaimLevel) =>
    configOf('enqueue, allocate, reclaim', [
      { name: 'capacity', enableHierarchy: true, arguments: { ancestorReclaimLevel } },
      'predicates',
      gang,
      'priority',
    ])
  const node = machine('n', 'cpu=8 memory=8 gpu=8')
  const under = (parent, name, spec) => team(name, { parent, ...spec })
  const family = [
    team('p', { deserved: '4', capability: '4' }),
    under('p', 'a', { deserved: '2' }),
    under('p', 'b', { deserved: '2' }),
  ]

  it.each([
    ['a leaf takes jobs', [node, family, of('a', '1')], ['a0']],
    ['a parent takes none', [node, family, of('p', '1')], []],
    ['a leaf may borrow from its sibling', [node, family, group('a', { queue: 'a', min: 2 }, '2', '2')], ['a0', 'a1']],
    ["and not beyond their parent's capability", [node, family, of('a', '2@n'), of('b', '3')], []],
    [
      'a sibling gives back first',
      [node, family, team('q', { deserved: '2' }), of('q', '4@n'), of('a', '2@n!', '2@n'), of('b', '2')],
      ['-a1', 'b0'],
    ],
    [
      'what no capability names is not limited',
      [node, team('p', { capability: 'memory=4' }), under('p', 'a', { capability: 'memory=2' }), of('a', 'cpu=1')],
      ['a0'],
    ],
    [
      'GPUs are not limited by a parent that names none',
      [
        node,
        team('p'),
        ['a', 'b'].map((name) => under('p', name, { capability: 'gpu=4' })),
        of('a', 'gpu=4'),
        of('b', 'gpu=4'),
      ],
      ['a0', 'b0'],
    ],
    [
      'a child has the capability of its parent',
      [node, team('p', { capability: 'gpu=2' }), under('p', 'a'), jobsOf('a', 'gpu=2', 'gpu=1')],
      ['a0'],
    ],
    [
      'guarantees above what the parent has stop nothing',
      [
        node,
        team('p', { capability: '6' }),
        ['a', 'b'].map((name) => under('p', name, { guarantee: '4' })),
        of('a', '4'),
      ],
      ['a0'],
    ],
    [
      'a queue reclaims the one resource that it deserves',
      [
        machine('n', 'cpu=16 memory=16 gpu=5'),
        team('p', { deserved: 'gpu=2' }),
        under('p', 'a', { deserved: 'gpu=2' }),
        under('p', 'b'),
        of('a', 'cpu=1 gpu=2'),
        jobsOf('b', 'cpu=1 gpu=2@n', 'cpu=1 gpu=2@n!'),
      ],
      ['-b0', 'a0'],
    ],
    [
      'the branch with the lower share goes first',
      [machine('n', '3'), family, team('q', { deserved: '4' }), of('a', '2@n'), of('b', '1'), of('q', '1')],
      ['q0'],
    ],
  ])('%s', (_, objects, outcome) => {
    expect(outcomeOf(configAt(0), objects)).toEqual(outcome)
  })

  it("admits only what fits every ancestor's capability", () => {
    const podless = ['a', 'b'].map((queue) => group(queue, { queue, needs: '3' }))
    const { sim } = schedule(configAt(0), [node, family, ...podless])
    expect(sim.workloads.all().map(({ gang }) => gang.isAdmitted)).toEqual([true, false])
  })

  it.each([
    ['a missing parent', [under('gone', 'x')], 'the parent gone of queue x does not exist'],
    ['a circle', [under('y', 'x'), under('x', 'y')], 'queue y is its own ancestor'],
    ['a job in a parent', [of('p', '1@n')], 'queue p has both child queues and PodGroups'],
  ])('%s stops all queues', (_, objects, cause) => {
    const { sim } = schedule(configAt(0), [node, family, ...objects, of('a', '1')])
    expect(sim.whyPending(sim.cluster.podsByKey.get('default/a-pod-0')).message).toContain(
      `${cause}, which stops all queues`,
    )
  })

  const gpus = (count) => machine('n', `cpu=16 memory=16 gpu=${count}`)
  const projects = [
    team('p', { deserved: 'gpu=1', capability: 'gpu=2' }),
    under('p', 'a'),
    team('q', { deserved: 'gpu=3', capability: 'gpu=4' }),
    under('q', 'b'),
    under('q', 'c', { deserved: 'gpu=3' }),
  ]
  const deep = [
    team('gp', { deserved: '2' }),
    under('gp', 'p', { deserved: '2' }),
    under('p', 'a', { deserved: '2' }),
    team('gq', { deserved: '3' }),
    under('gq', 'q', { deserved: '1' }),
    under('q', 'b', { deserved: '1' }),
  ]
  const contest = [machine('n', '2'), of('b', '2@n'), of('a', '2')]
  const one = 'gpu=1@n'

  it.each([
    [
      1,
      'a leaf reclaims what its parent deserves',
      [gpus(4), team('p', { deserved: 'gpu=1' }), under('p', 'a'), team('b'), of('b', 'gpu=4@n'), of('a', 'gpu=1')],
      ['-b0', 'a0'],
    ],
    [
      0,
      'a leaf does not',
      [gpus(4), team('p', { deserved: 'gpu=1' }), under('p', 'a'), team('b'), of('b', 'gpu=4@n'), of('a', 'gpu=1')],
      [],
    ],
    [
      1,
      'a branch that has borrowed gives back',
      [gpus(4), projects, jobsOf('b', one, one, one, [one, { priority: -1 }]), of('a', 'gpu=1')],
      ['-b3', 'a0'],
    ],
    [
      1,
      'a sibling gives before another branch',
      [gpus(4), projects, jobsOf('b', one, one, one), of('a', one), of('c', 'gpu=1')],
      ['-b2', 'c0'],
    ],
    [
      1,
      'a leaf within what it deserves keeps it, though its parent has borrowed',
      [
        gpus(2),
        team('p', { deserved: 'gpu=1' }),
        under('p', 'a', { deserved: 'gpu=1' }),
        under('p', 'b'),
        team('c', { deserved: 'gpu=1' }),
        of('a', one),
        of('b', `${one}!`),
        of('c', 'gpu=1'),
      ],
      [],
    ],
    [0, 'only the leaves count', [deep, ...contest], ['-b0', 'a0']],
    [1, 'the parent has borrowed too', [deep, ...contest], ['-b0', 'a0']],
    [2, 'the grandparent has not', [deep, ...contest], []],
    [
      1,
      'siblings that deserve nothing leave each other alone',
      [team('p', { deserved: '4' }), under('p', 'a'), under('p', 'b'), ...contest],
      [],
    ],
    [
      2,
      'so do cousins',
      [team('g', { deserved: '2' }), under('g', 'p'), under('g', 'q'), under('p', 'a'), under('q', 'b'), ...contest],
      [],
    ],
    [
      2,
      'and relatives of other depths',
      [team('g', { deserved: '2' }), under('g', 'a'), under('g', 'q', { deserved: '1' }), under('q', 'b'), ...contest],
      [],
    ],
    [2, 'a deeper branch keeps what its top deserves', [team('a', { deserved: '2' }), deep.slice(3), ...contest], []],
  ])('with ancestorReclaimLevel %i, %s', (level, _, objects, outcome) => {
    expect(outcomeOf(configAt(level), objects)).toEqual(outcome)
  })
})
