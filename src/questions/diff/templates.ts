import type { Pod } from '../../cluster/pod.js'
import { PodShape } from '../../cluster/pod-shape.js'
import { getOrCreate } from '../../kube/collections.js'
import type { Entry } from '../../kube/kinds.js'
import { keyOf } from '../../kube/objects/meta.js'
import type { Container, PodSpec, PodTemplate, Volume } from '../../kube/objects/pod.js'
import { ADDED_BY_CONTROLLERS } from '../../kube/pod-labels.js'
import { templatePaths } from '../../kube/pod-templates.js'
import { formatAmount } from '../../kube/quantity.js'
import { valueAt } from '../../kube/shape-check.js'
import { storedSpecOf } from '../../kube/slim.js'
import { pinnedTo, targetOf } from '../../simulation/workloads/daemon-pods.js'
import { differences, spelt } from '../changes/fields.js'
import type { FieldChange } from '../results.js'
import type { OwnerHistory } from './history.js'
import type { Reading, Readings, TopOwner } from './reading.js'

// How a workload's new pods differ from its old ones. Digests are not read, so a snapshot answers as its dump does.

/** The fields of a pod that decide which nodes it fits. The others that are kept matter only to admission. */
const PLACEMENT =
  /\.spec\.(node(Name|Selector)|affinity|tolerations|topologySpread|schedul|priority|preemption|runtimeClass|hostNetwork|os\b|resource|overhead|volumes|workloadRef|(initC|c)ontainers(\[[^\]]*\](\.(resources|ports|restartPolicy).*)?)?$)/

export function bearsOnPlacement({ path }: FieldChange): boolean {
  return PLACEMENT.test(path)
}

function withoutContent(spec: PodSpec): PodSpec {
  const stripped = (each: Container) => ({ ...each, image: undefined, env: undefined, envFrom: undefined })
  const needsNoDisk = (each: Volume) => each.secret ?? each.configMap ?? each.projected ?? each.emptyDir ?? each.image
  return {
    ...spec,
    terminationGracePeriodSeconds: undefined,
    containers: spec.containers?.map(stripped),
    initContainers: spec.initContainers?.map(stripped),
    volumes: spec.volumes?.filter((volume) => !needsNoDisk(volume)),
  }
}

function writtenFields(before: Entry, after: Entry, lacksAdmissionFields: boolean): FieldChange[] {
  return templatePaths(after).flatMap((path) => {
    const templates = [before, after].map(({ object }) => (valueAt(object, path) ?? {}) as PodTemplate)
    if (JSON.stringify(templates[0]) === JSON.stringify(templates[1])) return []
    const [old, fresh] = templates.map((template) => ({
      metadata: { labels: template.metadata?.labels },
      spec: withoutContent(lacksAdmissionFields ? storedSpecOf(template) : (template.spec ?? {})),
    }))
    return differences(spelt(path), old, fresh)
  })
}

/** What decides where a pod fits, as JSON, without what differs between the pods or the revisions of one template. */
function placementOf({ spec, demands, isDaemon, priority }: PodShape): string {
  const { nodeSelector, affinity, tolerations, topologySpreadConstraints, runtimeClassName, schedulerName } = spec
  const requests = Object.fromEntries(
    Array.from(demands.requests, ([name, amount]) => [name, formatAmount(name, amount)]),
  )
  const rules = { nodeSelector, tolerations, topologySpreadConstraints, runtimeClassName, schedulerName, priority }
  const whole = { resources: { requests }, ...rules, affinity: isDaemon ? undefined : affinity }
  return JSON.stringify(whole, (_, value) =>
    ADDED_BY_CONTROLLERS.test(String(valueAt(value, ['key']))) ? undefined : value,
  )
}

/** How the newest pod differs from all the old ones: through admission, a resize, or a template that is not known. */
function admittedFields(before: TopOwner, after: TopOwner): FieldChange[] {
  const newest = after.pending.at(-1) ?? after.pods.at(-1)
  if (!newest) return []
  const fresh = placementOf(newest.shape)
  let fewest: FieldChange[] | undefined
  for (const { shape } of new Map(before.pods.map((pod) => [pod.shape.demands, pod])).values()) {
    const old = placementOf(shape)
    const fields = old === fresh ? [] : differences('spec', JSON.parse(old), JSON.parse(fresh))
    if (fields.length === 0) return []
    if (fields.length <= (fewest ?? fields).length) fewest = fields
  }
  return fewest ?? []
}

/** The fields in which a workload's pods have changed. `isWritten` says whether they are those of its own template. */
export function podDifferences(
  { before, after }: OwnerHistory,
  readings: Readings,
): { fields: FieldChange[]; isWritten: boolean } {
  if (!before || !after) return { fields: [], isWritten: false }
  const [old, fresh] = readings.map((reading) => reading.entriesOf(after.key.kind).get(keyOf(after.key)))
  const lacksFields = readings.some(({ cluster }) => cluster.coverage.provenance.lacksAdmissionFields)
  const written = old && fresh ? writtenFields(old, fresh, lacksFields) : []
  if (written.some(bearsOnPlacement)) return { fields: written.filter(bearsOnPlacement), isWritten: true }
  const admitted = admittedFields(before, after)
  return admitted.length > 0 ? { fields: admitted, isWritten: false } : { fields: written, isWritten: true }
}

/** Gives the shapes that a workload's later pods would have if nothing had changed in its template or in admission. */
export class EarlierShapes {
  readonly #history: OwnerHistory
  readonly #reading: Reading
  readonly #shapes = new Map<PodShape, PodShape | undefined>()
  #byName: ReadonlyMap<string, Pod> | undefined

  constructor(history: OwnerHistory, before: Reading) {
    this.#history = history
    this.#reading = before
  }

  /** The shape of the newest earlier pod, or of one that would have been made then. */
  get typical(): PodShape | undefined {
    const { pods = [], workloads = [] } = this.#history.before ?? {}
    const sample = () => {
      const admitted = workloads.at(-1)?.samplePods()[0]?.admitted
      return admitted && admitted.refusal === undefined ? admitted.shape : undefined
    }
    return pods.at(-1)?.shape ?? this.#reading.cluster.journal.trial(sample)
  }

  of(pod: Pod): PodShape | undefined {
    this.#byName ??= new Map(this.#history.before?.pods.map((each) => [each.name, each]))
    const { controller, podName, isDaemon, spec: own } = pod.shape
    const namesake = this.#byName.get(pod.name)
    // A pod that has stayed as it was may be of an older template still.
    if (namesake?.createdAt === pod.createdAt && pod.node && placementOf(namesake.shape) === placementOf(pod.shape))
      return undefined
    return getOrCreate(this.#shapes, pod.shape, () => {
      const old = namesake?.shape ?? this.typical
      if (!old) return undefined
      const volumes = controller?.kind === 'StatefulSet' && !namesake ? own.volumes : old.spec.volumes
      const spec = { ...old.spec, volumes, ...(isDaemon && !pod.node && pinnedTo(targetOf(pod), old.spec)) }
      // A running pod keeps the devices that it holds.
      const generatedClaims = pod.node ? pod.shape.generatedClaims : undefined
      return new PodShape({ ...old, spec, controller, podName, generatedClaims }, old.demands)
    })
  }
}
