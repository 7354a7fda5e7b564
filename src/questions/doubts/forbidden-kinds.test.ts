import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import * as gangs from '../../../test/fixtures/gangs.js'
import {
  apart,
  budget,
  container,
  daemonSet,
  deployment,
  job,
  KEY,
  limitRange,
  node,
  object,
  ownedBy,
  pod,
  priorityClass,
  quota,
  snapshotted,
  statefulSet,
  stored,
  ZONE,
} from '../../../test/fixtures/objects.js'
import { GPU_KINDS, gpus, ONE_GPU } from '../../../test/fixtures/running.js'
import { bound, CLAIM_SPEC, csiNode, mounting, storageClass, within } from '../../../test/fixtures/storage.js'
import { fit as askFit, simulate, survive, why } from '../../index.js'
import { REGISTRY } from '../../registry.js'

const NODES = [node('n1'), node('n2'), node('n3', { zone: 'b' })]
const KNOWN_KINDS = REGISTRY.kinds.map(({ id }) => id)
/** The operators' kinds that make pods, and Kueue's. No part has an object of one, so they are forbidden all at once. */
const OF_OPERATORS = REGISTRY.kinds
  .filter(
    (kind) =>
      (kind.podSets || kind.group === 'kueue.x-k8s.io') && !REGISTRY.isBuiltIn(kind) && kind.id !== 'VolcanoJob',
  )
  .map(({ id }) => id)
const FORBIDDABLE = KNOWN_KINDS.filter((kind) => !['Node', 'Pod', ...OF_OPERATORS].includes(kind))
const claimTemplate = { volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: CLAIM_SPEC }] }
const webWith = (spec) => deployment('web', 3, { ...apart('web'), ...spec })
const withMode = (value) => container({ env: [{ name: 'MODE', value }] })
const sandboxed = pod('sandboxed', { runtimeClassName: 'sandbox' })

/** Parts of a cluster, each with the changes that it has a say in. */
const PARTS = [
  [stored(webWith(withMode('a')), 'n1', 'n2', 'n3'), [webWith(withMode('b'))]],
  [[...stored(deployment('api', 2), 'n1', 'n2'), budget('api', { minAvailable: 2 })], [deployment('api', 3)]],
  [[...stored(deployment('lone', 1), 'n1'), budget('lone', { minAvailable: 1 })], []],
  [
    [...stored(statefulSet('db', 1, mounting('disk')), 'n3'), ...bound('disk', within(ZONE, 'b'))],
    [statefulSet('db', 1, { ...mounting('disk'), cpu: 5 })],
  ],
  [
    stored(daemonSet('logs', { cpu: 0.1 }), 'n1', 'n2', 'n3'),
    [daemonSet('logs', { cpu: 5 }), node('small', { cpu: 0.05 })],
  ],
  [stored(job('once', { backoffLimit: 0 }), 'n1'), [job('once', { backoffLimit: 0 }, { image: 'app:2' })]],
  [[quota({ pods: 1 })], [deployment('more', 2)]],
  [[limitRange({ defaultRequest: { memory: '20Gi' } })], [pod('plain')]],
  [[priorityClass('high', 9)], [pod('urgent', { cpu: 4, priorityClassName: 'high' }), priorityClass('high', 10)]],
  [
    [object('node.k8s.io/v1', 'RuntimeClass', 'sandbox', { handler: 'a', overhead: { podFixed: { cpu: 4 } } })],
    [sandboxed],
  ],
  [
    [object('v1', 'ConfigMap', 'settings')],
    [pod('reader', container({ envFrom: [{ configMapRef: { name: 'setings' } }] }))],
  ],
  [[object('v1', 'Secret', 'keys')], [pod('signer', container({ envFrom: [{ secretRef: { name: 'key' } }] }))]],
  [
    [storageClass('fast'), ...NODES.map(({ metadata }) => csiNode(metadata.name, { allocatable: { count: 1 } }))],
    [statefulSet('store', 4, { cpu: 0 }, claimTemplate)],
  ],
  [[...GPU_KINDS, gpus('n1', 1)], [deployment('train', 2, ONE_GPU)]],
  [[gangs.queue('research', {}, 'Closed')], [gangs.workers('mpi', 1, 1, { queue: 'research' })]],
]

const applying = (changes) => (changes.length > 0 ? [{ apply: changes }] : [])

