// The rules for a declaration that its schema cannot state.
import { labelKeyProblem } from '../../kube/label-syntax.js'
import { header } from '../../kube/objects/meta.js'
import { didYouMean } from '../../kube/suggest.js'
import type { Field } from '../../kube/validation/field.js'
import { checkLayout } from '../../kube/validation/layout.js'
import { podTemplate } from '../../kube/validation/layouts/pod.js'
import type { KindDeclaration, PodSetDeclaration } from './declaration.js'
import { objectSchemaOf, ReadConflict, readsOf } from './object-schema.js'
import { ITEM, stepsOf, variablesIn } from './paths.js'

type Key = keyof PodSetDeclaration

/** Pairs of fields of which a set may have only one. */
const EXCLUSIVE: readonly [Key, Key][] = [
  ['list', 'map'],
  ['template', 'podSpec'],
  ['through', 'lostPods'],
  ['through', 'podName'],
  ['through', 'after'],
]
/** The fields that each kind of child workload has no use for. */
const NOT_THROUGH: Record<string, readonly Key[]> = {
  Deployment: ['claimTemplates', 'ordered', 'firstIndex'],
  Job: ['claimTemplates', 'ordered', 'firstIndex', 'update'],
}

function checkPattern(pattern: string | undefined, variables: readonly string[], field: Field): void {
  const unknown = variablesIn(pattern ?? '').find((name) => !variables.includes(name))
  if (unknown !== undefined)
    field.refuse(`there is no $(${unknown}) here, only ${variables.map((name) => `$(${name})`).join(', ')}`)
}

function checkChild({ through, update }: PodSetDeclaration, field: Field): void {
  if (through?.kind === 'Deployment' && (update === 'on-delete' || update?.partition !== undefined))
    field.at('update').refuse('a Deployment has only maxSurge and maxUnavailable')
  if (through?.kind === 'StatefulSet' && typeof update === 'object' && update.maxSurge !== undefined)
    field.at('update', 'maxSurge').refuse('a StatefulSet has no maxSurge')
}

function checkPodSet(set: PodSetDeclaration, all: readonly PodSetDeclaration[], field: Field): void {
  const { through, podName } = set
  const has = (key: Key) => set[key] !== undefined
  for (const [one, other] of EXCLUSIVE) if (has(one) && has(other)) field.at(other).refuse(`cannot be used with ${one}`)
  for (const key of NOT_THROUGH[through?.kind ?? ''] ?? [])
    if (has(key)) field.at(key).refuse(`cannot be used with a ${through?.kind}`)
  checkChild(set, field)
  if (!(['template', 'podSpec', 'fields', 'defaults'] as const).some(has))
    field.refuse('expected template, podSpec, fields or defaults: what the pods are made from')
  if (!through && !set.lostPods) field.refuse('expected lostPods (anywhere, same-name, same-node or never), or through')
  if (set.nameFrom && !set.list) field.at('nameFrom').refuse('needs list')
  const isNamed = has('name') || has('list') || has('map')
  if (!isNamed && all.length > 1) field.refuse('expected a name, since the kind has several sets')

  const variables = isNamed ? ['name', 'set'] : ['name']
  const ofPod = through ? variables : [...variables, 'index']
  checkPattern(through?.name, variables, field.at('through', 'name'))
  checkPattern(podName, ofPod, field.at('podName'))
  if (podName && set.count !== 1 && !variablesIn(podName).includes('index'))
    field.at('podName').refuse('needs $(index), or all pods would have one name')
  if (podName && (set.list ?? set.map) && !variablesIn(podName).includes('set'))
    field.at('podName').refuse('needs $(set), or the pods of all items would have the same names')
  for (const [key, value] of Object.entries(set.labels ?? {})) {
    field.at('labels', key).follows(key, labelKeyProblem)
    checkPattern(value, ofPod, field.at('labels', key))
  }
  const earlier = all.slice(0, all.indexOf(set)).flatMap(({ name }) => name ?? [])
  field.at('after').each(set.after, (name, at) => {
    if (!earlier.includes(name)) at.refuse(`no set before this one is called ${name}${didYouMean(name, earlier)}`)
  })
  checkLayout(set.defaults, podTemplate, field.at('defaults'))
}

function checkPaths(declaration: KindDeclaration, root: Field): boolean {
  const faults = readsOf(declaration).flatMap(({ path, at }) => {
    const steps = stepsOf(path)
    const set =
      at[0] === 'podSets' && at[2] !== 'list' && at[2] !== 'map' ? declaration.podSets[Number(at[1])] : undefined
    if (steps[0] === ITEM && !(set?.list ?? set?.map))
      return { at, problem: `only a set with list or map has an ${ITEM}` }
    const reserved = steps.find((step, at) => step in {} || (at === 0 && step in header))
    return reserved ? { at, problem: `a path cannot lead into ${reserved}; most start with spec` } : []
  })
  for (const { at, problem } of faults) root.at(...at).refuse(problem)
  return faults.length === 0
}

export function checkDeclaration(declaration: KindDeclaration, root: Field): void {
  const { podSets } = declaration
  root.at('podSets').each(podSets, (set, field) => checkPodSet(set, podSets, field))
  root.at('podSets').distinct(podSets, ({ name }) => name)
  if (!checkPaths(declaration, root)) return
  try {
    objectSchemaOf(readsOf(declaration))
  } catch (error) {
    if (!(error instanceof ReadConflict)) throw error
    const { read, other } = error
    const rival = read === other ? 'a pod template around it' : `${other.at.at(-1)}: ${other.path}`
    root.at(...read.at).refuse(`${read.path} cannot be of this type and also suit ${rival}`)
  }
}
