import { decodeStored } from '../kube/decode.js'
import type { ApiKind, Entry } from '../kube/kinds.js'
import type { Notes } from '../kube/notes.js'
import type { PodObject } from '../kube/objects/pod.js'
import type { Registry } from '../kube/registry.js'
import { type Document, InputError, type Source } from '../kube/source.js'
import { parseJson } from './json.js'
import { OWN_FIELDS, OWN_TEXT, type Part, POD_START } from './snapshot-format.js'

/** One part of a snapshot's pods, decoded once for each distinct text. */
class SharedPart<P extends Part> {
  readonly #part: P
  readonly #registry: Registry
  readonly #known = new Map<string, NonNullable<PodObject[P]>>()
  #last: { written: string; decoded: NonNullable<PodObject[P]> } | undefined

  constructor(part: P, registry: Registry) {
    this.#registry = registry
    this.#part = part
  }

  get(written: string, line: string, source: Source): NonNullable<PodObject[P]> {
    // Siblings mostly follow one another, and comparing is quicker than hashing.
    if (written === this.#last?.written) return this.#last.decoded
    const decoded = this.#known.get(written) ?? this.#decode(written, line, source)
    this.#last = { written, decoded }
    return decoded
  }

  #decode(written: string, line: string, source: Source): NonNullable<PodObject[P]> {
    const entry = decodeStored({ value: parseJson(line, source), source }, this.#registry)
    if (entry?.kind !== 'Pod') throw new InputError('expected a pod', source)
    // Copying an object is ten times as fast if the copy gets no new keys.
    const blanks = OWN_FIELDS[this.#part].map((key) => [key, undefined])
    const decoded = Object.fromEntries([...Object.entries(entry.object[this.#part] ?? {}), ...blanks])
    // A copy, because a slice of the text would keep its whole chunk.
    this.#known.set(structuredClone(written), decoded)
    return decoded
  }
}

/** Parses the items of any JSON list. A snapshot's pods it also decodes, and what they have in common only once. */
export class ItemDecoder {
  readonly #podKind: ApiKind
  readonly #metadata: SharedPart<'metadata'>
  readonly #spec: SharedPart<'spec'>
  readonly #status: SharedPart<'status'>
  readonly #decoded = new Set<unknown>()

  constructor(registry: Registry) {
    this.#podKind = registry.get('Pod')
    this.#metadata = new SharedPart('metadata', registry)
    this.#spec = new SharedPart('spec', registry)
    this.#status = new SharedPart('status', registry)
  }

  parse(item: string, source: Source): unknown {
    try {
      const pod = item.startsWith(POD_START) ? this.#tryPod(item, source) : undefined
      if (pod) {
        this.#decoded.add(pod)
        return pod
      }
    } catch (error) {
      // The line was edited. Read like any other item, it gets an error with its line and field.
      if (!(error instanceof InputError)) throw error
    }
    return parseJson(item, source)
  }

  decode(document: Document, registry: Registry, notes?: Notes): Entry | undefined {
    if (!this.#decoded.delete(document.value)) return decodeStored(document, registry, notes)
    return { kind: 'Pod', definition: this.#podKind, object: document.value as PodObject }
  }

  #tryPod(line: string, source: Source): PodObject | undefined {
    const [start, metadata = '', toSpec, spec = '', toStatus, status = '', end, excess] = line.split('\t')
    // Joining makes a new, short string, so what is captured from it does not keep the line's chunk.
    const own = excess === undefined && OWN_TEXT.exec(`${start}\t${toSpec}\t${toStatus}\t${end}`)
    if (!own) return undefined
    const [, name = '', uid, creationTimestamp, nodeName, startTime, type, state, reason, lastTransitionTime, quoted] =
      own
    const message = quoted && (parseJson(quoted, source) as string)
    const conditions = type === undefined ? undefined : [{ type, status: state, reason, lastTransitionTime, message }]
    return {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { ...this.#metadata.get(metadata, line, source), name, uid, creationTimestamp },
      spec: { ...this.#spec.get(spec, line, source), nodeName },
      status: { ...this.#status.get(status, line, source), startTime, conditions },
    }
  }
}
