import type { DoubtCode } from '../../kube/codes.js'
import { type ApiKind, type Kind, resourceName } from '../../kube/kinds.js'
import type { Caveat } from '../../kube/notes.js'
import { gapsInDump } from '../doubts/input-gaps.js'
import { about, type Raised } from '../verdict/verdict.js'
import type { Change } from './change.js'
import type { OwnerHistory } from './history.js'
import { isRoutineKind } from './object-changes.js'
import type { Reading, Readings } from './reading.js'

// What one reading lacks and the other has. That is a note, and a doubt for a workload whose answer may depend on it.

/** The kinds that can make the API server refuse a pod. */
const ADMISSION: Partial<Record<Kind, DoubtCode>> = {
  ResourceQuota: 'no-quotas',
  LimitRange: 'no-quotas',
  PriorityClass: 'no-priority-classes',
  RuntimeClass: 'no-runtime-classes',
  ServiceAccount: 'no-service-accounts',
  Namespace: 'assumed-namespace',
  MutatingWebhookConfiguration: 'mutating-webhook',
  ValidatingWebhookConfiguration: 'failing-webhook',
}

const UNSEEN_REFUSAL: Caveat = {
  code: 'unseen-refusal',
  message:
    'In AFTER pods are missing that are not even Pending, and stowage sees nothing that refuses them. A webhook or a policy may, or the controller is behind. Look for FailedCreate events.',
}

/** A kind of which one reading has objects, while the other does not list it. */
interface Gap extends Caveat {
  readonly kind: ApiKind
  readonly reading: Reading
}

function codeFor({ id, group, podSets }: ApiKind): DoubtCode | undefined {
  if (podSets) return 'inferred-owner'
  if (group === 'resource.k8s.io') return 'devices-absent'
  if (group === 'storage.k8s.io' || id.startsWith('PersistentVolume')) return 'storage-not-in-dump'
  return ADMISSION[id]
}

function mayDependOn({ owner }: OwnerHistory, { code, kind }: Gap): boolean {
  const specs = owner.pods.map(({ shape }) => shape.spec)
  if (codeFor(kind) === 'devices-absent') return specs.some(({ resourceClaims }) => resourceClaims)
  if (codeFor(kind) === 'storage-not-in-dump')
    return specs.some(({ volumes }) => volumes?.some((volume) => volume.persistentVolumeClaim ?? volume.ephemeral))
  if (kind.podSets) return owner.key.kind === kind.id
  return owner.unmade !== undefined && (code === 'forbidden-kind' || kind.id in ADMISSION)
}

export class Gaps {
  readonly #readings: Readings
  readonly #gaps: Gap[]

  constructor(before: Reading, after: Reading) {
    this.#readings = [before, after]
    this.#gaps = after.cluster.registry.kinds.flatMap((kind) => {
      const [reading, other] = before.lists(kind.id) ? [after, before] : [before, after]
      if (reading.lists(kind.id) || other.entriesOf(kind.id).size === 0) return []
      const { coverage } = reading.cluster
      const isForbidden = coverage.isForbidden(kind.id)
      const name = resourceName(kind)
      const lack = isForbidden ? `Listing ${name} was forbidden for ${reading.name}` : `${reading.name} has no ${name}`
      const message = `${lack}, so the ${other.entriesOf(kind.id).size} of ${other.name} cannot be compared. ${coverage.howToAdd(kind.id)}`
      return { kind, reading, message, code: isForbidden ? 'forbidden-kind' : (codeFor(kind) ?? 'config-not-in-dump') }
    })
  }

  get notes(): { code: string; message: string }[] {
    return this.#gaps.map(({ message }) => ({ code: 'not-compared', message }))
  }

  /** The doubts about whether more pods are stranded than the later reading shows. */
  aboutUnseen(histories: readonly OwnerHistory[]): Raised<DoubtCode>[] {
    const ofDumps = this.#readings.flatMap(({ name, cluster }) =>
      gapsInDump(cluster).map(({ code, message }) => ({ code, message: `${name}: ${message}` })),
    )
    const overdue = histories.filter(
      ({ before, after }) => ofDumps.length === 0 && (after?.overdue ?? 0) > (before?.overdue ?? 0),
    )
    const ofAfter = this.#gaps.filter(({ reading }) => reading.name === 'AFTER')
    const ofAdmission = ofAfter.filter(({ kind }) => kind.id in ADMISSION)
    // Without its object, a workload that cannot make its pods looks like one that was scaled down.
    const hasShrunk = ({ before, after }: OwnerHistory, kind: Kind) =>
      before?.key.kind === kind && (after?.pods.length ?? 0) < before.pods.length
    return [
      ...ofDumps,
      ...overdue.flatMap(({ identity }) => about(identity, ofAdmission.length > 0 ? ofAdmission : [UNSEEN_REFUSAL])),
      ...ofAfter.flatMap((gap) =>
        histories.filter((each) => hasShrunk(each, gap.kind.id)).flatMap(({ identity }) => about(identity, [gap])),
      ),
      ...histories.flatMap(({ identity, before, after }) =>
        about(identity, [before?.unmade ? undefined : after?.unmade?.caveat]),
      ),
    ]
  }

  /** The doubts about what has stranded a workload, given the changes that are blamed. */
  aboutBlame(history: OwnerHistory, blamed: readonly Change[]): Raised<DoubtCode>[] {
    const isOwn = blamed.every((change) => change.history === history)
    const matters = (gap: Gap) =>
      blamed.some(({ isAssumed, entry }) => isAssumed && entry?.kind === gap.kind.id) ||
      (isOwn && (blamed.length === 0 || !isRoutineKind(gap.kind.id)) && mayDependOn(history, gap))
    return about(history.identity, this.#gaps.filter(matters))
  }
}
