import { expect, test } from 'vitest'
import {
  deployment,
  doubtCodes,
  dumped,
  findingCodes,
  messagesOf,
  named,
  nodes,
  object,
  planned,
  simulated,
  snapshotText,
  stored,
  timeline,
  withMetadata,
  without,
} from '../../../../test/fixtures/objects.js'

const inPolicy = (each) => withMetadata(each, { namespace: 'policy' })
const configuration = (fields = {}, kind = 'ValidatingWebhookConfiguration') =>
  object('admissionregistration.k8s.io/v1', kind, 'gate', {
    webhooks: [
      {
        name: 'gate.example.com',
        clientConfig: { service: { namespace: 'policy', name: 'gate' } },
        rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods'] }],
        ...fields,
      },
    ],
  })
const SPARES_ITSELF = { objectSelector: { matchExpressions: [{ key: 'app', operator: 'NotIn', values: ['gate'] }] } }
const service = inPolicy(object('v1', 'Service', 'gate', { spec: { selector: { app: 'gate' } } }))
const gate = inPolicy(deployment('gate', 1))
const gateOn = (...names) => stored(deployment('gate', names.length), ...names).map(inPolicy)
const web = stored(deployment('web', 1), 'n1')
const outcome = (result) => [...findingCodes(result), ...doubtCodes(result)]
const DRAIN = { drain: { node: 'n1' } }

test.each([
  ['covers its own only pod', configuration(), gateOn('n1'), ['refused']],
  ['does so and mutates', configuration({}, 'MutatingWebhookConfiguration'), gateOn('n1'), ['refused']],
  ['has a pod elsewhere', configuration(), gateOn('n1', 'n2'), []],
  ['spares its own pods', configuration(SPARES_ITSELF), gateOn('n1'), []],
  ['fails open', configuration({ failurePolicy: 'Ignore' }), gateOn('n1'), []],
  ['is called by URL', configuration({ clientConfig: { url: 'https://gate.example' } }), gateOn('n1'), []],
  ['has conditions', configuration({ matchConditions: [{ name: 'a' }] }), gateOn('n1'), ['failing-webhook']],
  ['has conditions and a pod elsewhere', configuration({ matchConditions: [{ name: 'a' }] }), gateOn('n2'), []],
])('a drain under a webhook that %s', (_, webhook, pods, codes) => {
  expect(outcome(simulated([nodes(2), webhook, service, pods, web], DRAIN))).toEqual(codes)
})

test('a refused workload gets its pod once one behind the Service is Ready', () => {
  const result = planned([nodes(1)], [configuration(SPARES_ITSELF), service, gate, deployment('web', 1)], {
    createNamespace: true,
  })
  expect([outcome(result), timeline(result, 'Scheduled')]).toEqual([
    [],
    ['0 Scheduled policy/gate-new-1 n1', '10 Scheduled web-new-1 n1'],
  ])
})

test('a chart whose webhook covers its own pods never starts', () => {
  const result = planned(dumped([nodes(1)]), [configuration(), service, gate])
  expect(messagesOf(named(result, 'gate'))).toEqual([
    expect.stringMatching(/gate.example.com.*policy\/gate has no Ready pod/),
  ])
})

const selectorless = { ...service, spec: {} }
test.each([
  ['lacks the Service, whose namespace keeps its pods', gateOn('n2'), []],
  ['lacks the Service, whose namespace loses a workload', gateOn('n1'), ['failing-webhook']],
  ['has a Service without a selector, and keeps its pods', [selectorless, ...gateOn('n2')], []],
  ['has a Service without a selector, and loses them', [selectorless, ...gateOn('n1')], ['failing-webhook']],
  ["lacks the pods of the Service's namespace", [service], ['failing-webhook']],
])('a drain in a dump that %s', (_, objects, codes) => {
  const result = simulated(dumped([nodes(2), configuration(), objects, web]), DRAIN, { allow: ['no-budgets'] })
  expect(outcome(result).filter((code) => code !== 'no-budgets')).toEqual(codes)
})

test.each([
  ['is merely unlisted', dumped([nodes(1), configuration()]), []],
  [
    'has a workload and no pods in a dump',
    dumped([nodes(1), configuration(), service, without(gateOn(), 'Pod')]),
    ['failing-webhook'],
  ],
  ['has lost its Service', [nodes(1), configuration()], ['refused']],
])('a plan under a webhook that %s', (_, cluster, codes) => {
  expect(outcome(planned(cluster, deployment('web', 1)))).toEqual(codes)
})

test('a snapshot keeps no URL, CA bundle or expression', () => {
  const clientConfig = { url: 'https://hidden.example', caBundle: 'hidden' }
  const webhook = configuration({ clientConfig, matchConditions: [{ name: 'a', expression: 'hidden' }] })
  expect(snapshotText([nodes(1), webhook])).not.toContain('hidden')
})