const QUESTIONS = {
  plan: (given, changes) => simulate({ ...given, steps: applying(changes), fixes: false }),
  drain: (given, changes) =>
    simulate({ ...given, steps: [...applying(changes), { at: 600, drain: { node: 'n1' } }], fixes: false }),
  survive: (given, changes) => survive({ ...given, each: 'zone', ...(changes.length > 0 && { changes }) }),
  why: (given, changes) => why({ ...given, changes: changes.length > 0 ? changes : [pod('one')], fixes: false }),
  fit: (given, changes) =>
    askFit({ ...given, changes: changes.length > 0 ? changes : [pod('one')], addNode: 'n1', max: 2 }),
}

/** What a live reading gives if the server answers 403 for these kinds. */
function reading(objects, ...forbidden) {
  const kinds = Object.fromEntries(KNOWN_KINDS.map((kind) => [kind, forbidden.includes(kind) ? 'forbidden' : 'listed']))
  const listed = objects.filter((each) => !forbidden.includes(REGISTRY.find(each).id))
  return snapshotted(listed, { source: 'live', kinds, key: KEY })
}

test('forbidding any one kind never turns a finding into an all-clear', () => {
  const hidden = new Set()
  const part = fc
    .constantFrom(...PARTS)
    .chain(([objects, changes]) =>
      fc.tuple(fc.constant(objects), fc.subarray(changes, { minLength: Math.min(changes.length, 1) })),
    )
  const parts = fc.uniqueArray(part, { minLength: 1, maxLength: 2, selector: ([objects]) => objects })
  const property = fc.property(
    parts,
    fc.boolean(),
    fc.constantFrom(...Object.keys(QUESTIONS)),
    (chosen, applies, question) => {
      const objects = [object('v1', 'Namespace', 'default'), ...NODES, ...chosen.flatMap(([each]) => each)]
      const ask = (...forbidden) =>
        QUESTIONS[question](
          { cluster: reading(objects, ...forbidden), snapshotKey: KEY },
          applies ? chosen.flatMap(([, changes]) => changes) : [],
        )
      const whole = ask()
      if (whole.findings.length === 0) return
      expect(ask(...OF_OPERATORS).findings).toEqual(whole.findings)
      for (const kind of FORBIDDABLE) {
        const { ok, findings } = ask(kind)
        expect([kind, ok]).toEqual([kind, false])
        if (findings.length === 0) hidden.add(kind)
      }
    },
  )
  fc.assert(property, { seed: 12, numRuns: 200 })
  expect([...hidden]).toEqual(
    expect.arrayContaining(['PodDisruptionBudget', 'ResourceQuota', 'LimitRange', 'Secret', 'CSINode', 'Queue']),
  )
}, 180_000)

test('a forbidden kind is no doubt about pods that do not turn on it', () => {
  const ask = (kind) => QUESTIONS.plan({ cluster: reading(NODES, kind) }, [pod('one')]).ok
  expect(
    ['PodDisruptionBudget', 'Queue', 'ResourceSlice', 'StorageClass', 'Secret', 'Job'].filter((kind) => !ask(kind)),
  ).toEqual([])
})

describe.each(['forbidden', 'unavailable'])("an add-on's kind that is %s", (state) => {
  const owner = object('apps.kruise.io/v1alpha1', 'CloneSet', 'top', {
    spec: { template: deployment('top', 1).spec.template },
  })
  const between = ownedBy(owner, object('example.org/v1', 'Shim', 'between'))
  const objects = [
    ...NODES,
    between,
    ...stored(ownedBy(between, deployment('below', 1)), 'n1'),
    ...stored(deployment('apart', 1), 'n2'),
  ]
  const cluster = snapshotted(objects, {
    source: 'live',
    kinds: { ...Object.fromEntries(KNOWN_KINDS.map((kind) => [kind, 'listed'])), 'apps.kruise.io/CloneSet': state },
  })

  test.each([
    ['a pod that it owns through others', { drain: { node: 'n1' } }, true],
    ['an object of it that is applied', { apply: [owner] }, true],
    ['any other pod', { drain: { node: 'n2' } }, false],
  ])('is a doubt for %s: %#', (_, step, isDoubt) => {
    const { doubts } = simulate({ cluster, steps: [step], fixes: false })
    expect(doubts.some(({ code }) => code === 'forbidden-kind')).toBe(isDoubt)
  })
})
