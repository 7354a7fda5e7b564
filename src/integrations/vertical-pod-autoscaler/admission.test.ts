import { expect, test } from 'vitest'
import {
  container,
  deployment,
  doubtCodes,
  findingCodes,
  limitRange,
  nodes,
  noteCodes,
  object,
  planned,
  simulated,
  snapshotted,
  stored,
} from '../../../test/fixtures/objects.js'
import { applyRecommendation } from './resources.js'

const vpa = (cpu, spec = {}, range = {}) =>
  object('autoscaling.k8s.io/v1', 'VerticalPodAutoscaler', 'web', {
    spec: { targetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }, ...spec },
    status: cpu && {
      recommendation: { containerRecommendations: [{ containerName: 'app', target: { cpu }, ...range }] },
    },
  })
const mode = (updateMode) => ({ updatePolicy: { updateMode } })
const policies = (...containerPolicies) => ({ resourcePolicy: { containerPolicies } })
const forAll = (policy) => policies({ containerName: '*', ...policy })
const web = stored(deployment('web', 1), 'n1')
const DRAIN = { drain: { node: 'n1' } }

test.each([
  ['keeps the limit in proportion', {}, [], '2', '4'],
  ['stays below maxAllowed', forAll({ maxAllowed: { cpu: '1500m' } }), [], '1500m', '3'],
  ['stays above minAllowed', forAll({ minAllowed: { cpu: 3 } }), [], '3', '6'],
  ['leaves a container that is Off', forAll({ mode: 'Off' }), [], '500m', '1'],
  ['prefers the named policy', policies({ containerName: 'app' }, { containerName: '*', mode: 'Off' }), [], '2', '4'],
  ['leaves a resource that it does not control', forAll({ controlledResources: ['memory'] }), [], '500m', '1'],
  ['stays below a limit that it does not control', forAll({ controlledValues: 'RequestsOnly' }), [], '1', '1'],
  ["keeps the limit within a container's maximum", {}, [limitRange({ max: { cpu: 3 } })], '1500m', '3'],
  ["keeps it within a pod's", {}, [limitRange({ type: 'Pod', max: { cpu: 2 } })], '1', '2'],
  ["raises the request to a pod's minimum", {}, [limitRange({ type: 'Pod', min: { cpu: 3 } })], '3', '6'],
  [
    'puts its policy before a LimitRange',
    forAll({ minAllowed: { cpu: 2 } }),
    [limitRange({ max: { cpu: 3 } })],
    '2',
    '4',
  ],
])('a target of 2 CPUs %s', (_, spec, ranges, request, limit) => {
  const pod = container({ resources: { requests: { cpu: '500m' }, limits: { cpu: '1' } } })
  applyRecommendation(pod, vpa(2, spec), ranges)
  expect(pod.containers[0].resources).toEqual({ requests: { cpu: request }, limits: { cpu: limit } })
})

test.each([
  [undefined, ['pending']],
  ['Initial', ['pending']],
  ['InPlaceOrRecreate', ['pending']],
  ['Off', []],
])('a replacement in mode %s', (updateMode, codes) => {
  const cluster = [nodes(2), web, vpa(5, mode(updateMode))]
  expect([cluster, snapshotted(cluster)].map((each) => findingCodes(simulated(each, DRAIN)))).toEqual([codes, codes])
})

test('an applied autoscaler keeps the stored recommendation, under its new policy', () => {
  const cluster = [nodes(2), web, vpa(1, forAll({ maxAllowed: { cpu: 1 } }), { uncappedTarget: { cpu: 9 } })]
  const scaled = (cpu) =>
    findingCodes(planned(cluster, [vpa(undefined, forAll({ maxAllowed: { cpu } })), deployment('web', 2)]))
  expect([scaled(4), scaled(5)]).toEqual([[], ['pending']])
})

test('a pod that it sized is not copied once it is turned off', () => {
  const sized = web.map((each) =>
    each.kind === 'Pod'
      ? { ...each, spec: { ...each.spec, ...container({ resources: { requests: { cpu: 3 } } }) } }
      : each,
  )
  expect(planned([nodes(1), sized, vpa(3)], [vpa(undefined, mode('Off')), deployment('web', 2)]).ok).toBe(true)
})

test.each([
  ['has no recommendation', [], vpa(), ['vpa-no-recommendation']],
  ['would evict', [vpa(2, mode('Off'), { lowerBound: { cpu: 2 } })], vpa(), ['vpa-updater']],
  ['finds the pods in range', [vpa(2, mode('Off'), { lowerBound: { cpu: 1 } })], vpa(), []],
  ['never evicts', [vpa(2, mode('Off'), { lowerBound: { cpu: 2 } })], vpa(undefined, mode('Initial')), []],
])('the note for an applied autoscaler that %s', (_, objects, change, codes) => {
  expect(noteCodes(planned([nodes(1), web, objects], change))).toEqual(codes)
})

test('its own webhook is no doubt', () => {
  const rules = [{ apiGroups: [''], operations: ['CREATE'], resources: ['pods'] }]
  const webhook = object('admissionregistration.k8s.io/v1', 'MutatingWebhookConfiguration', 'vpa-webhook-config', {
    webhooks: [{ name: 'vpa.k8s.io', rules }],
  })
  expect(doubtCodes(planned([nodes(1), webhook], deployment('api', 1)))).toEqual([])
})
