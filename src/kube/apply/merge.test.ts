import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { appliedTo } from '../../../test/fixtures/applying.js'
import {
  container,
  deployment,
  doubtCodes,
  dumped,
  fromServer,
  job,
  KEY,
  named,
  nodes,
  object,
  placed,
  planned,
  pod,
  priorityClass,
  settled,
  snapshotted,
  statefulSet,
  stored,
  withMetadata,
} from '../../../test/fixtures/objects.js'
import { changedByOthers, twoApplies } from '../../../test/real/generators/applies.js'
import { generate } from '../../../test/real/generators/dice.js'
import { Template } from '../template.js'
import { LAST_APPLIED_ANNOTATION } from '../well-known.js'

const lastApplied = (now, manifest = now) =>
  withMetadata(now, { annotations: { [LAST_APPLIED_ANNOTATION]: JSON.stringify(manifest) } })
const web = (pod = {}, spec = {}) => deployment('web', undefined, pod, spec)
const annotated = (annotations) => {
  const owner = web()
  owner.spec.template.metadata.annotations = annotations
  return owner
}
const withEnv = (...names) => web(container({ env: names.map((name) => ({ name, value: 'hunter2' })) }))
const withContainers = (...names) => web({ containers: names.map((name) => ({ name, image: 'app:1' })) })
const rolloutOf = ({ before, after }) => Template.of(before).compare(Template.of(after))

describe('with the last apply as its base', () => {
  test.each([
    ['a removed replicas goes', { replicas: 3 }, { replicas: 5 }, {}, { replicas: undefined }],
    ['a replicas that was never applied stays', {}, { replicas: 5 }, {}, { replicas: 5 }],
    ['a null removes what others set', {}, { replicas: 5 }, { replicas: null }, { replicas: undefined }],
    ['a pause by others stays', {}, { paused: true }, {}, { paused: true }],
    [
      'a strategy clears the fields that it does not name',
      {},
      { strategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: 1 } } },
      { strategy: { type: 'Recreate' } },
      { strategy: { type: 'Recreate' } },
    ],
  ])('%s', (_, first, now, second, expected) => {
    const { spec } = appliedTo([lastApplied(web({}, now), web({}, first))], web({}, second)).after.object
    expect(Object.fromEntries(Object.keys(expected).map((key) => [key, spec[key]]))).toEqual(expected)
  })

  test('a container of others keeps its place, and a removed one goes', () => {
    const cluster = [lastApplied(withContainers('agent', 'app', 'logs'), withContainers('app', 'logs'))]
    const { containers } = appliedTo(cluster, withContainers('new', 'app')).after.object.spec.template.spec
    expect(containers.map(({ name }) => name)).toEqual(['new', 'agent', 'app'])
  })

  test.each([
    // The last three columns are for a dump, a snapshot with its key, and one without.
    ['an env entry of others', withEnv('A'), withEnv('B', 'A'), withEnv('A'), 'same', 'same', 'unknown'],
    ['a removed env entry', withEnv('A', 'B'), withEnv('A', 'B'), withEnv('A'), 'changed', 'changed', 'changed'],
    ['an annotation of others', web(), annotated({ at: '1' }), web(), 'same', 'same', 'unknown'],
    ['a removed annotation', annotated({ at: '1' }), annotated({ at: '1' }), web(), 'changed', 'changed', 'changed'],
  ])('whether the template changes by %s', (_, first, now, second, ...expected) => {
    const cluster = [lastApplied(now, first)]
    expect([
      rolloutOf(appliedTo(cluster, second)),
      rolloutOf(appliedTo(snapshotted(cluster, { key: KEY }), second, { snapshotKey: KEY })),
      rolloutOf(appliedTo(snapshotted(cluster), second)),
    ]).toEqual(expected)
  })

  test('what the stored object hides does not reach the merged one', () => {
    const now = annotated({ token: 'hunter2' })
    now.spec.template.spec.containers.push({
      name: 'agent',
      image: 'a',
      args: ['hunter2'],
      env: [{ name: 'A', value: 'hunter2' }],
    })
    const { after } = appliedTo([lastApplied(now, web())], web())
    expect(after.object.spec.template.spec.containers).toHaveLength(2)
    expect(JSON.stringify(after.object)).not.toContain('hunter2')
  })

  test('an immutable field cannot be removed, unless it had its default', () => {
    const refusalsFor = (podManagementPolicy) =>
      appliedTo([lastApplied(statefulSet('db', 1, {}, { podManagementPolicy }))], statefulSet('db', 1)).refusals
    expect(refusalsFor('Parallel')).toEqual([expect.stringContaining('spec.podManagementPolicy: cannot change')])
    expect(refusalsFor('OrderedReady')).toEqual([])
  })

  test('the merged object has to be valid', () => {
    const now = web(container({ resources: { requests: { cpu: 1 }, limits: { cpu: 1 } } }))
    expect(appliedTo([lastApplied(now, web())], web({ cpu: 2 })).refusals).toEqual([expect.stringContaining('limit')])
  })

  test.each(['data', 'binaryData'])("a key removed from a ConfigMap's %s goes, and those of others stay", (field) => {
    const config = (fields) => object('v1', 'ConfigMap', 'settings', fields)
    const now = config({ data: { theirs: '' }, [field]: { old: '', theirs: '' } })
    const { after } = appliedTo([lastApplied(now, config({ [field]: { old: '' } }))], config({ data: { new: '' } }))
    expect(Object.keys(after.object.data).sort()).toEqual(['new', 'theirs'])
  })

  test('a damaged record is no base', () => {
    const now = withMetadata(web({}, { replicas: 5 }), { annotations: { [LAST_APPLIED_ANNOTATION]: '{"spec' } })
    expect(appliedTo([now], web()).after.object.spec.replicas).toBe(5)
  })
})

