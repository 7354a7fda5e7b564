import { digestsWithApplied } from '../kube/apply/merged-digests.js'
import { isRecord } from '../kube/collections.js'
import type { Entry } from '../kube/kinds.js'
import { identityOf, objectKeyOf } from '../kube/kinds.js'
import { fieldsWith, text } from '../kube/objects/fields.js'
import { checkShape } from '../kube/shape-check.js'
import type { Document } from '../kube/source.js'
import type { SnapshotKey } from './snapshot-key.js'

// A snapshot that was taken with a key ends in items of this type. They hold the digests of the objects before them.
const TYPE = { apiVersion: 'stowage.dev/v1', kind: 'EncryptedDigests' }
const OBJECTS_PER_ITEM = 500

const item = fieldsWith({ ciphertext: text }, {})

/** The template digests of several objects, each paired with its object's `identityOf`. */
export type DigestsByObject = [identity: string, digests: Entry['digests']][]

export function* encryptedDigests(entries: readonly Entry[], key: SnapshotKey): Generator<object> {
  const all: DigestsByObject = entries
    .filter(({ digests }) => digests)
    .map((each) => [identityOf(objectKeyOf(each)), digestsWithApplied(each)])
  for (let start = 0; start < all.length; start += OBJECTS_PER_ITEM) {
    const ciphertext = key.encrypt(all.slice(start, start + OBJECTS_PER_ITEM))
    yield { ...TYPE, metadata: { name: `from-${start}` }, ciphertext }
  }
}

export function holdsDigests(value: unknown): boolean {
  return isRecord(value) && value.kind === TYPE.kind && value.apiVersion === TYPE.apiVersion
}

/** The cipher is authenticated, so what it gives is what `encryptedDigests` wrote. */
export function decryptedDigests(document: Document, key: SnapshotKey): DigestsByObject {
  return key.decrypt(checkShape(item, document).ciphertext, document.source) as DigestsByObject
}
