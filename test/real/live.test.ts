import { execFileSync } from 'node:child_process'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { delimiter, dirname, join } from 'node:path'
import { load } from 'js-yaml'
import { afterAll, beforeAll, expect, test, vi } from 'vitest'
import { clusterObjects } from '../../bench/dump.js'
import { findTarget } from '../../src/input/live/kubeconfig.js'
import { writeSnapshot } from '../../src/input/snapshot.js'
import { SnapshotKey } from '../../src/input/snapshot-key.js'
import { Notes } from '../../src/kube/notes.js'
import { Template } from '../../src/kube/template.js'
import { REGISTRY } from '../../src/registry.js'
import { decodeApplied, readCluster, readLiveCluster, snapshotLines } from '../fixtures/engine.js'
import { KEY } from '../fixtures/objects.js'
import { type ControlPlane, findProgram, isAtLeast, kubeVersion, startControlPlane, until } from './control-plane.js'

const PODS = 1100
const RBAC = 'rbac.authorization.k8s.io'
const folder = mkdtempSync(join(tmpdir(), 'stowage-live-'))
const inFolder = (name) => join(folder, name)
const role = load(readFileSync(new URL('../../deploy/cluster-role.yaml', import.meta.url), 'utf8'))
const object = (apiVersion, kind, name, fields, namespace?) => ({
  apiVersion,
  kind,
  metadata: { name, namespace },
  ...fields,
})

// Written tersely, so that the server has defaults to fill in and quantities to respell.
const container = {
  name: 'app',
  image: 'app',
  ports: [{ containerPort: 80 }],
  env: [
    { name: 'PASSWORD', value: 'hunter2' },
    { name: 'NODE', valueFrom: { fieldRef: { fieldPath: 'spec.nodeName' } } },
    { name: 'CPU', valueFrom: { resourceFieldRef: { resource: 'limits.cpu' } } },
  ],
  resources: { limits: { cpu: 0.5, memory: '1024Mi' } },
  readinessProbe: { httpGet: { port: 80 }, initialDelaySeconds: 0 },
  livenessProbe: { grpc: { port: 80 } },
}
const volumes = [{ name: 'a' }, { name: 'b', secret: { secretName: 'db' } }, { name: 'c', hostPath: { path: '/c' } }]
const template = {
  metadata: { labels: { app: 'web' } },
  spec: { serviceAccountName: 'web', hostNetwork: true, containers: [container], volumes },
}
const deployment = object(
  'apps/v1',
  'Deployment',
  'web',
  { spec: { selector: { matchLabels: { app: 'web' } }, template } },
  'default',
)

const DEVICE_OBJECTS = [
  object('resource.k8s.io/v1', 'DeviceClass', 'gpu', { spec: {} }),
  object('resource.k8s.io/v1alpha3', 'DeviceTaintRule', 'bad', {
    spec: { taint: { key: 'bad', effect: 'NoSchedule' } },
  }),
]
/** Before 1.34, DRA is off. */
const deviceObjects = () => (isAtLeast(34) ? DEVICE_OBJECTS : [])

let plane: ControlPlane

function makeClientCertificate() {
  const request = 'req -x509 -newkey rsa:2048 -nodes -days 1'
  const authority = `${request} -subj /CN=authority -keyout ca.key -out ca.crt`
  const client = `${request} -subj /CN=reader -keyout reader.key -out reader.crt -CA ca.crt -CAkey ca.key`
  for (const command of [authority, client]) execFileSync('openssl', command.split(' '), { cwd: folder, stdio: 'pipe' })
}

async function grant(user, clusterRole) {
  await plane.api.create(clusterRole)
  const roleRef = { apiGroup: RBAC, kind: 'ClusterRole', name: clusterRole.metadata.name }
  await plane.api.create(
    object(`${RBAC}/v1`, 'ClusterRoleBinding', user, { roleRef, subjects: [{ kind: 'User', name: user }] }),
  )
}

async function read(user, options = {}) {
  const notes = new Notes()
  const target = await findTarget(plane.writeKubeconfig('user', user))
  const { entries: resources, provenance } = await readLiveCluster({ target, ...options }, notes)
  return {
    resources,
    provenance,
    notes: notes.list(),
    ofKind: (wanted) => resources.filter(({ kind }) => kind === wanted),
  }
}

beforeAll(async () => {
  vi.stubEnv('PATH', [dirname(findProgram('kubectl')), process.env.PATH].join(delimiter))
  makeClientCertificate()
  const tokens = ['reader', 'narrow', 'nobody'].map((user) => ({ user, token: `${user}-token` }))
  plane = await startControlPlane({ rbac: true, tokens, clientCa: readFileSync(inFolder('ca.crt'), 'utf8') })
  await grant('reader', role)
  const rules = [{ apiGroups: [''], resources: ['nodes', 'pods'], verbs: ['list'] }]
  await grant('narrow', object(`${RBAC}/v1`, 'ClusterRole', 'narrow', { rules }))
  const spec = { containers: [{ name: 'app', image: 'app' }] }
  for (const each of [
    ...clusterObjects({ nodes: 2, pods: 0 }),
    deployment,
    object('v1', 'Secret', 'db', { stringData: { password: 'hunter2' } }, 'default'),
    ...deviceObjects(),
    ...Array.from({ length: PODS }, (_, index) => object('v1', 'Pod', `pod-${index}`, { spec }, 'default')),
  ]) {
    await plane.api.create({ ...each, metadata: { ...each.metadata, resourceVersion: undefined } })
  }
  await until('the roles to take effect', () => read({ token: 'narrow-token' }).catch(() => false))
})

