import { describe, expect, test } from 'vitest'
import {
  container,
  deployment,
  doubtCodes,
  dumped,
  findingCodes,
  messagesOf,
  node,
  nodes,
  noteCodes,
  object,
  ownedBy,
  placed,
  planned,
  podSpec,
  simulated,
  snapshotted,
  timeline,
  withMetadata,
  without,
  ZONE,
} from '../../../test/fixtures/objects.js'
import { nodeOf, rowOf, runningIn, unlabelled } from '../../../test/fixtures/operated.js'
import { check, fit as fitting, plan, why } from '../../index.js'

const PREFIX = 'leaderworkerset.sigs.k8s.io/'
const prefixed = (values) =>
  Object.fromEntries(Object.entries(values).map(([key, value]) => [PREFIX + key, `${value}`]))

/** A template whose pod fills a node. */
const template = (image = 'app:1', cpu = '3') => ({
  spec: podSpec(container({ image, resources: { requests: { cpu } } })),
})
const lws = (replicas, size, group = {}, spec = {}) =>
  object('leaderworkerset.x-k8s.io/v1', 'LeaderWorkerSet', 'llm', {
    spec: { replicas, leaderWorkerTemplate: { size, workerTemplate: template(), ...group }, ...spec },
  })
const rolling = (rollingUpdateConfiguration) => ({
  rolloutStrategy: { type: 'RollingUpdate', rollingUpdateConfiguration },
})
const exclusive = (set) => withMetadata(set, { annotations: prefixed({ 'exclusive-topology': ZONE }) })
const zones = (...names) => names.map((zone, at) => node(`n${at + 1}`, { labels: { [ZONE]: zone } }))
const placesOf = ({ pods }) => Object.fromEntries(pods.map(({ name, node }) => [name, node]))
const deletions = (result) => timeline(result, 'Deleted').map((line) => line.split(' ')[2])

/** As a dump holds it, with its pods on `n1`, `n2` and so on. An exclusive group is in the zone `z` and its index. */
function running(set) {
  const {
    replicas,
    leaderWorkerTemplate: { size, workerTemplate, leaderTemplate = workerTemplate },
  } = set.spec
  const annotations = { ...set.metadata.annotations, ...prefixed({ size }) }
  const isExclusive = set.metadata.annotations !== undefined
  const statefulSet = (name, matchLabels, podTemplate, spec) => {
    const labels = { ...matchLabels, ...prefixed({ 'template-revision-hash': 'first' }) }
    const template = { metadata: { labels, annotations }, spec: podTemplate.spec }
    return object('apps/v1', 'StatefulSet', name, {
      spec: { selector: { matchLabels }, podManagementPolicy: 'Parallel', template, ...spec },
    })
  }
  const podOf = (owner, group, index, added = {}) => {
    const { metadata, spec } = owner.spec.template
    const own = prefixed({ 'group-index': group, 'group-key': `key${group}`, 'worker-index': index })
    const labels = { ...metadata.labels, ...own, 'controller-revision-hash': `${owner.metadata.name}-abc` }
    const pod = object('v1', 'Pod', `${owner.metadata.name}-${index || group}`, { spec: { ...spec, ...added } })
    return placed(ownedBy(owner, withMetadata(pod, { labels, annotations })), `n${group * size + index + 1}`)
  }
  const leaders = ownedBy(
    set,
    statefulSet('llm', prefixed({ name: 'llm', 'worker-index': 0 }), leaderTemplate, { replicas }),
  )
  const groups = Array.from({ length: replicas }, (_, group) => {
    const terms = (...matchExpressions) => ({
      requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: ZONE, labelSelector: { matchExpressions } }],
    })
    const own = (operator) => ({ key: `${PREFIX}group-key`, operator, values: [`key${group}`] })
    const affinity = {
      podAffinity: terms(own('In')),
      podAntiAffinity: terms({ key: `${PREFIX}group-key`, operator: 'Exists' }, own('NotIn')),
    }
    const leader = podOf(leaders, group, 0, isExclusive ? { affinity } : {})
    if (size === 1) return [leader]
    const spec = { ...workerTemplate.spec, nodeSelector: isExclusive ? { [ZONE]: `z${group}` } : undefined }
    const selected = prefixed({ name: 'llm', 'group-index': group, 'group-key': `key${group}` })
    const workers = ownedBy(
      leader,
      statefulSet(`llm-${group}`, selected, { spec }, { replicas: size - 1, ordinals: { start: 1 } }),
    )
    return [leader, workers, ...Array.from({ length: size - 1 }, (_, at) => podOf(workers, group, at + 1))]
  })
  return [set, leaders, ...groups.flat()]
}

