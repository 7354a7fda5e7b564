import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { createProgram } from '../src/cli/program.js'
import { bundledCli, finish } from './bundled-cli.js'
import { asList, deployment } from './fixtures/shop.js'

const cli = bundledCli()
const COMMANDS = createProgram().commands.map((command) => command.name())

describe('help', () => {
  test('is what no arguments print, and names every command', async () => {
    const bare = await cli.run('')
    expect(bare).toMatchObject({ code: 0, stderr: '', stdout: (await cli.run('--help')).stdout })
    const all = ['plan', 'why', 'diff', 'simulate', 'survive', 'fit', 'check', 'snapshot', 'convert', 'completion']
    for (const name of all) expect(bare.stdout).toMatch(new RegExp(`^  ${name} `, 'm'))
  })

  test.each(COMMANDS)('of %s has examples and exit codes', async (name) => {
    const { code, stdout } = await cli.run(`${name} --help`)
    expect(code).toBe(0)
    expect(stdout).toMatch(new RegExp(`^Examples:\n.*stowage ${name}\\b`, 'm'))
    expect(stdout).toMatch(/^Exit codes:\n {2}0 .*\n( {2}1 .*\n)? {2}2 /m)
  })

  test('names the program as kubectl calls it', async () => {
    const { stdout } = await cli.exec('kubectl-stowage', ['plan', '--help'])
    expect(stdout).toMatch(/^Usage: kubectl stowage plan /)
    expect(stdout).toContain('| kubectl stowage plan')
    expect(stdout).not.toMatch(/(?<!kubectl )stowage plan/)
  })
})

test('the version is that of the package', async () => {
  const { version } = JSON.parse(readFileSync('package.json', 'utf8'))
  expect(await cli.run('--version')).toMatchObject({ code: 0, stdout: `${version}\n` })
})

test.each([
  ['plna', /unknown command 'plna'\n\(Did you mean plan\?\)/],
  ['plan -f small.yaml --clutser cluster.json', /Did you mean --cluster\?/],
  ['plan', /required option '-f.*\n.*stowage plan --help/],
  ['plan -f small.yaml -o xml', /Allowed choices are .*json/],
  ['plan -f small.yaml --startup soon', /duration such as 5m/],
  ['plan -f small.yaml -c cluster.json --context prod', /cannot be used with/],
  ['plan -f absent.yaml -c cluster.json', /^stowage: absent.yaml: /],
  ['plan -f - -c cluster.json', /stdin: the file is empty/],
  ['check -f -', /stdin: the file is empty/],
  ['check -f - -c -', /can be read only once/],
  ['check -f small.yaml --disable wildcard-tolerations', /did you mean "wildcard-toleration"/],
  ['plan -f small.yaml -c small.yaml', /the cluster has no nodes/],
  ['simulate -c cluster.json', /nothing to simulate/],
  ['simulate -c cluster.json --taint a-1', /NODE:key=value:Effect/],
  ['simulate -c cluster.json --drain a-11', /a-11/],
  ['completion csh', /bash, zsh, fish/],
  ['why', /kubeconfig/],
  ['snapshot out.json', /kubeconfig/],
])('"%s" exits 2, and says why without a stack trace', async (args, message) => {
  const { code, stdout, stderr } = await cli.run(args)
  expect(stderr).toMatch(message)
  expect(stderr).not.toMatch(/^\s+at |a bug in stowage/m)
  expect({ code, stdout }).toEqual({ code: 2, stdout: '' })
})

test('a bad value is reported with its file, line and field', async () => {
  cli.write('bad.yaml', 'apiVersion: v1\nkind: Node\nmetadata: {name: a}\nstatus:\n  allocatable:\n    cpu: 4 cores\n')
  expect((await cli.run('why -c bad.yaml')).stderr).toMatch(/^stowage: bad.yaml:6: status.allocatable.cpu: .*"4 cores"/)
})

test.each(['\u001b[2Jplan', 'why -c \u001b[2J.json'])('an error quotes no escape sequence (%#)', async (args) => {
  const { stderr } = await cli.run(args)
  expect(stderr).toContain('[2J')
  expect(stderr).not.toContain('\u001b')
})

test('colour is only for terminals or on request, and NO_COLOR turns it off', async () => {
  const isColoured = async (env) => (await cli.run('why -c cluster.json', { env })).stdout.includes('\u001b[')
  expect(await isColoured({})).toBe(false)
  expect(await isColoured({ FORCE_COLOR: '1' })).toBe(true)
  // util-linux's script gives the command a terminal.
  const onTerminal = async (env) =>
    (await cli.exec('script', ['-qc', 'stowage why -c cluster.json 2>/dev/null', '/dev/null'], { env })).stdout
  if (process.platform !== 'linux') return
  expect(await onTerminal({ TERM: 'xterm-256color' })).toContain('\u001b[')
  expect(await onTerminal({ TERM: 'xterm-256color', NO_COLOR: '1' })).toMatch(/^[\P{Cc}\r\n]*report[\P{Cc}\r\n]*$/u)
})

test.each([
  ['plan -c cluster.json -f many.json -o json', 1],
  ['snapshot - -c cluster.json -c many.json', 0],
])('"%s" ends quietly when its pipe is closed, and keeps its exit code', async (args, code) => {
  cli.write('many.json', asList(Array.from({ length: 600 }, (_, position) => deployment(`app-${position}`, 1, '1m'))))
  const child = cli.start('stowage', args.split(' '))
  await once(child.stdout, 'readable')
  child.stdout.destroy()
  const [stderr, [exitCode]] = await Promise.all([child.stderr.toArray(), once(child, 'close')])
  expect({ stderr: stderr.join(''), exitCode }).toEqual({ stderr: '', exitCode: code })
})

test('Ctrl-C ends it quietly', async () => {
  const child = cli.start('stowage', ['why', '-c', '-'])
  // More than a pipe holds, so this is written only once stowage is reading.
  await new Promise((written) => child.stdin.write(`{"kind": "List", "items": [${' '.repeat(2 ** 20)}`, written))
  child.kill('SIGINT')
  expect(await finish(child)).toMatchObject({ stdout: '', stderr: '' })
  expect(child.signalCode).toBe('SIGINT')
})
