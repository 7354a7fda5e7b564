/**
 * A 64-bit digest in hex, to detect changed text. It is synchronous and works in a browser, but is not cryptographic.
 */
export function digest(text: string): string {
  let high = 0x811c9dc5
  let low = 0x9e3779b9
  for (let position = 0; position < text.length; position++) {
    const code = text.charCodeAt(position)
    high = Math.imul(high ^ code, 0x01000193)
    low = Math.imul(low ^ code ^ (high >>> 15), 0x85ebca6b)
    low ^= low >>> 13
  }
  high = Math.imul(high ^ low, 0xc2b2ae35)
  return [high ^ (high >>> 16), low].map((half) => (half >>> 0).toString(16).padStart(8, '0')).join('')
}
