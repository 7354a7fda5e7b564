import type { Piece } from './piece.js'
import { parseYaml } from './yaml.js'
import type { YamlPool } from './yaml-pool.js'

/** In characters. Less than this is parsed before threads would have started. */
const WORTH_THREADS = 2 * 1024 ** 2
const MOST_IN_FLIGHT = 8 * 1024 ** 2

/** Parses the YAML pieces of one dump, on all cores if it turns out big, and delivers their values in order. */
export class YamlQueue {
  readonly #deliver: (piece: Piece, value: unknown) => void
  readonly #added: Piece[] = []
  readonly #inFlight: { piece: Piece; json: Promise<string | undefined> }[] = []
  #sizeInFlight = 0
  #sizeParsedHere = 0
  #pool: YamlPool | undefined

  constructor(deliver: (piece: Piece, value: unknown) => void) {
    this.#deliver = deliver
  }

  add(piece: Piece): void {
    this.#added.push(piece)
  }

  /** Starts on what was added, and waits until no more than `backlog` characters are undelivered. */
  async advance(backlog = MOST_IN_FLIGHT): Promise<void> {
    for (const piece of this.#added.splice(0)) {
      if (!this.#pool && this.#sizeParsedHere > WORTH_THREADS) {
        this.#pool = new (await import('./yaml-pool.js')).YamlPool()
      }
      if (this.#pool) {
        this.#inFlight.push({ piece, json: this.#pool.parse(piece) })
        this.#sizeInFlight += piece.text.length
      } else {
        this.#sizeParsedHere += piece.text.length
        this.#parseHere(piece)
      }
    }
    while (this.#sizeInFlight >= backlog) {
      const next = this.#inFlight.shift()
      if (!next) return
      this.#sizeInFlight -= next.piece.text.length
      const json = await next.json
      if (json === undefined) this.#parseHere(next.piece)
      else this.#deliver(next.piece, JSON.parse(json))
    }
  }

  #parseHere(piece: Piece): void {
    // The parser's strings are slices of the text, and any one that is kept would keep all of it.
    this.#deliver(piece, structuredClone(parseYaml(piece)))
  }

  async close(): Promise<void> {
    await this.#pool?.close()
  }
}
