/** A 32-bit hash of a name (FNV-1a). */
export function hashOf(text: string): number {
  let hash = 0x811c9dc5
  for (let position = 0; position < text.length; position++)
    hash = Math.imul(hash ^ text.charCodeAt(position), 0x01000193)
  return hash
}

function mix(hash: number, value: number): number {
  const first = Math.imul(hash ^ value ^ ((hash ^ value) >>> 16), 0x21f0aaad)
  const second = Math.imul(first ^ (first >>> 15), 0x735a2d97)
  return (second ^ (second >>> 15)) + 0x6d2b79f5
}

/** A number in [0, 1) that looks random, and depends on these whole numbers alone. */
export function draw(seed: number, a: number, b = 0, c = 0): number {
  return (mix(mix(mix(mix(0, seed), a), b), c) >>> 0) / 2 ** 32
}
