import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { buffer, text } from 'node:stream/consumers'
import { dump } from 'js-yaml'
import { afterAll, beforeAll } from 'vitest'
import { asList, cluster, large, refused, small } from './fixtures/shop.js'

interface Options {
  input?: string | Uint8Array
  env?: Record<string, string>
}

/** Runs a program to its end, without blocking the test's own servers. */
export async function finish(child: ReturnType<typeof spawn>, input?: string | Uint8Array) {
  // A program that fails early closes its stdin.
  child.stdin.on('error', () => {}).end(input)
  const [bytes, stderr, [code]] = await Promise.all([buffer(child.stdout), text(child.stderr), once(child, 'close')])
  return { code, bytes, stdout: bytes.toString(), stderr }
}

/**
 * The command line, bundled for the calling test file into a folder that is laid out like the package. It runs in
 * that folder, beside the shop's files, and with an empty home: it can reach no real cluster.
 */
export function bundledCli() {
  const folder = mkdtempSync(join(tmpdir(), 'stowage-cli-'))
  const path = (...steps: string[]) => join(folder, ...steps)
  const write = (name: string, content: string | Uint8Array) => writeFileSync(path(name), content)
  const script = path('dist/cli/stowage.js')
  const env = { PATH: `${path('bin')}:${process.env.PATH}`, HOME: path('home'), KUBECONFIG: path('home/none') }

  beforeAll(() => {
    execFileSync(process.execPath, ['scripts/bundle.js', path('dist/cli')])
    for (const name of ['node_modules', 'scripts', 'examples']) symlinkSync(resolve(name), path(name))
    for (const name of ['home', 'bin']) mkdirSync(path(name))
    for (const name of ['stowage', 'kubectl-stowage']) symlinkSync(script, path('bin', name))
    write('package.json', '{"type": "module"}')
    write('cluster.json', asList(cluster))
    for (const [name, object] of Object.entries({ small, large, refused })) write(`${name}.yaml`, dump(object))
  }, 60_000)
  afterAll(() => rmSync(folder, { recursive: true, force: true }))

  const start = (program: string, args: string[], options: Options = {}) =>
    spawn(program, args, { cwd: folder, env: { ...env, ...options.env } })
  const exec = (program: string, args: string[], options: Options = {}) =>
    finish(start(program, args, options), options.input)
  /** Arguments are parted by spaces. */
  const run = (args: string, options?: Options) => exec('stowage', args.match(/[^ ]+/g) ?? [], options)
  async function json(args: string, options?: Options) {
    const { code, stdout, stderr } = await run(`${args} -o json`, options)
    if (![0, 1, 3].includes(code)) throw new Error(`stowage ${args} failed: ${stderr}`)
    return JSON.parse(stdout)
  }
  return { folder, path, write, start, exec, run, json }
}
