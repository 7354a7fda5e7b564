import { expect, test } from 'vitest'
import {
  container,
  deployment,
  doubtCodes,
  dumped,
  job,
  messagesOf,
  named,
  nodes,
  object,
  placed,
  planned,
  pod,
  simulated,
  stored,
} from '../../../test/fixtures/objects.js'

const secret = (name, data = {}) => object('v1', 'Secret', name, { data })
const cluster = [nodes(1), secret('db', { password: 'aHVudGVyMg==' }), object('v1', 'ConfigMap', 'settings')]
const mounting = (source) => ({ volumes: [{ name: 'config', ...source }] })
const reading = (valueFrom) => container({ env: [{ name: 'A', valueFrom }] })
const NEEDS_TLS = mounting({ secret: { secretName: 'tls' } })
const NO_TLS = 'Secret default/tls is in neither the cluster nor the files'

test.each([
  ['a mounted Secret', NEEDS_TLS, [NO_TLS]],
  ['a projected one', mounting({ projected: { sources: [{ secret: { name: 'tls' } }] } }), [NO_TLS]],
  ['one for the environment', container({ envFrom: [{ secretRef: { name: 'tls' } }] }), [NO_TLS]],
  [
    'a key',
    reading({ secretKeyRef: { name: 'db', key: 'pasword' } }),
    [expect.stringMatching(/no key pasword.*password/)],
  ],
  [
    'a mounted key',
    mounting({ configMap: { name: 'settings', items: [{ key: 'a', path: 'a' }] } }),
    ['ConfigMap default/settings has no key a'],
  ],
  ['nothing that is optional', mounting({ secret: { secretName: 'tls', optional: true } }), []],
  ['nothing that is there', reading({ secretKeyRef: { name: 'db', key: 'password' } }), []],
])('a placed pod is reported to lack %s', (_, spec, messages) => {
  const [result] = planned(cluster, pod('one', spec)).workloads
  expect([result.placed, messagesOf(result)]).toEqual([1, messages])
})

test.each([
  ['the files have it', cluster, secret('tls'), []],
  ['the dump has no Secrets', dumped(nodes(1)), [], ['config-not-in-dump']],
  ['a running pod mounts it', dumped([nodes(1), placed(pod('old', NEEDS_TLS), 'n1')]), [], []],
  [
    'a Certificate names it',
    cluster,
    object('cert-manager.io/v1', 'Certificate', 'a', { spec: { secretName: 'tls' } }),
    [],
  ],
  ['a Job is given its name', cluster, job('make', {}, container({ args: ['--secret-name=tls'] })), ['assumed-secret']],
])('a Secret is taken to exist if %s, with a doubt where that is a guess', (_, objects, more, doubts) => {
  const result = planned(objects, [pod('one', NEEDS_TLS), more].flat())
  expect([result.findings, doubtCodes(result)]).toEqual([[], doubts])
})

test('it stalls a rollout until it comes', () => {
  const running = [...cluster, stored(deployment('web', 1), 'n1')]
  const steps = [{ apply: [deployment('web', 1, NEEDS_TLS)] }, { at: 60, apply: [secret('tls')] }]
  expect(named(simulated(running, steps[0]), 'web')).toMatchObject({ rollout: 'stalled', fewestServing: 1 })
  expect(named(simulated(running, steps), 'web')).toMatchObject({ rollout: 'complete', verdict: 'ok' })
})
