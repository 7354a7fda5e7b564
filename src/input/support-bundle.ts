// The layout of troubleshoot.sh's support bundles, and of Sonobuoy's results.
import { existsSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { Registry } from '../kube/registry.js'

/** The folder that has a bundle's objects, and a file beside it that shows which tool wrote it. */
const LAYOUTS = [
  { resources: 'cluster-resources', sign: 'version.yaml' },
  { resources: 'resources', sign: 'meta/query-time.json' },
]

/** Whether a file is in a bundle but not among its objects, like a collector's report on a database. */
export function isBesideResources(file: string): boolean {
  for (let path = resolve(file); path !== dirname(path); path = dirname(path)) {
    const has = (name: string) => existsSync(join(dirname(path), name))
    const layout = LAYOUTS.find(({ resources, sign }) => has(resources) && has(sign))
    if (layout) return basename(path) !== layout.resources
  }
  return false
}

/** Whether a file such as `pods-errors.json` has the errors of requests that failed. */
export function isErrorReport(file: string, text: string): boolean {
  return file.endsWith('-errors.json') && /\w"/.test(text)
}

/** Whether an error report says only that single objects do not exist, which hides nothing. */
export function reportsOnlyAbsence(text: string): boolean {
  return /^\s*\[(\s*"[\w.]+ \\"[^"]+\\" not found",?)+\s*\]\s*$/.test(text)
}

/** The file of which this one is a copy: each list of custom resources is there as JSON and as YAML. */
export function originalOf(file: string): string | undefined {
  return /\bcustom-resources[\\/].*\.yaml$/.test(file) ? file.replace(/yaml$/, 'json') : undefined
}

/**
 * The kinds for which a broken file is an error. A bundle's redaction often breaks the YAML of its custom resources,
 * and the pods of an operator's object that is missing raise doubts of their own.
 */
export function kindsNeededIn(file: string, registry: Registry): Registry {
  if (!/(^|[\\/])custom-resources[\\/]/.test(file)) return registry
  return new Registry(
    registry.integrations.map(({ kinds }) => ({
      kinds: kinds?.filter((kind) => registry.isBuiltIn(kind) || !kind.podSets),
    })),
  )
}