test('without a base the replicas, annotations and immutable fields stay, and all else is replaced', () => {
  const now = statefulSet('db', 5, { nodeSelector: { disk: 'ssd' } }, { podManagementPolicy: 'Parallel' })
  const { spec } = appliedTo([now], statefulSet('db', undefined)).after.object
  expect([spec.replicas, spec.podManagementPolicy, spec.template.spec.nodeSelector]).toEqual([5, 'Parallel', undefined])
  expect(rolloutOf(appliedTo([annotated({ restartedAt: '1' })], web()))).toBe('same')
})

test.each([
  ['with', lastApplied],
  ['without', (now) => now],
])("%s a base, a manifest need not repeat the server's default of an immutable field", (_, recorded) => {
  const manifest = priorityClass('gold', 100)
  expect(
    appliedTo([recorded({ ...manifest, preemptionPolicy: 'PreemptLowerPriority' }, manifest)], manifest).refusals,
  ).toEqual([])
})

describe('server-side', () => {
  const owning = (manager, operation, fieldsV1) => ({ manager, operation, fieldsV1 })
  const REPLICAS = { 'f:spec': { 'f:replicas': {} } }
  const managed = (...managedFields) => withMetadata(web({}, { replicas: 5 }), { uid: 'web', managedFields })
  const [OURS, THEIRS] = [owning('kubectl', 'Apply', REPLICAS), owning('flux', 'Apply', REPLICAS)]

  test.each([
    ['its own field goes if it is omitted', [OURS], undefined, {}, undefined],
    ['a shared field stays', [OURS, THEIRS], undefined, {}, 5],
    ["another's field may be applied with its value", [THEIRS], 5, {}, 5],
    ["another's field may not be changed", [THEIRS], 2, {}, 'refused'],
    ['unless conflicts are forced', [THEIRS], 2, { forceConflicts: true }, 2],
    ['or that manager applies', [THEIRS], 2, { fieldManager: 'flux' }, 2],
  ])('%s', (_, managers, replicas, serverSide, expected) => {
    for (const cluster of [[managed(...managers)], snapshotted([managed(...managers)])]) {
      const { after, refusals } = appliedTo(cluster, web({}, { replicas }), { serverSide })
      expect(refusals.length > 0 ? 'refused' : after.object.spec.replicas).toBe(expected)
    }
  })

  test('an object without managers hides no conflict if others have them', () => {
    const bare = withMetadata(object('v1', 'ServiceAccount', 'web'), { uid: 'account' })
    const cluster = dumped([...nodes(1), managed(OURS), bare])
    expect(planned(cluster, [object('v1', 'ServiceAccount', 'web')], { serverSide: true }).ok).toBe(true)
  })

  test("a Service's ports are owned one by one", () => {
    const service = (port) => object('v1', 'Service', 'web', { spec: { ports: [{ port }] } })
    const fields = { 'f:spec': { 'f:ports': { 'k:{"port":9090,"protocol":"TCP"}': { '.': {}, 'f:port': {} } } } }
    const theirs = withMetadata(service(9090), { managedFields: [owning('flux', 'Apply', fields)] })
    expect(appliedTo([theirs], service(80), { serverSide: {} }).refusals).toEqual([])
  })

  test("a volume's source cannot be changed while taking over from a client-side apply", () => {
    const [first, second] = [{ configMap: { name: 'settings' } }, { emptyDir: {} }].map((source) =>
      web({ volumes: [{ name: 'data', ...source }] }),
    )
    const annotation = { 'f:metadata': { 'f:annotations': { [`f:${LAST_APPLIED_ANNOTATION}`]: {} } } }
    const managedFields = [owning('kubectl-client-side-apply', 'Update', annotation)]
    const cluster = [withMetadata(lastApplied(first), { managedFields })]
    expect(appliedTo(cluster, second, { serverSide: {} }).refusals[0]).toContain('only one source')
    expect(appliedTo(cluster, second).refusals).toEqual([])
  })

  test('two entries of one name are refused', () => {
    const twice = web(container({ env: ['a', 'b'].map((value) => ({ name: 'MODE', value })) }))
    expect(appliedTo([], twice, { serverSide: {} }).refusals).toHaveLength(1)
    expect(appliedTo([], twice).refusals).toEqual([])
  })

  test('a dump without managed fields may hide a conflict', () => {
    const cluster = dumped([...nodes(1), managed()])
    expect(doubtCodes(planned(cluster, [web()], { serverSide: true }))).toContain('unknown-conflicts')
    expect(doubtCodes(planned(cluster, [web()], { serverSide: true, forceConflicts: true }))).toEqual([])
  })
})

