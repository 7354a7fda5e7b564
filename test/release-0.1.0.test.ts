// What worked with release 0.1.0 works today, unless the changelog gives the upgrade step.

import { spawnSync } from 'node:child_process'
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { gzipSync } from 'node:zlib'
import { dump, load } from 'js-yaml'
import { beforeAll, beforeEach, describe, expect, test, vi } from 'vitest'
import * as library from '../src/index.js'
import { bundledCli } from './bundled-cli.js'
// This program is a test, and registers itself.
import './fixtures/release-0.1.0/docs/library.js'

vi.mock('../src/index.js', { spy: true })

const FOLDER = 'test/fixtures/release-0.1.0'
const read = (name: string) => readFileSync(`${FOLDER}/${name}`, 'utf8')
const linesOf = (name: string) => read(name).match(/^[^#\n].*/gm)
const SNAPSHOT = read('every-kind.snapshot')

const cli = bundledCli()
beforeAll(() => cpSync(FOLDER, cli.folder, { recursive: true }))

describe('the files of release 0.1.0', () => {
  test('a snapshot opens with every object and field that it has, but for digests', async () => {
    // The changelog says that the digests of version 1 are not written again.
    const withoutDigests = (key: string, value) =>
      key === 'stowage.dev/spec-digest' || JSON.stringify(value) === '{}' ? undefined : value
    const byKey = (snapshot: string) =>
      Object.fromEntries(
        JSON.parse(snapshot, withoutDigests).items.map((item) => [
          [item.apiVersion, item.kind, item.metadata.namespace, item.metadata.name].join(' '),
          item,
        ]),
      )
    const { stdout } = await cli.run('snapshot - -c every-kind.snapshot')
    expect(byKey(stdout)).toMatchObject(byKey(SNAPSHOT))
  })

  /** Words for people may change, and so may the fixes that are offered. */
  const WORDING = ['message', 'causes', 'cause', 'detail', 'notes', 'fixes', 'noFix']

  /** The hash in a new pod's name stands for one that Kubernetes would choose. */
  const comparable = (result: object) =>
    JSON.parse(JSON.stringify(result).replace(/-[0-9a-f]{10}-/g, '-HASH-'), (key, value) =>
      WORDING.includes(key) ? undefined : value,
    )

  const answers = linesOf('answers.jsonl').map((line) => JSON.parse(line))

  test.each(answers.map(({ args, code, result }) => [args, code, result]))(
    '`stowage %s` answers as that release did',
    async (args, exitCode, result) => {
      const { code, stdout, stderr } = await cli.run(`${args} -o json`)
      expect({ code, stderr }).toEqual({ code: exitCode, stderr: '' })
      expect(comparable(JSON.parse(stdout))).toMatchObject(comparable(result))
    },
  )
})

describe('the command lines in the docs of release 0.1.0', () => {
  const labels = { app: 'api' }
  const containers = [{ name: 'api', image: 'api:1', resources: { requests: { cpu: '1' } } }]
  const MANIFEST = dump({
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'api' },
    spec: { replicas: 2, selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers } } },
  })
  const TOLERATION = { key: 'nvidia.com/gpu', operator: 'Exists' }
  const { items } = JSON.parse(SNAPSHOT)
  const isAboutDevices = ({ apiVersion }) => apiVersion.startsWith('resource.k8s.io/')

  /** The files that those lines name, and the docs do not show. */
  const FILES = {
    ...Object.fromEntries(
      ['web', 'train', 'chart', 'rendered', 'deploy/api'].map((name) => [`${name}.yaml`, MANIFEST]),
    ),
    'cluster.json': SNAPSHOT,
    'cluster.yaml': SNAPSHOT,
    'devices.json': JSON.stringify({ apiVersion: 'v1', kind: 'List', items: items.filter(isAboutDevices) }),
    'big-node.yaml': dump({ apiVersion: 'v1', kind: 'Node', status: { allocatable: { cpu: 64, memory: '256Gi' } } }),
    'scheduler.yaml': read('docs/scheduler.yaml'),
    'toleration.yaml': dump(TOLERATION),
    'tolerations.yaml': dump([TOLERATION]),
    'attached-cluster.json': JSON.stringify({
      systemComponentsConfig: { tolerations: [{ key: TOLERATION.key, keyOperator: 'KEY_OPERATOR_EXISTS' }] },
    }),
  }

  beforeAll(() => {
    mkdirSync(cli.path('deploy'))
    for (const [name, content] of Object.entries(FILES)) cli.write(name, content)
    const program = (name, line) => writeFileSync(cli.path('bin', name), `#!/bin/sh\n${line}\n`, { mode: 0o755 })
    for (const name of ['helm', 'kustomize']) program(name, 'cat rendered.yaml')
    program('kubectl', 'shift; exec kubectl-stowage "$@"')
  })
  beforeEach(() => cli.write('prod.json.gz', gzipSync(SNAPSHOT)))

  /** A line that would read a live cluster reads the snapshot. */
  function offline(line: string): string {
    if (/ -c |stowage (check|convert|completion)/.test(line)) return line
    return `${line.replace(' --context prod', '')} -c cluster.json`
  }

  test.each(linesOf('docs/commands.txt').map((line) => [line.slice(2), Number(line[0])]))(
    '`%s` exits %i',
    async (line, exitCode) => {
      const { code, stderr } = await cli.exec('sh', ['-c', offline(line)])
      expect(code, stderr).toBe(exitCode)
    },
  )

  test("a fix's patch is where the docs had jq look for it", async () => {
    const { pods } = await cli.json('why deploy/web -n default -c cluster.json')
    expect(pods[0].fixes[0].patches[0].patch).toContainEqual({ op: 'remove', path: '/spec/template/spec/nodeSelector' })
  })

  test('the scenario and the node pools that they show still run', async () => {
    const { events } = await cli.json(
      'simulate -c cluster.json --scenario docs/scenario.yaml --node-pools docs/pools.yaml',
    )
    expect(events.at(-1).at).toBeGreaterThanOrEqual(3 * 3600)
  })

  test.each(linesOf('flags.txt').map((line) => line.split(' ')))('%s has all its flags', async (command, ...flags) => {
    const { stdout } = await cli.run(`${command} --help`)
    const listed = stdout.match(/(?<=^ +(-\w, )?)--?[a-z][a-z-]*/gm)
    expect(flags.filter((flag) => !listed.includes(flag))).toEqual([])
  })

  test('the Action has the inputs of their workflow, and pre-commit finds their hook', () => {
    const { inputs } = load(readFileSync('action.yml', 'utf8'))
    const used = Object.keys(load(read('docs/workflow.yaml')).jobs.plan.steps.at(-1).with)
    expect(Object.keys(inputs)).toEqual(expect.arrayContaining(used))
    const hooks = load(readFileSync('.pre-commit-hooks.yaml', 'utf8'))
    expect(hooks.map(({ id }) => id)).toContain(load(read('docs/pre-commit.yaml')).repos[0].hooks[0].id)
  })
})

describe('the programs in the docs of release 0.1.0', () => {
  test('type-check, and so does an import of all that it exported', () => {
    const { status, stdout } = spawnSync('node_modules/.bin/tsc', ['-p', FOLDER], { encoding: 'utf8' })
    expect({ status, stdout }).toEqual({ status: 0, stdout: '' })
  })

  test('get the answers about tolerations that their comments give', async () => {
    await import('./fixtures/release-0.1.0/docs/tolerations.js')
    expect(library.parseTolerations).toHaveReturnedWith([{ key: 'gpu', operator: 'Exists' }])
    expect(library.tolerates).toHaveReturnedWith(true)
    expect(library.validateToleration).toHaveReturnedWith([{ path: ['effect'], message: expect.any(String) }])
    expect(library.convertTolerations).toHaveReturnedWith({ converted: expect.any(Uint8Array), notes: [] })
    expect(library.deviceEvictionTime).toHaveReturnedWith(undefined)
  })
})