afterAll(async () => {
  await plane?.stop()
  rmSync(folder, { recursive: true, force: true })
})

const certificate = { 'client-certificate': inFolder('reader.crt'), 'client-key': inFolder('reader.key') }
const plugin = (status) => {
  const script = `const { apiVersion, kind } = JSON.parse(process.env.KUBERNETES_EXEC_INFO)
    console.log(JSON.stringify({ apiVersion, kind, status: JSON.parse(process.argv[1]) }))`
  const args = ['-e', script, JSON.stringify(status)]
  return {
    exec: { apiVersion: 'client.authentication.k8s.io/v1', interactiveMode: 'Never', command: process.execPath, args },
  }
}
const pem = (name) => readFileSync(inFolder(name), 'utf8')

test.each([
  ['a token', () => ({ token: 'reader-token' })],
  ['a client certificate', () => certificate],
  ['a plugin that gives a token', () => plugin({ token: 'reader-token' })],
  [
    'a plugin that gives a certificate',
    () => plugin({ clientCertificateData: pem('reader.crt'), clientKeyData: pem('reader.key') }),
  ],
  ['impersonation', () => ({ token: plane.api.token, as: 'reader' })],
])('the shipped ClusterRole reads everything, over several pages, with %s', async (_, user) => {
  const { ofKind, notes, provenance } = await read(user())
  expect(provenance).toMatchObject({
    kinds: { Pod: 'listed', Queue: 'absent' },
    serverVersion: `v${kubeVersion()}`,
  })
  expect(notes).toEqual([])
  expect(new Set(ofKind('Pod').map(({ object }) => object.metadata.name)).size).toBe(PODS)
  const versions = DEVICE_OBJECTS.flatMap(({ kind }) => ofKind(kind)).map(({ object }) => object.apiVersion)
  expect(versions).toEqual(deviceObjects().map(({ apiVersion }) => apiVersion))
})

test('a forbidden kind is recorded, and forbidden nodes or pods an error', async () => {
  const { notes, ofKind, provenance } = await read({ token: 'narrow-token' })
  expect(provenance.kinds).toMatchObject({ Node: 'listed', Deployment: 'forbidden' })
  expect(ofKind('Node')).toHaveLength(2)
  expect(notes).toContainEqual({ code: 'forbidden-kind', message: expect.stringContaining('deployments.apps') })
  await expect(read({ token: 'nobody-token' })).rejects.toThrow(/403: (nodes|pods) is forbidden/)
  await expect(read({ token: 'wrong' })).rejects.toThrow(/401/)
})

test('a server that the kubeconfig does not vouch for is refused', async () => {
  const config = readFileSync(plane.kubeconfig, 'utf8').replace(plane.caFile, inFolder('ca.crt'))
  writeFileSync(inFolder('distrustful'), config)
  await expect(readLiveCluster({ target: await findTarget(inFolder('distrustful')) }, new Notes())).rejects.toThrow(
    /certificate/,
  )
})

test("it reads what kubectl's dumps hold", async () => {
  const { resources } = await read({ token: 'reader-token' })
  for (const format of ['json', 'yaml']) {
    const flags = [
      '--kubeconfig',
      plane.kubeconfig,
      '--cache-dir',
      inFolder('cache'),
      '-A',
      '-o',
      format,
      '--show-managed-fields',
    ]
    writeFileSync(
      inFolder('dump'),
      execFileSync(findProgram('kubectl'), ['get', 'nodes,pods,deployments', ...flags], { maxBuffer: 1e8 }),
    )
    const { entries } = await readCluster([inFolder('dump')], new Notes())
    const whole = (entry) => ({ ...entry, document: entry.document?.(), managedFields: entry.managedFields?.() })
    expect(entries.map(whole)).toEqual(resources.filter(({ kind }) => /^(Node|Pod|Deployment)$/.test(kind)).map(whole))
  }
})

test('a snapshot has no secrets, and with its key still knows a template that has not changed', async () => {
  const { resources, provenance, ofKind } = await read({ token: plane.api.token }, { secrets: true })
  expect(ofKind('Secret').map(({ object }) => [object.metadata.name, object.data])).toEqual([['db', undefined]])
  const [file, snapshotKey] = [inFolder('snapshot.json'), new SnapshotKey(KEY, { file: 'key' })]
  await writeSnapshot(file, snapshotLines({ entries: resources, provenance }, [], snapshotKey))
  expect(readFileSync(file, 'utf8')).not.toMatch(/hunter2|aHVudGVyMg/)
  const saved = await readCluster([file], new Notes(), { snapshotKey })
  // A snapshot keeps what scheduling reads of an object, and not its whole document.
  const kept = (entry) => ({ ...entry, document: undefined, managedFields: entry.managedFields?.() ?? [] })
  expect({ ...saved, entries: saved.entries.map(kept) }).toEqual({
    entries: resources.map(kept),
    provenance,
    registry: REGISTRY,
  })

  const stored = Template.of(saved.entries.find(({ kind }) => kind === 'Deployment'))
  expect(stored.compare(Template.of(decodeApplied({ value: deployment, source: { file: 'web' } })))).toBe('same')
})
