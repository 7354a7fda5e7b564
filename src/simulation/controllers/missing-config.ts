import type { Pod } from '../../cluster/pod.js'
import { own } from '../../kube/collections.js'
import type { Resource } from '../../kube/kinds.js'
import { allContainers, type PodSpec } from '../../kube/objects/pod.js'
import { valueAt } from '../../kube/shape-check.js'
import type { FieldPath } from '../../kube/source.js'
import { didYouMean } from '../../kube/suggest.js'
import type { Controller } from '../controller.js'
import type { Simulation } from '../simulation.js'

type ConfigKind = 'Secret' | 'ConfigMap'

interface Reference {
  readonly name?: string | undefined
  readonly optional?: boolean | undefined
  readonly key?: string | undefined
  readonly items?: readonly { readonly key?: string | undefined }[] | undefined
}

interface Need {
  readonly kind: ConfigKind
  readonly name: string
  readonly keys: readonly string[]
}

/** Kubernetes puts it into every namespace. */
const ROOT_CERTIFICATE = 'kube-root-ca.crt'

/** Operators' kinds that make a Secret, and the field that names it if it is not named after them. */
const SECRET_MAKERS: Record<string, FieldPath> = {
  Certificate: ['spec', 'secretName'],
  ExternalSecret: ['spec', 'target', 'name'],
  SealedSecret: ['metadata', 'name'],
}

function needsOf(spec: PodSpec): Need[] {
  const needs: Need[] = []
  const add = (kind: ConfigKind, reference: Reference | undefined) => {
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
function secretsPromisedBy({ kind, object }: Resource): string[] {
  const path = own(SECRET_MAKERS, object.kind)
  if (path) return [String(valueAt(object, path) ?? object.metadata.name)]
  if (kind !== 'Job') return []
  // Charts make certificates with a Job that is given the name, as in `--secret-name=webhook-tls`.
  const commandLines = allContainers(object.spec.template.spec ?? {}).map((container) => [
    valueAt(container, ['command']),
    valueAt(container, ['args']),
  ])
  return commandLines.join(' ').split(/[^a-z0-9.-]+/)
}

/** Holds back a placed pod that needs a Secret or ConfigMap, or a key of one, that does not exist. */
export class MissingConfig implements Controller {
  readonly #sim: Simulation
  readonly #isDumped: Record<ConfigKind, boolean>
  readonly #needs = new WeakMap<PodSpec, Need[]>()
  readonly #promisedSecrets = new Set<string>()

  constructor(sim: Simulation) {
    const { objects } = sim.cluster
    this.#sim = sim
    this.#isDumped = { Secret: objects.hasStored('Secret'), ConfigMap: objects.hasStored('ConfigMap') }
  }

  /** Takes the word of an applied custom resource or Job that it will make a Secret. */
  expectSecretsOf(resource: Resource): void {
    const { namespace } = resource.object.metadata
    for (const name of secretsPromisedBy(resource)) {
      this.#sim.cluster.journal.include(this.#promisedSecrets, `${namespace}/${name}`, true)
    }
  }

  #lackOf({ kind, name, keys }: Need, namespace: string): string | undefined {
    const { objects, notes } = this.#sim.cluster
    const object = objects.get(kind, name, namespace)
    const title = `${kind} ${namespace}/${name}`
    if (!object && kind === 'Secret' && this.#promisedSecrets.has(`${namespace}/${name}`)) {
      const message = `${title} is taken to be made by a Job or a custom resource in the files that names it.`
      notes.add('assumed-secret', message)
      return undefined
    }
    if (!object) return `${title} is in neither the cluster nor the files`
    // A Secret that was read as metadata alone has no `data`, and may have any key.
    const { data } = object
    const absent = data && keys.find((key) => !Object.hasOwn(data, key))
    return data && absent && `${title} has no key ${absent}${didYouMean(absent, Object.keys(data))}`
  }

  obstacleTo(pod: Pod): string | undefined {
    const { spec, namespace } = pod.shape
    const needs = this.#needs.get(spec) ?? needsOf(spec)
    if (pod.shape.pods.size > 1) this.#needs.set(spec, needs)
    for (const need of needs) {
      const lack = this.#lackOf(need, namespace)
      if (!lack) continue
      if (this.#isDumped[need.kind]) return lack
      // What the user applies is named. Pods that merely replace others would name every Secret of the cluster.
      const isApplied = this.#sim.workloads.ownerOf(pod).root.origin !== undefined
      const subject = isApplied ? `${need.kind} ${namespace}/${need.name}` : `each ${need.kind} of a running workload`
      const message = `The dump has no ${need.kind}s, so ${subject} is taken to exist, with the keys that its pods need.`
      this.#sim.cluster.notes.add('config-not-in-dump', message)
    }
    return undefined
  }
}
