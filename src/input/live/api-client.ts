import { setMaxListeners } from 'node:events'
import http, { type IncomingMessage } from 'node:http'
import https, { type RequestOptions } from 'node:https'
import { pipeline } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'
import { createGunzip } from 'node:zlib'
import { maskedCredentials } from '../../kube/masking.js'
import { valueAt } from '../../kube/shape-check.js'
import { InputError } from '../../kube/source.js'
import { formatSize, LARGEST_PAGE } from '../limits.js'
import { requestOptionsFor } from './credentials.js'
import type { Target } from './kubeconfig.js'

/** The API server's response to one request. */
export interface ApiResponse {
  readonly status: number
  /** `undefined` if it is not JSON. */
  readonly body: unknown
  readonly retryAfterSeconds: number | undefined
}

const MAX_ATTEMPTS = 8
const MAX_ATTEMPTS_AFTER_FAULT = 3
const LONGEST_WAIT_SECONDS = 60
const PASSING_FAULTS = new Set([500, 502, 503, 504])
const DROPPED_CONNECTION = new Set(['ECONNRESET', 'EPIPE', 'Z_BUF_ERROR'])

async function bodyOf(response: IncomingMessage): Promise<unknown> {
  const isPacked = response.headers['content-encoding'] === 'gzip'
  const stream = isPacked ? pipeline(response, createGunzip(), () => {}) : response
  const chunks: Buffer[] = []
  let size = 0
  for await (const chunk of stream) {
    size += chunk.length
    if (size > LARGEST_PAGE) throw new Error(`an answer is larger than the limit of ${formatSize(LARGEST_PAGE)}`)
    chunks.push(chunk)
  }
  try {
    return JSON.parse(Buffer.concat(chunks).toString())
  } catch {
    return undefined
  }
}

function secondsToWait(retryAfter = ''): number | undefined {
  const seconds = /^\d+$/.test(retryAfter) ? Number(retryAfter) : (Date.parse(retryAfter) - Date.now()) / 1000
  return Number.isNaN(seconds) ? undefined : Math.min(Math.max(0, seconds), LONGEST_WAIT_SECONDS)
}

/** The token, or a password as it is sent and as it is written. */
function credentialsIn({ headers, auth }: RequestOptions): string[] {
  const token = String(valueAt(headers, ['Authorization']) ?? '').replace(/^\w+ /, '')
  return auth ? [token, Buffer.from(auth).toString('base64'), auth.slice(auth.indexOf(':') + 1)] : [token]
}

/** Talks to one API server. It can only GET, and follows no redirect. */
export class ApiClient {
  readonly #target: Target
  readonly #timeoutSeconds: number
  readonly #closing = new AbortController()
  /** All that was sent to log in, since a server may quote it back. */
  readonly #credentials = new Set<string>()
  #login: Promise<RequestOptions>

  constructor(target: Target, timeoutSeconds: number) {
    this.#target = target
    this.#timeoutSeconds = timeoutSeconds
    this.#login = requestOptionsFor(target)
    setMaxListeners(0, this.#closing.signal)
  }

  /** The server's last word, after waiting out throttling and passing faults. */
  async get(path: string, accept = 'application/json'): Promise<ApiResponse> {
    for (let attempt = 1; ; attempt++) {
      const login = this.#login
      const options = await login
      for (const credential of credentialsIn(options)) this.#credentials.add(credential)
      const answer = await this.#send(path, { ...options, headers: { ...options.headers, accept } }).catch((error) => {
        if (DROPPED_CONNECTION.has(error.code) && attempt < MAX_ATTEMPTS_AFTER_FAULT) return undefined
        throw this.error(error.message || error.code)
      })
      if (answer?.status === 401) {
        if (attempt > 1) throw this.error('it does not accept the credentials (401): log in again')
        // A token may run out during a long read. Of requests that find so together, one renews it.
        if (this.#login === login) this.#login = requestOptionsFor(this.#target)
        continue
      }
      const attempts = answer?.status === 429 ? MAX_ATTEMPTS : MAX_ATTEMPTS_AFTER_FAULT
      if (answer && (attempt >= attempts || (answer.status !== 429 && !PASSING_FAULTS.has(answer.status)))) {
        return answer
      }
      await sleep(1000 * (answer?.retryAfterSeconds ?? 0.1 * 2 ** attempt), undefined, { signal: this.#closing.signal })
    }
  }

  #send(path: string, options: RequestOptions): Promise<ApiResponse> {
    const url = new URL(this.#target.cluster.server + path)
    const headers = { ...options.headers, 'accept-encoding': 'gzip', 'user-agent': 'stowage' }
    return new Promise<ApiResponse>((resolve, reject) => {
      const request = (url.protocol === 'https:' ? https : http).get(url, {
        ...options,
        headers,
        signal: this.#closing.signal,
      })
      const timer = setTimeout(() => {
        reject(new Error(`no answer to ${url.pathname} within ${this.#timeoutSeconds} s`))
        request.destroy()
      }, 1000 * this.#timeoutSeconds)
      request.on('close', () => clearTimeout(timer))
      request.on('error', reject)
      request.on('response', (response) => {
        const retryAfterSeconds = secondsToWait(response.headers['retry-after'])
        bodyOf(response).then((body) => resolve({ status: response.statusCode ?? 0, body, retryAfterSeconds }), reject)
      })
    })
  }

  error(problem: string): InputError {
    const { context, cluster } = this.#target
    const { origin } = new URL(cluster.server)
    return new InputError(
      `cannot read the cluster of context "${context}" at ${origin}: ${maskedCredentials(problem, [...this.#credentials])}`,
    )
  }

  /** The error for an answer that is not the one hoped for. */
  refusal(what: string, { status, body }: ApiResponse): InputError {
    const message = valueAt(body, ['message'])
    const reason = typeof message === 'string' ? `: ${message}` : status === 200 ? ', but not as Kubernetes does' : ''
    return this.error(`asked for ${what}, it answered ${status}${reason}`)
  }

  /** Ends whatever is under way. Idle connections do not keep the process alive. */
  close(): void {
    this.#closing.abort()
  }
}
