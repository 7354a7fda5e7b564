import { existsSync, readFileSync } from 'node:fs'
import { delimiter, dirname, join } from 'node:path'
import { load } from 'js-yaml'
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest'
import { kubeconfigFor, NODES, named, serve } from '../../../test/fixtures/api-server.js'
import { declaring, simpleHerd } from '../../../test/fixtures/declared.js'
import { readLiveCluster } from '../../../test/fixtures/engine.js'
import { isRunning, useFakeKubectl } from '../../../test/fixtures/fake-kubectl.js'
import { scratchFile, scratchFolder } from '../../../test/scratch.js'
import { defaultNamespace } from '../../cli/inputs.js'
import { Notes } from '../../kube/notes.js'
import { registryOf } from '../../library/inputs.js'
import { REGISTRY } from '../../registry.js'
import { findTarget } from './kubeconfig.js'
import { readLiveCluster as readWith } from './read.js'

const names = (resources) => resources.map(({ kind, object }) => `${kind} ${object.metadata.name}`)

async function read(answer, { user, ...options } = {}) {
  const { url, requests } = await serve(answer)
  const notes = new Notes()
  const progress = []
  const target = await findTarget(scratchFile(kubeconfigFor(url, user)))
  const reading = await readLiveCluster({ target, ...options }, notes, ({ objects }) => progress.push(objects))
  return { ...reading, requests, progress, notes: notes.list() }
}

let kubectl: ReturnType<typeof useFakeKubectl>
beforeEach(() => {
  kubectl = useFakeKubectl()
})
afterEach(() => vi.unstubAllEnvs())

