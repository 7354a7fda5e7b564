// Whether an object is refused is tested against the real server's verdicts, in test/verdicts.test.ts.

import { load } from 'js-yaml'
import { describe, expect, test } from 'vitest'
import { decodeApplied, decodeStored } from '../../../test/fixtures/engine.js'
import { formatPath } from '../source.js'
import { podSpecRefusals, refusals, updateRefusals, validate } from './validate.js'

const VERSIONS = { Pod: 'v1', Job: 'batch/v1', VolcanoJob: 'batch.volcano.sh/v1alpha1' }
const CONTAINERS = 'containers: [{name: c, image: i}]'
const TEMPLATE = `template: {metadata: {labels: {app: web}}, spec: {${CONTAINERS}}}`

function document(kind, spec, metadata = 'name: web') {
  const header = `apiVersion: ${VERSIONS[kind] ?? 'apps/v1'}, kind: ${kind.replace('Volcano', '')}`
  return { value: load(`{${header}, metadata: {${metadata}}, spec: {${spec}}}`), source: { file: 'a.yaml' } }
}
const applied = (...args) => decodeApplied(document(...args))
const named = (apiVersion, kind) =>
  decodeApplied({ value: { apiVersion, kind, metadata: { name: 'a' } }, source: { file: 'a' } })
const lines = (found) => found.map(({ path, message }) => `${formatPath(path)}: ${message}`)
const fields = (found) => found.map(({ path }) => formatPath(path))

test.each([
  ['Pod', `${CONTAINERS}, toleration: []`, 'spec.toleration: unknown field "toleration"; did you mean "tolerations"?'],
  ['Pod', `${CONTAINERS}, nodeAffinity: {}`, 'it belongs under spec.affinity'],
  ['Pod', 'containers: [{name: c, image: i, tolerations: []}]', 'unknown field "tolerations"; it belongs under spec'],
  ['Pod', 'containers: [{name: c, image: i, limits: {}}]', 'it belongs under spec.containers[0].resources'],
  [
    'Pod',
    `${CONTAINERS}, affinity: {podAffinity: {required: []}}`,
    '"requiredDuringSchedulingIgnoredDuringExecution"?',
  ],
  ['Pod', `${CONTAINERS}, dnsPolicy: Clusterfirst`, 'did you mean "ClusterFirst"?'],
  ['Deployment', `selector: {matchLabels: {app: web}}, ${TEMPLATE}, nodeSelector: {}`, 'under spec.template.spec'],
  ['Deployment', `selector: {app: web}, ${TEMPLATE}`, 'unknown field "app"'],
])('says how to mend %s {%s}', (kind, spec, advice) => {
  expect(lines(refusals(applied(kind, spec)))[0]).toContain(advice)
})

test('does not quote a value of env that lacks its quotes', () => {
  expect(lines(refusals(applied('Pod', 'containers: [{name: c, image: i, env: [{name: PIN, value: 4711}]}]')))).toEqual(
    ['spec.containers[0].env[0].value: expected a string, found a number (put it in quotes)'],
  )
})

test.each([
  ['policy/v1beta1', 'PodDisruptionBudget', 'removed in Kubernetes 1.25; use policy/v1'],
  ['extensions/v1beta1', 'Ingress', 'removed in Kubernetes 1.22; use networking.k8s.io/v1'],
  ['autoscaling/v2beta2', 'HorizontalPodAutoscaler', 'removed in Kubernetes 1.26; use autoscaling/v2'],
  ['v1', 'Deployment', 'use apps/v1'],
  ['resource.k8s.io/v1alpha3', 'ResourceClaim', 'use resource.k8s.io/v1'],
  ['apps/v1', 'Deployement', 'did you mean "Deployment"?'],
])('refuses %s %s', (apiVersion, kind, advice) => {
  expect(lines(refusals(named(apiVersion, kind)))).toEqual([expect.stringContaining(advice)])
})

test.each([
  ['example.com/v1beta1', 'Deployment'],
  ['rbac.authorization.k8s.io/v1', 'Role'],
  ['resource.k8s.io/v1alpha3', 'SomethingNew'],
])('has nothing against %s %s', (apiVersion, kind) => {
  expect(validate(named(apiVersion, kind))).toEqual({ refusals: [], tooNew: [], dropped: [], ofPods: [] })
})

test.each([
  [applied('Pod', `${CONTAINERS}, tolerations: [{key: k, operator: Lt, value: "9"}]`), '1.35'],
  [applied('Pod', `${CONTAINERS}, workloadRef: {name: w, podGroup: g}`), '1.35'],
  [named('scheduling.k8s.io/v1alpha2', 'PodGroup'), '1.36'],
])('names the release of a later field, and refuses nothing (%#)', (entry, release) => {
  expect(validate(entry)).toMatchObject({ refusals: [], tooNew: [{ message: expect.stringContaining(release) }] })
})

test('refuses a pod whose limit, given by admission, is below its request', () => {
  const resources = { requests: { cpu: '700m' }, limits: { cpu: '500m' } }
  expect(lines(podSpecRefusals({ containers: [{ name: 'c', image: 'i', resources }] }))).toEqual([
    'spec.containers[0].resources.requests.cpu: the request of 700m is above the limit of 500m',
  ])
})

