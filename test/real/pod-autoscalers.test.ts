import { afterAll, beforeAll, expect, test } from 'vitest'
import { featuresOf } from '../../src/kube/features.js'
import { parseKubeVersion } from '../../src/kube/kube-version.js'
import { refusals } from '../../src/kube/validation/validate.js'
import { hpa } from '../fixtures/autoscalers.js'
import { decodeApplied } from '../fixtures/engine.js'
import { workload } from '../fixtures/running.js'
import { ApiError, type ControlPlane, kubeVersion, startControlPlane } from './control-plane.js'

let plane: ControlPlane
beforeAll(async () => {
  plane = await startControlPlane()
})
afterAll(() => plane?.stop())

const scaling = (scaleTargetRef) => ({ scaleTargetRef })
const metric = (type, field, source) => ({ metrics: [{ type, [field]: source }] })
const cpu = (target) => metric('Resource', 'resource', { name: 'cpu', target })
const scaleUp = (rules) => ({ behavior: { scaleUp: rules } })
const UTILIZATION = { type: 'Utilization', averageUtilization: 80 }
const AVERAGE = { type: 'AverageValue', averageValue: '5' }
const VALUE = { type: 'Value', value: '5' }
const QUEUE = { name: 'queue' }
const SERVICE = { apiVersion: 'v1', kind: 'Service', name: 'web' }

test.each([
  ['v1', { targetCPUUtilizationPercentage: 150 }],
  ['v1', { targetCPUUtilizationPercentage: 0 }],
  ['v1', cpu(UTILIZATION)],
  ...[
    {},
    { minReplicas: 0 },
    { minReplicas: 0, ...metric('External', 'external', { metric: QUEUE, target: VALUE }) },
    { minReplicas: 5 },
    { maxReplicas: undefined },
    { targetCPUUtilizationPercentage: 80 },
    scaling({ kind: 'Deployment', name: 'web' }),
    scaling({ apiVersion: 'v1', kind: 'Deployment', name: 'web' }),
    scaling({ apiVersion: 'a/b/c', kind: 'Deployment', name: 'web' }),
    scaling({ kind: 'ReplicationController', name: 'web' }),
    scaling({ apiVersion: 'apps/v1', name: 'web' }),
    scaling({ apiVersion: 'apps/v1', kind: 'Deployment', name: 'a/b' }),
    cpu(UTILIZATION),
    cpu(AVERAGE),
    cpu(VALUE),
    cpu({ ...UTILIZATION, averageValue: '5' }),
    cpu({ ...UTILIZATION, averageUtilization: 0 }),
    cpu({ ...AVERAGE, averageValue: '0' }),
    cpu({ type: 'Utilization' }),
    cpu({ averageUtilization: 80 }),
    metric('Resource', 'resource', { target: UTILIZATION }),
    metric('Resource', 'pods', { metric: QUEUE, target: AVERAGE }),
    metric('ContainerResource', 'containerResource', { name: 'cpu', container: 'app', target: UTILIZATION }),
    metric('ContainerResource', 'containerResource', { name: 'cpu', target: UTILIZATION }),
    metric('Pods', 'pods', { metric: QUEUE, target: AVERAGE }),
    metric('Pods', 'pods', { metric: QUEUE, target: VALUE }),
    metric('Pods', 'pods', { target: AVERAGE }),
    metric('Object', 'object', { metric: QUEUE, describedObject: SERVICE, target: VALUE }),
    metric('Object', 'object', { metric: QUEUE, describedObject: SERVICE, target: { ...VALUE, averageValue: '5' } }),
    metric('Object', 'object', { metric: QUEUE, target: VALUE }),
    metric('External', 'external', { metric: QUEUE, target: UTILIZATION }),
    metric('External', 'external', { metric: QUEUE, target: { ...VALUE, averageValue: '5' } }),
    scaleUp({ selectPolicy: 'Disabled' }),
    scaleUp({ stabilizationWindowSeconds: 3601 }),
    scaleUp({ policies: [] }),
    scaleUp({ policies: [{ type: 'Pods', value: 1, periodSeconds: 1800 }] }),
    scaleUp({ policies: [{ type: 'Pods', value: 1 }] }),
  ].map((spec) => ['v2', spec]),
])('an HPA of %s with %j is refused as by the real server', async (version, spec) => {
  const value = { ...hpa(workload('Deployment', 'web', 1), 1, 4, spec), apiVersion: `autoscaling/${version}` }
  const path = `/apis/${value.apiVersion}/namespaces/default/horizontalpodautoscalers?dryRun=All&fieldValidation=Strict`
  const isRefused = await plane.api.request('POST', path, value).then(
    () => false,
    (error) => {
      if (error instanceof ApiError && [400, 422].includes(error.status)) return true
      throw error
    },
  )
  expect(
    refusals(decodeApplied({ value, source: { file: 'case.yaml' } }), featuresOf(parseKubeVersion(kubeVersion())))
      .length > 0,
  ).toBe(isRefused)
})
