import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { build } from 'esbuild'
import { dump } from 'js-yaml'
import { describe, expect, test } from 'vitest'
import { clusterObjects, jsonList, yamlList } from '../../bench/dump.js'
import { decodeStored, readCluster } from '../../test/fixtures/engine.js'
import { scratchFile, scratchFolder } from '../../test/scratch.js'
import { Notes } from '../kube/notes.js'
import { LARGEST_OBJECT } from './limits.js'

const nodes = ['a', 'b'].map((name) => ({ apiVersion: 'v1', kind: 'Node', metadata: { name } }))
const read = async (content) => (await readCluster([scratchFile(content)], new Notes())).entries
const decoded = (objects) => objects.flatMap((value) => decodeStored({ value, source: { file: '' } }) ?? [])
/** Entries without the functions that give what is not kept as data. */
const asData = (entries) => entries.map(({ document: _whole, managedFields: _managers, ...entry }) => entry)
const print = (list, objects) => [...list(objects)].join('')
const lineWith = (text, word) => text.slice(0, text.indexOf(word)).split('\n').length

describe('a dump that is cut short is never taken for a smaller cluster', () => {
  test.each([
    ['JSON', Buffer.from(print(jsonList, nodes))],
    ['YAML', Buffer.from(print(yamlList, nodes))],
    ['gzip', gzipSync(nodes.map((node) => dump(node)).join('---\n'))],
  ])('%s', async (_, whole) => {
    for (let length = 0; length < whole.length; length++) {
      const outcome = await read(whole.subarray(0, length)).catch((error) => error.name)
      expect(['InputError', decoded(nodes)]).toContainEqual(outcome)
    }
  })

  test('in a folder', async () => {
    const folder = scratchFolder({ 'a.json': print(jsonList, nodes), 'b.yaml': print(yamlList, nodes).slice(0, 70) })
    await expect(readCluster([folder], new Notes())).rejects.toThrow(/b\.yaml.*cut short/)
  })

  test('a page without the ones after it', async () => {
    const page = (item, token) =>
      JSON.stringify({ apiVersion: 'v1', kind: 'NodeList', metadata: { continue: token }, items: [item] })
    await expect(read(page(nodes[0], 'more'))).rejects.toThrow(/one page of a longer list/)
    expect(await read(page(nodes[0], 'more') + page(nodes[1]))).toEqual(decoded(nodes))
  })

  test.each([
    ['lists', nodes.map((node) => print(yamlList, [node]))],
    ['objects', nodes.map((node) => dump(node))],
  ])('YAML %s appended with no --- between them', async (_, parts) => {
    await expect(read(parts.join(''))).rejects.toThrow(/input:\d+: .* comes twice/)
  })
})

const GOOD = print(jsonList, nodes)
const FORBIDDEN = 'Error from server (Forbidden): poddisruptionbudgets.policy is forbidden: User "ci" cannot list\n'
const STATUS = JSON.stringify({ apiVersion: 'v1', kind: 'Status', metadata: {}, status: 'Failure', code: 403 })
const readFolder = (files) => readCluster([scratchFolder({ 'nodes.json': GOOD, ...files })], new Notes())

describe.each([
  ['nothing', '', /the file is empty/],
  ["an error's text", FORBIDDEN, /the text of an error/],
  ['a Status', STATUS, /Status/],
  ['a Table', JSON.stringify({ kind: 'Table', apiVersion: 'meta.k8s.io/v1', metadata: {}, rows: [] }), /Table/],
  ['columns', 'NAME   READY   STATUS\nweb    1/1     Running\n', /expected a Kubernetes object/],
  ["a shell's complaint", 'bash: kubectl: command not found\n', /:1: invalid YAML/],
  ['an error after some objects', `${dump(nodes[0])}${FORBIDDEN}`, /the text of an error/],
])('an export that left %s', (_, content, message) => {
  test('is refused beside a good file', async () => {
    await expect(readCluster([scratchFile(GOOD), scratchFile(content)], new Notes())).rejects.toThrow(message)
  })

  test.each(['pdb.yaml', 'more.yaml', 'resources/pod-disruption-budgets/shop.json'])(
    'is refused as %s',
    async (name) => {
      await expect(readFolder({ [name]: content })).rejects.toThrow(message)
    },
  )
})

