// One `kubectl proxy` logs in and makes every request. docs/live-cluster.md says why it is not `kubectl get --raw`.
import { type ChildProcessByStdio, spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { closeSync, mkdtempSync, openSync, writeFileSync } from 'node:fs'
import { Agent, type RequestOptions } from 'node:http'
import { tmpdir } from 'node:os'
import { delimiter, join } from 'node:path'
import type { Readable } from 'node:stream'
import { setImmediate } from 'node:timers/promises'
import { isatty } from 'node:tty'
import { InputError } from '../../kube/source.js'
import { fileError } from '../file-errors.js'
import type { Target } from './kubeconfig.js'
import { cannotRead, withoutCredentials } from './quoting.js'
import { type Reaper, startReaper } from './reaper.js'

type Kubectl = ChildProcessByStdio<null, Readable, Readable>

/** A running `kubectl proxy` that only this user can reach, and that passes on nothing but GET. */
export interface KubectlProxy {
  readonly address: RequestOptions
  /** Whether the text of a 500 is kubectl's own, which it also logs, and not the server's. */
  hasLogged(text: string): Promise<boolean>
  stop(): Promise<void>
}

const START_SECONDS = 60
/** A socket's whole path may have only 103 bytes on macOS. */
const LONGEST_TMPDIR = 80
/** Go's patterns have no negation, and no other method starts with G. */
const ALL_BUT_GET = '^[^G]'
const SERVING = /Starting to serve on .*?(\d*)\r?\n/
/** kubectl's log of a failed request. The request is tried again, or ends in an error that says the same. */
const FAILED_REQUEST = /^.*(?:Error while proxying request: |httputil: ReverseProxy )[\s\S]*/m
const NO_KUBECTL = 'reading a live cluster needs kubectl, which is not on the PATH: install it, or pass a dump with -c'

function privateFolder(): string {
  const parent = process.platform !== 'win32' && Buffer.byteLength(tmpdir()) > LONGEST_TMPDIR ? '/tmp' : tmpdir()
  try {
    return mkdtempSync(join(parent, 'stowage-'))
  } catch (error) {
    throw fileError(error, parent)
  }
}

function kubeconfigFiles({ kubeconfigs }: Target, folder: string): string[] {
  return kubeconfigs.map((kubeconfig, position) => {
    if ('file' in kubeconfig) return kubeconfig.file
    const copy = join(folder, `kubeconfig-${position}`)
    writeFileSync(copy, JSON.stringify(kubeconfig.content), { mode: 0o600 })
    return copy
  })
}

/** Where a credential plugin can ask its questions. Stdin may be the user's manifests, which it must never get. */
function openTerminal(): number | undefined {
  if (isatty(0)) return 0
  try {
    return isatty(2) ? openSync('/dev/tty', 'r+') : undefined
  } catch {
    return undefined
  }
}

/** Resolves, with any port, once kubectl serves. Rejects with its last words if it ends first. */
function untilServing(kubectl: Kubectl, target: Target): Promise<number> {
  let [printed, complaint] = ['', '']
  return new Promise((resolve, reject) => {
    const fail = (problem: string) => reject(cannotRead(target, problem))
    setTimeout(fail, 1000 * START_SECONDS, `kubectl did not start within ${START_SECONDS} s`).unref()
    kubectl.stderr.on('data', (text) => {
      complaint += text
    })
    kubectl.stdout.on('data', (text) => {
      printed += text
      const [serving, port] = SERVING.exec(printed) ?? []
      if (serving) resolve(Number(port))
      if (printed.includes('Please enter Username')) fail('the kubeconfig has no credentials for it')
    })
    kubectl.on('close', (code, signal) => fail(`kubectl ended with ${signal ?? `exit code ${code}`}. ${complaint}`))
    kubectl.on('error', ({ code }: NodeJS.ErrnoException) =>
      reject(new InputError(code === 'ENOENT' ? NO_KUBECTL : `kubectl cannot be run: ${code}`)),
    )
  })
}

/** A plugin or a wrapper's child may hold the pipes open, and stowage must not wait for it. */
function letGo(kubectl: Kubectl): void {
  kubectl.stdout.destroy()
  kubectl.stderr.destroy()
  kubectl.unref()
}

async function startIn(folder: string, target: Target, reaper: Reaper): Promise<KubectlProxy> {
  const files = kubeconfigFiles(target, folder)
  // On Windows, Node cannot reach a Unix socket. There a port is guarded by a host name that others cannot guess.
  const isWindows = process.platform === 'win32'
  const [socketPath, host] = [join(folder, 'socket'), randomUUID()]
  const flags = [
    ...(files.length === 1 ? [`--kubeconfig=${files[0]}`] : []),
    `--context=${target.context}`,
    isWindows ? '--port=0' : `--unix-socket=${socketPath}`,
    `--accept-hosts=^${host}$`,
    `--reject-methods=${ALL_BUT_GET}`,
    '--append-server-path',
  ]
  const terminal = target.user.exec && openTerminal()
  // As a group, a wrapper script ends together with the real kubectl. But a new group would lose the terminal.
  const isGroup = terminal === undefined && !isWindows
  const kubectl = spawn('kubectl', ['proxy', ...flags], {
    env: { ...process.env, ...(files.length > 1 && { KUBECONFIG: files.join(delimiter) }) },
    stdio: [terminal ?? 'ignore', 'pipe', 'pipe'],
    detached: isGroup,
  }) as Kubectl
  if (terminal) closeSync(terminal)
  if (kubectl.pid) reaper.watch(isGroup ? -kubectl.pid : kubectl.pid)

  kubectl.stderr.setEncoding('utf8')
  const port = await untilServing(kubectl, target).catch((error) => {
    letGo(kubectl)
    throw error
  })

  const agent = new Agent({ keepAlive: true })
  let log = ''
  kubectl.stderr.on('data', (text: string) => {
    log += text
    // A plugin says here how to log in, and its prompt ends in no newline.
    process.stderr.write(withoutCredentials(text.replace(FAILED_REQUEST, ''), target))
  })
  return {
    address: { ...(isWindows ? { host: '127.0.0.1', port } : { socketPath }), agent, headers: { host } },
    // The log was written before the answer, but may be read after it in the same turn.
    hasLogged: (text) => setImmediate().then(() => log.includes(`Error while proxying request: ${text.trim()}`)),
    stop() {
      agent.destroy()
      letGo(kubectl)
      return reaper.reap()
    },
  }
}

export async function startKubectlProxy(target: Target): Promise<KubectlProxy> {
  const folder = privateFolder()
  const reaper = await startReaper(folder)
  return startIn(folder, target, reaper).catch(async (error) => {
    await reaper.reap()
    throw error
  })
}
