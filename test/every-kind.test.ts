// Every question, on every kind of an add-on that makes pods.
import { describe, expect, test } from 'vitest'
import { check, fit as countFits, diff, plan, survive, why } from '../src/index.js'
import { isCustom } from '../src/kube/apply/strategies.js'
import { MASK } from '../src/kube/masking.js'
import { inputsOf } from '../src/library/inputs.js'
import { resultingObjects } from '../src/questions/pod-objects.js'
import { applyStep, simulate } from '../src/questions/simulate.js'
import { REGISTRY } from '../src/registry.js'
import { EXAMPLES, SECRET } from './fixtures/custom-kinds.js'
import { KEY, node, object, snapshotText, snapshotted, withMetadata } from './fixtures/objects.js'
import { withFix } from './fixtures/patches.js'

const TAINT = { key: 'dedicated', value: 'fast', effect: 'NoSchedule' }
const TOLERATION = { ...TAINT, operator: 'Equal' }
const affinity = {
  nodeAffinity: {
    requiredDuringSchedulingIgnoredDuringExecution: {
      nodeSelectorTerms: [{ matchExpressions: [{ key: 'pool', operator: 'In', values: ['fast'] }] }],
    },
  },
}
const [BLOCKED, TOLERANT] = [{ affinity }, { affinity, tolerations: [TOLERATION] }]

/** Room for 12 pods of the pod set under test, and on other nodes for the rest. */
const ROOM = 12
const CLUSTER = [
  ...['n1', 'n2', 'n3'].map((name) => node(name, { cpu: 8 })),
  ...['f1', 'f2', 'f3'].map((name) => node(name, { cpu: 4.9, labels: { pool: 'fast' }, taints: [TAINT] })),
  withMetadata(
    object('storage.k8s.io/v1', 'StorageClass', 'disk', {
      provisioner: 'disk',
      volumeBindingMode: 'WaitForFirstConsumer',
    }),
    { annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } },
  ),
]

/** The cluster some time after these objects were applied: they as written, with all that was made for them. */
function dumpAfter(changes) {
  const inputs = inputsOf({ cluster: CLUSTER, changes })
  const { sim } = simulate({ ...inputs, fixes: false, steps: [applyStep(inputs.changes)] })
  const { objects } = sim.cluster
  const made = objects.kinds
    .flatMap((kind) => objects.entries(kind))
    .filter(({ origin, kind }) => !origin && kind !== 'Node')
  const pods = [...resultingObjects(sim)].filter(({ kind }) => kind === 'Pod')
  const nodes = CLUSTER.filter(({ kind }) => kind === 'Node')
  const all = [...nodes, ...changes, ...made.map((entry) => entry.object), ...pods]
  return JSON.parse(JSON.stringify(all).replaceAll(MASK, SECRET))
}

/** A result, once it is known to keep the secret. */
function told(result) {
  expect(JSON.stringify(result)).not.toContain(SECRET)
  return result
}

const pointerTo = (path) => `/${path.replaceAll(']', '').replaceAll(/[.[]/g, '/')}`
const tolerating = (fixes) => fixes?.find(({ summary }) => summary.startsWith('tolerate dedicated=fast:NoSchedule'))

test('each such kind has an example', () => {
  const shown = Object.values(EXAMPLES).flatMap(({ objects }) => objects({}).map((each) => REGISTRY.find(each)))
  const kinds = REGISTRY.kinds.filter((kind) => isCustom(kind) && (kind.podSets || kind.podSetsElsewhere))
  expect(kinds.filter((kind) => !shown.includes(kind)).map(({ id }) => id)).toEqual([])
  expect(shown.filter(({ isUnknown }) => isUnknown).map(({ id }) => id)).toEqual([])
})

