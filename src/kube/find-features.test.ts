import { describe, expect, test } from 'vitest'
import {
  deployment,
  doubtCodes,
  dumped,
  findingCodes,
  judged,
  named,
  node,
  noteCodes,
  object,
  placed,
  planned,
  pod,
  simulated,
  snapshotted,
  statefulSet,
  stored,
  timeline,
} from '../../test/fixtures/objects.js'
import { check, survive } from '../index.js'

function running(kubeletVersion, name = 'n1') {
  const plain = node(name)
  return { ...plain, status: { ...plain.status, nodeInfo: { kubeletVersion } } }
}
const messageOf = ({ notes }, code) => notes.find((note) => note.code === code)?.message
const web = deployment('web', 1)
const ABOVE = { tolerations: [{ key: 'uptime', operator: 'Gt', value: '950' }] }
const TOO_LARGE = { resources: { requests: { cpu: '9' } } }
const CLAIMING = { resourceClaims: [{ name: 'gpu', resourceClaimTemplateName: 'gpu' }] }
const dra = (kind, fields = {}, version = 'v1') => object(`resource.k8s.io/${version}`, kind, 'gpu', fields)

describe('the release', () => {
  const kubelets = [running('v1.31.9-eks-1a2b3c'), running('v1.32.10+k3s1', 'n2'), running('v1.32.2', 'n3')]
  const ofServer = snapshotted(kubelets, { serverVersion: 'v1.33.1-gke.1000' })

  test.each([
    ['is the newest kubelet’s', kubelets, undefined, '1.32.10'],
    ['is the API server’s, before any kubelet’s', ofServer, undefined, '1.33.1'],
    ['is the stated one, before the API server’s', ofServer, '1.30', '1.30'],
    ['is that of a stored API version, if the kubelets are older', [kubelets, dra('DeviceClass')], undefined, '1.34'],
    ['is not known from nodes without a version', [node('n1'), running('', 'n2')], undefined, undefined],
  ])('%s', (_, cluster, kubeVersion, expected) => {
    expect(planned(cluster, web, { kubeVersion }).cluster.kubeVersion).toBe(expected)
  })

  test.each([
    ['1.24', 'The rules of 1.30 are followed'],
    ['1.35', 'read from its source, and not compared with the real programs'],
    ['1.40', 'The rules of 1.36 are followed'],
  ])('%s comes with a note', (kubeVersion, words) => {
    expect(messageOf(planned([node('n1')], web, { kubeVersion }), 'kube-version')).toContain(words)
  })

  test.each(['1.30', 'v1.34.3'])('%s comes with none', (kubeVersion) => {
    expect(noteCodes(planned([node('n1')], web, { kubeVersion }))).toEqual([])
  })

  test.each([1.3, 'latest', '2.0', '1.31.x'])('cannot be %s', (kubeVersion) => {
    expect(() => planned([node('n1')], web, { kubeVersion })).toThrow('a Kubernetes version such as 1.31')
  })

  test.each([
    ['1.31', 40],
    ['1.32', 50],
  ])('%s takes a node for unreachable after %i s', (kubeVersion, seconds) => {
    const result = simulated([node('n1'), node('n2'), stored(web, 'n1')], { fail: { node: 'n1' } }, { kubeVersion })
    expect(timeline(result, 'Evicted')).toEqual([`${seconds + 300} Evicted web-0 n1`])
  })
})

describe('a field that the release refuses', () => {
  const change = deployment('web', 1, ABOVE)

  test.each([
    ['v1.34.3', 'operator Gt needs Kubernetes 1.35; 1.34 refuses it'],
    ['v1.35.0', 'without the feature gate TaintTolerationComparisonOperators'],
  ])('is refused on %s', (version, words) => {
    const result = planned([running(version)], change)
    expect(named(result, 'web').problems).toMatchObject([{ code: 'refused', message: expect.stringContaining(words) }])
    expect(check({ cluster: [running(version)], changes: [change] }).findings).toMatchObject([{ code: 'refused' }])
  })

  test('is honoured with a note where the release is only assumed', () => {
    const result = planned([node('n1')], change)
    expect([result.ok, noteCodes(result)]).toEqual([true, ['needs-later-release']])
  })

  test('is accepted where its gate is said to be on', () => {
    const featureGates = { TaintTolerationComparisonOperators: true }
    expect(planned([running('v1.35.0')], change, { featureGates }).ok).toBe(true)
  })

  test('is accepted where a running pod has it, even if the kubelets are too old for it', () => {
    const result = planned([running('v1.34.3'), placed(pod('old', ABOVE), 'n1')], change)
    expect([result.ok, noteCodes(result)]).toEqual([true, ['feature-gate']])
  })

  test('leaves a Pod in doubt, since only strict validation refuses an unknown field', () => {
    const result = planned([running('v1.31.4')], pod('big', TOO_LARGE))
    expect([named(result, 'big').placed, doubtCodes(result)]).toEqual([1, ['unknown-field']])
    expect(findingCodes(planned([running('v1.31.4')], deployment('big', 1, TOO_LARGE)))).toEqual(['refused'])
  })

  test('is a warning of check in a StatefulSet that 1.33 accepts, and still keeps its pods from running', () => {
    const set = statefulSet('db', 1, { dnsPolicy: 'None' })
    expect(check({ changes: [set], kubeVersion: '1.33' }).findings).toMatchObject([{ code: 'pods-refused' }])
    expect(findingCodes(planned([running('v1.33.4')], set))).toEqual(['refused'])
  })
})

