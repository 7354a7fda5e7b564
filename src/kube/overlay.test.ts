import { expect, test } from 'vitest'
import { carryOver, overlay } from './overlay.js'

const app = (more = {}) => ({ name: 'app', ...more })
const cpu = (requests, limits) => ({
  resources: { requests: requests && { cpu: requests }, limits: limits && { cpu: limits } },
})

test.each([
  ['merges maps', { nodeSelector: { a: '1' } }, { nodeSelector: { b: '2' } }, { nodeSelector: { a: '1', b: '2' } }],
  ['replaces other lists', { tolerations: [{ key: 'a' }] }, { tolerations: [] }, { tolerations: [] }],
  ['replaces affinity, even with nothing', { affinity: { podAntiAffinity: {} } }, { affinity: {} }, { affinity: {} }],
  [
    'matches containers by name, and replaces their resources',
    { containers: [app({ image: 'app:1', ...cpu(2) })] },
    { containers: [{ name: 'proxy' }, app(cpu(undefined, 1))] },
    { containers: [app({ image: 'app:1', ...cpu(undefined, 1) }), { name: 'proxy' }] },
  ],
  [
    'gives a volume one source',
    { volumes: [{ name: 'data', emptyDir: {} }] },
    { volumes: [{ name: 'data', csi: {} }] },
    { volumes: [{ name: 'data', csi: {} }] },
  ],
])('an overlay %s', (_, base, top, expected) => expect(overlay(base, top)).toEqual(expected))

test.each([
  [
    'keeps what the operator added',
    { containers: [app(cpu(1))] },
    { containers: [app(cpu(2))] },
    { containers: [app({ image: 'i', ...cpu(1) }), { name: 'proxy' }] },
    { containers: [app({ image: 'i', ...cpu(2) }), { name: 'proxy' }] },
  ],
  [
    'drops a request that was defaulted from the old limit',
    app(cpu(undefined, 1)),
    app(cpu(undefined, 2)),
    app(cpu(1, 1)),
    app(cpu(undefined, 2)),
  ],
  [
    'removes only the keys that were removed',
    { nodeSelector: { a: '1' } },
    {},
    { nodeSelector: { a: '1', os: 'linux' } },
    { nodeSelector: { os: 'linux' } },
  ],
  ['removes a map that is left empty', { nodeSelector: { a: '1' } }, {}, { nodeSelector: { a: '1' } }, {}],
  [
    'adds and removes containers',
    { containers: [app()] },
    { containers: [{ name: 'new' }] },
    { containers: [app(), { name: 'proxy' }] },
    { containers: [{ name: 'proxy' }, { name: 'new' }] },
  ],
  [
    'leaves a field that did not change',
    { replicas: 1, paused: true },
    { replicas: 1 },
    { replicas: 5, paused: true },
    { replicas: 5 },
  ],
])('carrying a change over %s', (_, before, after, onto, expected) =>
  expect(carryOver(before, after, onto)).toEqual(expected),
)
