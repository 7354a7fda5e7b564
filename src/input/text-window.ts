import type { Source } from '../kube/source.js'
import { LARGEST_OBJECT, objectTooLarge } from './limits.js'

/**
 * A generator that reads streamed text. It yields when it needs more, and is resumed with the next chunk, or with
 * `undefined` at the end of the file.
 */
export type TextReader<T = void> = Generator<void, T, string | undefined>

export function countLines(text: string): number {
  let breaks = 0
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) breaks++
  return breaks
}

/** A buffer over a stream of text: the part that has been read and not yet consumed. */
export class TextWindow {
  readonly file: string
  text = ''
  /** The line on which `text` starts. */
  line = 1
  /** Whether the stream has no more chunks. */
  ended = false

  constructor(file: string) {
    this.file = file
  }

  get source(): Source {
    return { file: this.file, line: this.line }
  }

  /** Removes text from the start of the window, and returns it. */
  take(length: number): string {
    const taken = this.text.slice(0, length)
    this.text = this.text.slice(length)
    this.line += countLines(taken)
    return taken
  }

  /** Reads until the window has doubled, which keeps repeated searches linear. Returns false if nothing was left. */
  *grow(): TextReader<boolean> {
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
