import { availableParallelism } from 'node:os'
import { Worker } from 'node:worker_threads'
import { kindsFileOf } from '../kube/declared-kind.js'
import type { Registry } from '../kube/registry.js'
import type { Segment } from './segment.js'

/** The main thread splits the file and collects the results, and cannot keep more threads than this busy. */
const MAX_WORKERS = 6
/** Parsing makes much short-lived garbage, which is cheaper to collect in a large young generation. */
const resourceLimits = { maxYoungGenerationSizeMb: 48 }

/** One thread, and the callbacks that wait for its results, in order. */
class YamlWorker {
  readonly thread: Worker
  readonly waiting: ((json: string | undefined) => void)[] = []
  alive = true

  constructor(kindsFile: object | undefined) {
    this.thread = new Worker(new URL('./yaml-worker.js', import.meta.url), { resourceLimits, workerData: kindsFile })
    this.thread.on('message', (json) => this.waiting.shift()?.(json))
    this.thread.on('error', () => {
      this.alive = false
      for (const answer of this.waiting.splice(0)) answer(undefined)
    })
  }
}

/** Worker threads that parse YAML segments in parallel. Each runs `yaml-worker.ts`. */
export class YamlPool {
  readonly #workers: readonly YamlWorker[]

  /** The threads compile the user's declarations again, so that they keep the fields which those read. */
  constructor({ declared }: Registry) {
    const length = Math.min(availableParallelism(), MAX_WORKERS)
    this.#workers = Array.from({ length }, () => new YamlWorker(kindsFileOf(declared)))
  }

  /** The segment's value as JSON, reduced to what scheduling reads. `undefined` if the thread failed to parse it. */
  parse(segment: Segment): Promise<string | undefined> {
    const [worker] = this.#workers.filter(({ alive }) => alive).sort((a, b) => a.waiting.length - b.waiting.length)
    return new Promise((answer) => {
      if (!worker) return answer(undefined)
      worker.waiting.push(answer)
      worker.thread.postMessage(segment)
    })
  }

  async close(): Promise<void> {
    await Promise.all(this.#workers.map(({ thread }) => thread.terminate()))
  }
}
