// Renders single lines as GitHub Markdown, so that users' text cannot become markup, a link or a mention.
import { printable } from '../printable.js'
import { type Line, spansOf } from './model.js'

const LONGEST_SPAN = 1000

/** Matches each word. A flag and its value count as one. */
const WORDS = /(?:(?:-o|--seed) )?[^ ]+/g
/** Punctuation that may stand around a word, and means nothing to Markdown there. */
const PUNCTUATED = /^([("']*)(.*?)([)"',.;:?]*)$/s
/** Matches a word, number or ratio that is safe as it is. GitHub would link seven hex digits, or `GH-1`. */
const PROSE = /^(?!.*\bgh-\d|[\da-f]{7,}$)(?:[a-z][a-z']*(?:-[a-z]+)*(?:\(s)?|\d[\da-z]*(?:[./]\d[\da-z]*)?%?)?$/i
/** At the start of a line, these would begin a list. */
const LIST_MARKER = /^(\d+)([.)])(?= |$)/

/** A run of backticks that is longer than any in the text, and so can enclose it. */
export function fenceFor(text: string, shortest: number): string {
  const longestRun = (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0)
  return '`'.repeat(Math.max(shortest, longestRun + 1))
}

export function clipped(text: string): string {
  return printable(text.length > LONGEST_SPAN ? `${text.slice(0, LONGEST_SPAN)}...` : text)
}

/** How to write code and bold text, in Markdown or in HTML. */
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
 * Wraps every word that is not plain prose as code. A backslash would stop neither an @mention nor a link on GitHub.
 * Such words are mostly names and labels, which read well as code.
 */
function escapeWords(text: string, { code }: Syntax): string {
  return text.replace(WORDS, (word) => {
    const [, before, core = '', after] = PUNCTUATED.exec(word) ?? []
    return PROSE.test(core) ? word : `${before}${code(core)}${after}`
  })
}

function written(line: Line, syntax: Syntax): string {
  // Spans are joined with spaces, since two safe halves could otherwise form a link or a mention.
  return spansOf(line)
    .map(({ text, tone }) => ({ text: escapeWords(clipped(text).trim(), syntax), tone }))
    .filter(({ text }) => text !== '')
    .map(({ text, tone }) => (tone === 'strong' || tone === 'bad' ? syntax.bold(text) : text))
    .join(' ')
}

export function inlineMarkdown(line: Line): string {
  return written(line, MARKDOWN).replace(LIST_MARKER, '$1\\$2')
}

/** A line as HTML, for a `<summary>`, where Markdown is not rendered. */
export function inlineHtml(line: Line): string {
  return written(line, HTML)
}

/** Escapes `|`, which ends a table cell even inside code. Renderers disagree on `\|`, so that is spelt differently. */
export function inTableCell(markdown: string): string {
  return markdown.replaceAll('\\|', '\\u005c|').replaceAll('|', '\\|')
}
