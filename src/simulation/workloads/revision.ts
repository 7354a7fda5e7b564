import type { Pod } from '../../cluster/pod.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { digest } from '../../kube/digest.js'
import type { Note } from '../../kube/notes.js'
import { Notes } from '../../kube/notes.js'
import type { Labels, OwnerReference } from '../../kube/objects/meta.js'
import type { PodSpec, PodTemplate } from '../../kube/objects/pod.js'
import type { Admitted } from '../admission/admission.js'
import { readsAnyLabel } from '../admission/label-keys.js'
import type { WorkloadDeps } from './workload.js'

/**
 * The hash that names a new revision. It ignores the template, since a hash of that could confirm a guessed env value.
 */
export function revisionHash(ownerTitle: string, earlierRevisions: number): string {
  return digest(`${ownerTitle} ${earlierRevisions}`).slice(0, 10)
}

type Deps = Pick<WorkloadDeps, 'cluster' | 'admission'>

/** A template's admission result and notes. It is valid until an object that admission reads changes. */
interface CachedAdmission {
  readonly policyRevision: number
  readonly admitted: Admitted
  readonly notes: readonly Note[]
}

/** One version of a workload's pod template, and the pods that admission makes of it. */
export class Revision {
  readonly #deps: Deps
  readonly #namespace: string
  readonly #controller: OwnerReference
  readonly #labels: Labels
  readonly template: PodTemplate
  /** The shape of a dump's pod that has this template. It shows the effects of webhooks and of absent classes. */
  readonly storedShape: PodShape | undefined = undefined
  #cached: CachedAdmission | undefined

  constructor(deps: Deps, namespace: string, controller: OwnerReference, template: PodTemplate, labels: Labels = {}) {
    this.#deps = deps
    this.#namespace = namespace
    this.#controller = controller
    this.#labels = { ...template.metadata?.labels, ...labels }
    this.template = template
  }

  /** Takes a pod of the input, if there is one, as the model for new pods. */
  learnFrom(pod: Pod | undefined): void {
    this.modelOn(pod?.shape)
    if (pod) this.#deps.admission.learnFrom(pod, { labels: this.#labels, spec: this.template.spec ?? {} })
  }

  /** Like `learnFrom`, but admission learns nothing of its webhooks. So it can be called in a trial. */
  modelOn(shape: PodShape | undefined): void {
    this.#deps.cluster.journal.set<Revision, 'storedShape'>(this, 'storedShape', shape)
  }

  #admitWith(labels: Labels, notes?: Notes): Admitted {
    const { metadata, spec: written = {} } = this.template
    // A template that was inferred from a pod has that pod's priority in it, which only admission may set.
    const spec = this.storedShape ? { ...written, priority: undefined, preemptionPolicy: undefined } : written
    const fields = { namespace: this.#namespace, controller: this.#controller, annotations: metadata?.annotations }
    return this.#deps.admission.admit({ ...fields, labels, spec }, notes)
  }

  #likeStored(storedShape: PodShape): PodShape {
    const { nodeName, schedulingGates } = this.template.spec ?? {}
    if (!storedShape.podName && !nodeName && !schedulingGates) return storedShape
    const spec = { ...storedShape.spec, nodeName, schedulingGates }
    return storedShape.with({ podName: undefined, generatedClaims: undefined, spec })
  }

  admit(): Admitted {
    const { notes } = this.#deps.cluster
    const policyRevision = this.#deps.admission.policyRevision()
    if (this.#cached?.policyRevision !== policyRevision) {
      const { storedShape } = this
      const isTypical = storedShape && this.#deps.admission.wouldRepeat(storedShape)
      const assumed = new Notes()
      const admitted = isTypical ? { shape: this.#likeStored(storedShape) } : this.#admitWith(this.#labels, assumed)
      this.#cached = { policyRevision, admitted, notes: assumed.list() }
    }
    // The trial that filled the cache may have been undone, and its notes with it.
    notes.addAll(this.#cached.notes)
    return this.#cached.admitted
  }

  /** Admits a pod that differs from the revision's others in its labels, volumes or node. */
  admitOne(labels: Labels, adjust: (spec: PodSpec) => Partial<PodSpec>): Admitted {
    const readsOwnLabels = readsAnyLabel(this.template.spec ?? {}, labels)
    const admitted = readsOwnLabels ? this.#admitWith({ ...this.#labels, ...labels }) : this.admit()
    if (admitted.refusal !== undefined) return admitted
    const { shape } = admitted
    const spec = { ...shape.spec, ...adjust(shape.spec) }
    return { shape: shape.with({ labels: { ...shape.labels, ...labels }, spec }) }
  }
}
