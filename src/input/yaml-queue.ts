import type { Registry } from '../kube/registry.js'
import type { Segment } from './segment.js'
import { parseYaml } from './yaml.js'
import type { YamlPool } from './yaml-pool.js'

/** The size, in characters, from which threads are used. Less is parsed before they would have started. */
const THREADS_FROM = 2 * 1024 ** 2
const MAX_IN_FLIGHT = 8 * 1024 ** 2

/** Parses the YAML segments of one dump, on worker threads once it proves big, and delivers their values in order. */
export class YamlQueue {
  readonly #deliver: (segment: Segment, value: unknown) => void
  readonly #registry: () => Registry
  readonly #added: Segment[] = []
  readonly #inFlight: { segment: Segment; json: Promise<string | undefined> }[] = []
  #sizeInFlight = 0
  #sizeParsedHere = 0
  #pool: YamlPool | undefined

  constructor(deliver: (segment: Segment, value: unknown) => void, registry: () => Registry) {
    this.#deliver = deliver
    this.#registry = registry
  }

  add(segment: Segment): void {
    this.#added.push(segment)
  }

  /** Starts on what was added, and waits until no more than `backlog` characters are undelivered. */
  async advance(backlog = MAX_IN_FLIGHT): Promise<void> {
    for (const segment of this.#added.splice(0)) {
      if (!this.#pool && this.#sizeParsedHere > THREADS_FROM) {
        this.#pool = new (await import('./yaml-pool.js')).YamlPool(this.#registry())
      }
      if (this.#pool) {
        this.#inFlight.push({ segment, json: this.#pool.parse(segment) })
        this.#sizeInFlight += segment.text.length
      } else {
        this.#sizeParsedHere += segment.text.length
        this.#parseHere(segment)
      }
    }
    while (this.#sizeInFlight >= backlog) {
      const next = this.#inFlight.shift()
      if (!next) return
      this.#sizeInFlight -= next.segment.text.length
      const json = await next.json
      if (json === undefined) this.#parseHere(next.segment)
      else this.#deliver(next.segment, JSON.parse(json))
    }
  }

  #parseHere(segment: Segment): void {
    // The parser's strings are slices of the text, and any one that is kept would keep all of it.
    this.#deliver(segment, structuredClone(parseYaml(segment)))
  }

  async close(): Promise<void> {
    await this.#pool?.close()
  }
}
