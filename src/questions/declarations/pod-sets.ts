// Finds in an object the pod sets that its kind's declaration describes.
import { isRecord, own } from '../../kube/collections.js'
import type { FieldSource, KubeObject } from '../../kube/kinds.js'
import type { ClaimTemplate, Container, PodTemplate } from '../../kube/objects/pod.js'
import { valueAt, withValueAt } from '../../kube/shape-check.js'
import type { FieldPath } from '../../kube/source.js'
import { podSpec as POD_SPEC_LAYOUT } from '../../kube/validation/layouts/pod.js'
import type { ChildWorkload, OperatedPodSet, UpdateLimits } from '../../simulation/operators/pod-set.js'
import { CONTAINER_FIELDS, type KindDeclaration, type PodSetDeclaration, SPEC_FIELDS } from './declaration.js'
import { defaultOf, expand, pathOf, resolve, type Setting, variablesIn } from './paths.js'

/** Stands in for an image that the operator chooses. */
const OPERATORS_IMAGE = 'chosen-by-operator'
/** Gives a child workload a selector if nothing else labels its pods. */
const POD_SET_LABEL = 'stowage.dev/pod-set'

/** One pod set of an object. */
export interface FoundPodSet {
  readonly declared: PodSetDeclaration
  /** The path of its item in a list or map. */
  readonly item: FieldPath
  readonly podSet: OperatedPodSet
  /** The paths without a default that the set needs, and that lead to nothing. It then has no pods. */
  readonly missing: readonly FieldPath[]
}

/** A declared set, or one item of its list or map, in an object. */
class SetReader {
  readonly #object: KubeObject
  readonly #set: PodSetDeclaration
  readonly #item: FieldPath
  readonly #variables: Readonly<Record<string, string>>

  constructor(object: KubeObject, set: PodSetDeclaration, item: FieldPath) {
    this.#object = object
    this.#set = set
    this.#item = item
    const key = item.at(-1)
    const written = set.nameFrom && this.#valueOf(set.nameFrom)
    const byKey = typeof key === 'number' ? [set.name, key].filter((part) => part !== undefined).join('-') : key
    const name = typeof written === 'string' && written ? written : (byKey ?? set.name ?? '')
    this.#variables = { name: object.metadata.name, set: name.toLowerCase() }
  }

  #path(setting: Setting<number | string> | undefined): FieldPath | undefined {
    const path = pathOf(setting)
    return path === undefined ? undefined : resolve(path, this.#item)
  }

