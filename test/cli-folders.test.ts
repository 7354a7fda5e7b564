// What `check` and `plan` make of a folder that holds more than manifests.
import { readFileSync } from 'node:fs'
import { dump, load } from 'js-yaml'
import { describe, expect, test, vi } from 'vitest'
import { bundledCli } from './bundled-cli.js'
import { repository } from './fixtures/repository.js'
import { refused, small } from './fixtures/shop.js'
import { scratchFolder } from './scratch.js'

const cli = bundledCli()

vi.setConfig({ testTimeout: 60_000 })

const check = (files) => cli.exec('bash', ['-c', 'cd "$0" && stowage check -f .', scratchFolder(files)])
const plan = (files) => cli.run(`plan -c cluster.json -f ${scratchFolder(files)}`)

describe('documents that nobody applies', () => {
  const files = Object.fromEntries(
    [
      { apiVersion: 'v1', kind: 'APIGroupList', groups: [] },
      { apiVersion: 'v1', kind: 'APIResourceList', resources: [] },
      { apiVersion: 'v1', kind: 'APIVersions', versions: ['v1'] },
      { apiVersion: 'v1', kind: 'Status', metadata: {}, status: 'Success' },
      { apiVersion: 'v1', kind: 'Config', clusters: [] },
      { apiVersion: 'apidiscovery.k8s.io/v2', kind: 'APIGroupDiscoveryList', items: [{ metadata: {} }] },
      { apiVersion: 'kind.x-k8s.io/v1alpha4', kind: 'Cluster', nodes: [] },
      { apiVersion: 'kubelet.config.k8s.io/v1beta1', kind: 'KubeletConfiguration' },
      { apiVersion: 'troubleshoot.sh/v1beta2', kind: 'SupportBundle', spec: {} },
    ].map((document) => [`${document.kind}.yaml`, dump(document)]),
  )

  test.each([
    ['check', check],
    ['plan', plan],
  ])('are left out of a %s with a note, and alone do not pass', async (_, run) => {
    const beside = await run({ ...files, 'small.yaml': dump(small) })
    expect(beside).toMatchObject({ code: 0, stdout: expect.stringContaining('APIGroupList.yaml') })
    expect(await run(files)).toMatchObject({ code: 2, stderr: expect.stringContaining('there is nothing to') })
  })
})

test('a named object of the kind Config is a manifest, and no kubeconfig', async () => {
  const misspelt = dump({ apiVersion: 'v1', kind: 'Config', metadata: { name: 'settings' }, data: {} })
  const { stdout } = await check({ 'settings.yaml': misspelt, 'small.yaml': dump(small) })
  expect(stdout).toContain('in 2 objects')
})

const only = (start) => Object.fromEntries(Object.entries(repository()).filter(([name]) => name.startsWith(start)))

describe('the pre-commit hook', () => {
  const [{ entry, args, verbose }] = load(readFileSync('.pre-commit-hooks.yaml', 'utf8'))
  const hook = (files) => cli.exec('bash', ['-c', `cd "$0" && ${entry} "$@"`, scratchFolder(files), ...args])
  const workflow = { '.github/workflows/ci.yaml': 'on: push\n' }

  test.each([
    ['a chart', only('chart/'), 'chart/templates/cache.yaml'],
    ["other tools' files", { ...workflow, 'compose.yaml': 'services: {}\n' }, 'compose.yaml'],
    ['a workflow', workflow, ''],
  ])('passes a repository with only %s, and says that it checked nothing', async (_, files, named) => {
    const { code, stdout } = await hook(files)
    expect({ code, verbose }).toEqual({ code: 0, verbose: true })
    expect(stdout).toMatch(/^Nothing was checked/)
    expect(stdout).toContain(named)
  })

  test.each([
    ['refused', dump(refused), 1],
    ['no YAML', `${dump(small)}  : [`, 2],
    ['empty', '', 2],
  ])('fails for a manifest beside a chart that is %s', async (_, content, code) => {
    expect(await hook({ ...only('chart/'), 'bad.yaml': content })).toMatchObject({ code })
  })

  test.each(['true | stowage check -f - --allow-empty', 'stowage check -f missing/ --allow-empty'])(
    'has a flag that does not excuse: %s',
    async (command) => {
      expect(await cli.exec('bash', ['-c', command])).toMatchObject({ code: 2, stdout: '' })
    },
  )
})

describe('a repository with a chart and an overlay', () => {
  test('passes the check, which names what it left out', async () => {
    const { code, stdout } = await check(repository())
    expect(code).toBe(0)
    expect(stdout.replace(/\s+/g, ' ')).toMatch(
      /in 1 object.*Left out 3 files that Helm or Kustomize must render first/,
    )
  })

  const { apiVersion: _version, kind: _kind, ...withoutType } = small
  const patchOf = (field) => dump({ resources: ['bad.yaml'], patches: [{ path: field }] })

  test.each([
    ['that is refused', { 'deploy/bad.yaml': dump(refused) }, 1],
    ['that is no YAML', { 'deploy/bad.yaml': `${dump(small)}  : [` }, 2],
    ['with a template outside a chart', { 'deploy/templates/bad.yaml': `{{- if .a }}\n${dump(small)}` }, 2],
    ['without metadata', { 'deploy/bad.yaml': dump({ apiVersion: 'example.com/v1', kind: 'Widget' }) }, 1],
    ['without apiVersion and kind', { 'deploy/bad.yaml': dump(withoutType) }, 1],
    ['with only a kind and a spec', { 'deploy/bad.yaml': dump({ kind: small.kind, spec: small.spec }) }, 1],
    ['with only a version and a spec', { 'deploy/bad.yaml': dump({ apiVersion: 'apps/v1', spec: small.spec }) }, 1],
    ['among the templates', { 'chart/templates/bad.yaml': dump(refused) }, 1],
    ['beside the templates', { 'chart/deploy/bad.yaml': `# {{ a }}\n${dump(refused)}` }, 1],
    ['beside a patch', { 'overlays/prod/bad.yaml': dump(refused) }, 1],
    ['that is a patch too', { 'a/bad.yaml': dump(refused), 'a/kustomization.yaml': patchOf('bad.yaml') }, 1],
  ])('fails the check for a plain manifest %s', async (_, files, code) => {
    const result = await check({ ...repository(), ...files })
    expect(result.code).toBe(code)
    expect(result.stdout + result.stderr).toContain('bad.yaml')
  })

  test('a chart alone is nothing to check', async () => {
    expect(await check(only('chart/'))).toMatchObject({ code: 2, stderr: expect.stringContaining('must render first') })
  })

  test.each(['chart/', 'common/', 'overlays/'])('%s cannot be planned unrendered', async (start) => {
    expect(await plan(only(start))).toMatchObject({ code: 2, stderr: expect.stringContaining('render it first') })
  })
})
