import { printable } from '../printable.js'
import { type Line, spansOf } from './model.js'

const LONGEST_SPAN = 1000

/** A flag and its value count as one. */
const WORDS = /(?:(?:-o|--seed) )?[^ ]+/g
/** Punctuation that may stand around a word, and means nothing to Markdown there. */
const PUNCTUATED = /^([("']*)(.*?)([)"',.;:?]*)$/s
/** A word, a number or a ratio. Seven hex digits could name a commit, and `GH-1` an issue. */
const PROSE = /^(?!.*\bgh-\d|[\da-f]{7,}$)(?:[a-z][a-z']*(?:-[a-z]+)*(?:\(s)?|\d[\da-z]*(?:[./]\d[\da-z]*)?%?)?$/i
/** At the start of a line, these would begin a list. */
const LIST_MARKER = /^(\d+)([.)])(?= |$)/

export function fenceFor(text: string, shortest: number): string {
  const longestRun = (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0)
  return '`'.repeat(Math.max(shortest, longestRun + 1))
}

export function clipped(text: string): string {
  return printable(text.length > LONGEST_SPAN ? `${text.slice(0, LONGEST_SPAN)}...` : text)
}

/** Where a line is written: the two differ in how they say code and bold. */
interface Syntax {
  code(text: string): string
  bold(text: string): string
}

const MARKDOWN: Syntax = {
  code(text) {
    const fence = fenceFor(text, 1)
    return fence.length > 1 ? `${fence} ${text} ${fence}` : `${fence}${text}${fence}`
  },
  bold: (text) => `**${text}**`,
}

const HTML: Syntax = {
  code: (text) => `<code>${text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`)}</code>`,
  bold: (text) => `<b>${text}</b>`,
}

/**
 * A backslash stops neither an @mention nor a link on GitHub, but in code nothing is markup. So every word that is
 * not plainly prose becomes code, which also suits the names and labels that such words are.
 */
function inert(text: string, { code }: Syntax): string {
  return text.replace(WORDS, (word) => {
    const [, before, core = '', after] = PUNCTUATED.exec(word) ?? []
    return PROSE.test(core) ? word : `${before}${code(core)}${after}`
  })
}

function written(line: Line, syntax: Syntax): string {
  // Spans are parted by spaces, since two harmless halves can make a word that is not.
  return spansOf(line)
    .map(({ text, tone }) => ({ text: inert(clipped(text).trim(), syntax), tone }))
    .filter(({ text }) => text !== '')
    .map(({ text, tone }) => (tone === 'strong' || tone === 'bad' ? syntax.bold(text) : text))
    .join(' ')
}

export function inlineMarkdown(line: Line): string {
  return written(line, MARKDOWN).replace(LIST_MARKER, '$1\\$2')
}

/** For a `<summary>`, in which Markdown is not read. */
export function inlineHtml(line: Line): string {
  return written(line, HTML)
}

/** A bar ends a cell even in code, and renderers disagree on one that follows a backslash. */
export function inTableCell(markdown: string): string {
  return markdown.replaceAll('\\|', '\\u005c|').replaceAll('|', '\\|')
}
