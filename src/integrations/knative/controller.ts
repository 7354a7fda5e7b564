import { compareText, own, sumOf } from '../../kube/collections.js'
import { isInferred } from '../../kube/inferred.js'
import type { Entry } from '../../kube/kinds.js'
import { controllerOf } from '../../kube/objects/meta.js'
import type { PodTemplate } from '../../kube/objects/pod.js'
import type { DeploymentObject } from '../../kube/objects/workloads.js'
import { templateOf } from '../../kube/pod-templates.js'
import { withValueAt } from '../../kube/shape-check.js'
import { couldHaveMade } from '../../kube/template.js'
import type { DeclaredBehaviour } from '../../questions/declarations/operator.js'
import { childWorkloadOf } from '../../simulation/operators/child-workloads.js'
import { Owner } from '../../simulation/operators/owner.js'
import type { SamplePod, Workload, WorkloadDeps } from '../../simulation/workloads/workload.js'
import { compareTemplates, forRevision, REVISION_LABEL, SERVICE_LABEL, type Service, scaleOf } from './revision.js'

const DEPLOYMENT_SUFFIX = '-deployment'
/** The name of the Deployment of a revision that Knative has numbered. It begins with the Service's. */
const GENERATED_NAME = /^(.+)-\d{5}-deployment$/

/**
 * Runs a Deployment for each revision of a Knative Service. A new revision starts beside the old ones, and takes their
 * traffic once it is Ready. The load is taken to stay as it is, so it then grows to their size.
 */
export class KnativeService extends Owner {
  readonly entry: Entry
  /** The Deployment of the newest revision. */
  readonly latest: Workload | undefined = undefined
  readonly needsRevision: boolean = true
  /** Whether the traffic has yet to move to where the object says. */
  readonly needsRouting: boolean = false
  readonly progress: 'complete' | 'stalled' | undefined = undefined
  readonly level: 'min' | 'max' | undefined = undefined
  readonly #behaviour: DeclaredBehaviour

  constructor(deps: WorkloadDeps, entry: Entry, behaviour: DeclaredBehaviour) {
    super(deps, entry)
    this.entry = entry
    this.#behaviour = behaviour
    if (entry.origin) this.#adoptDeployments()
  }

