import { once } from 'node:events'
import { existsSync, readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import { load } from 'js-yaml'
import { expect, onTestFinished, test } from 'vitest'
import { bundledCli } from './bundled-cli.js'
import { scratchFolder } from './scratch.js'

const cli = bundledCli()
const action = load(readFileSync('action.yml', 'utf8'))

/** Runs the action's last step as GitHub's runner does. */
async function runAction(given: Record<string, string>, { api = '', event = { pull_request: { number: 7 } } } = {}) {
  const temp = scratchFolder({ summary: '', output: '', event: JSON.stringify(event) })
  const inputs = { 'github-token': 'the-token', ...given }
  const fill = (text) =>
    text.replace(/\$\{\{ inputs\.(\S+) .*}}/, (_, name) => inputs[name] ?? action.inputs[name].default ?? '')
  const step = action.runs.steps.at(-1)
  const env = {
    ...Object.fromEntries(Object.entries(step.env).map(([name, text]) => [name, fill(text)])),
    GITHUB_ACTION_PATH: cli.folder,
    GITHUB_API_URL: api,
    GITHUB_REPOSITORY: 'shop/deploy',
    GITHUB_EVENT_PATH: `${temp}/event`,
    GITHUB_STEP_SUMMARY: `${temp}/summary`,
    GITHUB_OUTPUT: `${temp}/output`,
    RUNNER_TEMP: temp,
  }
  const ended = await cli.exec('bash', ['--norc', '-eo', 'pipefail', '-c', step.run], { env })
  const read = (name) => readFileSync(`${temp}/${name}`, 'utf8')
  const outputs = Object.fromEntries(
    read('output')
      .match(/.+/g)
      .map((line) => line.split('=')),
  )
  return { ...ended, summary: read('summary'), outputs }
}

/** The comments of pull request 7, behind as much of GitHub's API as the action uses. */
async function startGithub(comments: object[], acceptedToken = 'the-token') {
  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://localhost')
    const route = `${request.method} ${pathname.replace('/repos/shop/deploy/issues/', '')}`
    const [page, size] = ['page', 'per_page'].map((name) => Number(searchParams.get(name)))
    const edited = comments.find(({ id }) => route === `PATCH comments/${id}`)
    if (request.headers.authorization !== `Bearer ${acceptedToken}`) {
      response.statusCode = 403
    } else if (route === 'GET 7/comments') {
      return response.end(JSON.stringify(comments.slice((page - 1) * size, page * size)))
    } else if (route === 'POST 7/comments') {
      comments.push({ id: comments.length, user: { type: 'Bot' }, ...(await json(request)) })
    } else if (edited) {
      Object.assign(edited, await json(request))
    } else {
      response.statusCode = 404
    }
    response.end('{}')
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close())
  return `http://127.0.0.1:${server.address().port}`
}

test('no input is pasted into a script', () => {
  for (const { run } of action.runs.steps) expect(run).not.toContain('${{')
})

test.each([
  ['small.yaml', 0],
  ['small.yaml\n  large.yaml \n', 1],
])('the report of %j is the summary, and the exit code is kept', async (files, code) => {
  const ran = await runAction({ files, cluster: 'cluster.json' })
  const direct = await cli.run(
    `plan -c cluster.json -o markdown ${files
      .match(/\S+/g)
      .map((file) => `-f ${file}`)
      .join(' ')}`,
  )
  expect(direct.stdout).toContain('cache')
  expect(ran).toMatchObject({ code, summary: direct.stdout, outputs: { 'exit-code': String(code) } })
  expect(readFileSync(ran.outputs.report, 'utf8')).toBe(direct.stdout)
})

test.each([
  ['', 3],
  ['assumed-namespace', 0],
])('a doubt is in the summary, and with allow: %j the exit code is %i', async (allow, code) => {
  cli.write('astray.yaml', 'apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec: {containers: [{name: a, image: a}]}')
  const ran = await runAction({ files: 'astray.yaml', cluster: 'cluster.json', namespace: 'shpo', allow })
  expect(ran).toMatchObject({ code, outputs: { 'exit-code': String(code) } })
  expect(ran.summary).toContain('assumed-namespace')
})

test('check also annotates the lines', async () => {
  const { code, stdout } = await runAction({ command: 'check', files: 'refused.yaml', args: '--strict' })
  expect(code).toBe(1)
  expect(stdout).toMatch(/^::stop-commands::(\S+)\n.*\n::\1::\n::error file=refused.yaml,line=\d+/s)
})

test('an input that looks like shell code is a file name', async () => {
  const files = '$(touch made); `touch made` "'
  const { code, stdout, summary } = await runAction({ files, cluster: 'cluster.json' })
  expect(code).toBe(2)
  expect(stdout).toContain(`stowage: ${files}: `)
  expect(summary).toContain('no answer')
  expect(existsSync(cli.path('made'))).toBe(false)
})

test('one comment for each key is kept up to date, among any number of others', async () => {
  const body = '<!-- stowage plan -->\nquoted by a person'
  const others = Array.from({ length: 150 }, (_, id) => ({ id, user: { type: 'User' }, body }))
  const comments = structuredClone(others)
  const api = await startGithub(comments)
  const comment = (inputs) => runAction({ cluster: 'cluster.json', comment: 'true', ...inputs }, { api })
  await comment({ files: 'small.yaml' })
  const staging = await comment({ files: 'small.yaml', 'comment-key': 'staging' })
  const second = await comment({ files: 'large.yaml' })
  expect(second.code).toBe(1)
  expect(comments).toMatchObject([
    ...others,
    { body: `<!-- stowage plan -->\n${second.summary}` },
    { body: `<!-- stowage staging -->\n${staging.summary}` },
  ])
})

test.each([
  ['cluster.json', 1],
  ['absent.json', 2],
])('several clusters share one comment, and with %s among them the exit code is %i', async (dump, code) => {
  const clusters = [
    { name: 'eu', cluster: dump, filename: 'small.yaml' },
    { name: 'us', cluster: 'cluster.json', filename: 'large.yaml' },
  ]
  cli.write('clusters.json', JSON.stringify({ version: 1, clusters }))
  const comments = []
  const ran = await runAction({ clusters: 'clusters.json', comment: 'true' }, { api: await startGithub(comments) })
  expect(ran).toMatchObject({ code, outputs: { 'exit-code': String(code) } })
  expect(ran.summary).toMatch(/^\| eu \| /m)
  expect(ran.summary).toContain('shop/search')
  expect(comments).toMatchObject([{ body: `<!-- stowage plan -->\n${ran.summary}` }])
})

test('a token that cannot comment gives a warning, and a push no comment', async () => {
  const api = await startGithub([], 'another-token')
  const inputs = { command: 'check', files: 'small.yaml', comment: 'true' }
  expect(await runAction(inputs, { api })).toMatchObject({ code: 0, stdout: expect.stringMatching(/::warning::.*403/) })
  expect(await runAction(inputs, { api, event: {} })).toMatchObject({
    code: 0,
    stdout: expect.not.stringMatching(/::warn/),
  })
})
