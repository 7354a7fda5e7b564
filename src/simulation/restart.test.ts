import { describe, expect, test } from 'vitest'
import {
  daemonSet,
  deployment,
  doubtCodes,
  dumped,
  job,
  nodes,
  simulated,
  snapshotted,
  statefulSet,
  stored,
  timeline,
  without,
} from '../../test/fixtures/objects.js'

const restart = ({ kind }, at = 0) => ({ at, restart: { kind, name: 'app' } })
const podsAlone = (objects) =>
  without(objects, 'Deployment', 'StatefulSet', 'DaemonSet', 'ReplicaSet', 'ControllerRevision')
const APP = deployment('app', 2)
const OWNERS = [APP, statefulSet('app', 2), daemonSet('app')]

describe.each([
  ['a dump', (objects) => objects],
  ['a snapshot without digests', snapshotted],
  ['pods alone', podsAlone],
  ['a dump without the Deployment', (objects) => without(objects, 'Deployment')],
])('on %s', (_, reading) => {
  test.each(OWNERS)('each restart of a $kind replaces every pod', (owner) => {
    const cluster = reading([...nodes(2), ...stored(owner, 'n1', 'n2')])
    const result = simulated(cluster, [restart(owner), restart(owner, 600)])
    expect(result).toMatchObject({ ok: true, workloads: [{ rollout: 'complete', placed: 2 }] })
    expect(timeline(result, 'Deleted')).toHaveLength(4)
  })
})

test.each(OWNERS)('applying a restarted $kind unchanged starts no rollout', (owner) => {
  const result = simulated([nodes(2), stored(owner, 'n1', 'n2')], [restart(owner), { at: 600, apply: [owner] }])
  expect(timeline(result, 'Deleted')).toHaveLength(2)
})

test('a restart stalls without room for its surge', () => {
  const full = deployment('app', 2, { cpu: 4 })
  expect(simulated([nodes(2), stored(full, 'n1', 'n2')], restart(full)).findings).toMatchObject([{ code: 'stalled' }])
})

test('the strategy of an owner that a dump lacks is in doubt', () => {
  const cluster = dumped([nodes(2), podsAlone(stored(APP, 'n1', 'n2'))])
  expect(doubtCodes(simulated(cluster, restart(APP)))).toEqual(['inferred-owner'])
})

test.each([
  [deployment('app', 1, {}, { paused: true }), 'it is paused'],
  [job('app'), 'only a Deployment, StatefulSet or DaemonSet rolls out'],
  [deployment('apps', 1), 'did you mean Deployment default/apps?'],
])('a restart is an error where kubectl would fail (%#)', (owner, message) => {
  expect(() => simulated([nodes(1), stored(owner, 'n1')], restart(owner))).toThrow(message)
})
