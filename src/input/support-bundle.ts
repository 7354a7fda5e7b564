// The layout of troubleshoot.sh's support bundles.
import { existsSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'

const RESOURCES = 'cluster-resources'

/** Whether a file is in a bundle but not among its objects, like a collector's report on a database. */
export function isBesideResources(file: string): boolean {
  for (let path = resolve(file); path !== dirname(path) && basename(path) !== RESOURCES; path = dirname(path)) {
    if ([RESOURCES, 'version.yaml'].every((name) => existsSync(join(dirname(path), name)))) return true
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
