import type { Dialect } from '../kube/dialects/dialect.js'
import { isWire } from '../kube/dialects/parse.js'
import type { Document } from '../kube/source.js'
import { nameOf } from './files.js'
import { readBytes, valueIn } from './read.js'

/** A file of tolerations: YAML, JSON, or the wire bytes of GKE's message. */
export async function readTolerationFile(path: string, dialect?: Dialect): Promise<Document> {
  const bytes = await readBytes(path)
  const isBinary = dialect ? dialect === 'gke-proto' : isWire(bytes)
  return isBinary ? { value: bytes, source: { file: nameOf(path) } } : valueIn(bytes, path)
}