describe('a field that the release drops', () => {
  const change = deployment('web', 1, TOO_LARGE)

  test('has no effect, with a note', () => {
    const result = planned([running('v1.33.4')], change)
    expect(result.ok).toBe(true)
    expect(messageOf(result, 'dropped-field')).toContain('spec.template.spec.resources')
    expect(planned([running('v1.34.3')], change).ok).toBe(false)
  })

  test('starts no rollout', () => {
    expect(timeline(planned([running('v1.33.4'), stored(web, 'n1')], change))).toEqual([])
  })

  test('is a warning of check, and is not validated', () => {
    const changes = [deployment('web', 1, { resources: { limits: { 'example.com/gpu': '1' } } })]
    expect(check({ changes, kubeVersion: '1.33' }).findings).toMatchObject([{ code: 'dropped-field' }])
  })

  test('counts where a running pod has it', () => {
    const small = placed(pod('small', { resources: { requests: { cpu: '1' } } }), 'n1')
    expect(findingCodes(planned([running('v1.33.4'), small], change))).toEqual(['pending'])
  })

  test('may be the keys of pod affinity, which then keep a pod from every version of its peers', () => {
    const term = { topologyKey: 'kubernetes.io/hostname', labelSelector: {}, matchLabelKeys: ['app'] }
    const apart = pod('new', {
      affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } },
    })
    const labelled = { ...apart, metadata: { ...apart.metadata, labels: { app: 'new' } } }
    const feasibleOn = (kubeVersion) => judged([node('n1'), stored(web, 'n1')], labelled, { kubeVersion }).feasible
    expect(['1.30', '1.31'].map(feasibleOn)).toEqual([[], ['n1']])
  })
})

describe('DRA before 1.34', () => {
  const change = deployment('train', 1, CLAIMING)

  test('is off: claims are dropped, and its kinds refused', () => {
    expect(noteCodes(planned([running('v1.33.4')], change))).toEqual(['dropped-field'])
    expect(findingCodes(planned([running('v1.33.4')], dra('DeviceClass', {}, 'v1beta2')))).toEqual(['refused'])
  })

  test('is in doubt where the dump may have left its objects out', () => {
    expect(doubtCodes(planned(dumped([running('v1.33.4')]), change))).toEqual(['devices-absent'])
  })

  test.each([
    ['has one of its objects', [running('v1.33.4'), dra('DeviceClass', {}, 'v1beta2')]],
    ['serves its kinds', snapshotted([running('v1.33.4')], { source: 'hand', kinds: { ResourceSlice: 'listed' } })],
  ])('is on where the cluster %s', (_, cluster) => {
    expect(findingCodes(planned(cluster, change))).toEqual(['pending'])
  })
})

test.each([
  ['resource.k8s.io/v1', 'DeviceClass', '1.33', 'needs Kubernetes 1.34'],
  ['resource.k8s.io/v1beta2', 'DeviceClass', '1.34', undefined],
  ['flowcontrol.apiserver.k8s.io/v1beta3', 'FlowSchema', '1.31', undefined],
  ['flowcontrol.apiserver.k8s.io/v1beta3', 'FlowSchema', '1.32', 'was removed in Kubernetes 1.32'],
  ['policy/v1beta1', 'PodDisruptionBudget', '1.24', undefined],
  ['storage.k8s.io/v1', 'VolumeAttributesClass', '1.33', 'needs Kubernetes 1.34'],
  ['scheduling.k8s.io/v1alpha1', 'Workload', '1.34', 'needs Kubernetes 1.35'],
  ['scheduling.k8s.io/v1alpha1', 'Workload', '1.35', 'feature gate GenericWorkload'],
  ['scheduling.k8s.io/v1alpha1', 'Workload', '1.36', 'was removed in Kubernetes 1.36'],
])('%s %s on %s: %s', (apiVersion, kind, kubeVersion, words) => {
  const { findings } = check({ changes: [object(apiVersion, kind, 'one', { spec: {} })], kubeVersion })
  expect(findings.map(({ message }) => message)).toEqual(words ? [expect.stringContaining(words)] : [])
})

test('a DeviceTaintRule is refused by a server that was seen not to serve it', () => {
  const rule = dra(
    'DeviceTaintRule',
    { spec: { deviceSelector: {}, taint: { key: 'k', effect: 'NoSchedule' } } },
    'v1alpha3',
  )
  const lacking = snapshotted([running('v1.34.3')], { kinds: { DeviceTaintRule: 'absent' } })
  expect(check({ cluster: lacking, changes: [rule] }).ok).toBe(false)
  expect(check({ cluster: [running('v1.34.3')], changes: [rule] }).ok).toBe(true)
})

test('a device pool can be lost on a release without device taints', () => {
  const devices = { driver: 'd', nodeName: 'n1', pool: { name: 'n1' }, devices: [{ name: 'gpu-0' }] }
  const cluster = [running('v1.32.3'), dra('ResourceSlice', { spec: devices }, 'v1beta1')]
  expect(survive({ cluster, each: 'device-pool' }).trials).toMatchObject([{ survived: true }])
})