const READS = [
  ['a dump', (all) => all],
  ['a snapshot', snapshotted],
  ['a dump without StatefulSets', (all) => without(all, 'StatefulSet')],
  ['a dump without the object', (all) => without(all, 'LeaderWorkerSet')],
  ['pods alone', (all) => without(all, 'StatefulSet', 'LeaderWorkerSet')],
]

describe('a new LeaderWorkerSet', () => {
  const tooBig = { leaderTemplate: template('app:1', '9') }

  test('has one row for its leaders and workers', () => {
    const result = planned(nodes(6), lws(2, 3))
    expect(result.workloads).toMatchObject([
      { kind: 'LeaderWorkerSet', desired: 6, placed: 6, rollout: null, verdict: 'ok' },
    ])
    expect(Object.keys(placesOf(result)).sort()).toEqual(['llm-0', 'llm-0-1', 'llm-0-2', 'llm-1', 'llm-1-1', 'llm-1-2'])
  })

  test.each([
    ['makes workers for a Pending leader', lws(1, 3, tooBig), [2, 1]],
    ['makes none until it is Ready, if it says so', lws(1, 3, tooBig, { startupPolicy: 'LeaderReady' }), [0, 1]],
    ['makes them once it is Ready', lws(1, 3, {}, { startupPolicy: 'LeaderReady' }), [3, 0]],
    ['has only leaders in groups of one', lws(3, 1), [3, 0]],
    ['gives each group a domain, and no workers to a leader without one', exclusive(lws(3, 2)), [4, 1]],
    ['keeps workers in the domain of their leader', exclusive(lws(1, 3)), [2, 1]],
  ])('%s', (_, set, [placed, pending]) => {
    expect(planned(zones('a', 'a', 'b', 'b'), set).workloads).toMatchObject([{ placed, pending }])
  })

  test.each([
    [
      4,
      'LeaderWorker',
      [
        ['llm-0', 'llm-0-1'],
        ['llm-0-2', 'llm-0-3'],
      ],
    ],
    [
      5,
      'LeaderWorker',
      [
        ['llm-0', 'llm-0-1', 'llm-0-2'],
        ['llm-0-3', 'llm-0-4'],
      ],
    ],
    [
      5,
      'LeaderExcluded',
      [
        ['llm-0-1', 'llm-0-2'],
        ['llm-0-3', 'llm-0-4'],
      ],
    ],
  ])('of size %i and the type %s gives each subgroup a domain', (size, subGroupPolicyType, subgroups) => {
    const group = { workerTemplate: template('app:1', '1'), subGroupPolicy: { subGroupSize: 2, subGroupPolicyType } }
    const set = withMetadata(lws(1, size, group), { annotations: prefixed({ 'subgroup-exclusive-topology': ZONE }) })
    const places = placesOf(planned(zones('a', 'b', 'c', 'd'), set))
    const domains = subgroups.map((names) => [...new Set(names.map((name) => places[name]))])
    expect(domains).toEqual([[expect.any(String)], [expect.any(String)]])
    expect(domains[0]).not.toEqual(domains[1])
  })

  test.each([
    [lws(1, 0), 'spec.leaderWorkerTemplate.size'],
    [
      lws(2, 2, {}, rolling({ maxUnavailable: '10%' })),
      'spec.rolloutStrategy.rollingUpdateConfiguration.maxUnavailable',
    ],
    [lws(1, 6, { subGroupPolicy: { subGroupSize: 4 } }), 'spec.leaderWorkerTemplate.subGroupPolicy.subGroupSize'],
  ])('is refused: %#', (set, field) => {
    expect(check({ changes: [set] }).findings).toMatchObject([{ severity: 'error', field }])
  })
})

