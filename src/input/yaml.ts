// Parses YAML as kubectl does, with limits, and with errors that never quote the input.
import { type LoadOptions, load, YAMLException } from 'js-yaml'
import { InputError } from '../kube/source.js'
import { refuseErrorText } from './error-text.js'
import { checkAliases, DEEPEST_NESTING, LARGEST_ALIAS_EXPANSION, nestedTooDeeply } from './limits.js'
import type { Segment } from './segment.js'
import { KUBECTL_SCHEMA } from './yaml-schema.js'

export const YAML_OPTIONS = {
  schema: KUBECTL_SCHEMA,
  // Of duplicate keys the last one counts, as it does for kubectl.
  json: true,
  // The parser also counts the innermost scalar, and a first attempt to read it as a key.
  maxDepth: DEEPEST_NESTING + 2,
  maxTotalMergeKeys: LARGEST_ALIAS_EXPANSION / 16,
} as LoadOptions

const HAS_CONTENT = /^[ \t]*(?!---(?:\s|$))[^\s#%]|^---[ \t]+[^\s#]/m

const LIKELY_CAUSES: [sign: RegExp, advice: string][] = [
  [/^```/m, 'remove the ``` lines of Markdown'],
  [/(^ *|:)\u00a0/m, 'it has no-break spaces where plain ones belong'],
  [/^\s*\/\//, '// starts no comment in YAML or JSON'],
  [/\{\{-?\s*[.$a-z]/, 'if this is a Helm template, render it first'],
]

/** The message for a YAML error. It omits tag and alias names, since an unquoted password can start with `!` or `*`. */
function explain(reason: string, text: string): string {
  if (reason.startsWith('null byte')) return 'expected YAML or JSON, found binary data (if it is an archive, unpack it)'
  if (reason.startsWith('merge keys')) return 'aliases expand past the limit on merged keys'
  if (reason.startsWith('unidentified alias')) {
    return 'invalid YAML: an alias has no anchor (quote text that starts with *)'
  }
  if (/\btag\b/i.test(reason)) return 'invalid YAML: a tag cannot be used (quote text that starts with !)'
  const [, cause] = LIKELY_CAUSES.find(([sign]) => sign.test(text)) ?? []
  const advice = cause ? ` (${cause})` : ''
  return `invalid YAML: ${reason.replace(/ ?".*/s, '')}${advice}`
}

/** The value of a YAML segment, or `undefined` if it is empty or has only comments. */
export function parseYaml({
  text,
  file,
  line,
  role,
}: Pick<Segment, 'text' | 'file' | 'line'> & Partial<Segment>): unknown {
  if (!HAS_CONTENT.test(text)) return undefined
  if (role !== 'items') refuseErrorText({ text, file, line })
  let value: unknown
  try {
    value = load(text, YAML_OPTIONS)
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error
    const source = { file, line: line + (error.mark?.line ?? 0) }
    if (error.reason.startsWith('nesting')) throw nestedTooDeeply(source)
    throw new InputError(explain(error.reason, text), source)
  }
  if (text.includes('*') && text.includes('&')) checkAliases(value, text.length, { file, line })
  return value
}

export function valueOfSegment(segment: Segment): unknown {
  return segment.json ? segment.json.value : parseYaml(segment)
}
