import { type ChildProcess, execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { type AddressInfo, createServer } from 'node:net'
import { delimiter, join } from 'node:path'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'

const HOW_TO_INSTALL = `Put Kubernetes 1.30 or later and etcd on PATH, or name their folder in STOWAGE_KUBE_BIN. From conda-forge:
  micromamba create -y -p .cache/kube -c conda-forge kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd
  export STOWAGE_KUBE_BIN=$PWD/.cache/kube/bin`

/** The path of a Kubernetes program, from STOWAGE_KUBE_BIN if that is set, else from PATH. */
export function findProgram(name: string): string {
  const setting = process.env.STOWAGE_KUBE_BIN
  const folders = setting ? [setting] : (process.env.PATH ?? '').split(delimiter)
  const path = folders.map((folder) => join(folder, name)).find((candidate) => existsSync(candidate))
  if (!path) throw new Error(`${name} is not in ${setting || 'PATH'}.\n${HOW_TO_INSTALL}`)
  return path
}

let version: string | undefined

/** The version of the real programs, such as `1.34.3`. */
export function kubeVersion(): string {
  version ??= execFileSync(findProgram('kube-apiserver'), ['--version'], { encoding: 'utf8' }).replace(
    /^.* v|\s+$/g,
    '',
  )
  return version
}

/** Whether the real programs are of this minor version or a later one. */
export function isAtLeast(minor: number): boolean {
  return Number(kubeVersion().split('.')[1]) >= minor
}

/** Holds each port until all are known, so that they differ. */
export async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'))
  await Promise.all(servers.map((server) => once(server, 'listening')))
  const ports = servers.map((server) => (server.address() as AddressInfo).port)
  await Promise.all(servers.map((server) => once(server.close(), 'close')))
  return ports
}

type Falsy = false | undefined | null

/** Polls until `check` gives something. The limit is generous: it is there to end a hang, not to time anything. */
export async function until<T>(what: string, check: () => T | Falsy | Promise<T | Falsy>, seconds = 120): Promise<T> {
  const deadline = Date.now() + seconds * 1000
  for (let pause = 5; Date.now() < deadline; pause = Math.min(pause * 1.5, 250)) {
    const result = await check()
    if (result) return result
    await sleep(pause)
  }
  throw new Error(`Gave up after ${seconds} s of waiting for ${what}`)
}

const running = new Set<ChildProcess>()
process.on('exit', () => {
  for (const child of running) child.kill('SIGKILL')
})

/** A child process whose last words explain an early exit. */
export class Program {
  readonly #child: ChildProcess
  readonly #closed: Promise<unknown>
  readonly #lastLines: string[] = []

  constructor(
    readonly name: string,
    flags: string[],
    onLine?: (line: string) => void,
  ) {
    const child = spawn(findProgram(name), flags, { stdio: ['ignore', 'ignore', 'pipe'], env: {} })
    this.#child = child
    running.add(child)
    this.#closed = once(child, 'close').finally(() => running.delete(child))
    createInterface({ input: child.stderr }).on('line', (line) => {
      if (this.#lastLines.push(line) > 15) this.#lastLines.shift()
      onLine?.(line)
    })
  }

  /** Waits for `check`, failing at once if the program ends first. */
  until<T>(what: string, check: () => T | Falsy | Promise<T | Falsy>): Promise<T> {
    return until(what, () => {
      if (!running.has(this.#child)) throw new Error(`${this.name} ended early:\n${this.#lastLines.join('\n')}`)
      return check()
    })
  }

  /** Its state is thrown away, so there is nothing to shut down gracefully. */
  async stop(): Promise<void> {
    this.#child.kill('SIGKILL')
    await this.#closed
  }
}
