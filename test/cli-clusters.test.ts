import { chmodSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs'
import { Ajv } from 'ajv'
import { dump, load } from 'js-yaml'
import { beforeAll, describe, expect, test } from 'vitest'
import { bundledCli } from './bundled-cli.js'
import { asList, cluster, large, node, small } from './fixtures/shop.js'

const cli = bundledCli()
const fits = (name: string, value: unknown) =>
  new Ajv({ allowUnionTypes: true }).validate(JSON.parse(readFileSync(`schemas/${name}.json`, 'utf8')), value)

const CLUSTERS = [
  { name: 'eu', cluster: '../roomy.json', filename: '../large.yaml' },
  { name: 'us', cluster: '../cluster.json', filename: '../large.yaml' },
  { name: 'asia', cluster: 'absent.json', filename: '../large.yaml' },
  { name: 'lab', context: 'lab', filename: '../small.yaml' },
]
const PLAN = 'plan --clusters deploy/clusters.yaml'

beforeAll(() => {
  mkdirSync(cli.path('deploy'))
  cli.write('roomy.json', asList([...cluster, node('c-1', 'c')]))
  cli.write('deploy/clusters.yaml', dump({ version: 1, clusters: CLUSTERS }))
})

test('each cluster gets the result that it would get alone, whichever others cannot be read', async () => {
  const { code, stdout, stderr } = await cli.run(`${PLAN} --startup 3 -o json`)
  const alone = (dump: string) => cli.json(`plan -c ${dump} -f large.yaml --startup 3`)
  const message = 'deploy/absent.json: no such file or folder'
  expect(code).toBe(2)
  expect(JSON.parse(stdout)).toEqual({
    ok: false,
    exitCode: 2,
    clusters: [
      { name: 'eu', exitCode: 0, result: await alone('roomy.json') },
      { name: 'us', exitCode: 1, result: await alone('cluster.json') },
      { name: 'asia', exitCode: 2, error: { message, file: 'deploy/absent.json' } },
      { name: 'lab', exitCode: 2, error: { message: expect.stringContaining('kubeconfig') } },
    ],
    notes: [],
  })
  expect(stderr).toContain(`stowage: asia: ${message}\nstowage: lab: `)
  expect(fits('clusters-result', JSON.parse(stdout))).toBe(true)
  expect(load((await cli.run(`${PLAN} --startup 3 -o yaml`)).stdout)).toEqual(JSON.parse(stdout))
})

test('the schema of the file takes a good one and not a bad one', () => {
  expect(fits('clusters', { version: 1, clusters: CLUSTERS })).toBe(true)
  expect(fits('clusters', { version: 1, clusters: [{ name: 'eu', kubeconfig: 'mine' }] })).toBe(false)
})

test.each([
  ['--only eu', 0, /^eu passes\./],
  ['--only eu --only us', 1, /^us has a finding\. 1 of 2/],
  ['--only eu --only us --allow pending', 0, /^All 2 clusters pass, but see the result of us\./],
  ['--only us -o markdown', 1, /^### ❌ us has a finding\.\n\n\| CLUSTER /],
  ['--only us -o html', 1, /^<!doctype html>.*search/is],
])('%s exits %i', async (args, code, output) => {
  const ran = await cli.run(`${PLAN} ${args}`)
  expect(ran).toMatchObject({ code, stdout: expect.stringMatching(output), stderr: '' })
  expect(ran.stdout).not.toContain('hunter2')
})

test('a file on stdin has its paths from the working folder, and two entries for one cluster get a note', async () => {
  const clusters = ['a', 'b'].map((name) => ({ name, cluster: 'cluster.json', filename: 'small.yaml' }))
  expect(await cli.json('plan --clusters -', { input: dump({ version: 1, clusters }) })).toMatchObject({
    ok: true,
    notes: [{ code: 'same-cluster', message: expect.stringMatching(/^a, b name the same cluster/) }],
  })
})

test('a context is looked up in the kubeconfig of the command line, and never replaced by the current one', async () => {
  cli.write('kubeconfig', dump({ 'current-context': 'other', contexts: [{ name: 'other', context: {} }] }))
  const { code, stdout, stderr } = await cli.run(`${PLAN} --only lab --only eu --kubeconfig kubeconfig`)
  expect({ code, stdout }).toEqual({ code: 2, stdout: expect.stringMatching(/^eu +ok /m) })
  expect(stderr).toMatch(/^stowage: lab: .*context.*"lab"/)
})

test.each([
  [`${PLAN} -c cluster.json`, /cannot be used with/],
  [`${PLAN} --context prod`, /cannot be used with/],
  [`${PLAN} -f -`, /stdin \(-\) can be read only once/],
  [`${PLAN} --only asai`, /there is no cluster "asai"; did you mean "asia"\?/],
  [`${PLAN} -o html`, /-o html draws one cluster: choose it with --only NAME/],
  ['plan --clusters absent.yaml', /absent.yaml: no such file/],
  ['plan --clusters small.yaml', /small.yaml:1: version: expected 1/],
  ['plan -c cluster.json -f small.yaml --only eu', /needs --clusters/],
])('"%s" plans nothing', async (args, message) => {
  expect(await cli.run(args)).toMatchObject({ code: 2, stdout: '', stderr: expect.stringMatching(message) })
})

describe('a Kustomize directory', () => {
  /** Stands for a renderer that takes `verb` and one absolute path. It prints the render that lies there, or fails. */
  const renderer = (verb: string) => `#!/bin/sh
    case "$# $1 $2" in "2 ${verb} /"*) /bin/cat "$2/render" && exit ;; esac
    echo 'error: invalid literal source hunter2' >&2
    exit 1`
  const having = (program: string) => ({ env: { PATH: `${cli.path('bin')}:${cli.path(`with-${program}`)}` } })

  beforeAll(() => {
    for (const [program, verb] of Object.entries({ kubectl: 'kustomize', kustomize: 'build', neither: '' })) {
      mkdirSync(cli.path(`with-${program}`))
      symlinkSync(process.execPath, cli.path(`with-${program}/node`))
      cli.write(`with-${program}/${program}`, renderer(verb))
      chmodSync(cli.path(`with-${program}/${program}`), 0o755)
    }
    const web = cluster.find(({ kind }) => kind === 'Deployment')
    for (const [name, objects] of Object.entries({ new: [small, large], old: [web], empty: [], broken: undefined })) {
      mkdirSync(cli.path(`deploy/${name}`))
      cli.write(`deploy/${name}/kustomization.yaml`, 'resources: []')
      if (objects) cli.write(`deploy/${name}/render`, objects.map((each) => dump(each)).join('---\n'))
    }
  })

  test.each(['kubectl', 'kustomize'])('is rendered by %s, and so is the previous one', async (program) => {
    const clusters = [{ name: 'eu', cluster: '../cluster.json', kustomize: 'new', previous: 'old' }]
    cli.write('deploy/overlays.yaml', dump({ version: 1, clusters }))
    const { result } = (await cli.json('plan --clusters deploy/overlays.yaml', having(program))).clusters[0]
    expect(result.workloads).toMatchObject([
      { name: 'cache', change: 'new', template: 'deploy/new' },
      { name: 'search', change: 'new', template: 'deploy/new' },
      { name: 'web', change: 'deleted' },
    ])
  })

  test('is named as the place to fix', async () => {
    const { code, stdout } = await cli.run('plan -c cluster.json -k deploy/new -o wide', having('kubectl'))
    expect({ code, stdout }).toEqual({
      code: 1,
      stdout: expect.stringContaining('Deployment shop/search, in deploy/new\n'),
    })
  })

  test.each([
    ['deploy/broken', 'kubectl', 'it does not render; to see why, run: kubectl kustomize deploy/broken'],
    ['deploy/empty', 'kubectl', 'it renders no objects'],
    ['deploy/absent', 'kubectl', 'no such file or folder'],
    ['deploy', 'kubectl', 'the folder has no kustomization.yaml'],
    ['deploy/new', 'neither', 'rendering it needs kubectl or kustomize, and neither is on the PATH'],
  ])('%s with %s is refused: %s', async (folder, program, problem) => {
    expect(await cli.run(`plan -c cluster.json -f small.yaml -k ${folder}`, having(program))).toMatchObject({
      code: 2,
      stdout: '',
      stderr: `stowage: ${folder}: ${problem}\n`,
    })
  })
})
