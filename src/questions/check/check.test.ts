import { readFileSync } from 'node:fs'
import fc from 'fast-check'
import { load } from 'js-yaml'
import { describe, expect, test } from 'vitest'
import { check, decodeStored } from '../../../test/fixtures/engine.js'
import { Notes } from '../../kube/notes.js'
import { CODES_OF_RULES, ERRORS, WARNINGS } from './findings.js'

const asDocument = (yaml) => ({ value: load(yaml), source: { file: 'app.yaml' } })
const run = (objects, options = {}) => check({ documents: objects.map(asDocument), ...options }, new Notes())
const codes = (objects, options) => run(objects, options).findings.map(({ code }) => code)

const CONTAINERS = 'containers: [{name: c, image: i}]'
const object = (apiVersion, kind, spec, metadata = '') =>
  `{apiVersion: ${apiVersion}, kind: ${kind}, metadata: {name: web, ${metadata}}, spec: {${spec}}}`
const pod = (spec, metadata = 'labels: {app: web}') => object('v1', 'Pod', `${CONTAINERS}, ${spec}`, metadata)
const workload = (kind, podSpec, spec = '') =>
  object(
    'apps/v1',
    kind,
    `selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {${CONTAINERS}, ${podSpec}}}, ${spec}`,
  )
const deployment = (podSpec, spec) => workload('Deployment', podSpec, spec)
const budget = (spec) => object('policy/v1', 'PodDisruptionBudget', `selector: {matchLabels: {app: web}}, ${spec}`)
const claim = (toleration) =>
  object(
    'resource.k8s.io/v1',
    'ResourceClaim',
    `devices: {requests: [{name: g, exactly: {deviceClassName: g, tolerations: [{${toleration}}]}}]}`,
  )
const taintRule = (spec, effect = 'NoExecute') =>
  object('resource.k8s.io/v1alpha3', 'DeviceTaintRule', `taint: {key: k, effect: ${effect}}, ${spec}`)
const volcanoJob = (resources) =>
  object(
    'batch.volcano.sh/v1alpha1',
    'Job',
    `tasks: [{replicas: 1, template: {spec: {containers: [{name: c, image: i, resources: {${resources}}}]}}}]`,
  )
const autoscaler = object(
  'autoscaling/v2',
  'HorizontalPodAutoscaler',
  'scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, minReplicas: 2, maxReplicas: 4',
)

const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution'
const selecting = (labels) => `labelSelector: {matchLabels: {${labels}}}`
const spread = (more, key = 'zone') =>
  `topologySpreadConstraints: [{maxSkew: 1, topologyKey: ${key}, whenUnsatisfiable: DoNotSchedule, ${more}}]`
const apart = (term, side = 'podAntiAffinity') => `affinity: {${side}: {${REQUIRED}: [{topologyKey: zone, ${term}}]}}`
const nodeTerms = (...terms) =>
  `affinity: {nodeAffinity: {${REQUIRED}: {nodeSelectorTerms: [${terms.map((term) => `{matchExpressions: [{${term}}]}`)}]}}}`
const EVICTING = 'key: k, operator: Exists, effect: NoExecute'
const WILDCARD = 'tolerations: [{operator: Exists}]'
const OWN = selecting('app: web')

const WITHOUT_CLUSTER = [
  ['needs-later-release', pod('tolerations: [{key: k, operator: Gt, value: "1"}]')],
  ['pods-refused', deployment(spread(`${OWN}, matchLabelKeys: [app]`))],
  ['wildcard-toleration', deployment(WILDCARD)],
  ['wildcard-toleration', pod('tolerations: [{operator: Exists, effect: NoSchedule}]')],
  ['shadowed-toleration', pod(`tolerations: [{${EVICTING}, tolerationSeconds: 10}, {${EVICTING}}]`)],
  [
    'shadowed-toleration',
    workload('DaemonSet', `tolerations: [{operator: Exists}, {${EVICTING}, tolerationSeconds: 9}]`),
  ],
  ['device-toleration-empty-key', claim('effect: NoSchedule')],
  ['device-toleration-idle-seconds', claim('key: k, effect: NoSchedule, tolerationSeconds: 5')],
  ['device-toleration-without-effect', claim('key: k')],
  ['taint-rule-selects-all', taintRule('deviceSelector: {}')],
  ['taint-rule-selects-nothing', taintRule('')],
  ['spread-misses-own-pods', deployment(spread(selecting('app: wbe')))],
  ['spread-misses-own-pods', pod(spread(''))],
  ['anti-affinity-misses-own-pods', deployment(apart(selecting('name: web')))],
  ['anti-affinity-stalls-rollout', deployment(apart(OWN), 'replicas: 3')],
  [
    'namespace-selector-selects-all',
    pod(apart(`${OWN}, namespaceSelector: {matchExpressions: [{key: a, operator: DoesNotExist}]}`)),
  ],
  [
    'anti-affinity-stalls-rollout',
    deployment(apart(OWN), 'replicas: 9, strategy: {rollingUpdate: {maxUnavailable: 0}}'),
  ],
  [
    'anti-affinity-stalls-rollout',
    workload('DaemonSet', apart(OWN), 'updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}'),
  ],
  ['budget-allows-no-eviction', budget('maxUnavailable: 0%')],
  ['budget-allows-no-eviction', budget('minAvailable: 100%')],
  ['budget-allows-no-eviction', budget('minAvailable: 1'), deployment('')],
  ['budget-allows-no-eviction', budget('minAvailable: 80%'), deployment('', 'replicas: 4')],
  ['volcano-limit-only', volcanoJob('limits: {nvidia.com/gpu: 1}')],
]

