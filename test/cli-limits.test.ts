// Each case runs in a small heap, and is ended if it runs on: a limit that is checked too late fails the test.
import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { bundledCli, finish } from './bundled-cli.js'
import { asList, cluster, deployment } from './fixtures/shop.js'

const cli = bundledCli()
const CAP = { megabytes: 200, milliseconds: 45_000 }

async function capped(args, input) {
  const env = { NODE_OPTIONS: `--max-old-space-size=${CAP.megabytes}` }
  const child = cli.start('stowage', args.split(' '), { env })
  const timer = setTimeout(() => child.kill('SIGKILL'), CAP.milliseconds)
  return finish(child, input).finally(() => clearTimeout(timer))
}

const APPLY = 'plan -c cluster.json -f - -o json'
const service = 'apiVersion: v1\nkind: Service\nmetadata: {name: a}\n'
const bomb = Array.from({ length: 40 }, (_, at) => `l${at + 1}: &l${at + 1} [${Array(9).fill(`*l${at}`)}]`).join('\n')
const aGigabyte = Buffer.concat(Array(1024).fill(gzipSync('x'.repeat(2 ** 20))))
const dump = asList(cluster)

test.each([
  ['a gigabyte in one object', APPLY, aGigabyte, /limit of 16 MiB for one object/],
  ['deep nesting', APPLY, `${service}x: ${'['.repeat(1e6)}`, /limit of 100 levels/],
  ['an alias bomb', APPLY, `${service}l0: &l0 x\n${bomb}`, /aliases expand past the limit/],
  ['a cyclic anchor', APPLY, `${service}spec: &self {inner: *self}`, /anchor is cyclic/],
  ['two billion replicas', APPLY, asList([deployment('many', 2e9, '1m')]), /limit of 1,?000,?000/],
  [
    'an endless scenario',
    'simulate -c cluster.json --scenario -',
    JSON.stringify({ steps: Array(200_000).fill({ cordon: { node: 'a-1' } }) }),
    /limit of 10,?000/,
  ],
  ['a truncated dump', 'why -c -', dump.slice(0, dump.length >> 1), /cut short|ends/],
  ['a truncated gzip dump', 'why -c -', gzipSync(dump).subarray(0, -9), /cut short|ends/],
])('%s is refused, with the reason', async (_, args, input, reason) => {
  expect(await capped(args, input)).toMatchObject({ code: 2, stdout: '', stderr: expect.stringMatching(reason) })
})

function claiming(request, constraints = []) {
  const object = (kind, name, spec) => ({ apiVersion: 'resource.k8s.io/v1', kind, metadata: { name }, spec })
  const devices = Array.from({ length: 100 }, (_, at) => ({ name: `d${at}`, attributes: { lane: { int: at % 19 } } }))
  const pool = { name: 'a-1', generation: 1, resourceSliceCount: 1 }
  const requests = [{ name: 'some', exactly: { deviceClassName: 'any', ...request } }]
  const resourceClaims = [{ name: 'some', resourceClaimName: 'some' }]
  return asList([
    object('DeviceClass', 'any', {}),
    object('ResourceSlice', 'a-1', { driver: 'example.com', nodeName: 'a-1', pool, devices }),
    object('ResourceClaim', 'some', { devices: { requests, constraints } }),
    deployment('claims', 1, '1m', { resourceClaims }),
  ])
}

const digits = '[0,1,2,3,4,5,6,7,8,9]'
const expression = `${[...'abcdefghijk'].map((name) => `${digits}.all(${name}, `).join('')}true${')'.repeat(11)}`

test.each([
  ['a CEL selector that costs too much', claiming({ selectors: [{ cel: { expression } }] }), /cost/],
  ['a hopeless search for devices', claiming({ count: 20 }, [{ distinctAttribute: 'example.com/lane' }]), /20,?000/],
])('%s ends in "cannot tell", with the limit', async (_, input, limit) => {
  const { workloads, notes } = JSON.parse((await capped(`${APPLY} -n shop`, input)).stdout)
  expect(workloads.find(({ name }) => name === 'claims').verdict).toBe('unknown')
  expect(notes).toContainEqual({ code: 'devices-unknown', message: expect.stringMatching(limit) })
})

test('owners that own each other can be deleted', async () => {
  const ownedBy = (name, owner) => {
    const { metadata, ...rest } = deployment(name, 1, '1m')
    const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'Deployment', name: owner, uid: owner, controller: true }]
    return { ...rest, metadata: { ...metadata, uid: name, ownerReferences } }
  }
  const [hen, egg] = [ownedBy('hen', 'egg'), ownedBy('egg', 'hen')]
  const scenario = JSON.stringify({ steps: [{ apply: [hen, egg] }, { at: 60, delete: [hen] }] })
  const { workloads } = JSON.parse((await capped('simulate -c cluster.json --scenario - -o json', scenario)).stdout)
  expect(workloads.map(({ name, change }) => `${name} ${change}`)).toEqual(['egg deleted', 'hen deleted'])
})
