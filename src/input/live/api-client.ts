import { once, setMaxListeners } from 'node:events'
import { get, type IncomingMessage } from 'node:http'
import { pipeline } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'
import { createGunzip } from 'node:zlib'
import { valueAt } from '../../kube/shape-check.js'
import type { InputError } from '../../kube/source.js'
import { formatSize, LARGEST_PAGE } from '../limits.js'
import type { Target } from './kubeconfig.js'
import { type KubectlProxy, startKubectlProxy } from './kubectl-proxy.js'
import { cannotRead, quotable } from './quoting.js'

/** The API server's response to one request. */
export interface ApiResponse {
  readonly status: number
  readonly text: string
  /** The text as JSON, parsed on first use. `undefined` if it is not JSON. */
  readonly body: unknown
  readonly retryAfterSeconds: number | undefined
}

/** A request that got no full answer, for a reason that may pass. */
interface Fault {
  readonly fault: string
}

const DEFAULT_TIMEOUT_SECONDS = 60
/** The first request waits for a credential plugin, and that may wait for a person. */
const LOGIN_TIMEOUT_SECONDS = 300
const LONGEST_WAIT_SECONDS = 60
/** Each is counted apart, so that a token which runs out during throttling is still renewed. */
const MAX_ATTEMPTS = { unauthorized: 2, throttled: 8, fault: 3 }
const PASSING_FAULTS = new Set([500, 502, 503, 504])
/** zlib's default would take hundreds of trips to its thread for each page. */
const UNPACKED_CHUNK = 1024 ** 2
const CUT_CODES = new Set<string | undefined>(['ECONNRESET', 'EPIPE', 'Z_BUF_ERROR'])
const CUT = 'the connection was cut'

function setbackOf(answer: ApiResponse | Fault): keyof typeof MAX_ATTEMPTS | undefined {
  if ('fault' in answer || PASSING_FAULTS.has(answer.status)) return 'fault'
  return answer.status === 401 ? 'unauthorized' : answer.status === 429 ? 'throttled' : undefined
}

async function textOf(response: IncomingMessage): Promise<string> {
  const isPacked = response.headers['content-encoding'] === 'gzip'
  const stream = isPacked ? pipeline(response, createGunzip({ chunkSize: UNPACKED_CHUNK }), () => {}) : response
  const chunks: Buffer[] = []
  let size = 0
  for await (const chunk of stream) {
    size += chunk.length
    if (size > LARGEST_PAGE) throw new Error(`the answer is larger than the limit of ${formatSize(LARGEST_PAGE)}`)
    chunks.push(chunk)
  }
  return Buffer.concat(chunks).toString()
}

function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

function secondsToWait(retryAfter = ''): number | undefined {
  const seconds = /^\d+$/.test(retryAfter) ? Number(retryAfter) : (Date.parse(retryAfter) - Date.now()) / 1000
  return Number.isNaN(seconds) ? undefined : Math.min(Math.max(0, seconds), LONGEST_WAIT_SECONDS)
}

/** Talks to one API server, through kubectl. It can only GET, and follows no redirect. */
export class ApiClient {
  readonly #target: Target
  readonly #proxy: KubectlProxy
  readonly #timeoutSeconds: number | undefined
  readonly #closing = new AbortController()
  #isLoggingIn: boolean

  private constructor(target: Target, proxy: KubectlProxy, timeoutSeconds: number | undefined) {
    this.#target = target
    this.#proxy = proxy
    this.#timeoutSeconds = timeoutSeconds
    this.#isLoggingIn = target.user.exec !== undefined
    setMaxListeners(0, this.#closing.signal)
  }

  /** The caller must `close()` it. */
  static async open(target: Target, timeoutSeconds: number | undefined): Promise<ApiClient> {
    return new ApiClient(target, await startKubectlProxy(target), timeoutSeconds)
  }

  /** The server's last word, after waiting out throttling and passing faults. After a 401, kubectl logs in again. */
  async get(path: string, accept = 'application/json'): Promise<ApiResponse> {
    const failure = (problem: string) => cannotRead(this.#target, `GET ${path.replace(/\?.*/, '')}: ${problem}`)
    const attempts = { unauthorized: 0, throttled: 0, fault: 0 }
    for (;;) {
      const answer = await this.#send(path, accept).catch((error) => {
        throw failure(error.message)
      })
      const setback = setbackOf(answer)
      if (setback && ++attempts[setback] < MAX_ATTEMPTS[setback]) {
        const seconds = ('fault' in answer ? undefined : answer.retryAfterSeconds) ?? 0.1 * 2 ** attempts[setback]
        await sleep(1000 * seconds, undefined, { signal: this.#closing.signal })
        continue
      }
      if ('fault' in answer) throw failure(answer.fault)
      if (answer.status === 401) throw failure('it does not accept the credentials (401): log in again')
      return answer
    }
  }

  async #send(path: string, accept: string): Promise<ApiResponse | Fault> {
    const seconds = this.#timeoutSeconds ?? (this.#isLoggingIn ? LOGIN_TIMEOUT_SECONDS : DEFAULT_TIMEOUT_SECONDS)
    const { address } = this.#proxy
    // Unpacking here, and not in kubectl, halves kubectl's work.
    const headers = { ...address.headers, accept, 'accept-encoding': 'gzip', 'user-agent': 'stowage' }
    const request = get({ ...address, path, headers, signal: this.#closing.signal })
    let isLate = false
    const timer = setTimeout(() => {
      isLate = true
      request.destroy()
    }, 1000 * seconds)
    try {
      const [response] = (await once(request, 'response')) as [IncomingMessage]
      // From here on, the response reports a broken connection.
      request.on('error', () => {})
      this.#isLoggingIn = false
      return await this.#answerIn(response)
    } catch (error) {
      if (isLate) throw new Error(`no answer within ${seconds} s`)
      const { code } = error as NodeJS.ErrnoException
      if (CUT_CODES.has(code)) return { fault: CUT }
      throw code === 'ECONNREFUSED' ? new Error('kubectl has ended') : error
    } finally {
      clearTimeout(timer)
    }
  }

  async #answerIn(response: IncomingMessage): Promise<ApiResponse | Fault> {
    const [status, text] = [response.statusCode ?? 0, await textOf(response)]
    if (status === 500 && (await this.#proxy.hasLogged(text))) {
      // Another try would run the plugin again, and so ask the user again.
      if (text.startsWith('getting credentials')) throw new Error(text)
      return { fault: /EOF\s*$/.test(text) ? CUT : text }
    }
    let body: unknown
    return {
      status,
      text,
      get body() {
        body ??= jsonIn(text)
        return body
      },
      retryAfterSeconds: secondsToWait(response.headers['retry-after']),
    }
  }

  /** The error for an answer that is not the one hoped for. */
  refusal(what: string, { status, body }: ApiResponse): InputError {
    const message = valueAt(body, ['message'])
    const quoted = typeof message === 'string' && quotable(message, this.#target)
    const reason = quoted ? `: ${quoted}` : status === 200 ? ', but not as Kubernetes does' : ''
    return cannotRead(this.#target, `asked for ${what}, it answered ${status}${reason}`)
  }

  /** Ends whatever is under way, and kubectl. */
  close(): Promise<void> {
    this.#closing.abort()
    return this.#proxy.stop()
  }
}