test("applying a cluster's own manifests changes nothing, whatever others have added", () => {
  const additions = fc.subarray(['restart', 'select', 'inject', 'env'])
  const property = fc.property(
    fc.nat(),
    additions,
    fc.constantFrom('dump', 'key', 'no key', 'previous'),
    (seed, changes, input) => {
      const manifests = [...generate(seed, 3, twoApplies).map(({ first }) => first), job('batch')]
      const owners = manifests.map((manifest) => {
        const now = manifest.kind === 'Job' ? manifest : changedByOthers(manifest, changes)
        return input === 'previous' ? now : lastApplied(now, manifest)
      })
      const solo = pod('solo', { cpu: '100m', tolerations: [{ key: 'spot', operator: 'Exists' }] })
      const running = owners.flatMap((owner) => stored(owner, ...Array(owner.spec.replicas ?? 1).fill('n1')))
      const objects = fromServer([
        ...nodes(1, { cpu: 64, labels: { disk: 'x', pool: 'x' } }),
        ...running,
        lastApplied(placed(solo, 'n1'), solo),
      ])
      const cluster = input.endsWith('key') ? snapshotted(objects, { key: KEY }) : objects
      const options = {
        snapshotKey: input === 'key' ? KEY : undefined,
        previous: input === 'previous' ? manifests : undefined,
      }
      const result = planned(cluster, [...manifests, solo], options)
      expect(result.events).toEqual(settled(cluster, { snapshotKey: options.snapshotKey }).events)
      expect(result.changes.objects.filter(({ action }) => action !== 'unknown')).toEqual([])
      for (const { metadata } of [...manifests, solo])
        expect(named(result, metadata.name).change).toBe(input === 'no key' ? 'unknown' : 'unchanged')
    },
  )
  fc.assert(property, { seed: 14, numRuns: 60 })
})

test.each(['ConfigMap', 'Secret'])('an immutable %s keeps its keys', (kind) => {
  const withKey = (key) => object('v1', kind, 'settings', { immutable: true, data: { [key]: 'eA==' } })
  expect(['old', 'new'].map((key) => appliedTo([withKey('old')], withKey(key)).refusals.length)).toEqual([0, 1])
})

test('a Pod that has finished stays so, and cannot be edited', () => {
  const cluster = [nodes(1), placed(pod('once'), 'n1', { phase: 'Succeeded' })]
  expect(planned(cluster, pod('once'))).toMatchObject({ ok: true, pods: [] })
  expect(named(planned(cluster, pod('once', { cpu: 2 })), 'once').verdict).toBe('refused')
})

test('a workload that fails names what it keeps of the stored one', () => {
  const lastApplied = { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(web()) }
  const patched = withMetadata(web({ nodeSelector: { pool: 'old' } }), { annotations: lastApplied })
  expect(planned([nodes(1), patched], web({ image: 'app:2' })).notes).toContainEqual({
    code: 'patched-in',
    message: expect.stringContaining('nodeSelector[pool]'),
  })
})