describe('a support bundle', () => {
  const redacted = (apiVersion, kind) =>
    `- apiVersion: ${apiVersion}\n  kind: ${kind}\n  metadata:\n    name: a\n  spec:\n    host: ***HIDDEN***\n`
  const withoutKind = (fields) => JSON.stringify([{ metadata: { name: 'a' }, ...fields }], null, 2)

  test.each([
    ['events.json', ''],
    ['resources/events/shop.json', '{"apiVersion":"v1","kind":"EventList","items":[{"reason":'],
    ['resources/ingress/shop.json', STATUS],
    ['shop-events.json', ''],
    ['ingress-errors.json', '{"shop": "forbidden"}'],
    ['resources/misc/a.json', '{"apiVersion":"v1","kind":"EventList","items":[{"reason":'],
    ['events.json', '{"apiVersion":"v1","kind":"EventList","metadata":{"continue":"more"},"items":[]}'],
    ['custom-resources/backups.example.com/shop.yaml', redacted('example.com/v1', 'Backup')],
    ['custom-resources/nodes.longhorn.io/shop.yaml', redacted('longhorn.io/v1beta2', 'Node')],
    ['custom-resources/services.serving.knative.dev/shop.yaml', redacted('serving.knative.dev/v1', 'Service')],
    ['namespaces/jobs/monitoring.coreos.com/probes/a.yaml', redacted('monitoring.coreos.com/v1', 'Probe')],
    ['resources/ns/jobs/Events.json', withoutKind({ involvedObject: { kind: 'Pod' } })],
    ['resources/cluster/ComponentStatuses.json', withoutKind({ conditions: [] })],
    ['resources/ns/shop/PodTemplates.json', withoutKind({ template: {} })],
    ['custom-resource-definitions.json', withoutKind({ spec: { names: { kind: 'Queue' } } })],
    ['hosts/a/configz.json', '{"kubeletconfig":{"cacheUnauthorizedTTL":"30s"}}'],
    ['secrets-errors/shop/db-secret.json', JSON.stringify(['secrets "db-secret" not found'], null, 2)],
    ['discovery/apps/v1/serverresources.json', '{"kind":"APIResourceList","apiVersion":"v1","resources":[]}'],
  ])('is whole without %s', async (name, content) => {
    const { entries, provenance } = await readFolder({ [name]: content })
    expect([entries, provenance.unreadFiles]).toEqual([decoded(nodes), undefined])
  })

  test.each([
    ['resources/misc/a.json', ''],
    ['resources/misc/a.json', withoutKind({ spec: { containers: [] } })],
    ['resources/backup.json', withoutKind({ spec: { containers: [] } })],
    ['resources/pods/namespaces/logs/web.json', ''],
    ['resources/pods/namespaces/shop/backup-1.json', ''],
    ['namespaces/metrics/pods/web/web.yaml', ''],
    ['prod.example.com/all.json', ''],
    ['backup/all.json', ''],
    ['metrics-server/all.json', ''],
    ['resources/misc/a.json', '[\n {\n  "apiVersion": "v1",\n  "kind": "Event",\n  "metadata": {\n'],
    ['resources/misc/a.json', '[{"apiVersion":"v1","kind":"Event","note":***},{"apiVersion":"v1","kind":"Pod"}]'],
  ])('remembers %s, which may have held what scheduling needs', async (name, content) => {
    const { provenance } = await readFolder({ [name]: content })
    expect(provenance.unreadFiles).toEqual([expect.stringContaining(name)])
  })

  test('needs no report of another collector, but doubts one among its resources', async () => {
    const failed = '{"isConnected":false,"error":"connection refused"}'
    const { provenance } = await readFolder({
      'bundle/version.yaml': 'apiVersion: troubleshoot.sh/v1beta2\nkind: SupportBundle\n',
      'bundle/redis/cache.json': failed,
      'bundle/ping/ping.json': withoutKind({ spec: { containers: [] } }),
      'bundle/cluster-resources/more.json': failed,
    })
    expect(provenance.unreadFiles).toEqual([expect.stringContaining('more.json')])
  })

  test("needs no report of Sonobuoy's plugins, but doubts one among its resources", async () => {
    const failed = '{"error":"timeout waiting for plugin"}'
    const { provenance } = await readFolder({
      'meta/query-time.json': '[]',
      'plugins/e2e/errors/global/error.json': failed,
      'resources/ns/shop/more.json': failed,
    })
    expect(provenance.unreadFiles).toEqual([expect.stringContaining('more.json')])
  })

  const QUEUES = 'custom-resources/queues.scheduling.volcano.sh/all'
  const queue = { apiVersion: 'scheduling.volcano.sh/v1beta1', kind: 'Queue', metadata: { name: 'a' } }

  test.each([
    [`${QUEUES}.yaml`, redacted(queue.apiVersion, queue.kind)],
    [`${QUEUES}.yaml`, ''],
    ['resources/misc/a.yaml', redacted('example.com/v1', 'Backup') + redacted('v1', 'Pod')],
    ['resources/misc/a.yaml', `note: exported by hand\n---\n${dump(nodes[0])}`],
    [
      'resources/pod-disruption-budgets-errors.json',
      '{\n"shop": "the server could not find the requested resource"\n}',
    ],
    ['prod-backup.yaml', ''],
    ['ingress-nginx.yaml', ''],
    ['resources/misc/a.yaml', 'apiVersion: v1\nkind: Event\nnote: ***\n---\n{apiVersion: v1, kind: Pod}\n'],
    ['resources/statefulsets/shop.json', '{"message":"rate exceeded","code":429}'],
    ['resources/statefulsets/shop.yaml', 'code: 429\nmessage: too many requests\n'],
    ['resources/pods-errors.json', JSON.stringify(['pods "a" not found', 'pods is forbidden'], null, 2)],
  ])('is refused for a broken %s', async (name, content) => {
    await expect(readFolder({ [name]: content })).rejects.toThrow(name)
  })

  test('is refused for a file that has nodes far behind its events, and is cut short', async () => {
    const events = JSON.stringify(
      { kind: 'EventList', apiVersion: 'v1', items: [{ note: 'x'.repeat(2 ** 17) }] },
      null,
      2,
    )
    await expect(readFolder({ 'all.json': `${events}\n${GOOD}${GOOD.slice(0, 40)}` })).rejects.toThrow(/cut short/)
  })

  test('does not need the YAML copy of custom resources that it has as JSON', async () => {
    const { entries } = await readFolder({
      [`${QUEUES}.json`]: JSON.stringify([queue]),
      [`${QUEUES}.yaml`]: redacted(queue.apiVersion, queue.kind),
    })
    expect(entries).toEqual(decoded([queue, ...nodes]))
  })
})

