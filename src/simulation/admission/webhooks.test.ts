import { describe, expect, test } from 'vitest'
import {
  deployment,
  doubtCodes,
  findingCodes,
  nodes,
  noteCodes,
  object,
  planned,
  pod,
  stored,
} from '../../../test/fixtures/objects.js'

const POD_CREATION = { rules: [{ apiGroups: [''], operations: ['CREATE'], resources: ['pods'] }] }
const webhook = (fields) =>
  object('admissionregistration.k8s.io/v1', 'MutatingWebhookConfiguration', 'mesh', {
    webhooks: [{ ...POD_CREATION, ...fields }],
  })
const mutated = (objects, change) =>
  objects.map((each) => (each.kind === 'Pod' ? { ...each, spec: { ...each.spec, ...change(each.spec) } } : each))
const withProxy = ({ containers }) => ({
  containers: [...containers, { name: 'proxy', image: 'proxy', resources: { requests: { cpu: 2 } } }],
})
const web = stored(deployment('web', 1), 'n1')

test.each([
  [{}, ['mutating-webhook']],
  [{ namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'default' } } }, ['mutating-webhook']],
  [{ namespaceSelector: { matchLabels: { injection: 'on' } } }, []],
  [{ objectSelector: { matchLabels: { inject: 'yes' } } }, []],
  [{ rules: [{ apiGroups: ['*'], operations: ['UPDATE'], resources: ['*'] }] }, []],
])('a mutating webhook is a doubt only if it sees a new pod: %j', (fields, codes) => {
  expect(doubtCodes(planned([nodes(1), webhook(fields)], pod('app')))).toEqual(codes)
})

test.each([
  ['left alone', web, deployment('api', 1), []],
  ['gave a sidecar', mutated(web, withProxy), deployment('api', 1), ['mutating-webhook']],
  [
    'gave a node selector',
    mutated(web, () => ({ nodeSelector: { pool: 'general' } })),
    deployment('web', 2),
    ['mutating-webhook'],
  ],
])('a webhook that %s the running pods is judged by that', (_, running, change, codes) => {
  expect(doubtCodes(planned([nodes(2), webhook(), running], change))).toEqual(codes)
})

describe("a sidecar in a workload's running pods", () => {
  const cluster = (count) => [nodes(count), webhook(), mutated(web, withProxy)]
  const next = deployment('web', 1, { image: 'app:2' })

  test('takes room in its new pods too', () => {
    expect(findingCodes(planned(cluster(1), next))).toEqual(['stalled'])
    const roomy = planned(cluster(2), next)
    expect([roomy.ok, noteCodes(roomy)]).toEqual([true, ['injected-sidecar']])
  })

  test('is left out of a template that turns injection off', () => {
    const off = structuredClone(next)
    off.spec.template.metadata.annotations = { 'sidecar.istio.io/inject': 'false' }
    expect(findingCodes(planned(cluster(1), off))).toEqual([])
  })
})