describe('a lost pod', () => {
  test.each(READS)('in %s restarts its group, and no other', (_, read) => {
    const result = simulated(read([...nodes(5), ...running(lws(2, 2))]), { drain: { node: 'n2' } })
    expect(result.workloads).toMatchObject([{ kind: 'LeaderWorkerSet', verdict: 'ok', placed: 4, fewestServing: 2 }])
    expect(Object.keys(placesOf(result))).toEqual(['llm-0', 'llm-0-1'])
  })

  test.each([
    ['None', 'n2', ['llm-0-1']],
    ['None', 'n1', ['llm-0', 'llm-0-1', 'llm-0-2']],
    ['RecreateGroupAfterStart', 'n2', ['llm-0', 'llm-0-1', 'llm-0-2']],
  ])('with the policy %s on %s brings new pods for %j', (restartPolicy, lost, names) => {
    const result = simulated([nodes(4), running(lws(1, 3, { restartPolicy }))], { drain: { node: lost } })
    expect(Object.keys(placesOf(result))).toEqual(names)
    expect(result.workloads).toMatchObject([{ placed: 3 }])
  })

  test.each([
    ['RecreateGroupOnPodRestart', true],
    ['RecreateGroupAfterStart', false],
  ])('with %s, while another is Pending, takes the leader: %s', (restartPolicy, isTaken) => {
    const result = simulated(nodes(2), [{ apply: [lws(1, 3, { restartPolicy })] }, { at: 60, drain: { node: 'n2' } }])
    expect(deletions(result).includes('llm-0')).toBe(isTaken)
  })

  test.each(['n1', 'n2'])('on the dead node %s keeps its group down', (lost) => {
    const [result] = simulated([nodes(6), running(lws(2, 2))], { fail: { node: lost } }).workloads
    expect(result).toMatchObject({ verdict: 'short', pending: 0 })
    expect(messagesOf(result)).toEqual([expect.stringContaining(`stays Terminating on dead ${lost}`)])
  })

  test('is an outage when every group lacks one', () => {
    const cluster = nodes(6).map((each, at) =>
      [1, 3].includes(at) ? node(`n${at + 1}`, { labels: { lost: 'yes' } }) : each,
    )
    const result = simulated([cluster, running(lws(2, 2, { restartPolicy: 'None' }))], {
      fail: { selector: 'lost=yes' },
    })
    expect(findingCodes(result)).toContain('outage')
  })

  test('is in doubt if the dump lacks the object', () => {
    const cluster = dumped([nodes(5), without(running(lws(2, 2)), 'LeaderWorkerSet')])
    expect(doubtCodes(simulated(cluster, { drain: { node: 'n2' } }))).toContain('inferred-owner')
  })

  test.each(READS)('in %s moves an exclusive group to a domain of its own', (_, read) => {
    const cluster = read([...zones('z0', 'z0', 'z1', 'z1', 'z1', 'z1', 'z2', 'z2'), ...running(exclusive(lws(2, 2)))])
    const result = simulated(cluster, { drain: { selector: `${ZONE}=z0` } })
    expect(result.workloads).toMatchObject([{ verdict: 'ok', zones: { z1: 2, z2: 2 } }])
  })
})

