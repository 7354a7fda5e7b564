import { JournalledMap } from '../../cluster/journalled.js'
import type { Pod } from '../../cluster/pod.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import type { OwnerReference } from '../../kube/objects/meta.js'
import { allContainers, type PodTemplate } from '../../kube/objects/pod.js'
import { carryOver } from '../../kube/overlay.js'
import type { Admitted } from '../admission/admission.js'
import { Revision } from '../workloads/revision.js'
import type { WorkloadDeps } from '../workloads/workload.js'
import { caughtUp } from './lagging-pods.js'
import type { OwnClaim, PodIdentity } from './pod-set.js'

function asTemplate({ labels, annotations, spec }: PodShape): PodTemplate {
  // Only admission may set the priority, which the pod has already.
  return { metadata: { labels, annotations }, spec: { ...spec, priority: undefined, preemptionPolicy: undefined } }
}

/** What the input has of a pod set. */
interface Stored {
  /** One of its pods. */
  readonly sibling: PodShape
  /** Whether a pod that is behind its template is made again as it was. */
  readonly keepsVersions: boolean
}

/**
 * Admits the pods of one version of a pod set's template. An operator adds much that no template shows, so a pod that
 * replaces one of the input is that same pod, with the changes that the template has had since.
 */
export class PodRevisions {
  readonly #deps: WorkloadDeps
  readonly #namespace: string
  readonly #controller: OwnerReference
  /** The template that the input's pods are taken to have. */
  readonly #original: PodTemplate
  readonly template: PodTemplate
  readonly #stored: Stored | undefined
  readonly #byModel: JournalledMap<PodShape | undefined, Revision>

  constructor(
    deps: WorkloadDeps,
    namespace: string,
    controller: OwnerReference,
    template: PodTemplate,
    stored?: Stored,
    original = template,
  ) {
    this.#deps = deps
    this.#namespace = namespace
    this.#controller = controller
    this.#original = original
    this.template = template
    this.#stored = stored
    this.#byModel = new JournalledMap(deps.cluster.journal)
  }

  /** The next version. */
  with(template: PodTemplate): PodRevisions {
    return new PodRevisions(this.#deps, this.#namespace, this.#controller, template, this.#stored, this.#original)
  }

  withStored(stored: Stored): PodRevisions {
    return new PodRevisions(this.#deps, this.#namespace, this.#controller, this.template, stored, this.#original)
  }

  /** The template, with the containers that a stored pod has beyond those of its own template. */
  #withSidecars(): PodTemplate {
    const [running, { spec = {} }] = [this.#stored?.sibling.spec, this.template]
    const known = allContainers(this.#original.spec ?? {}).map(({ name }) => name)
    // Where the names differ, nothing tells a sidecar from the template's own container.
    if (!running || !known.every((name) => allContainers(running).some((each) => each.name === name)))
      return this.template
    const taken = [...known, ...allContainers(spec).map(({ name }) => name)]
    const extended = (list: 'containers' | 'initContainers') => {
      const sidecars = running[list]?.filter(({ name }) => !taken.includes(name)) ?? []
      return sidecars.length > 0 ? [...(spec[list] ?? []), ...sidecars] : spec[list]
    }
    return {
      ...this.template,
      spec: { ...spec, containers: extended('containers'), initContainers: extended('initContainers') },
    }
  }

  /** The revision for pods like `model`, or without one for pods that are made from the template alone. */
  #revisionFor(model: PodShape | undefined): Revision {
    const known = this.#byModel.get(model)
    if (known) return known
    const pod = model && asTemplate(model)
    const renewed = pod && !this.#stored?.keepsVersions ? caughtUp(pod, this.#original) : undefined
    const template = pod
      ? (carryOver(this.#original, this.template, renewed ?? pod) as PodTemplate)
      : this.#withSidecars()
    const revision = new Revision(this.#deps, this.#namespace, this.#controller, template)
    if (this.template === this.#original && !renewed) revision.modelOn(model)
    this.#byModel.set(model, revision)
    return revision
  }

  /** Has admission learn what its webhooks do from a pod of the input, unless that pod is not what would be made. */
  learnFrom(pod: Pod): void {
    const revision = this.#revisionFor(pod.shape)
    if (revision.storedShape) revision.learnFrom(pod)
  }

  admit(
    model: PodShape | undefined,
    { labels, spec }: Omit<PodIdentity, 'name'>,
    claims: readonly OwnClaim[],
  ): Admitted {
    const revision = this.#revisionFor(model)
    if (!labels && claims.length === 0 && !spec) return revision.admit()
    const mounts = claims.map(({ volume, claimName }) => ({ name: volume, persistentVolumeClaim: { claimName } }))
    const admitted = revision.admitOne(labels ?? {}, ({ volumes = [] }) => ({
      ...(mounts.length > 0 && {
        volumes: [...mounts, ...volumes.filter(({ name }) => !mounts.some((each) => each.name === name))],
      }),
      ...spec,
    }))
    if (admitted.refusal !== undefined || claims.length === 0) return admitted
    const claimTemplates = Object.fromEntries(claims.map(({ claimName, template }) => [claimName, template]))
    return { shape: admitted.shape.with({ claimTemplates }) }
  }
}