test.each(WITHOUT_CLUSTER)('warns %s about %s', (code, ...objects) => {
  expect(run(objects).findings).toMatchObject([{ severity: 'warning', code }])
})

test.each([
  [workload('DaemonSet', WILDCARD)],
  [pod('tolerations: [{key: k, operator: Exists}, {key: k, value: v}]')],
  [pod(`tolerations: [{key: k, value: v, effect: NoExecute, tolerationSeconds: 10}, {${EVICTING}}]`)],
  [claim('key: k, effect: NoExecute, tolerationSeconds: 5')],
  [taintRule('deviceSelector: {driver: d}')],
  [taintRule('deviceSelector: {}', 'NoSchedule')],
  [deployment(spread(`${OWN}, matchLabelKeys: [pod-template-hash]`))],
  [workload('StatefulSet', spread(selecting('statefulset.kubernetes.io/pod-name: web-0')))],
  [deployment(apart(selecting('app: db'))), pod('', 'labels: {app: db}')],
  [deployment(apart(`${selecting('app: db')}, namespaces: [data]`))],
  [pod(apart(selecting('tier: batch')))],
  [deployment(apart(OWN), 'replicas: 4')],
  [deployment(apart(OWN), 'strategy: {type: Recreate}')],
  [deployment(apart(OWN), 'strategy: {rollingUpdate: {maxSurge: 0}}')],
  [deployment(apart(`${OWN}, matchLabelKeys: [pod-template-hash]`))],
  [workload('StatefulSet', apart(OWN))],
  [budget('minAvailable: 1')],
  [budget('minAvailable: 1'), deployment('', 'replicas: 2')],
  [budget('minAvailable: 1'), deployment(''), autoscaler],
  [budget('maxUnavailable: 1%'), deployment('')],
  [volcanoJob('limits: {cpu: 1, nvidia.com/gpu: 1}, requests: {nvidia.com/gpu: 1}')],
  [pod('nodeSelector: {pool: any}, tolerations: [{key: any}]')],
])('stays quiet about %s', (...objects) => {
  expect(run(objects).findings).toEqual([])
})

const WITH_CLUSTER = [
  ['unmatched-toleration', pod('tolerations: [{key: dedicatd, value: db}]'), 'did you mean "dedicated"?'],
  ['unmatched-toleration', pod('tolerations: [{key: dedicated}]'), 'there is dedicated=db:NoSchedule'],
  ['unmatched-node-label', pod('nodeSelector: {pool: genral}'), 'did you mean "general"?'],
  ['unmatched-node-label', pod(nodeTerms('key: pol, operator: Exists')), 'did you mean "pool"?'],
  ['unmatched-topology-key', pod(spread(OWN, 'example.com/zone')), 'did you mean "zone"?'],
  ['unmatched-pod-label', pod(apart(selecting('app: db'), 'podAffinity')), 'matches app=db'],
  ['dropped-field', pod('hostnameOverride: web'), 'without the feature gate HostnameOverride'],
  ['immutable-field', deployment('').replaceAll('app: web', 'app: shop'), 'from app=web to app=shop'],
]

describe('with a cluster', () => {
  const node = object(
    'v1',
    'Node',
    'taints: [{key: dedicated, value: db, effect: NoSchedule}]',
    'labels: {pool: general, zone: a}',
  )
  const cluster = [node, deployment('', 'replicas: 5')].map((yaml) => decodeStored(asDocument(yaml)))

  test.each(WITH_CLUSTER)('finds %s in %s', (code, yaml, advice) => {
    expect(run([yaml], { cluster, kubeVersion: { minor: 34 } }).findings).toMatchObject([
      { code, message: expect.stringContaining(advice) },
    ])
  })

  test.each([
    [pod('nodeSelector: {pool: general}, tolerations: [{key: dedicated, value: db}]')],
    [pod('tolerations: [{key: node.kubernetes.io/unreachable, operator: Exists}]')],
    [pod(nodeTerms('key: other-cloud, operator: Exists', 'key: pool, operator: Exists'))],
    [pod(nodeTerms('key: spot, operator: DoesNotExist'))],
    [pod(apart(OWN, 'podAffinity'), '')],
    [budget('minAvailable: 4'), deployment('')],
  ])('stays quiet about %s', (...objects) => {
    expect(run(objects, { cluster }).findings).toEqual([])
  })

  test('says so if it has no nodes to look at', () => {
    expect(run([pod('nodeSelector: {a: b}')], { cluster: [] })).toMatchObject({
      findings: [],
      notes: [{ code: 'no-nodes' }],
    })
  })
})