describe('an update', () => {
  const next = { workerTemplate: template('app:2') }
  const updated = (room, limits, replicas = 3, edit = (all) => all) =>
    planned(
      edit([...nodes(room), ...running(lws(replicas, 2, {}, rolling(limits)))]),
      lws(replicas, 2, next, rolling(limits)),
    )

  test.each(READS)('in %s goes by group, from the highest down', (_, read) => {
    const result = updated(6, undefined, 3, read)
    expect(deletions(result)).toEqual(['llm-2', 'llm-2-1', 'llm-1', 'llm-1-1', 'llm-0', 'llm-0-1'])
    expect(result.workloads).toMatchObject([
      { change: 'changed', rollout: 'complete', updated: 6, fewestServing: 4, verdict: 'ok' },
    ])
  })

  test.each([
    ['adds a surge group and takes it away', 8, { maxSurge: 1, maxUnavailable: 0 }, ['complete', 6, 0, 6]],
    ['stalls if that cannot start', 6, { maxSurge: 1, maxUnavailable: 0 }, ['stalled', 6, 2, 0]],
    ['stops at the partition', 6, { partition: 2 }, ['complete', 6, 0, 2]],
    ['keeps the surge group at a partition', 8, { partition: 2, maxSurge: 1 }, ['complete', 8, 0, 4]],
    ['takes several groups in turn', 6, { maxUnavailable: 2 }, ['complete', 6, 0, 6]],
  ])('%s', (_, room, limits, [rollout, placed, pending, count]) => {
    expect(updated(room, limits).workloads).toMatchObject([{ rollout, placed, pending, updated: count }])
  })

  test('stalls at a group that cannot start, and names it', () => {
    const [result] = planned(
      [nodes(6), running(lws(3, 2))],
      lws(3, 2, { leaderTemplate: template(), workerTemplate: template('app:2', '9') }),
    ).workloads
    expect(result).toMatchObject({ rollout: 'stalled', placed: 5, pending: 1, updated: 1 })
    expect(messagesOf(result).at(-1)).toBe(
      'The update goes no further until group 2 is Ready: its worker llm-2-1 is not Ready.',
    )
  })

  test('that is taken back replaces only the groups that it reached', () => {
    const steps = [{ apply: [lws(3, 2, { workerTemplate: template('app:2', '9') })] }, { at: 600, apply: [lws(3, 2)] }]
    const result = simulated([nodes(6), running(lws(3, 2))], steps)
    expect(new Set(deletions(result))).toEqual(new Set(['llm-2', 'llm-2-1']))
    expect(result.workloads).toMatchObject([{ verdict: 'ok', placed: 6, updated: 6 }])
  })

  test.each([
    [undefined, 'stalled'],
    [1, 'complete'],
  ])('of one group that must stay up, with observedGeneration %s, is %s', (observedGeneration, rollout) => {
    const withStatus = (all) =>
      all.map((each) => (each.kind === 'LeaderWorkerSet' ? { ...each, status: { observedGeneration } } : each))
    expect(updated(4, { maxSurge: 1, maxUnavailable: 0 }, 1, withStatus).workloads).toMatchObject([{ rollout }])
  })

  test('that is under way in the dump goes on', () => {
    const older = JSON.parse(
      JSON.stringify(running(lws(3, 2)))
        .replaceAll('first', 'older')
        .replaceAll('-abc', '-old'),
    )
    const [set, leaders, ...groups] = running(lws(3, 2, next))
    const midway = {
      ...leaders,
      spec: { ...leaders.spec, updateStrategy: { rollingUpdate: { partition: 2 } } },
      status: { updateRevision: 'llm-abc' },
    }
    const result = planned([nodes(6), set, midway, older.slice(2, 8), groups.slice(6)], lws(3, 2, next))
    expect(deletions(result)).toEqual(['llm-1', 'llm-1-1', 'llm-0', 'llm-0-1'])
    expect(result.workloads).toMatchObject([{ rollout: 'complete', updated: 6 }])
  })

  test('of a single group is no outage, since its strategy asks for that', () => {
    expect(updated(2, undefined, 1)).toMatchObject({ ok: true })
  })

  test('of the size replaces every group', () => {
    const result = planned([nodes(6), running(lws(2, 2))], lws(2, 3))
    expect(result.workloads).toMatchObject([{ rollout: 'complete', desired: 6, updated: 6 }])
  })

  test.each(READS)('that changes nothing in %s moves nothing', (_, read) => {
    const result = planned(read([...nodes(4), ...running(lws(2, 2))]), lws(2, 2))
    expect([result.events, result.workloads]).toMatchObject([[], [{ placed: 4, updated: 4, rollout: null }]])
  })

  test.each([
    [3, [], 6],
    [1, ['llm-1', 'llm-1-1'], 2],
  ])('to %i replicas touches only the last group', (replicas, gone, count) => {
    const result = simulated([nodes(6), running(lws(2, 2))], {
      scale: { kind: 'LeaderWorkerSet', name: 'llm', replicas },
    })
    expect([deletions(result), result.workloads]).toMatchObject([
      gone,
      [{ placed: count, updated: count, verdict: 'ok' }],
    ])
  })
})

