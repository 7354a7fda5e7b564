// Compiles a declaration to the definition of a kind whose controller is an `Operator`.
import * as z from 'zod/mini'
import { distinct } from '../../kube/collections.js'
import type { DeclaredKind } from '../../kube/declared-kind.js'
import { groupOf, type KubeObject } from '../../kube/kinds.js'
import type { Note } from '../../kube/notes.js'
import { type Condition, hasCondition, keyOf } from '../../kube/objects/meta.js'
import type { PodSpec } from '../../kube/objects/pod.js'
import { valueAt, withValueAt } from '../../kube/shape-check.js'
import { slimClaimTemplate } from '../../kube/slim.js'
import type { FieldPath } from '../../kube/source.js'
import type { Field } from '../../kube/validation/field.js'
import { checkPlacement } from '../../kube/validation/placement.js'
import type { Wanted } from '../../simulation/operators/operator.js'
import type { OperatedPodSet } from '../../simulation/operators/pod-set.js'
import type { KindDefinition } from '../integration.js'
import type { KindDeclaration } from './declaration.js'
import { gapsIn } from './gaps.js'
import { objectSchemaOf, readsOf } from './object-schema.js'
import { type DeclaredBehaviour, DeclaredOperator } from './operator.js'
import { defaultOf, isOnTheWay, pathOf, resolve } from './paths.js'
import { type FoundPodSet, findPodSets } from './pod-sets.js'

/** What an integration adds in code to a declaration that says nearly all. `T` is the type of the kind's objects. */
export interface Refinements<T extends KubeObject = KubeObject> {
  /** Schemas by path, for further fields that stored objects keep. `item` is that of the first pod set. */
  reads?(): Record<string, z.ZodMiniType>
  /** Edits a pod set. `item` is the path of its item in a list or map. */
  podSet?(podSet: OperatedPodSet, object: T, item: FieldPath): OperatedPodSet
  /** The other objects that the operator makes, such as a budget. */
  objects?(object: T, podSets: readonly OperatedPodSet[]): KubeObject[]
  /** What is assumed of an applied object. `before` is its earlier version. */
  notes?(object: T, before: T | undefined): Note[]
}

/** A compiled declaration. Its behaviour is for a controller that does more. */
export type CompiledKind = KindDefinition & DeclaredKind & DeclaredBehaviour

/** As Kubernetes guesses it. */
function pluralOf(kind: string): string {
  return `${kind.toLowerCase().replace(/s$/, 'se').replace(/y$/, 'ie')}s`
}

function hasFinished({ finished }: KindDeclaration, object: KubeObject): boolean {
  if (!finished) return false
  if ('path' in finished) return finished.values.some((value) => value === valueAt(object, resolve(finished.path)))
  return hasCondition(valueAt(object, ['status', 'conditions']) as Condition[] | undefined, ...finished.conditions)
}

function isSuspended({ suspend }: KindDeclaration, object: KubeObject): boolean {
  return suspend !== undefined && valueAt(object, resolve(suspend)) === true
}

/** A CustomResourceDefinition accepts any placement rules, and it is the pods that are refused. */
function checkPodSpecs(found: readonly FoundPodSet[], object: KubeObject, root: Field): void {
  for (const { path, fields = [] } of found.map(({ podSet }) => podSet)) {
    const check = (spec: unknown, at: FieldPath) =>
      spec && checkPlacement(spec as PodSpec, undefined, root.at(...at).checkedIf(false))
    if (path) check(valueAt(object, [...path, 'spec']), [...path, 'spec'])
    for (const { container, field, path: at } of fields) {
      const [part, name] = field
      if (container !== undefined || part !== 'spec') continue
      if (name === undefined) check(valueAt(object, at), at)
      else if (name === at.at(-1)) check({ [name]: valueAt(object, at) }, at.slice(0, -1))
    }
  }
}

