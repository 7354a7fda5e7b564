// Runs the Helm and Kustomize commands of docs/ci.md as they stand there, with the real programs.
import { readFileSync } from 'node:fs'
import { gzipSync } from 'node:zlib'
import { expect, test, vi } from 'vitest'
import { bundledCli } from '../bundled-cli.js'
import { repository } from '../fixtures/repository.js'
import { asList, node } from '../fixtures/shop.js'
import { scratchFolder } from '../scratch.js'

const cli = bundledCli()

vi.setConfig({ testTimeout: 60_000 })

const page = readFileSync('docs/ci.md', 'utf8')
const section = /^## Helm and Kustomize$.*?(?=^## )/ms.exec(page)[0]
/** Each script ends with one call of stowage, and has the lines that prepare it. */
const scripts = [...section.matchAll(/^```sh\n(.*?)^```/gms)].flatMap(([, block]) =>
  block.split(/(?<=\| stowage .*\n)/),
)
const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop' } }
const COMMIT = `git init --quiet && git add . && git -c user.name=ci -c user.email=ci@example.com commit --quiet -m base
git update-ref refs/remotes/origin/main HEAD`

function runIn(files: Record<string, string>, script: string) {
  const cluster = gzipSync(asList([namespace, node('a-1', 'a'), node('b-1', 'b')]))
  const folder = scratchFolder({ ...files, 'prod.json.gz': cluster })
  return cli.exec('bash', ['-eo', 'pipefail', '-c', `cd "$0"\n${COMMIT}\n${script}`, folder])
}

test('every line of the section that renders is run', () => {
  const rendering = section.match(/^(helm|kustomize) .*/gm)
  expect(rendering).not.toBeNull()
  expect(scripts.join('').match(/^(helm|kustomize) .*/gm)).toEqual(rendering)
})

test.each(scripts)('passes what fits, and fails what does not: %s', async (script) => {
  const fitting = await runIn(repository(2), script)
  expect(fitting.code, fitting.stdout + fitting.stderr).toBe(0)
  const tooMany = await runIn(repository(100), script)
  expect(tooMany, tooMany.stderr).toMatchObject({ code: 1, stdout: expect.stringContaining('shop/cache') })
})

test.each([
  ['a good chart', 2, 0],
  ['one that the API server would refuse', -1, 1],
])('the hook for charts judges %s', async (_, replicas, code) => {
  const [, entry] = /^ +entry: (.*helm template.*)/m.exec(page)
  expect(await runIn(repository(replicas), entry)).toMatchObject({ code, stderr: '' })
})

test("the action's step renders a file that can be planned", async () => {
  const [, step] = /^ +- run: (helm template.*)/m.exec(page)
  const planned = await runIn(repository(), `${step}\nstowage plan -c prod.json.gz -n shop -f rendered.yaml`)
  expect(planned).toMatchObject({ code: 0, stdout: expect.stringContaining('shop/cache') })
})
