import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { delimiter, join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { load } from 'js-yaml'
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest'
import { readLiveCluster } from '../../../test/fixtures/engine.js'
import { scratchFile, scratchFolder } from '../../../test/scratch.js'
import { defaultNamespace } from '../../cli/inputs.js'
import { Notes } from '../../kube/notes.js'
import { REGISTRY } from '../../registry.js'
import { findTarget } from './kubeconfig.js'

const SERVED = {
  'apps/v1': ['deployments'],
  'resource.k8s.io/v1beta2': ['deviceclasses'],
  'resource.k8s.io/v1alpha3': ['deviceclasses', 'devicetaintrules'],
  'batch.volcano.sh/v1alpha1': ['jobs'],
}
const named = (name) => ({ metadata: { name }, spec: { taint: { key: 'k', effect: 'NoSchedule' } } })
const names = (resources) => resources.map(({ kind, object }) => `${kind} ${object.metadata.name}`)
const NODES = ['Node a', 'Node b', 'Node c']

function usualAnswer({ path, token }) {
  const versions = Object.keys(SERVED).map((apiVersion) => apiVersion.split('/'))
  const groups = [...new Set(versions.map(([name]) => name))].map((name) => ({
    name,
    versions: versions.filter(([group]) => group === name).map(([, version]) => ({ version })),
  }))
  if (path === '/version') return { body: { gitVersion: 'v1.34.3' } }
  if (path === '/apis') return { body: { groups } }
  const resources = SERVED[path.replace('/apis/', '')]
  if (resources) return { body: { resources: resources.map((name) => ({ name })) } }
  if (path !== '/api/v1/nodes') return { body: { items: [] } }
  const name = token ?? 'a'
  return { body: { items: [named(name)], metadata: { continue: { a: 'b', b: 'c' }[name] } } }
}

/** A server on loopback with three nodes, one a page. `answer` may take over any request. */
async function serve(answer = () => undefined) {
  const requests = []
  const server = createServer(({ url, method, headers }, response) => {
    const { pathname, searchParams } = new URL(url, 'http://127.0.0.1')
    const request = { path: pathname, token: searchParams.get('continue'), method, headers, time: Date.now() }
    requests.push(request)
    request.count = requests.filter(({ path, token }) => path === request.path && token === request.token).length
    const reply = answer(request) || usualAnswer(request)
    if (typeof reply === 'function') return reply(response)
    response.writeHead(reply.status ?? 200, { 'content-encoding': 'gzip', ...reply.headers })
    response.end(gzipSync(JSON.stringify(reply.body ?? {})))
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  return { requests, url: `http://127.0.0.1:${server.address().port}` }
}

function config(server, user = { token: 'abc' }, name = 'test') {
  return JSON.stringify({
    'current-context': name,
    contexts: [{ name, context: { cluster: name, user: name } }],
    clusters: [{ name, cluster: { server } }],
    users: [{ name, user }],
  })
}

async function read(answer, { user, ...options } = {}) {
  const { url, requests } = await serve(answer)
  const notes = new Notes()
  const progress = []
  const target = await findTarget(scratchFile(config(url, user)))
  const reading = await readLiveCluster({ target, ...options }, notes, ({ objects }) => progress.push(objects))
  return { ...reading, requests, progress, notes: notes.list() }
}

afterEach(() => vi.unstubAllEnvs())

test.each([
  ["the context's", {}, 'shop'],
  ['that of -n', { namespace: 'mine' }, 'mine'],
  ['none, with a dump', { cluster: ['dump.json'] }, undefined],
])('the namespace for objects that name none is %s', async (_, flags, namespace) => {
  const contexts = [{ name: 'test', context: { cluster: 'test', namespace: 'shop' } }]
  const kubeconfig = scratchFile(JSON.stringify({ ...JSON.parse(config((await serve()).url)), contexts }))
  expect(await defaultNamespace({ kubeconfig, ...flags })).toBe(namespace)
})

test('pages through lists with GET alone, and leaves Secrets be', async () => {
  const { entries, requests, notes, progress } = await read()
  expect(names(entries)).toEqual(NODES)
  expect(new Set(requests.map(({ method, headers }) => `${method} ${headers.authorization}`))).toEqual(
    new Set(['GET Bearer abc']),
  )
  expect(requests.filter(({ path }) => path.includes('secrets'))).toEqual([])
  expect([notes, progress.at(-1)]).toEqual([[], 3])
})

test('lists each kind in the best version that serves it', async () => {
  const { entries } = await read(({ path }) => /\/(device\w+|jobs)$/.test(path) && { body: { items: [named('x')] } })
  expect(entries.slice(3).map(({ kind, object }) => [kind, object.apiVersion])).toEqual([
    ['DeviceClass', 'resource.k8s.io/v1beta2'],
    ['DeviceTaintRule', 'resource.k8s.io/v1alpha3'],
    ['VolcanoJob', 'batch.volcano.sh/v1alpha1'],
  ])
})

test('on request lists Secrets as metadata, with their keys unknown', async () => {
  const items = [
    { metadata: { name: 's', annotations: { 'kubectl.kubernetes.io/last-applied-configuration': 'hunter2' } } },
  ]
  const { entries, requests } = await read(({ path }) => path.endsWith('secrets') && { body: { items } }, {
    secrets: true,
  })
  expect(requests.find(({ path }) => path.endsWith('secrets')).headers.accept).toMatch(
    /^[^,]*as=PartialObjectMetadataList[^,]*$/,
  )
  expect(entries.find(({ kind }) => kind === 'Secret').object.data).toBeUndefined()
  expect(JSON.stringify(entries)).not.toContain('hunter2')
})

describe('when a continue token has expired', () => {
  test('starts the list again', async () => {
    const { entries, notes, progress } = await read(
      ({ token, count }) => token === 'c' && count === 1 && { status: 410 },
    )
    expect([names(entries), notes, progress.at(-1)]).toEqual([NODES, [], 3])
  })

  test('every time, goes on as the server offers, with a note', async () => {
    const { entries, notes } = await read(
      ({ token }) => token === 'b' && { status: 410, body: { metadata: { continue: 'c' } } },
    )
    expect(names(entries)).toEqual(['Node a', 'Node c'])
    expect(notes).toMatchObject([{ code: 'inconsistent-list' }])
  })
})

test('waits as long as Retry-After says', async () => {
  const { entries, requests } = await read(
    ({ token, count }) => token === 'b' && count === 1 && { status: 429, headers: { 'retry-after': '1' } },
  )
  const [first, second] = requests.filter(({ token }) => token === 'b')
  expect(second.time - first.time).toBeGreaterThan(900)
  expect(names(entries)).toEqual(NODES)
})

test.each([
  ['a 503', { status: 503 }],
  ['a dropped connection', (response) => response.destroy()],
  ['half an answer', (response) => response.write('{"items":[', () => response.destroy())],
])('tries again after %s', async (_, fault) => {
  const { entries } = await read(({ token, count }) => token === 'b' && count === 1 && fault)
  expect(names(entries)).toEqual(NODES)
})

test('says which cluster it read, and which kinds were listed, forbidden or absent', async () => {
  const { provenance } = await read(({ path }) => path.endsWith('resourcequotas') && { status: 403 })
  expect(provenance).toMatchObject({
    source: 'live',
    context: 'test',
    clusterName: 'test',
    serverVersion: 'v1.34.3',
    kinds: { Node: 'listed', Deployment: 'listed', ResourceQuota: 'forbidden', Queue: 'absent' },
  })
  expect(provenance.kinds).not.toHaveProperty('Secret')
})

test.each([401, 403, 500])('a %i that echoes the token is told without it', async (status) => {
  const echo = ({ path, headers }) =>
    path.endsWith('nodes') && { status, body: { message: `bad ${headers.authorization}` } }
  const { message } = await read(echo, { user: { token: 'hunter2' } }).catch((error) => error)
  expect(message).toContain(String(status))
  expect(message).not.toContain('hunter2')
})

test.each([
  ['forbidden nodes', 'nodes', { status: 403, body: { message: 'not you' } }, /nodes.*403: not you/],
  ['forbidden pods', 'pods', { status: 403 }, /pods.*403/],
  ['refused credentials', 'apis', { status: 401 }, /log in again/],
  ['endless throttling', 'pods', { status: 429, headers: { 'retry-after': '0' } }, /429/],
  ['a redirect', 'pods', { status: 302, headers: { location: '/api/v1/nodes' } }, /302/],
  ['a page that is no list', 'pods', (response) => response.end('<html>'), /not as Kubernetes does/],
  ['a token that leads to itself', 'pods', { body: { items: [], metadata: { continue: 'x' } } }, /pods/],
  ['a wrong field', 'pods', { body: { items: [{ ...named('p'), spec: { priority: 'x' } }] } }, /pods p: spec.priority/],
  ['silence', 'pods', () => {}, /no answer to .*pods within 2 s/],
  ['an answer that stalls', 'pods', (response) => response.write('{'), /no answer to .*pods within 2 s/],
])('fails on %s', async (_, resource, reply, message) => {
  const reading = read(({ path }) => path.endsWith(resource) && reply, { timeoutSeconds: 2 })
  await expect(reading).rejects.toMatchObject({ name: 'InputError', message: expect.stringMatching(message) })
})

describe('the kubeconfig', () => {
  test('is merged from KUBECONFIG, where the first file to set a name wins', async () => {
    const [first, second] = [await serve(), await serve()]
    const files = {
      empty: '',
      first: config(first.url, { tokenFile: 'token' }),
      twin: config(second.url),
      other: config(second.url, {}, 'other'),
    }
    const folder = scratchFolder({ ...files, token: 'from-file\n' })
    vi.stubEnv('KUBECONFIG', ['absent', ...Object.keys(files)].map((name) => join(folder, name)).join(delimiter))
    await readLiveCluster({ target: await findTarget() }, new Notes())
    expect([first.requests[0].headers.authorization, second.requests]).toEqual(['Bearer from-file', []])
    const { entries } = await readLiveCluster({ target: await findTarget(undefined, 'other') }, new Notes())
    expect(names(entries)).toEqual(NODES)
    expect(second.requests).not.toEqual([])
    await expect(findTarget(undefined, 'typo')).rejects.toThrow(/no context "typo".*other/)
  })

  test('is never guessed', async () => {
    vi.stubEnv('KUBECONFIG', join(scratchFolder(), 'absent'))
    await expect(findTarget()).rejects.toThrow(/no cluster to read/)
  })

  test.each(['users:\n- name: a\n  user:\n    token: 1234567\n', 'users:\n- token: "1234567\n'])(
    'is not quoted in errors (%#)',
    async (text) => {
      const { message } = await findTarget(scratchFile(text)).catch((error) => error)
      expect(message).toMatch(/input:\d/)
      expect(message).not.toContain('1234567')
    },
  )
})

describe('a credential plugin', () => {
  const apiVersion = 'client.authentication.k8s.io/v1'
  const plugin = (script, more) => ({
    user: { exec: { apiVersion, command: process.execPath, args: ['-e', script], ...more } },
  })
  const printing = (token) => `console.log(JSON.stringify({status: {token: ${token}}}))`

  test('is told about the call', async () => {
    const options = plugin(printing('process.env.PREFIX + process.env.KUBERNETES_EXEC_INFO'), {
      env: [{ name: 'PREFIX', value: 'x' }],
      provideClusterInfo: true,
    })
    const { requests } = await read(undefined, options)
    expect(JSON.parse(requests[0].headers.authorization.replace('Bearer x', ''))).toEqual({
      apiVersion,
      kind: 'ExecCredential',
      spec: { interactive: false, cluster: { server: expect.stringContaining('127.0.0.1') } },
    })
  })

  test('runs once, and again only when its token is refused', async () => {
    const expiring = ({ token, count }) => token === 'b' && count === 1 && { status: 401 }
    const { requests, entries } = await read(expiring, plugin(printing('String(process.pid)')))
    expect(new Set(requests.map(({ headers }) => headers.authorization)).size).toBe(2)
    expect(names(entries)).toEqual(NODES)
  })

  test.each([
    [plugin('process.exit(3)'), /failed with exit code 3$/],
    [plugin('console.log("hunter2")'), /gave neither a token nor a certificate$/],
    [plugin('', { command: './absent', installHint: 'Install it.' }), /is not installed. Install it.$/],
  ])('that fails says how (%#)', async (options, message) => {
    await expect(read(undefined, options)).rejects.toThrow(message)
  })
})

test('the ClusterRole allows listing every kind that is read but Secrets, and nothing else', () => {
  const { rules } = load(readFileSync(new URL('../../../deploy/cluster-role.yaml', import.meta.url), 'utf8'))
  const allowed = rules.flatMap(({ apiGroups, resources, verbs }) =>
    resources.map((name) => `${verbs} ${apiGroups}/${name}`),
  )
  const needed = REGISTRY.kinds.map(({ group, plural }) => `list ${group}/${plural}`)
  expect(allowed.sort()).toEqual(needed.filter((rule) => rule !== 'list /secrets').sort())
})