  #valueOf(setting: Setting<number | string> | undefined): unknown {
    const path = this.#path(setting)
    return (path && valueAt(this.#object, path)) ?? defaultOf(setting)
  }

  #container(): string {
    const { container, template, podSpec, fields, defaults } = this.#set
    const lists = [
      valueAt(this.#valueOf(template), ['spec', 'containers']),
      valueAt(this.#valueOf(podSpec), ['containers']),
      this.#valueOf(fields?.containers),
      valueAt(defaults, ['spec', 'containers']),
    ]
    const first = lists.map((list) => valueAt(list, [0, 'name'])).find((name) => typeof name === 'string')
    return container ?? first ?? 'main'
  }

  #fields(): FieldSource[] {
    const { podSpec, fields = {} } = this.#set
    const source = (written: string | undefined, field: FieldPath, container?: string) =>
      written ? [{ container, field, path: resolve(written, this.#item) }] : []
    return [
      ...source(podSpec, ['spec']),
      ...source(fields.labels, ['metadata', 'labels']),
      ...SPEC_FIELDS.flatMap((name) => source(fields[name], ['spec', name])),
      ...CONTAINER_FIELDS.flatMap((name) => (fields[name] ? source(fields[name], [name], this.#container()) : [])),
    ]
  }

  #update(): UpdateLimits | 'on-delete' | undefined {
    const { update } = this.#set
    if (typeof update !== 'object') return update
    const limits = Object.entries(update).map(([name, limit]) => [name, this.#valueOf(limit)])
    return Object.fromEntries(limits.filter(([, limit]) => limit !== undefined))
  }

  #child({ kind }: ChildWorkload, firstIndex: number | undefined): ChildWorkload {
    const update = this.#update()
    const rolling = typeof update === 'object' ? { type: 'RollingUpdate', rollingUpdate: update } : undefined
    if (kind !== 'StatefulSet') return { kind, spec: kind === 'Deployment' && rolling ? { strategy: rolling } : {} }
    const spec = {
      podManagementPolicy: this.#set.ordered === false ? 'Parallel' : 'OrderedReady',
      updateStrategy: update === 'on-delete' ? { type: 'OnDelete' } : rolling,
      ordinals: firstIndex ? { start: firstIndex } : undefined,
    }
    return { kind, spec }
  }

  /** The labels that all pods of the set have, or else those in which they differ. */
  #labels(areShared: boolean): [string, string][] {
    const all = Object.entries(expand(this.#set.labels ?? {}, this.#variables))
    return all.filter(([key]) => variablesIn(this.#set.labels?.[key] ?? '').includes('index') !== areShared)
  }

  #member(prefix: string): OperatedPodSet['member'] {
    const { podName } = this.#set
    const labels = Object.fromEntries(this.#labels(false))
    if (!podName && Object.keys(labels).length === 0) return undefined
    return (index) =>
      expand({ name: podName ?? `${prefix}-$(index)`, labels }, { ...this.#variables, index: String(index) })
  }

  /** The places of the template, if the object has nothing at any of them, and no default takes their place. */
  #missingTemplate(path: FieldPath | undefined, fields: readonly FieldSource[]): FieldPath[] {
    const whole = path ?? this.#path(this.#set.podSpec)
    const places = whole ? [whole] : fields.map((each) => each.path)
    const isAbsent = places.every((each) => valueAt(this.#object, each) === undefined)
    return isAbsent && (this.#set.optional || !this.#set.defaults) ? places.slice(0, 1) : []
  }

  /** `taken` has the names of the object's earlier sets. */
  read(taken: ReadonlySet<string>): FoundPodSet | undefined {
    const [set, { name: owner = '', set: title }] = [this.#set, this.#variables]
    const [path, fields] = [this.#path(set.template), this.#fields()]
    const factors = [set.count].flat().map((factor) => ({ path: this.#path(factor), value: this.#valueOf(factor) }))
    const missingTemplate = this.#missingTemplate(path, fields)
    const missingCounts = factors.flatMap(({ path, value }) => (path && typeof value !== 'number' ? [path] : []))
    const lacksAll = missingTemplate.length > 0 || (!path && fields.length === 0 && missingCounts.length > 0)
    if (set.optional && lacksAll) return undefined

    const wanted = set.through?.name ? expand(set.through.name, this.#variables) : title ? `${owner}-${title}` : owner
    const name = taken.has(wanted) ? `${wanted}-${taken.size}` : wanted
    const labels = this.#labels(true)
    const missing = [...missingTemplate, ...missingCounts]
    const firstIndex = this.#valueOf(set.firstIndex) as number | undefined
    const podSet: OperatedPodSet = {
      name,
      title: title ? `set ${title}` : undefined,
      path,
      fields: fields.length > 0 ? fields : undefined,
      defaults: expand(set.defaults, this.#variables),
      complete: (template) => completed(template, labels, set.through && name),
      count: missing.length > 0 ? 0 : factors.reduce((count, { value }) => count * Math.max(0, Number(value)), 1),
      countPath: factors.find((factor) => factor.path)?.path,
      includes: labels.length > 0 ? (pod) => labels.every(([key, value]) => own(pod.labels, key) === value) : undefined,
      claims: this.#valueOf(set.claimTemplates) as ClaimTemplate[] | undefined,
      through: set.through && this.#child(set.through, firstIndex),
      lostPods: set.lostPods,
      member: this.#member(name),
      firstIndex,
      isOrdered: set.ordered,
      update: this.#update(),
    }
    return { declared: set, item: this.#item, podSet, missing }
  }
}

/** A template with the operator's labels, and with the names and images that the operator would give its containers. */
function completed(template: PodTemplate, added: readonly [string, string][], child: string | undefined): PodTemplate {
  const labels = { ...template.metadata?.labels, ...Object.fromEntries(added) }
  if (child && Object.keys(labels).length === 0) labels[POD_SET_LABEL] = child
  const named = (prefix: string) => (container: Container, position: number) => ({
    ...container,
    name: container.name || `${prefix}-${position}`,
    image: container.image || OPERATORS_IMAGE,
  })
  const { containers, initContainers } = template.spec ?? {}
  // An object may keep fields of its own, even a password, beside those of a pod's spec.
  const ofPod = Object.entries(template.spec ?? {}).filter(([field]) => POD_SPEC_LAYOUT.fields.has(field))
  const spec = {
    ...Object.fromEntries(ofPod),
    containers: (containers?.length ? containers : [{}]).map(named('container')),
    ...(initContainers && { initContainers: initContainers.map(named('init')) }),
  }
  return withValueAt({ ...template, spec }, ['metadata', 'labels'], labels)
}

/** The paths of the items of a set's list or map. A plain set has one, the object itself. */
export function itemsOf(object: KubeObject, { list, map }: PodSetDeclaration): FieldPath[] {
  const written = list ?? map
  if (!written) return [[]]
  const path = resolve<number>(written)
  const items = valueAt(object, path)
  const keys = Array.isArray(items) ? [...items.keys()] : isRecord(items) ? Object.keys(items).sort() : []
  return keys.map((key) => [...path, key])
}

export function findPodSets({ podSets }: KindDeclaration, object: KubeObject): FoundPodSet[] {
  const taken = new Set<string>()
  const found = podSets.flatMap((set) =>
    itemsOf(object, set).flatMap((item) => {
      const one = new SetReader(object, set, item).read(taken)
      if (one) taken.add(one.podSet.name)
      return one ?? []
    }),
  )
  return found.map((one) => {
    const { after } = one.declared
    const awaited = after && found.filter(({ declared }) => after.includes(declared.name ?? ''))
    return awaited ? { ...one, podSet: { ...one.podSet, after: awaited.map(({ podSet }) => podSet.name) } } : one
  })
}
