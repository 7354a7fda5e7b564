import type { Metadata } from './objects/meta.js'

/** The annotations that mark an owner which the dump lacks, and which was inferred from its pods. */
export const INFERRED = { 'stowage.dev/inferred': 'true' }

export function isInferred({ annotations }: Metadata): boolean {
  return annotations === INFERRED
}
