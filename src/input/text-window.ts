import type { Source } from '../kube/source.js'
import { LARGEST_OBJECT, objectTooLarge } from './limits.js'

/** Work that yields whenever it needs more text, and is resumed with the next chunk, or `undefined` at the end. */
export type Reading<T = void> = Generator<void, T, string | undefined>

export function countLines(text: string): number {
  let breaks = 0
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) breaks++
  return breaks
}

/** The part of a stream of text that has arrived and is not yet used up. */
export class TextWindow {
  readonly file: string
  text = ''
  /** The line on which `text` starts. */
  line = 1
  ended = false

  constructor(file: string) {
    this.file = file
  }

  get source(): Source {
    return { file: this.file, line: this.line }
  }

  take(length: number): string {
    const taken = this.text.slice(0, length)
    this.text = this.text.slice(length)
    this.line += countLines(taken)
    return taken
  }

  /** Doubles the window, so that searching it afresh each time stays linear. False if the stream has nothing more. */
  *grow(): Reading<boolean> {
    const before = this.text.length
    if (before > LARGEST_OBJECT) throw objectTooLarge(this.source)
    const wanted = Math.min(2 * before, LARGEST_OBJECT)
    while (!this.ended && this.text.length <= wanted) {
      const chunk = yield
      if (chunk === undefined) this.ended = true
      else this.text += chunk
    }
    return this.text.length > before
  }
}