describe.each(Object.entries(EXAMPLES))(
  '%s',
  (_, { objects, at, holder, podsEach = 1, most = ROOM, ignoresTolerations }) => {
    const { apiVersion, kind } = objects({}).at(-1)
    const workload = { kind: `${REGISTRY.find({ apiVersion, kind }).plural}.${apiVersion.split('/')[0]}`, name: 'demo' }
    const where = { kind: holder ?? kind }
    const toleratingPatch = [
      { ...where, patch: [{ op: 'add', path: pointerTo(`${at}.tolerations`), value: [TOLERATION] }] },
    ]

    test('check finds nothing wrong in it, and names its own field where something is', () => {
      const findings = (tolerations) => told(check({ changes: objects({ affinity, tolerations }) })).findings
      expect(told(check({ changes: objects(TOLERANT) }))).toMatchObject({ findings: [], doubts: [] })
      expect(findings([TOLERATION, { operator: 'Exists' }])).toMatchObject([
        { ...where, code: 'wildcard-toleration', field: `${at}.tolerations[1]` },
      ])
      expect(findings([{ key: 'a', operator: 'Exist' }])).toMatchObject([
        { ...where, field: `${at}.tolerations[0].operator` },
      ])
    })

    test('plan does not take pods that would be refused for running', () => {
      const changes = objects({ tolerations: [{ key: 'a', operator: 'Exist' }] })
      expect(told(plan({ cluster: CLUSTER, changes })).findings.map(({ code }) => code)).toContain('refused')
    })

    test('plan offers a patch to the object as written, after which it runs', () => {
      const changes = objects(BLOCKED)
      const fix = tolerating(told(plan({ cluster: CLUSTER, changes })).workloads.flatMap(({ fixes = [] }) => fixes))
      expect(fix?.patches).toMatchObject(toleratingPatch)
      expect(plan({ cluster: CLUSTER, changes: withFix(changes, fix) })).toMatchObject({ ok: true })
    })

    test('why -f finds the pod that is blocked, and its fix', () => {
      const { pods } = told(why({ cluster: CLUSTER, changes: objects(BLOCKED) }))
      expect(pods.map(({ verdict }) => verdict)).toContain('pending')
      expect(tolerating(pods.flatMap(({ fixes = [] }) => fixes))?.patches).toMatchObject(toleratingPatch)
      expect(why({ cluster: CLUSTER, changes: objects(TOLERANT) })).toMatchObject({ ok: true })
    })

    test('why TYPE NAME patches the stored object, and nothing that was made from it', () => {
      const { pods } = told(why({ cluster: dumpAfter(objects(BLOCKED)), names: [workload.kind, 'demo'] }))
      const fixes = pods.flatMap(({ fixes = [] }) => fixes)
      expect(new Set(fixes.flatMap(({ patches }) => patches.map(({ kind }) => kind)))).toEqual(new Set([where.kind]))
      const fix = tolerating(fixes)
      if (ignoresTolerations) expect(fix).toBeUndefined()
      else expect(fix?.patches).toMatchObject(toleratingPatch)
    })

    test('fit counts its replicas, and for a stored one those that are left', () => {
      // `fit -f` takes one workload, and a Kafka beside its pool is a second.
      const changes = objects(TOLERANT)
      const [others, own] = kind === 'KafkaNodePool' ? [changes.slice(0, -1), changes.slice(-1)] : [[], changes]
      expect(told(countFits({ cluster: [...CLUSTER, ...others], changes: own }))).toMatchObject({
        fits: most / podsEach,
      })
      const cluster = dumpAfter(objects(TOLERANT))
      const running = cluster.filter(({ spec }) => spec?.nodeName?.startsWith('f')).length
      expect(told(countFits({ cluster, workload }))).toMatchObject({ fits: (most - running) / podsEach })
    })

    test('fit --add-node gives it the node that it lacks', () => {
      const cluster = CLUSTER.filter(({ metadata }) => !metadata.name.startsWith('f'))
      const addNode = node('f', { cpu: 16, labels: { pool: 'fast' }, taints: [TAINT] })
      expect(told(countFits({ cluster, changes: objects(TOLERANT), addNode }))).toMatchObject({ nodesNeeded: 1 })
    })

    test('applying it again changes nothing, also over a snapshot', () => {
      const cluster = dumpAfter(objects(TOLERANT))
      const changes = objects(TOLERANT)
      const result = told(plan({ cluster, changes }))
      expect(result).toMatchObject({ ok: true, events: [], changes: { objects: [] } })
      expect(result.workloads.filter(({ change }) => change !== 'unchanged')).toEqual([])
      const snapshot = snapshotted(cluster, { key: KEY })
      expect(told(plan({ cluster: snapshot, snapshotKey: KEY, changes }))).toMatchObject({ ok: true, events: [] })
    })

    test('plan names the field that changes, and diff blames it', () => {
      const [before, after] = [dumpAfter(objects(TOLERANT)), dumpAfter(objects(BLOCKED))]
      const changes = JSON.parse(
        JSON.stringify(objects({ ...BLOCKED, tolerations: [] })).replaceAll(SECRET, `${SECRET}b`),
      )
      const result = told(plan({ cluster: before, changes }))
      if (result.workloads.every(({ verdict }) => verdict !== 'refused'))
        expect(JSON.stringify(result.changes)).toContain(`${at}.tolerations`)
      expect(JSON.stringify(told(diff({ before, after })).changes)).toContain(
        holder ? 'tolerations' : `${at}.tolerations`,
      )
    })

    test('survive has no doubt about it, and says the same of its snapshot', () => {
      const cluster = dumpAfter(objects(TOLERANT))
      expect(snapshotText(cluster)).not.toContain(SECRET)
      for (const by of ['fail', 'drain']) {
        const result = told(survive({ cluster, each: 'node', by }))
        expect(result).toMatchObject({ doubts: [], alreadyShort: [] })
        expect(survive({ cluster: snapshotted(cluster), each: 'node', by })).toEqual(result)
      }
    })
  },
)
