import { loadAll, YAMLException } from 'js-yaml'
import { type Document, InputError } from '../kube/source.js'
import { textOf } from './bytes.js'
import { readBytes, valueIn } from './read.js'
import { YAML_OPTIONS } from './yaml.js'

/**
 * The one document of a file in which no map has a key twice. Elsewhere the last one counts, as it does for kubectl,
 * and so a list item that lacks its `-` silently replaces the one before.
 */
export async function readValueWithUniqueKeys(path: string): Promise<Document> {
  const bytes = await readBytes(path)
  const document = valueIn(bytes, path)
  try {
    loadAll(textOf(bytes), null, { ...YAML_OPTIONS, json: false })
  } catch (error) {
    // Any other complaint is about JSON that is not YAML, which `valueIn` has accepted.
    if (error instanceof YAMLException && error.reason.startsWith('duplicated mapping key')) {
      const source = { file: document.source.file, line: error.mark.line + 1 }
      throw new InputError('this field comes twice: does a list item lack its "-"?', source)
    }
  }
  return document
}
