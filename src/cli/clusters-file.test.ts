import { Command } from 'commander'
import { expect, test } from 'vitest'
import { scratchFile } from '../../test/scratch.js'
import { valueIn } from '../input/read.js'
import { readClusters } from './clusters.js'
import { parseClusters } from './clusters-file.js'
import { addPlanFlags } from './plan-flags.js'

const flagsOf = (args: string) =>
  addPlanFlags(new Command())
    .parse(args.match(/\S+/g) ?? [], { from: 'user' })
    .opts()
const parse = (text: string, args = '') =>
  parseClusters(valueIn(Buffer.from(text), 'deploy/clusters.yaml'), flagsOf(args))
const withEntry = (...fields: string[]) => `version: 1\nclusters:\n  - ${['name: eu', ...fields].join('\n    ')}\n`

// Users store these files, so no row may ever be changed or removed.
test.each([
  ['filename: [a.yaml, ../b, /c]', '-f deploy/a.yaml -f b -f /c'],
  ['kustomize: eu, previous: ../base/eu', '-k deploy/eu --previous base/eu'],
  ['hpa: max, scale: [deploy/web=3, sts/shop/db=2]', '--hpa max --scale deploy/web=3 --scale sts/shop/db=2'],
  ['hpa: min, namespace: shop, createNamespace: true', '--hpa min -n shop --create-namespace'],
  [
    'hpa: min, allow: [chance, short], failOn: "budget,outage"',
    '--hpa min --allow chance,short --fail-on budget,outage',
  ],
  ['hpa: min, schedulerConfig: s, nodePools: p', '--hpa min --scheduler-config deploy/s --node-pools deploy/p'],
  ['hpa: min, admission: ExtendedResourceToleration', '--hpa min --admission ExtendedResourceToleration'],
  ['hpa: min, serverSide: true, fieldManager: argo', '--hpa min --server-side --field-manager argo'],
  ['hpa: min, forceConflicts: true, fixes: false', '--hpa min --force-conflicts --no-fixes'],
  ['hpa: min, startup: 30, deleteDeadNodes: 5m', '--hpa min --startup 30 --delete-dead-nodes 5m'],
  [
    'hpa: min, now: 2026-01-31T12:00:00Z, seed: 0, trials: 3',
    '--hpa min --now 2026-01-31T12:00:00Z --seed 0 --trials 3',
  ],
  ['hpa: min, listSecrets: true, requestTimeout: 2m', '--hpa min --list-secrets --request-timeout 2m'],
])('at version 1, {%s} means %s', (fields, args) => {
  expect(parse(`{version: 1, clusters: [{name: eu, context: prod, ${fields}}]}`)).toEqual([
    { name: 'eu', flags: flagsOf(`--context prod ${args}`) },
  ])
})

test('an entry replaces a single value of the command line, adds to a list, and leaves the next entry alone', () => {
  const text = `
    version: 1
    clusters:
      - {name: eu, cluster: eu, filename: eu.yaml, namespace: shop, failOn: budget, serverSide: false}
      - {name: us, cluster: us}`
  expect(parse(text, '-f all.yaml -n web --fail-on outage --server-side').map(({ flags }) => flags)).toMatchObject([
    { filename: ['all.yaml', 'deploy/eu.yaml'], namespace: 'shop', failOn: ['outage', 'budget'], serverSide: false },
    { filename: ['all.yaml'], namespace: 'web', failOn: ['outage'], serverSide: true, cluster: ['deploy/us'] },
  ])
})

test.each([
  ['clusters: []', '1: version: expected 1, the only version that this release of stowage reads, found nothing'],
  ['version: 2\nclusters: [{later: 1}]', '1: version: expected 1, the only version'],
  ['version: 1\nclusters: []', '2: clusters: expected at least one cluster'],
  ['version: 1', '1: clusters: expected a list, found nothing'],
  ['version: 1\nclusters: [eu]', '2: clusters[0]: expected a map'],
  ['version: 1\nclusters: [{cluster: a}]', '2: clusters[0].name: expected a name such as prod-eu'],
  ['version: 1\nclusters: [{name: "a b"}]', '2: clusters[0].name: expected a name such as prod-eu'],
  [`${withEntry('cluster: a', 'filename: b')}  - name: eu`, '6: clusters[1].name: there are two clusters named eu'],
  [withEntry('filename: b'), '3: clusters[0]: expected cluster (a dump or snapshot) or context'],
  [withEntry('filename: b', 'context:'), '3: clusters[0]: expected cluster (a dump or snapshot) or context'],
  [withEntry('filename: b', 'context: ""'), '5: clusters[0].context: expected '],
  [withEntry('filename: b', 'cluster: []'), '5: clusters[0].cluster: expected at least one value'],
  [withEntry('cluster: a', 'context: b'), '5: clusters[0].context: expected cluster or context, found both'],
  [withEntry('context: [a, b]'), '4: clusters[0].context: expected one value, found a list'],
  [withEntry('cluster: a'), '3: clusters[0]: expected filename or kustomize'],
  [withEntry('filename: "-"'), '4: clusters[0].filename: expected a path, found stdin (-)'],
  [withEntry('cluster: ../-'), '4: clusters[0].cluster: expected a path, found stdin (-)'],
  [withEntry('fail-on: outage'), '4: clusters[0].fail-on: unknown field; did you mean "failOn"?'],
  [withEntry('output: json'), '4: clusters[0].output: unknown field; the fields are name, filename, kustomize'],
  [withEntry('kubeconfig: mine'), '4: clusters[0].kubeconfig: a kubeconfig can run commands'],
  [withEntry('snapshotKey: key'), '4: clusters[0].snapshotKey: this file names no credentials'],
  [withEntry('allow: chanse'), '4: clusters[0].allow: there is no code "chanse"; did you mean "chance"?'],
  [withEntry('startup: soon'), '4: clusters[0].startup: expected seconds or a duration such as 5m'],
  [withEntry('namespace: 1.30'), '4: clusters[0].namespace: expected a whole number or some text (put a number with'],
  [withEntry('hpa: most'), '4: clusters[0].hpa: expected one of min, current, max'],
  [withEntry('serverSide: "no"'), '4: clusters[0].serverSide: expected true or false'],
])('%j is refused at line %s', (text, message) => {
  expect(() => parse(text)).toThrow(`deploy/clusters.yaml:${message}`)
})

test('an entry that lacks its dash does not replace the one before', async () => {
  const file = scratchFile(withEntry('cluster: a', 'filename: b', 'name: us', 'cluster: c'))
  await expect(readClusters(file, flagsOf(''))).rejects.toThrow(`${file}:6: this field comes twice`)
})

test('entries share fields through an anchor', async () => {
  const text = 'version: 1\nclusters:\n- &eu {name: eu, context: eu, hpa: max}\n- {<<: *eu, name: us, context: us}'
  const [, us] = await readClusters(scratchFile(text), flagsOf(''))
  expect(us).toEqual({ name: 'us', flags: flagsOf('--context us --hpa max') })
})