describe('a Volcano Job', () => {
  const task = (more = 'name: a') => `{replicas: 2, ${TEMPLATE}, ${more}}`
  const tasks = `tasks: [${task()}]`
  test.each([
    [`${tasks}, minAvailable: 2, plugins: {mpi: [--master=a]}, policies: [{event: "*", action: RestartJob}]`, []],
    ['tasks: []', ['spec.tasks']],
    [`${tasks}, minAvailable: 3`, ['spec.minAvailable']],
    [`tasks: [${task('minAvailable: 3')}]`, ['spec.tasks[0].minAvailable']],
    [`tasks: [${task()}, ${task()}]`, ['spec.tasks[1]']],
    [`tasks: [${task(`name: ${'a'.repeat(58)}`)}]`, ['spec.tasks[0].name']],
    ['tasks: [{replicas: 1}]', ['spec.tasks[0].template.spec.containers']],
    [`tasks: [${task('name: a, dependsOn: {name: [a]}')}]`, ['spec.tasks[0].dependsOn']],
    [`tasks: [${task('dependsOn: {name: [b]}')}]`, ['spec.tasks[0].dependsOn.name[0]']],
    [`tasks: [${task('name: a, dependsOn: {name: [b]}')}, ${task('name: b')}]`, []],
    [`tasks: [${task('partitionPolicy: {totalPartitions: 2, partitionSize: 2}')}]`, ['spec.tasks[0].replicas']],
    [`tasks: [${task('topologyPolicy: restricted')}]`, ['spec.tasks[0].topologyPolicy']],
    [`${tasks}, plugins: {mpi: []}`, ['spec.plugins.mpi']],
    [`${tasks}, plugins: {torch: []}`, ['spec.plugins.torch']],
    [`${tasks}, queue: root`, ['spec.queue']],
    [`${tasks}, policies: [{action: AbortJob}]`, ['spec.policies[0]']],
    [`${tasks}, policies: [{action: AbortJob, exitCode: 0}]`, ['spec.policies[0].exitCode']],
    [`${tasks}, policies: [{action: Abort, event: PodFailed}]`, ['spec.policies[0].action']],
    [`${tasks}, policies: [{action: AbortJob, events: ["*", PodFailed]}]`, ['spec.policies']],
    [`${tasks}, policies: [{action: AbortJob, exitCode: 1}, {action: AbortJob, exitCode: 1}]`, ['spec.policies[1]']],
    [`${tasks}, volumes: [{mountPath: /d}]`, ['spec.volumes[0]']],
    [
      `${tasks}, networkTopology: {highestTierAllowed: 1, highestTierName: rack}`,
      ['spec.networkTopology.highestTierName'],
    ],
  ])('{%s} is refused at %j', (spec, expected) => {
    expect(fields(refusals(applied('VolcanoJob', spec)))).toEqual(expected)
  })
})

describe('an update', () => {
  const changed = TEMPLATE.replace('image: i', 'image: j')
  const claims = (size) =>
    `volumeClaimTemplates: [{metadata: {name: d}, spec: {resources: {requests: {storage: ${size}}}}}]`
  const onHost = (dns) => `tasks: [{replicas: 1, template: {spec: {hostNetwork: true, ${dns} ${CONTAINERS}}}}]`
  test.each([
    ['Deployment', `selector: {matchLabels: {a: b}}, ${TEMPLATE}`, `selector: {matchLabels: {a: b}}, ${changed}`, []],
    [
      'Deployment',
      `selector: {matchLabels: {a: b}}, ${TEMPLATE}`,
      `selector: {matchLabels: {a: c}}, ${TEMPLATE}`,
      ['spec.selector'],
    ],
    ['StatefulSet', TEMPLATE, `podManagementPolicy: OrderedReady, ${changed}`, []],
    ['StatefulSet', TEMPLATE, `podManagementPolicy: Parallel, ${TEMPLATE}`, ['spec.podManagementPolicy']],
    ['StatefulSet', `serviceName: a, ${TEMPLATE}`, `serviceName: b, ${TEMPLATE}`, ['spec.serviceName']],
    ['StatefulSet', TEMPLATE, `${claims('1Gi')}, ${TEMPLATE}`, ['spec.volumeClaimTemplates']],
    ['StatefulSet', `${claims('1Gi')}, ${TEMPLATE}`, `${claims('1024Mi')}, ${TEMPLATE}`, []],
    [
      'StatefulSet',
      `${claims('1Gi')}, ${TEMPLATE}`,
      `${claims('2Gi')}, ${TEMPLATE}`,
      ['spec.volumeClaimTemplates[0].spec.resources.requests.storage'],
    ],
    ['Job', TEMPLATE, `parallelism: 3, ${TEMPLATE}`, []],
    ['Job', TEMPLATE, changed, ['spec.template']],
    ['Job', `suspend: true, ${TEMPLATE}`, TEMPLATE.replace('containers', 'nodeSelector: {a: b}, containers'), []],
    ['VolcanoJob', `tasks: [{replicas: 1, ${TEMPLATE}}]`, `minAvailable: 2, tasks: [{replicas: 3, ${TEMPLATE}}]`, []],
    [
      'VolcanoJob',
      `tasks: [{${TEMPLATE}}]`,
      `queue: q, tasks: [{${changed}}]`,
      ['spec.tasks[0].template', 'spec.queue'],
    ],
    ['VolcanoJob', onHost('dnsPolicy: ClusterFirstWithHostNet,'), onHost(''), []],
  ])('of a %s from {%s} to {%s} is refused at %j', (kind, before, after, expected) => {
    expect(fields(updateRefusals(decodeStored(document(kind, before)), applied(kind, after)))).toEqual(expected)
  })

  test('of a Helm hook is none, since Helm deletes it first', () => {
    const hook = applied('Job', changed, 'name: web, annotations: {helm.sh/hook: pre-install}')
    expect(updateRefusals(decodeStored(document('Job', TEMPLATE)), hook)).toEqual([])
  })
})
