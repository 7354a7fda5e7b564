// A thread that parses segments of a big YAML dump, and hands back as JSON only what scheduling reads.

import { parentPort, workerData } from 'node:worker_threads'
import { isRecord } from '../kube/collections.js'
import { decodeStored } from '../kube/decode.js'
import { REGISTRY } from '../registry.js'
import type { Segment } from './segment.js'
import { holdsDigests } from './snapshot-digests.js'
import { parseYaml } from './yaml.js'

const registry = REGISTRY.with(REGISTRY.compile(workerData ? [{ value: workerData, source: { file: '--kinds' } }] : []))

/**
 * Reduces each object in the value to what scheduling reads. The main thread can decode the result like the original.
 */
function slim(value: unknown, file: string): unknown {
  if (Array.isArray(value)) return value.map((item) => slim(item, file))
  if (!isRecord(value)) return value
  const { apiVersion, kind, items } = value
  if (items !== undefined) return { ...value, items: slim(items, file) }
  if (!apiVersion || !kind || kind === 'List') return value
  const entry = decodeStored({ value, source: { file } }, registry)
  // A template has to stay whole, for its digests.
  if (entry?.digests || holdsDigests(value)) return value
  // The main thread notes why an object of a defined kind cannot be read.
  if (entry && registry.definedId(entry.kind) !== entry.kind) return value
  return entry?.object ?? { apiVersion, kind }
}

parentPort?.on('message', (segment: Segment) => {
  let answer: string | undefined
  try {
    answer = JSON.stringify(slim(parseYaml(segment), segment.file))
  } catch {
    // With no answer the main thread parses the segment itself, and so meets the same error with its line.
  }
  parentPort?.postMessage(answer)
})
