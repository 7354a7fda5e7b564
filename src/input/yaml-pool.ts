import { availableParallelism } from 'node:os'
import { Worker } from 'node:worker_threads'
import type { Piece } from './piece.js'

/** Past this the main thread, which splits and collects, cannot keep them busy. */
const MOST_WORKERS = 6
/** Parsing makes much short-lived garbage, which is cheaper to collect in a large nursery. */
const resourceLimits = { maxYoungGenerationSizeMb: 48 }

class YamlWorker {
  readonly thread = new Worker(new URL('./yaml-worker.js', import.meta.url), { resourceLimits })
  readonly waiting: ((json: string | undefined) => void)[] = []
  alive = true

  constructor() {
    this.thread.on('message', (json) => this.waiting.shift()?.(json))
    this.thread.on('error', () => {
      this.alive = false
      for (const answer of this.waiting.splice(0)) answer(undefined)
    })
  }
}

export class YamlPool {
  readonly #workers = Array.from({ length: Math.min(availableParallelism(), MOST_WORKERS) }, () => new YamlWorker())

  /** The piece's slimmed value as JSON; `undefined` if the caller has to parse it after all. */
  parse(piece: Piece): Promise<string | undefined> {
    const [worker] = this.#workers.filter(({ alive }) => alive).sort((a, b) => a.waiting.length - b.waiting.length)
    return new Promise((answer) => {
      if (!worker) return answer(undefined)
      worker.waiting.push(answer)
      worker.thread.postMessage(piece)
    })
  }

  async close(): Promise<void> {
    await Promise.all(this.#workers.map(({ thread }) => thread.terminate()))
  }
}
