import { JournalledMap } from '../../cluster/journalled.js'
import { LaterObjects, MADE_LATER } from '../../cluster/later-objects.js'
import type { Pod } from '../../cluster/pod.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { own, withoutNulls } from '../../kube/collections.js'
import type { Entry } from '../../kube/kinds.js'
import { identityOf } from '../../kube/kinds.js'
import type { Caveat } from '../../kube/notes.js'
import { allContainers, type PodSpec } from '../../kube/objects/pod.js'
import { valueAt } from '../../kube/shape-check.js'
import type { FieldPath } from '../../kube/source.js'
import { didYouMean } from '../../kube/suggest.js'
import type { ControlPlane } from '../control-plane.js'
import type { Controller, ObjectChange } from '../controller.js'

const CONFIG_KINDS = ['Secret', 'ConfigMap'] as const
type ConfigKind = (typeof CONFIG_KINDS)[number]

/** A reference to a Secret or ConfigMap in a volume, `env` or `envFrom`. */
interface ConfigReference {
  readonly name?: string | undefined
  readonly optional?: boolean | undefined
  readonly key?: string | undefined
  readonly items?: readonly { readonly key?: string | undefined }[] | undefined
}

/** A Secret or ConfigMap that a pod needs in order to start, with the keys that it must have. */
interface ConfigNeed {
  readonly kind: ConfigKind
  readonly name: string
  readonly keys: readonly string[]
}

/** The ConfigMap that Kubernetes creates in every namespace. */
const ROOT_CERTIFICATE = 'kube-root-ca.crt'

/** The custom kinds that create a Secret, each with the field that names it. The default is the object's own name. */
const SECRET_MAKERS: Record<string, FieldPath> = {
  Certificate: ['spec', 'secretName'],
  ExternalSecret: ['spec', 'target', 'name'],
  SealedSecret: ['metadata', 'name'],
}

export function configNeedsOf(spec: PodSpec): ConfigNeed[] {
  const needs: ConfigNeed[] = []
  const add = (kind: ConfigKind, reference: ConfigReference | undefined) => {
    if (!reference?.name || reference.optional || (kind === 'ConfigMap' && reference.name === ROOT_CERTIFICATE)) return
    needs.push({ kind, name: reference.name, keys: (reference.items ?? [reference]).flatMap(({ key }) => key ?? []) })
  }
  for (const { secret, configMap, projected } of spec.volumes ?? []) {
    const direct = { secret: secret && { ...secret, name: secret.secretName }, configMap }
    for (const source of projected?.sources ?? [direct]) {
      add('Secret', source.secret)
      add('ConfigMap', source.configMap)
    }
  }
  for (const { env = [], envFrom = [] } of allContainers(spec)) {
    for (const { secretRef, configMapRef } of envFrom) {
      add('Secret', secretRef)
      add('ConfigMap', configMapRef)
    }
    for (const { valueFrom } of env) {
      add('Secret', valueFrom?.secretKeyRef)
      add('ConfigMap', valueFrom?.configMapKeyRef)
    }
  }
  return needs
}

/** The names of the Secrets that something other than Kubernetes may make because of this object. */
function secretsMadeBy({ kind, object, origin }: Entry): string[] {
  const path = own(SECRET_MAKERS, object.kind)
  if (path) return [String(valueAt(object, path) ?? object.metadata.name)]
  if (kind !== 'Job') return []
  // Charts make certificates with a Job that is given the name, as in `--secret-name=webhook-tls`.
  const written = withoutNulls(valueAt(origin?.written, ['spec', 'template', 'spec']) ?? {}) as PodSpec
  const words = allContainers(written).map((container) => [
    valueAt(container, ['command']),
    valueAt(container, ['args']),
    container.env?.map((variable) => valueAt(variable, ['value'])),
  ])
  // A Job cannot make a Secret without which it does not start.
  const needed = configNeedsOf(written).flatMap(({ kind, name }) => (kind === 'Secret' ? name : []))
  return words
    .join(' ')
    .split(/[^a-z0-9.-]+/)
    .filter((word) => !needed.includes(word))
}

/** Set keys for a need: one for the object, and one for each of its data keys. */
function partsOf({ kind, name, keys }: ConfigNeed, namespace: string): string[] {
  return ['', ...keys].map((key) => `${kind} ${namespace}/${name} ${key}`)
}

type Deps = Pick<ControlPlane, 'cluster'>