  get #object(): Service {
    return this.entry.object as Service
  }

  #templateOf({ name }: Workload): PodTemplate | undefined {
    return this.deps.cluster.objects.get('Deployment', name, this.namespace)?.spec.template
  }

  #revisionOf(deployment: Workload): string {
    const labelled = own(this.#templateOf(deployment)?.metadata?.labels, REVISION_LABEL)
    return labelled ?? deployment.name.replace(/-deployment$/, '')
  }

  /** A Deployment's owner is a Revision, which a dump often lacks, so its labels or its name tell whose it is. */
  #serviceOf({ metadata, spec }: DeploymentObject): string | undefined {
    return own(spec.template.metadata?.labels, SERVICE_LABEL) ?? GENERATED_NAME.exec(metadata.name)?.[1]
  }

  #adoptDeployments(): void {
    for (const deployment of this.deps.cluster.objects.list('Deployment', this.namespace)) {
      if (this.#serviceOf(deployment) !== this.name) continue
      const { metadata } = deployment
      const child = this.deps.workloads.findLive({ kind: 'Deployment', namespace: this.namespace, name: metadata.name })
      if (child && (controllerOf(metadata)?.kind === 'Revision' || isInferred(metadata))) this.adopt(child)
    }
    const age = ({ metadata, name }: Workload) => `${metadata.creationTimestamp ?? ''} ${name}`
    const byAge = this.children.toSorted((a, b) => compareText(age(a), age(b)))
    const named = byAge.find((child) => this.#revisionOf(child) === this.#object.status?.latestCreatedRevisionName)
    this.set('latest', named ?? byAge.at(-1))
    this.set('needsRevision', !this.latest || (this.entry.origin !== undefined && this.#differsFrom(this.latest)))
  }

  /** For an applied object that the input lacks: only its Deployment shows what it asked for before. */
  #differsFrom(deployment: Workload): boolean {
    const { spec = {} } = this.#templateOf(deployment) ?? {}
    return this.isChange(couldHaveMade(this.#object.spec?.template ?? {}, spec) ? 'unknown' : 'changed')
  }

  override afterLoad(): void {
    this.#adoptDeployments()
  }

  update(entry: Entry): void {
    const comparison = compareTemplates(this.entry, entry, this.deps.cluster.registry.annotations)
    const targets = ({ spec }: Service) => spec?.traffic?.flatMap(({ revisionName }) => revisionName ?? []).join() ?? ''
    if (this.isChange(comparison)) this.set('needsRevision', true)
    if (targets(this.#object) !== targets(entry.object as Service)) this.set('needsRouting', true)
    if (this.needsRevision || this.needsRouting) this.set('isChanged', true)
    this.set('entry', entry)
  }

  /** For `--hpa`. Without a `max-scale` there is no size to ask about. */
  holdAt(level: 'min' | 'max'): boolean {
    if (level === 'max' && !Number.isFinite(scaleOf(this.#object.spec?.template).max)) return false
    this.set('level', level)
    this.set('needsRouting', true)
    this.set('isChanged', true)
    this.deps.workloads.requeue(this)
    return true
  }

  #createRevision(): void {
    this.set('needsRevision', false)
    const [podSet] = this.#behaviour.wanted(this.#object).podSets ?? []
    if (!podSet) return
    const taken = this.children.map((child) => this.#revisionOf(child))
    const number = Math.max(0, ...taken.map((name) => Number(/-(\d{5})$/.exec(name)?.[1] ?? 0))) + 1
    const written = this.#object.spec?.template?.metadata?.name
    const revision = written && !taken.includes(written) ? written : `${this.name}-${String(number).padStart(5, '0')}`
    const name = `${revision}${DEPLOYMENT_SUFFIX}`
    const template = forRevision(templateOf(this.#object, podSet), revision)
    // A stored Service has started long ago, and the input has no pods that show a load.
    const count = this.entry.origin ? podSet.count : scaleOf(template).min
    const deployment = childWorkloadOf({ ...podSet, name, count }, { kind: 'Deployment' }, template)
    const metadata = { name, namespace: this.namespace, ownerReferences: [this.referenceToSelf] }
    if (this.latest) this.set('progress', 'stalled')
    if (this.latest) this.set('isChanged', true)
    this.set('needsRouting', this.needsRouting || this.latest !== undefined)
    this.deps.api.create({ ...deployment, metadata })
    this.set('latest', this.deps.workloads.findLive({ kind: 'Deployment', ...metadata }))
  }

  #getsTraffic(deployment: Workload): boolean {
    const { traffic = [] } = this.#object.spec ?? {}
    const revision = this.#revisionOf(deployment)
    if (traffic.length === 0) return deployment === this.latest
    return traffic.some(({ revisionName }) => (revisionName ? revisionName === revision : deployment === this.latest))
  }

  /** The revisions that lose their traffic scale to zero, and the first that gets traffic takes their load. */
  #route(): void {
    this.set('needsRouting', false)
    const routed = this.liveChildren.filter((child) => this.#getsTraffic(child))
    const left = this.liveChildren.filter((child) => !routed.includes(child))
    const freed = sumOf(left, (child) => (child === this.latest && this.progress === 'stalled' ? 0 : child.desired))
    const heir = routed.find((child) => child === this.latest) ?? routed[0]
    for (const child of this.liveChildren) {
      const { min, max } = scaleOf(this.#templateOf(child))
      const load = Math.max(child.desired, child === heir ? freed : 0)
      const wanted = this.level === 'min' ? min : this.level === 'max' && Number.isFinite(max) ? max : load
      const replicas = routed.includes(child) ? Math.min(max, Math.max(min, wanted)) : 0
      if (replicas !== child.desired)
        this.deps.api.update('Deployment', child, (object) => withValueAt(object, ['spec', 'replicas'], replicas))
    }
    if (this.progress) this.set('progress', 'complete')
  }

  override reconcile(): void {
    super.reconcile()
    if (this.deleted) return
    if (this.needsRevision) this.#createRevision()
    const { latest } = this
    if (this.needsRouting && latest && (this.progress !== 'stalled' || latest.available >= latest.desired))
      this.#route()
  }

  override retire(): void {
    super.retire()
    for (const child of this.liveChildren) this.deps.api.delete(child.key)
  }

  /** While a new revision starts, the old ones are what a Deployment's old pods are: not asked for. */
  override get desired(): number {
    return this.progress === 'stalled' && this.latest && !this.deleted ? this.latest.desired : super.desired
  }

  override get updated(): number {
    return this.latest?.placed ?? 0
  }

  override get rollout(): 'complete' | 'stalled' | undefined {
    return this.deleted ? undefined : (this.progress ?? super.rollout)
  }

  override get whyStuck(): string | undefined {
    if (this.progress !== 'stalled' || !this.latest) return super.whyStuck
    return `Revision ${this.#revisionOf(this.latest)} gets no traffic until all its first pods are Ready, so the old pods stay.`
  }

  override samplePods(): SamplePod[] {
    if (this.needsRevision) this.#createRevision()
    return this.latest?.samplePods() ?? []
  }

  override *moreReplicas(): Generator<SamplePod> {
    if (this.needsRevision) this.#createRevision()
    if (this.latest) yield* this.latest.moreReplicas()
  }
}