test.each([
  ["the context's", {}, 'shop'],
  ['that of -n', { namespace: 'mine' }, 'mine'],
  ['none, with a dump', { cluster: ['dump.json'] }, undefined],
])('the namespace for objects that name none is %s', async (_, flags, namespace) => {
  const contexts = [{ name: 'test', context: { cluster: 'test', namespace: 'shop' } }]
  const kubeconfig = scratchFile(JSON.stringify({ ...JSON.parse(kubeconfigFor((await serve()).url)), contexts }))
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

describe("an add-on's kind", () => {
  const GROUP = '/apis/batch.volcano.sh/v1alpha1'

  test.each([
    ['forbidden', `${GROUP}/jobs`, 403, 'Listing jobs.batch.volcano.sh is forbidden.'],
    ['unavailable', `${GROUP}/jobs`, 500, 'Listing jobs.batch.volcano.sh fails: the server answers with an error.'],
    ['unavailable', GROUP, 503, 'Listing jobs.batch.volcano.sh fails: the server answers with an error.'],
  ])('is recorded as %s if %s answers %i, and the rest is read', async (state, broken, status, message) => {
    const { entries, provenance, notes } = await read(({ path }) => path === broken && { status })
    expect([names(entries), provenance.kinds.VolcanoJob]).toEqual([NODES, state])
    expect(notes).toEqual([{ code: 'forbidden-kind', message }])
  })

  test("that is declared is listed under the server's plural, and no group is asked that has no known kind", async () => {
    const groups = ['dairy.example.org', 'metrics.k8s.io'].map((name) => ({ name, versions: [{ version: 'v2' }] }))
    const resources = ['cattle/status', 'cattle'].map((name) => ({ name, kind: 'Herd' }))
    const answers = {
      '/apis': { body: { groups } },
      '/apis/metrics.k8s.io/v2': { status: 503 },
      '/apis/dairy.example.org/v2': { body: { resources } },
      '/apis/dairy.example.org/v2/cattle': { body: { items: [simpleHerd(2)] } },
    }
    const { url, requests } = await serve(({ path }) => answers[path])
    const target = await findTarget(scratchFile(kubeconfigFor(url)))
    const { entries, registry } = await readWith({ target }, registryOf(declaring()), new Notes())
    expect(entries.at(-1).object).toMatchObject({ kind: 'Herd', spec: { size: 2 } })
    expect(registry.declared).toMatchObject([{ plural: 'cattle', declaration: { plural: 'cattle' } }])
    expect(requests.filter(({ path }) => path.includes('metrics'))).toEqual([])
  })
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

test('tries again after a 401 that follows a 429', async () => {
  const replies = [{ status: 429, headers: { 'retry-after': '0' } }, { status: 401 }]
  const { entries } = await read(({ token, count }) => token === 'b' && replies[count - 1])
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

test("with a token that only kubectl knows, nothing of a server's message is told but RBAC's sentence", async () => {
  const rbac = 'nodes is forbidden: User "me" cannot list resource "nodes" in API group ""'
  const refuse = (message) =>
    read(({ path }) => path.endsWith('nodes') && { status: 403, body: { message } }, { user: { tokenFile: 'token' } })
  await expect(refuse('bad hunter2')).rejects.toThrow(/answered 403$/)
  await expect(refuse(`${rbac}: bad hunter2`)).rejects.toThrow(new RegExp(`answered 403: ${rbac}$`))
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
  [
    'a connection that is cut every time',
    'pods',
    (response) => response.destroy(),
    /GET \/api\/v1\/pods: the connection was cut/,
  ],
  ['a version that always fails', 'version', { status: 500 }, /its version, it answered 500/],
  ['silence', 'pods', () => {}, /GET \/api\/v1\/pods: no answer within 2 s/],
  ['an answer that stalls', 'pods', (response) => response.write('{'), /GET \/api\/v1\/pods: no answer within 2 s/],
])('fails on %s', async (_, resource, reply, message) => {
  const reading = read(({ path }) => path.endsWith(resource) && reply, { timeoutSeconds: 2 })
  await expect(reading).rejects.toMatchObject({ name: 'InputError', message: expect.stringMatching(message) })
})

describe("the server's version", () => {
  test('is asked for again after a passing fault', async () => {
    const { provenance } = await read(({ path, count }) => path === '/version' && count === 1 && { status: 503 })
    expect(provenance.serverVersion).toBe('v1.34.3')
  })

  test.each([{ status: 403 }, { status: 404 }, { body: { gitVersion: 'latest' } }])(
    'leaves a note if it is withheld (%j)',
    async (reply) => {
      const { provenance, notes } = await read(({ path }) => path === '/version' && reply)
      expect([provenance.serverVersion, notes]).toMatchObject([undefined, [{ code: 'no-server-version' }]])
    },
  )
})

describe('the kubeconfig', () => {
  test('is merged from KUBECONFIG, where the first file to set a name wins', async () => {
    const files = {
      empty: '',
      first: kubeconfigFor('https://first.invalid'),
      twin: kubeconfigFor('https://twin.invalid'),
      other: kubeconfigFor('https://other.invalid', {}, 'other'),
    }
    const folder = scratchFolder(files)
    vi.stubEnv('KUBECONFIG', ['absent', ...Object.keys(files)].map((name) => join(folder, name)).join(delimiter))
    expect(await findTarget()).toMatchObject({
      server: 'https://first.invalid',
      kubeconfigs: Object.keys(files).map((name) => ({ file: join(folder, name) })),
    })
    expect(await findTarget(undefined, 'other')).toMatchObject({ server: 'https://other.invalid' })
    await expect(findTarget(undefined, 'typo')).rejects.toThrow(/no context "typo".*other/)
  })

  test('is never guessed', async () => {
    vi.stubEnv('KUBECONFIG', join(scratchFolder(), 'absent'))
    await expect(findTarget()).rejects.toThrow(/no cluster to read/)
  })

  test.each([
    ['', /no context is chosen/],
    [kubeconfigFor(''), /has no server address/],
  ])('that would leave kubectl to guess is refused (%#)', async (text, message) => {
    await expect(findTarget(scratchFile(text))).rejects.toThrow(message)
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

describe('kubectl', () => {
  test('runs once, with no credential in its arguments, and leaves nothing behind', async () => {
    await read(undefined, { user: { token: 'hunter2' } })
    expect(kubectl.calls()).toHaveLength(1)
    const [{ args, pid }] = kubectl.calls()
    expect(args.join(' ')).not.toContain('hunter2')
    const socket = args.find((each) => each.startsWith('--unix-socket=')).split('=')[1]
    expect(existsSync(dirname(socket))).toBe(false)
    await expect.poll(() => isRunning(pid), { timeout: 30_000 }).toBe(false)
  })

  test("gets a socket even if TMPDIR is too long for a socket's path", async () => {
    const name = 'long'.repeat(30)
    vi.stubEnv('TMPDIR', join(scratchFolder({ [`${name}/file`]: '' }), name))
    expect(names((await read()).entries)).toEqual(NODES)
    expect(kubectl.calls()[0].args).toContainEqual(expect.stringMatching(/^--unix-socket=.{1,103}$/))
  })

  test('is asked for in one line if it is missing', async () => {
    vi.stubEnv('PATH', scratchFolder())
    await expect(read()).rejects.toThrow(/^reading a live cluster needs kubectl, which is not on the PATH.*-c$/)
  })

  test('is quoted without credentials if it does not start', async () => {
    kubectl.replaceWith('console.error("error: bad hunter2\\nat socks5://me:letmein@proxy"); process.exit(1)')
    await expect(read(undefined, { user: { token: 'hunter2' } })).rejects.toThrow(
      /kubectl ended with exit code 1. error: bad \(hidden\) at socks5:\/\/\(hidden\)@proxy$/,
    )
  })

  test('is named if it ends during the read', async () => {
    const reading = read(({ path, count }) => {
      if (path === '/apis' && count === 1) return () => process.kill(kubectl.calls()[0].pid)
    })
    await expect(reading).rejects.toThrow(/GET \/apis: kubectl has ended$/)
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