test('deleting it deletes leaders and workers', () => {
  const result = simulated([nodes(4), running(lws(2, 2))], {
    delete: [object('leaderworkerset.x-k8s.io/v1', 'LeaderWorkerSet', 'llm')],
  })
  expect(result.workloads).toMatchObject([{ change: 'deleted', placed: 0, verdict: 'ok' }])
})

test('its pod webhook is not taken for one that changes other pods', () => {
  const result = planned(dumped([zones('z0', 'z0', 'z1'), running(exclusive(lws(1, 2)))]), deployment('web', 1))
  expect([doubtCodes(result), noteCodes(result).filter((code) => code === 'mutated-pod')]).toEqual([[], []])
})

describe('the questions', () => {
  const tainted = [node('n1'), node('n2', { taints: [{ key: 'gpu', effect: 'NoSchedule' }] })]
  const changes = [lws(1, 2, { leaderTemplate: template() })]

  test('why judges a leader and a worker', () => {
    expect(why({ cluster: tainted, changes }).pods.map(({ name }) => name)).toEqual(['llm-0', 'llm-0-1'])
  })

  test('fit counts further groups, each in its domain', () => {
    expect(fitting({ cluster: zones('a', 'a', 'a', 'b', 'b'), changes: [exclusive(lws(1, 2))] }).fits).toBe(2)
  })

  test('a fix patches the template of the pod that is Pending', () => {
    const { fixes } = plan({ cluster: tainted, changes }).workloads[0]
    expect(fixes.find(({ patches }) => patches.length > 0).patches).toMatchObject([
      { kind: 'LeaderWorkerSet', patch: [{ path: '/spec/leaderWorkerTemplate/workerTemplate/spec/tolerations' }] },
    ])
  })
})

describe('a LeaderWorkerSet that was written by hand', () => {
  const drain = (dump, name) => simulated(dump, { at: 0, drain: { node: nodeOf(dump, name) } })

  test('finds its groups by the names of their absent StatefulSets', () => {
    const result = drain(without(unlabelled(runningIn(nodes(5), lws(2, 2))), 'StatefulSet'), 'llm-0-1')
    expect([result.workloads.length, rowOf(result, 'llm'), deletions(result)]).toEqual([1, 'ok 4/4', ['llm-0']])
  })

  test('keeps its groups in domains of their own, though only it asks for that', () => {
    const dump = unlabelled(runningIn(zones('a', 'b'), lws(2, 1))).map((each) =>
      each.kind === 'LeaderWorkerSet' ? exclusive(each) : each,
    )
    const result = simulated([dump, node('n3', { labels: { [ZONE]: 'b' } })], { at: 0, drain: { node: 'n1' } })
    expect(rowOf(result, 'llm')).toBe('short 1/2, 1 Pending')
  })
})