describe('the output of cluster-info dump', () => {
  const log = (lines) =>
    `==== START logs for container a of pod shop/a ====\n${'{"kind": [ "\n'.repeat(lines)}no line break==== END logs for container a of pod shop/a ====\n`

  test.each([0, 200_000])('is read around a log of %i lines', async (lines) => {
    expect(await read(nodes.map((node) => print(jsonList, [node]) + log(lines)).join(''))).toEqual(decoded(nodes))
  })

  test('is refused if it ends in a log', async () => {
    await expect(read(GOOD + log(9).slice(0, 80))).rejects.toThrow(/cut short/)
  })
})

describe('two dumps', () => {
  const landmark = (kind, metadata) => (uid) => ({ apiVersion: 'v1', kind, metadata: { ...metadata, uid } })
  const proxy = (uid) => ({
    ...landmark('Pod', {
      name: `proxy-${uid}`,
      namespace: 'kube-system',
      ownerReferences: [{ kind: 'DaemonSet', name: 'proxy', uid, controller: true }],
    })(uid),
    spec: {},
  })
  const readBoth = (...objects) =>
    readCluster(
      objects.map((each) => scratchFile(dump(each))),
      new Notes(),
    )

  test.each([
    ['a Namespace', landmark('Namespace', { name: 'kube-system' })],
    [
      'a Deployment',
      (uid) => ({ ...landmark('Deployment', { name: 'web' })(uid), apiVersion: 'apps/v1', spec: { template: {} } }),
    ],
    ['a Node', landmark('Node', { name: 'a' })],
    ["the API server's Service", landmark('Service', { name: 'kubernetes', namespace: 'default' })],
    ["a system pod's owner", proxy],
  ])('are of two clusters if %s has two uids', async (_, withUid) => {
    await expect(readBoth(withUid('1'), withUid('2'))).rejects.toThrow(/dumps of two clusters/)
    expect((await readBoth(withUid('1'), withUid('1'))).entries).toHaveLength(2)
  })
})