/** For fixes, which can patch the limits only where one map has both under Kubernetes' names. */
function rollingUpdateOf(found: readonly FoundPodSet[]): ReturnType<NonNullable<KindDefinition['rollingUpdate']>> {
  const [first] = found
  const update = first?.declared.update
  if (!first || typeof update !== 'object') return undefined
  const [surge, unavailable] = [update.maxSurge, update.maxUnavailable].map(pathOf)
  if (!surge?.endsWith('.maxSurge') || unavailable !== surge.replace(/Surge$/, 'Unavailable')) return undefined
  const [maxSurge = 0, maxUnavailable = 1] = [update.maxSurge, update.maxUnavailable].map(defaultOf)
  return { path: resolve(surge, first.item).slice(0, -1), maxSurge, maxUnavailable }
}

function labelPattern({ podSets }: KindDeclaration): RegExp | undefined {
  const keys = distinct(podSets.flatMap(({ labels = {} }) => Object.keys(labels)))
  return keys.length > 0 ? new RegExp(`^(${keys.map((key) => key.replaceAll('.', '\\.')).join('|')})$`) : undefined
}

/**
 * The definition of a declared kind. It builds no schema until an object needs it. `placeOf` gives the file and line of
 * a field of a user's declaration.
 */
export function declareKind<T extends KubeObject>(
  declaration: KindDeclaration,
  refinements: Refinements<T> = {},
  placeOf?: (field: FieldPath) => string,
): CompiledKind {
  const { apiVersion, kind, plural = pluralOf(kind), shortNames, scale, batch, finished } = declaration
  const group = groupOf(apiVersion)
  const reads = () => readsOf(declaration, refinements.reads?.())
  const find = (object: KubeObject) => findPodSets(declaration, object)
  const podSetsOf = (object: KubeObject, found: readonly FoundPodSet[]) => {
    const isIdle = isSuspended(declaration, object) || hasFinished(declaration, object)
    return found
      .map(({ podSet, item }) => refinements.podSet?.(podSet, object as T, item) ?? podSet)
      .map((podSet) => (isIdle ? { ...podSet, count: 0 } : podSet))
  }
  // The pods of a set that is left out here stay as they are.
  const wanted = (object: KubeObject): Wanted => {
    if (hasFinished(declaration, object)) return {}
    const podSets = podSetsOf(
      object,
      find(object).filter(({ missing }) => missing.length === 0),
    )
    return { podSets, objects: refinements.objects?.(object as T, podSets) ?? [] }
  }
  const notes = (object: KubeObject, before: KubeObject | undefined): Note[] => {
    const message = `${kind} ${keyOf(object.metadata)} is suspended, so it makes no pods.`
    const ofKind = refinements.notes?.(object as T, before as T | undefined) ?? []
    return isSuspended(declaration, object) ? [{ code: 'suspended', message }, ...ofKind] : ofKind
  }
  const stateOf = (object: KubeObject) => {
    if (!batch) return undefined
    return hasFinished(declaration, object) ? 'ended' : isSuspended(declaration, object) ? 'suspended' : 'active'
  }
  const gaps = (object: KubeObject) => gapsIn(declaration, object, find(object), placeOf)
  return {
    id: `${group}/${kind}`,
    group,
    version: apiVersion.slice(group.length + 1),
    kind,
    plural,
    shortNames,
    namespaced: true,
    declaration,
    schema: z.lazy(() => objectSchemaOf(reads())),
    whereDeclared(path) {
      const read = placeOf && reads().find(({ steps }) => isOnTheWay(path, steps))
      return read && placeOf(read.at)
    },
    slim(object) {
      for (const { podSet } of find(object)) podSet.claims?.forEach(slimClaimTemplate)
    },
    podSets: (object) => podSetsOf(object, find(object)),
    scalePath: scale === undefined ? undefined : resolve<number>(scale),
    suspendPath: declaration.suspend === undefined ? undefined : resolve<number>(declaration.suspend),
    addedPodLabels: labelPattern(declaration),
    isBatch: batch,
    holdsData: declaration.podSets.some(({ claimTemplates }) => claimTemplates),
    rollingUpdate: (object) => rollingUpdateOf(find(object)),
    validate: (object, root) => checkPodSpecs(find(object), object, root),
    // An apply leaves the status as it is.
    mutate: (object, stored) => (finished ? withValueAt(object, ['status'], valueAt(stored, ['status'])) : object),
    gaps,
    caveats: gaps,
    wanted,
    stateOf,
    notes,
    controller: (deps, entry) => new DeclaredOperator(deps, entry, { wanted, notes, stateOf }),
  }
}