/** Keeps a bound pod from starting if it needs a Secret or ConfigMap, or a key of one, that does not exist. */
export class MissingConfig implements Controller {
  readonly #deps: Deps
  /** The objects and keys that the dump's running pods need, and that must therefore exist. See `partsOf`. */
  readonly #usedByRunningPods = new Set<string>()
  readonly #needs = new WeakMap<PodSpec, ConfigNeed[]>()
  /** By a Secret's `namespace/name`, the kind of the applied object that may create it. */
  readonly #secretMakers: JournalledMap<string, string>
  /** The kinds and namespaces of which the input has an object. */
  readonly #listedIn: ReadonlySet<string>

  constructor(deps: Deps) {
    this.#deps = deps
    const stored = CONFIG_KINDS.flatMap((kind) => deps.cluster.objects.list(kind))
    this.#listedIn = new Set(stored.map(({ kind, metadata }) => `${kind} ${metadata.namespace}`))
    this.#secretMakers = new JournalledMap(deps.cluster.journal)
  }

  start(): void {
    for (const { spec, namespace, pods } of this.#deps.cluster.shapes.all) {
      const needs = configNeedsOf(spec)
      if (
        needs.length === 0 ||
        ![...pods].some(({ stored }) => stored?.spec.nodeName && stored.status?.phase !== 'Pending')
      )
        continue
      for (const need of needs) for (const part of partsOf(need, namespace)) this.#usedByRunningPods.add(part)
    }
  }

  /** Records the Secrets that an applied custom resource or Job may create. */
  objectChanged({ after: entry, isApplied }: ObjectChange): void {
    if (!entry || !isApplied) return
    const { namespace } = entry.object.metadata
    for (const name of secretsMadeBy(entry)) {
      const key = `${namespace}/${name}`
      // A custom resource wins over a Job, which only mentions the name.
      if (entry.kind !== 'Job' || !this.#secretMakers.has(key)) this.#secretMakers.set(key, entry.object.kind)
    }
  }

  /** Why the need is not met, or a caveat if the input cannot tell. `undefined` if it is met. */
  #whyMissing(need: ConfigNeed, namespace: string): string | Caveat | undefined {
    const { objects, notes, coverage, deleted } = this.#deps.cluster
    const { kind, name, keys } = need
    const object = objects.get(kind, name, namespace)
    const title = `${kind} ${namespace}/${name}`
    if (object) {
      // A Secret that was read as metadata alone has no `data`, and may have any key.
      const { data } = object
      const absent = data && keys.find((key) => !Object.hasOwn(data, key))
      return data && absent && `${title} has no key ${absent}${didYouMean(absent, Object.keys(data))}`
    }
    if (deleted.has(identityOf({ kind, namespace, name }))) return `${title} is deleted`
    // A dump may have the kind for some namespaces only.
    const { source, kinds } = coverage.provenance
    const isListed = kinds[kind] === 'listed' && (source === 'live' || this.#listedIn.has(`${kind} ${namespace}`))
    if (!isListed && partsOf(need, namespace).every((part) => this.#usedByRunningPods.has(part))) {
      notes.add('config-not-in-dump', `The input lacks ${kind}s that running pods use, so those are taken to exist.`)
      return undefined
    }
    const maker = kind === 'Secret' ? this.#secretMakers.get(`${namespace}/${name}`) : undefined
    if (maker === 'Job') {
      const message = `${title} is missing, unless the Job that mentions it makes it. If it does, add an empty Secret with its keys to the files.`
      return { code: 'assumed-secret', message }
    }
    if (maker) {
      notes.add('assumed-secret', `${title} is taken to be made by the ${maker} in the files that names it.`)
      return undefined
    }
    const isReleased = this.#deps.cluster.part(LaterObjects).exists({ kind, namespace, name })
    if (isReleased === false) return `${title} ${MADE_LATER}`
    if (coverage.isComplete(kind)) return `${title} is in neither the cluster nor the files`
    if (isReleased) return undefined
    const message = `The input has no ${kind}s, and no running pod shows that ${title} has what is needed. ${coverage.howToAdd(kind)}`
    return { code: 'config-not-in-dump', message }
  }

  #allMissing({ spec, namespace, pods }: PodShape): (string | Caveat | undefined)[] {
    const needs = this.#needs.get(spec) ?? configNeedsOf(spec)
    if (pods.size > 1) this.#needs.set(spec, needs)
    return needs.map((need) => this.#whyMissing(need, namespace))
  }

  whyCannotStart({ shape }: Pod): string | undefined {
    return this.missingFor(shape)
  }

  missingFor(shape: PodShape): string | undefined {
    return this.#allMissing(shape).find((lack) => typeof lack === 'string')
  }

  /** Caveats for the Secrets and ConfigMaps that are assumed to exist, and may not. */
  caveatsFor(shape: PodShape): Caveat[] {
    return this.#allMissing(shape).filter((lack) => typeof lack === 'object')
  }
}
