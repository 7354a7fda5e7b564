// Finds the files of a folder that are the input of Helm or Kustomize, and so are no whole manifests.
import { basename, dirname, join, relative, resolve, sep } from 'node:path'
import { valueAt } from '../kube/shape-check.js'
import { InputError } from '../kube/source.js'
import { startOf } from './broken-files.js'
import type { FolderContents } from './files.js'
import { readValue } from './read-value.js'

export const HELM_VALUES = /^values([.-].*)?\.ya?ml$/
export const KUSTOMIZATION = /^(kustomization\.ya?ml|Kustomization)$/

/** The fields in which a kustomization names files that are not resources. `*` stands for each item of a list. */
const KUSTOMIZE_INPUTS = [
  ...['patches.*.path', 'patchesStrategicMerge.*', 'patchesJson6902.*.path', 'replacements.*.path', 'openapi.path'],
  ...['configMapGenerator.*.files.*', 'secretGenerator.*.files.*', 'configurations.*', 'crds.*'],
  ...['generators.*', 'transformers.*', 'validators.*', 'helmCharts.*.valuesFile'],
  // A patch was once given as a bare path.
  ...['helmCharts.*.additionalValuesFiles.*', 'patches.*'],
]

function textsAt(value: unknown, [step, ...rest]: readonly string[]): string[] {
  if (step === undefined) return typeof value === 'string' ? [value] : []
  if (step !== '*') return textsAt(valueAt(value, [step]), rest)
  return Array.isArray(value) ? value.flatMap((item) => textsAt(item, rest)) : []
}

async function kustomizeInputs(kustomizations: readonly string[]): Promise<Set<string>> {
  const inputs: string[] = []
  const resources = new Set<string>()
  for (const file of kustomizations) {
    const document = await readValue(file).catch((error) => {
      // The file is read again with the manifests, and any fault in it is reported then.
      if (!(error instanceof InputError)) throw error
    })
    // A generator's file may be written as `key=path`.
    const pathsAt = (field: string) =>
      textsAt(document?.value, field.split('.')).map((path) => resolve(dirname(file), path.replace(/^[^=]*=/, '')))
    inputs.push(...KUSTOMIZE_INPUTS.flatMap(pathsAt))
    for (const path of pathsAt('resources.*')) resources.add(path)
  }
  return new Set(inputs.filter((path) => !resources.has(path)))
}

async function isHelmInput(file: string, chart: string): Promise<boolean> {
  const [first = '', ...rest] = relative(chart, file).split(sep)
  if (rest.length === 0) return HELM_VALUES.test(first)
  if (first === 'ci') return /values\.ya?ml$/.test(file)
  if (first !== 'templates' && first !== 'files') return false
  // A template with no action in it is a plain manifest.
  const start = await startOf(file)
  return start.includes('{{') || start.trim() === ''
}

/** The templates and values of the folder's charts, and the patches and other inputs of its kustomizations. */
export async function unrenderedIn({ files, others }: FolderContents): Promise<Set<string>> {
  const charts = files.filter((file) => basename(file) === 'Chart.yaml').map(dirname)
  const patches = await kustomizeInputs([...files, ...others].filter((file) => KUSTOMIZATION.test(basename(file))))
  const unrendered = new Set(files.filter((file) => patches.has(resolve(file))))
  for (const chart of charts) {
    const inside = chart === '.' ? files : files.filter((file) => file.startsWith(join(chart, sep)))
    for (const file of inside) if (await isHelmInput(file, chart)) unrendered.add(file)
  }
  return unrendered
}
