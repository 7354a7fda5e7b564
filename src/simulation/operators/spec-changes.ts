import { decodeStored } from '../../kube/decode.js'
import { isInferred } from '../../kube/inferred.js'
import type { Entry, Kind, KubeObject, ObjectOf } from '../../kube/kinds.js'
import type { Registry } from '../../kube/registry.js'
import { specDigest } from '../../kube/spec-digest.js'
import type { Comparison } from '../../kube/template-digests.js'

/**
 * For an operator that acts on a change to any field of some part of its object: whether that part differs between two
 * versions. `partOf` gets the whole object where that is known, and otherwise the object as it is stored.
 */
export function compareParts<K extends Kind>(
  [before, after]: readonly [Entry, Entry],
  partOf: (object: ObjectOf<K>) => unknown,
  registry: Registry,
): Comparison {
  if (isInferred(before.object.metadata)) return 'unknown'
  const differ = (versions: (KubeObject | undefined)[]) =>
    new Set(versions.map((object) => specDigest(partOf(object as ObjectOf<K>)))).size > 1
  const whole = after.origin?.isStripped ? [] : [before, after].flatMap(({ document }) => document?.() ?? [])
  if (whole.length === 2) return differ(whole) ? 'changed' : 'same'
  const asStored = ({ object }: Entry) => decodeStored({ value: object, source: { file: 'cluster' } }, registry)?.object
  if (differ([before, after].map(asStored))) return 'changed'
  return after.origin?.isStripped ? 'same' : 'unknown'
}

/** Whether a question has given an object another size, as `fit` does. That asks what it would be like, and is no apply. */
export function isResize(before: Entry, after: Entry): boolean {
  return after.origin === before.origin
}
