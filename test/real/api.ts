import { once } from 'node:events'
import type { IncomingMessage } from 'node:http'
import { Agent, request } from 'node:https'
import { createInterface } from 'node:readline'
import { text } from 'node:stream/consumers'
import { isAtLeast } from './processes.js'

export interface Metadata {
  name: string
  namespace?: string
  uid?: string
  resourceVersion?: string
  labels?: Record<string, string>
  annotations?: Record<string, string>
  deletionTimestamp?: string
  [field: string]: unknown
}

export interface KubeObject {
  apiVersion: string
  kind: string
  metadata: Metadata
  [field: string]: unknown
}

export type Kind = Pick<KubeObject, 'apiVersion' | 'kind'>

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message)
  }
}

/** Catches the given HTTP statuses and lets every other failure through. */
export function ignoring(...statuses: number[]) {
  return (error: unknown): undefined => {
    if (!(error instanceof ApiError && statuses.includes(error.status))) throw error
  }
}

/** The URL of a kind's collection: in one namespace, or across the cluster. */
export function collectionPath({ apiVersion, kind }: Kind, namespace?: string): string {
  const plural = `${kind.toLowerCase().replace(/y$/, 'ie').replace(/s$/, 'se')}s`
  const group = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`
  return `${group}${namespace ? `/namespaces/${namespace}` : ''}/${plural}`
}

/** The URL of an object. A namespaced one must name its namespace. */
export function objectPath(object: KubeObject): string {
  return `${collectionPath(object, object.metadata.namespace)}/${object.metadata.name}`
}

/** A JSON client for one server on loopback. */
export class Api {
  readonly #agent: Agent

  constructor(
    readonly server: string,
    readonly token: string,
    ca: string,
  ) {
    // An idle connection is given up before the server would close it under a request.
    this.#agent = new Agent({ ca, keepAlive: true, timeout: 30_000, maxSockets: 16 })
  }

  async #send(method: string, path: string, body?: unknown): Promise<IncomingMessage> {
    const payload = body === undefined ? '' : JSON.stringify(body)
    const patchType = Array.isArray(body) ? 'application/json-patch+json' : 'application/merge-patch+json'
    const headers = {
      authorization: `Bearer ${this.token}`,
      'content-type': method === 'PATCH' ? patchType : 'application/json',
      'content-length': Buffer.byteLength(payload),
    }
    const sent = request(this.server + path, { method, headers, agent: this.#agent }).end(payload)
    const [response] = (await once(sent, 'response')) as [IncomingMessage]
    // From here on a broken connection is reported by the response.
    sent.on('error', () => {})
    const status = response.statusCode ?? 0
    if (status >= 300) throw new ApiError(status, `${method} ${path}: ${status} ${await text(response)}`)
    return response
  }

  /** Throws an ApiError for a refusal. A PATCH with an array is a JSON patch, with an object a merge patch. */
  async request<T = KubeObject>(method: string, path: string, body?: unknown): Promise<T> {
    return JSON.parse(await text(await this.#send(method, path, body)))
  }

  async text(path: string): Promise<string> {
    return text(await this.#send('GET', path))
  }

  /** Creates the object, then stores its `status` too, which on creation the server keeps only for nodes. */
  async create<T extends KubeObject = KubeObject>(object: KubeObject): Promise<T> {
    // The generators write the fields of 1.34. An older server ignores those that it lacks, as it would for a controller.
    const path = `${collectionPath(object, object.metadata.namespace)}?fieldValidation=${isAtLeast(34) ? 'Strict' : 'Ignore'}`
    const created = await this.request<T>('POST', path, object)
    if (!object.status || object.kind === 'Node') return created
    return this.request<T>('PATCH', `${objectPath(created)}/status`, { status: object.status })
  }

  /** Every object of a kind, each with the `apiVersion` and `kind` that a raw list leaves out. */
  async list<T extends KubeObject = KubeObject>({ apiVersion, kind }: Kind, namespace?: string): Promise<T[]> {
    const { items } = await this.request<{ items: T[] }>('GET', collectionPath({ apiVersion, kind }, namespace))
    return items.map((item) => ({ ...item, apiVersion, kind }))
  }

  /** Reports what exists, then every change. It ends when the server hangs up, as it does on a slow reader. */
  async *watch<T extends KubeObject>(kind: Kind): AsyncGenerator<{ type: string; object: T }> {
    const response = await this.#send('GET', `${collectionPath(kind)}?watch=true`)
    for await (const line of createInterface({ input: response })) {
      const event = JSON.parse(line)
      if (event.type !== 'ERROR') yield event
    }
  }

  close(): void {
    this.#agent.destroy()
  }
}