describe('a warning is switched off', () => {
  test('by its code', () => {
    expect(codes([pod(WILDCARD), taintRule('')], { disable: ['wildcard-toleration'] })).toEqual([
      'taint-rule-selects-nothing',
    ])
  })

  test('on one object by an annotation, which spares no error', () => {
    const annotations = 'annotations: {stowage.dev/disable-warnings: "refused, wildcard-toleration"}'
    const { findings, notes } = run([pod(`${WILDCARD}, dnsPolicy: None`, annotations), deployment(WILDCARD)])
    expect(findings).toMatchObject([
      { kind: 'Pod', code: 'refused' },
      { kind: 'Deployment', code: 'wildcard-toleration' },
    ])
    expect(notes).toMatchObject([{ code: 'unknown-warning-code' }])
  })

  test('never by a code that does not exist', () => {
    expect(() => run([], { disable: ['wildcard-tolerations'] })).toThrow('did you mean "wildcard-toleration"?')
  })
})

test('reports every value of the wrong type, and goes on to the next object', () => {
  const bad = pod('tolerations: [{key: k, value: true}], nodeSelector: {ssd: 1}, afinity: {}')
  expect(run([bad, '{kind: Pod}', deployment(WILDCARD)], { namespace: 'shop' }).findings).toMatchObject([
    { severity: 'error', namespace: 'shop', name: 'web', field: 'spec.tolerations[0].value' },
    { severity: 'error', field: 'spec.nodeSelector.ssd' },
    { severity: 'error', field: 'spec.afinity' },
    { severity: 'error', field: 'apiVersion' },
    { severity: 'warning', kind: 'Deployment' },
  ])
})

test('does not also warn about a constraint that is refused', () => {
  expect(codes([deployment(spread('labelSelecter: {}'))])).toEqual(['refused'])
})

test('notes what it does not check', () => {
  const { findings, notes } = run([
    '{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization}',
    object('example.com/v1', 'Fleet', CONTAINERS),
  ])
  expect(findings).toEqual([])
  expect(notes.map(({ code }) => code)).toEqual(['tool-configuration', 'custom-resource'])
})

test("a Secret's value is in no finding", () => {
  const result = run(['{apiVersion: v1, kind: Secret, metadata: {name: 7}, stringData: {pin: 4711, word: hunter2}}'])
  expect(result.findings).toMatchObject([{ field: 'metadata.name' }])
  expect(JSON.stringify(result)).not.toMatch(/4711|hunter2/)
})

test('any value at any place gives findings, never an exception', () => {
  const places = (value) =>
    value && typeof value === 'object' ? Object.keys(value).flatMap((key) => [[value, key], ...places(value[key])]) : []
  const samples = [...WITHOUT_CLUSTER, ...WITH_CLUSTER].map(([, yaml]) => yaml)
  const cluster = [object('v1', 'Node', ''), deployment('')].map((yaml) => decodeStored(asDocument(yaml)))
  const property = fc.property(
    fc.constantFrom(...samples),
    fc.nat(),
    fc.jsonValue({ maxDepth: 2 }),
    (yaml, pick, value) => {
      const document = asDocument(yaml)
      const all = places(document.value)
      const [holder, key] = all[pick % all.length]
      holder[key] = value
      expect(check({ documents: [document], cluster }, new Notes()).objects).toBe(1)
    },
  )
  fc.assert(property, { seed: 7, numRuns: 3000 })
})

test('every code has an entry in the manual, and every warning a case above', () => {
  const manual = readFileSync(new URL('../../../docs/check.md', import.meta.url), 'utf8')
  const entries = [...manual.matchAll(/^### `(.*)`$/gm)].map(([, code]) => code)
  expect(entries).toEqual([...Object.keys(ERRORS), ...Object.keys(WARNINGS)])
  // running-pods.test.ts has the cases for running pods.
  expect([...[...WITHOUT_CLUSTER, ...WITH_CLUSTER].map(([code]) => code), ...Object.values(CODES_OF_RULES)]).toEqual(
    expect.arrayContaining(Object.keys(WARNINGS)),
  )
})