test('a typed list with no items shows that its kind was asked for', async () => {
  const budgets = JSON.stringify({ apiVersion: 'policy/v1', kind: 'PodDisruptionBudgetList', items: [] })
  const { provenance } = await readFolder({ 'budgets.json': budgets })
  expect(provenance.kinds).toEqual({ Node: 'listed', PodDisruptionBudget: 'listed' })
})

test('keeps a label named __proto__', async () => {
  const [{ object }] = await read('apiVersion: v1\nkind: Node\nmetadata:\n  name: a\n  labels: {__proto__: x}\n')
  expect(Object.entries(object.metadata.labels)).toEqual([['__proto__', 'x']])
})

describe('a big dump', () => {
  const event = { apiVersion: 'v1', kind: 'Event', metadata: { name: 'e' }, message: 'x'.repeat(LARGEST_OBJECT / 8) }
  const objects = [...Array(9).fill(event), ...clusterObjects({ nodes: 10, pods: 700 })]
  const faulty = { ...nodes[0], status: { allocatable: { cpu: 'plenty' } } }

  test.each([
    ['JSON', jsonList],
    ['YAML', yamlList],
  ])('in %s is decoded in order, and a wrong field has its line', async (_, list) => {
    const counts = []
    const onProgress = (now) => counts.push(now.objects)
    const { entries } = await readCluster([scratchFile(print(list, objects))], new Notes(), { onProgress })
    const withParts = (entry) => ({ ...entry, document: entry.document?.(), managedFields: entry.managedFields?.() })
    expect(entries.map(withParts)).toEqual(decoded(objects).map(withParts))
    expect(new Set(counts).size).toBeGreaterThan(1)
    expect(counts.at(-1)).toBe(entries.length)

    const text = print(list, [...objects, faulty])
    await expect(read(text)).rejects.toMatchObject({ line: lineWith(text, 'plenty'), field: 'status.allocatable.cpu' })
    await expect(read(text.slice(0, text.lastIndexOf('status')))).rejects.toThrow(/cut short/)
  })

  test('in YAML is read by worker threads from a bundle, to the same result', async () => {
    const text = print(yamlList, [...objects, faulty])
    const folder = scratchFolder({
      'package.json': '{"type": "module"}',
      'sound.yaml': print(yamlList, objects),
      'faulty.yaml': text,
      'main.js': `
        import { readCluster } from ${JSON.stringify(join(import.meta.dirname, '../../test/fixtures/engine.ts'))}
        let answers = 0
        process.on('worker', (worker) => worker.on('message', (json) => json && answers++))
        const { entries } = await readCluster(['sound.yaml'])
        const { line } = await readCluster(['faulty.yaml']).catch((error) => error)
        console.log(JSON.stringify({ entries: entries.map(({ definition, ...entry }) => entry), line, answers }))`,
    })
    await build({
      entryPoints: { main: join(folder, 'main.js'), 'yaml-worker': join(import.meta.dirname, 'yaml-worker.ts') },
      outdir: join(folder, 'out'),
      bundle: true,
      splitting: true,
      format: 'esm',
      platform: 'node',
      alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
      banner: { js: "import { createRequire as from } from 'node:module'; const require = from(import.meta.url);" },
    })
    const output = JSON.parse(execFileSync(process.execPath, ['out/main.js'], { cwd: folder, maxBuffer: 1e8 }))
    expect(output.entries).toEqual(asData(decoded(objects)).map(({ definition: _, ...entry }) => entry))
    expect(output.line).toBe(lineWith(text, 'plenty'))
    expect(output.answers).toBeGreaterThan(10)
  })
})
