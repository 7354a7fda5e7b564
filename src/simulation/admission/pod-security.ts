import type { Cluster } from '../../cluster/cluster.js'
import { RETAKE_SNAPSHOT } from '../../cluster/coverage.js'
import { OriginalCluster } from '../../cluster/original-cluster.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { type Cache, getOrCreate, type WeakCache } from '../../kube/collections.js'
import { isInferred } from '../../kube/inferred.js'
import type { KubeObject } from '../../kube/kinds.js'
import { allContainers, type Container, type PodSpec } from '../../kube/objects/pod.js'
import { describeViolations, type FailedCheck, violationsOf } from '../../kube/pod-security/checks.js'
import { enforcedBy, type Standard } from '../../kube/pod-security/policy.js'
import { templatesOf } from '../../kube/pod-templates.js'
import { ADMITTED, type Ruling } from './ruling.js'

const DRY_RUN = 'Try one of the pods with kubectl apply --dry-run=server.'

const isOmission = ({ rule }: FailedCheck) => rule === 'must set'
const identityOf = ({ name, image }: Container) => `${name} ${image}`

/** The pod specs of the input's workloads in a namespace, by the owner's kind and name. */
function templatesIn(namespace: string, original: OriginalCluster): [owner: string, spec: PodSpec][] {
  return original.workloadKinds.flatMap((definition) =>
    original
      .objectsIn(namespace, definition.id)
      .filter(({ metadata }) => !isInferred(metadata))
      .flatMap((object) =>
        templatesOf({ definition, object }).map(({ spec = {} }): [string, PodSpec] => [
          `${object.kind} ${object.metadata.name}`,
          spec,
        ]),
      ),
  )
}

/** The standard of one namespace, and what the input's pods there show of how the server applies it. */
class Enforcement {
  readonly #cluster: Cluster
  readonly #namespace: string
  readonly #standard: Standard
  /** Whether the namespace enforced the same in the input. */
  readonly #isUnchanged: boolean
  /** Shapes with the same `demands` differ in nothing that is checked. */
  readonly #rulings: WeakCache<PodShape['demands'], Ruling> = new WeakMap()
  readonly #failedChecks: WeakCache<PodShape['demands'], FailedCheck[]> = new WeakMap()

  constructor(cluster: Cluster, namespace: string, standard: Standard, before: Standard | undefined) {
    this.#cluster = cluster
    this.#namespace = namespace
    this.#standard = standard
    this.#isUnchanged = before?.level === standard.level && before.version === standard.version
  }

  rulingOn(shape: PodShape): Ruling {
    return getOrCreate(this.#rulings, shape.demands, () => this.#judge(shape))
  }

  #violationsOf(shape: PodShape): FailedCheck[] {
    // Without its gate, the API server has dropped the field before Pod Security sees it.
    const isKept = ({ check }: FailedCheck) => check !== 'procMount' || this.#cluster.features.has('ProcMountType')
    return getOrCreate(this.#failedChecks, shape.demands, () => violationsOf(shape, this.#standard).filter(isKept))
  }

  get #original(): OriginalCluster {
    return this.#cluster.part(OriginalCluster)
  }

  /** Whether a container may come from a snapshot that dropped its security fields. */
  #mayBeStripped({ spec }: PodShape): boolean {
    if (!this.#cluster.coverage.provenance.lacksAdmissionFields) return false
    const bare = allContainers(spec).flatMap((container) => (container.securityContext ? [] : identityOf(container)))
    const isSource = (stored: PodSpec) => allContainers(stored).some((each) => bare.includes(identityOf(each)))
    return (
      this.#original.shapesIn(this.#namespace).some((stored) => isSource(stored.spec)) ||
      templatesIn(this.#namespace, this.#original).some(([, stored]) => isSource(stored))
    )
  }

  /** Whether pods of the input fail this check too. They are older than the label, or the server exempts them. */
  #isFailedAlready({ check }: FailedCheck): boolean {
    const isRead = (failed: FailedCheck) =>
      !isOmission(failed) || !this.#cluster.coverage.provenance.lacksAdmissionFields
    const fails = (stored: PodShape) => this.#violationsOf(stored).some((each) => each.check === check && isRead(each))
    return this.#isUnchanged && this.#original.shapesIn(this.#namespace).some(fails)
  }

  /** Whether a pod of the input has a required field that its template lacks, which a webhook must have added. */
  #isFilledIn(failed: FailedCheck): boolean {
    const fails = (all: FailedCheck[]) => all.some(({ check }) => check === failed.check)
    const lacking = new Set(
      templatesIn(this.#namespace, this.#original).flatMap(([owner, spec]) =>
        fails(violationsOf({ spec }, this.#standard)) ? owner : [],
      ),
    )
    // The pods of a StatefulSet or DaemonSet may come from an earlier template, which only adds a doubt.
    return this.#original
      .shapesIn(this.#namespace)
      .some(
        (stored) =>
          lacking.has(`${stored.controller?.kind} ${stored.controller?.name}`) && !fails(this.#violationsOf(stored)),
      )
  }

  #judge(shape: PodShape): Ruling {
    const enforces = `Namespace ${this.#namespace} enforces the ${this.#standard.level} Pod Security Standard`
    const doubt = (message: string): Ruling => ({ caveat: { code: 'pod-security', message } })
    const mayBeStripped = this.#mayBeStripped(shape)
    const violations = this.#violationsOf(shape).filter((each) => !mayBeStripped || !isOmission(each))
    const fresh = violations.filter((each) => !this.#isFailedAlready(each))
    const broken = `${enforces}: ${describeViolations(violations)}`

    if (fresh.some((each) => !isOmission(each) || !this.#isFilledIn(each))) return { refusal: broken }
    if (fresh.length > 0)
      return doubt(
        `${broken}. Running pods have such fields although their templates do not, so a webhook may add them. ${DRY_RUN}`,
      )
    if (violations.length > 0)
      return doubt(
        `${broken}. Running pods break it too: new ones are refused unless the API server's configuration exempts them. ${DRY_RUN}`,
      )
    return mayBeStripped
      ? doubt(`${enforces}, and this older snapshot has no security fields. ${RETAKE_SNAPSHOT}`)
      : ADMITTED
  }
}

/** The PodSecurity admission plugin, for the `enforce` label of a pod's namespace. */
export class PodSecurity {
  readonly #cluster: Cluster
  /** By each version of a Namespace object. `null` if it enforces nothing. */
  readonly #enforcements: Cache<KubeObject, Enforcement | null> = new Map()

  constructor(cluster: Cluster) {
    this.#cluster = cluster
  }

  #enforcementOf({ metadata: { name, labels } }: KubeObject): Enforcement | null {
    const { serverMinor } = this.#cluster.features
    const standard = enforcedBy(labels, serverMinor)
    if (!standard) return null
    const before = this.#cluster.part(OriginalCluster).namespace(name)?.metadata.labels
    return new Enforcement(this.#cluster, name, standard, enforcedBy(before, serverMinor))
  }

  rulingOn(shape: PodShape): Ruling {
    const namespace = this.#cluster.objects.get('Namespace', shape.namespace)
    const enforcement = namespace && getOrCreate(this.#enforcements, namespace, () => this.#enforcementOf(namespace))
    return enforcement?.rulingOn(shape) ?? ADMITTED
  }
}
