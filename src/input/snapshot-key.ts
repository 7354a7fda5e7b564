import { gcmsiv } from '@noble/ciphers/aes.js'
import { bytesToHex, bytesToUtf8, hexToBytes, utf8ToBytes } from '@noble/ciphers/utils.js'
import { InputError, type Source } from '../kube/source.js'

/** AES-GCM-SIV is safe with a fixed nonce, so the same cluster gives the same bytes. */
const NONCE = new Uint8Array(12)

/** Encrypts the digests in a snapshot, so that without it they confirm no guess. */
export class SnapshotKey {
  readonly #bytes: Uint8Array

  /** A passphrase is not taken, since it could be guessed too. */
  constructor(written: string, source: Source) {
    if (!/^[\da-f]{64}$/i.test(written.trim())) {
      throw new InputError('expected a key of 64 hex digits, as from: openssl rand -hex 32', source)
    }
    this.#bytes = hexToBytes(written.trim())
  }

  encrypt(value: unknown): string {
    return bytesToHex(gcmsiv(this.#bytes, NONCE).encrypt(utf8ToBytes(JSON.stringify(value))))
  }

  decrypt(ciphertext: string, source: Source): unknown {
    try {
      return JSON.parse(bytesToUtf8(gcmsiv(this.#bytes, NONCE).decrypt(hexToBytes(ciphertext))))
    } catch {
      throw new InputError('the snapshot was taken with another key, or is damaged', { file: source.file })
    }
  }
}
