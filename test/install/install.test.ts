import { spawn } from 'node:child_process'
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { load } from 'js-yaml'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { finish } from '../bundled-cli.js'
import { repository } from '../fixtures/repository.js'
import { asList, cluster, refused, small } from '../fixtures/shop.js'
import { scratchFolder } from '../scratch.js'

/** What is tested is the last commit, as a user would get it. */
const folder = mkdtempSync(join(tmpdir(), 'stowage-install-'))
const clone = join(folder, 'stowage')
const gitUrl = `git+${pathToFileURL(clone)}`
let tarball: { filename: string; files: { path: string }[] }

/** Without what `npm run` adds, which would lend this checkout's tools to the builds under test. */
const PATH = process.env.PATH.split(':')
  .filter((entry) => !entry.includes('node_modules'))
  .join(':')
const ownVariables = Object.entries(process.env).filter(([name]) => !/^npm_(?!config_)|^npm_config_.*prefix/.test(name))

function attempt(cwd: string, [program, ...args]: string[], env = {}) {
  return finish(spawn(program, args, { cwd, env: { ...Object.fromEntries(ownVariables), PATH, ...env } }))
}

async function run(cwd: string, command: string[], env = {}): Promise<string> {
  const { code, stdout, stderr } = await attempt(cwd, command, env)
  expect(code, `${command.join(' ')}\n${stdout}${stderr}`).toBe(0)
  return stdout
}

function project(): string {
  return scratchFolder({
    'package.json': '{}',
    'cluster.json': asList(cluster),
    'small.json': JSON.stringify(small),
    'consumer.mts': readFileSync('test/install/consumer.mts'),
  })
}

async function expectPlan(cwd: string, program: string): Promise<void> {
  const printed = await run(cwd, [program, 'plan', '-c', 'cluster.json', '-f', 'small.json', '-o', 'json'])
  expect(JSON.parse(printed).workloads).toMatchObject([{ name: 'cache', placed: 2, verdict: 'ok' }])
}

beforeAll(async () => {
  await run('.', ['git', 'clone', '--quiet', '.', clone])
  await run(clone, ['npm', 'ci', '--ignore-scripts'])
  await run(clone, ['npm', 'pack'])
  ;[tarball] = JSON.parse(await run(clone, ['npm', 'pack', '--dry-run', '--ignore-scripts', '--json']))
})
afterAll(() => rmSync(folder, { recursive: true, force: true }))

test('the tarball holds the product, and no source or test', () => {
  const paths = tarball.files.map(({ path }) => path)
  expect(paths).toEqual(expect.arrayContaining(['LICENSE', 'deploy/cluster-role.yaml', 'schemas/scenario.json']))
  expect(paths.filter((path) => /^(src|test)\/|\.test\./.test(path))).toEqual([])
})

test.each([
  ['the tarball', () => join(clone, tarball.filename)],
  ['a git URL', () => gitUrl],
])('installed from %s, the command line and the library work', async (_, source) => {
  const cwd = project()
  await run(cwd, ['npm', 'install', source()])
  await expectPlan(cwd, 'node_modules/.bin/stowage')
  await expectPlan(cwd, 'node_modules/.bin/kubectl-stowage')

  await run(cwd, [
    resolve('node_modules/.bin/tsc'),
    '--strict',
    '--module',
    'nodenext',
    '--outDir',
    'out',
    'consumer.mts',
  ])
  const printed = await run(cwd, ['node', 'out/consumer.mjs'])
  expect(JSON.parse(printed)).toEqual({ verdicts: ['ok'], refusal: 'chnages', tolerated: true, schema: 'object' })
})

test('a global install from a git URL asks for --install-links, and works with it', async () => {
  const cwd = project()
  const install = ['npm', 'install', '--global', '--prefix', join(cwd, 'global'), gitUrl]
  expect(await attempt(cwd, install)).toMatchObject({ code: 1, stderr: expect.stringContaining('add --install-links') })
  await run(cwd, [...install, '--install-links'])
  await expectPlan(cwd, 'global/bin/stowage')
})

test('the action builds itself in a fresh copy', async () => {
  const cwd = project()
  await run(cwd, ['git', 'clone', '--quiet', clone, 'action'])
  expect(existsSync(join(cwd, 'action/dist'))).toBe(false)
  const [build] = load(readFileSync(join(cwd, 'action/action.yml'), 'utf8')).runs.steps
  await run(join(cwd, 'action'), ['bash', '-eo', 'pipefail', '-c', build.run])
  await expectPlan(cwd, 'action/dist/cli/stowage.js')
})

test('pre-commit installs the hook, which passes over charts and patches, and stops a bad manifest', async () => {
  const rev = (await run(clone, ['git', 'rev-parse', 'HEAD'])).trim()
  const cwd = scratchFolder({
    '.pre-commit-config.yaml': JSON.stringify({ repos: [{ repo: clone, rev, hooks: [{ id: 'stowage-check' }] }] }),
    'deploy/app.json': JSON.stringify(small),
    ...repository(),
  })
  await run(cwd, ['sh', '-c', 'git init --quiet && git add .'])
  const check = [['pre-commit', 'run', '--all-files'], { PRE_COMMIT_HOME: join(folder, 'pre-commit') }] as const
  expect(await run(cwd, ...check)).toMatch(/Passed.*Left out 3 files/s)
  writeFileSync(join(cwd, 'deploy/app.json'), JSON.stringify(refused))
  expect(await attempt(cwd, ...check)).toMatchObject({ code: 1, stdout: expect.stringContaining('deploy/app.json:1') })
})
