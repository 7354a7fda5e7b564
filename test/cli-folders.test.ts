// What `check` and `plan` make of a folder that holds more than manifests.
import { dump } from 'js-yaml'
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
    ['among the templates', { 'chart/templates/bad.yaml': dump(refused) }, 1],
    ['beside the templates', { 'chart/deploy/bad.yaml': `# {{ a }}\n${dump(refused)}` }, 1],
    ['beside a patch', { 'overlays/prod/bad.yaml': dump(refused) }, 1],
    ['that is a patch too', { 'a/bad.yaml': dump(refused), 'a/kustomization.yaml': patchOf('bad.yaml') }, 1],
  ])('fails the check for a plain manifest %s', async (_, files, code) => {
    const result = await check({ ...repository(), ...files })
    expect(result.code).toBe(code)
    expect(result.stdout + result.stderr).toContain('bad.yaml')
  })

  const only = (start) => Object.fromEntries(Object.entries(repository()).filter(([name]) => name.startsWith(start)))

  test('a chart alone is nothing to check', async () => {
    expect(await check(only('chart/'))).toMatchObject({ code: 2, stderr: expect.stringContaining('must render first') })
  })

  test.each(['chart/', 'common/', 'overlays/'])('%s cannot be planned unrendered', async (start) => {
    expect(await plan(only(start))).toMatchObject({ code: 2, stderr: expect.stringContaining('render it first') })
  })
})
