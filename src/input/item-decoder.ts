import { decodeStored } from '../kube/decode.js'
import type { Resource } from '../kube/kinds.js'
import type { PodObject } from '../kube/objects/pod.js'
import type { Document, Source } from '../kube/source.js'
import { parseJson } from './json.js'
import { type Part, POD_START } from './snapshot-format.js'

const BARE_POD = { apiVersion: 'v1', kind: 'Pod', metadata: { name: '' }, spec: {} }

function decodePod(value: unknown, source: Source): PodObject {
  const resource = decodeStored({ value, source })
  if (resource?.kind !== 'Pod') throw new TypeError('Not a pod')
  return resource.object
}

/** Parses the items of any JSON list. A snapshot's pods it also decodes, and what they have in common only once. */
export class ItemDecoder {
  readonly #shared = {
    metadata: new Map<string, object>(),
    spec: new Map<string, object>(),
    status: new Map<string, object>(),
  }
  readonly #decoded = new Set<unknown>()

  parse(item: string, source: Source): unknown {
    const pod = item.startsWith(POD_START) ? this.#tryPod(item, source) : undefined
    if (!pod) return parseJson(item, source)
    this.#decoded.add(pod)
    return pod
  }

  decode(document: Document): Resource | undefined {
    return this.#decoded.delete(document.value)
      ? { kind: 'Pod', object: document.value as PodObject }
      : decodeStored(document)
  }

  #tryPod(line: string, source: Source): PodObject | undefined {
    const [start, metadata = '', toSpec, spec = '', toStatus, status = '', end, excess] = line.split('\t')
    if (
      !toSpec?.startsWith('},"spec":{') ||
      !toStatus?.startsWith('},"status":{') ||
      end !== '}}' ||
      excess !== undefined
    )
      return undefined
    try {
      const pod = decodePod(JSON.parse(start + toSpec + toStatus + end), source)
      if (!pod.status) return undefined
      Object.assign(pod.metadata, this.#sharedFields('metadata', metadata, source))
      Object.assign(pod.spec, this.#sharedFields('spec', spec, source))
      Object.assign(pod.status, this.#sharedFields('status', status, source))
      return pod
    } catch {
      // The line was edited. Read like any other item, it either works or gets a proper error.
      return undefined
    }
  }

  #sharedFields(part: Part, written: string, source: Source): object {
    let fields = this.#shared[part].get(written)
    if (!fields) {
      const alone = { ...BARE_POD, [part]: { name: '', ...JSON.parse(`{${written.replace(/^,/, '')}}`) } }
      const { name: _, ...decoded } = decodePod(alone, source)[part] as { name?: string }
      fields = decoded
      // A copy, because a slice of the text would keep its whole chunk.
      this.#shared[part].set(structuredClone(written), fields)
    }
    return fields
  }
}
