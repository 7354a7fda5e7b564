import type { Registry } from '../kube/registry.js'
import type { Document } from '../kube/source.js'
import { readValueWithUniqueKeys } from './unique-keys.js'

/** The registry with the kinds that the files of `--kinds` declare. */
export async function readKindsFiles(paths: readonly string[], registry: Registry): Promise<Registry> {
  const files: Document[] = []
  // A clusters file may name a file that the command line names too.
  for (const path of new Set(paths)) files.push(await readValueWithUniqueKeys(path))
  return registry.with(registry.compile(files))
}
