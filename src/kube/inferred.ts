import type { Metadata } from './objects/meta.js'

/** The annotations of an owner that the dump lacks, and that was made up from its pods. */
export const INFERRED = { 'stowage.dev/inferred': 'true' }

export function isInferred({ annotations }: Metadata): boolean {
  return annotations === INFERRED
}
