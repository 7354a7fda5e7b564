import type { Pod } from '../../cluster/pod.js'
import { PodShape } from '../../cluster/pod-shape.js'
import { isCustom } from '../../kube/apply/strategies.js'
import { getOrCreate } from '../../kube/collections.js'
import type { Entry, PodSet } from '../../kube/kinds.js'
import { keyOf } from '../../kube/objects/meta.js'
import type { Container, PodSpec, PodTemplate, Volume } from '../../kube/objects/pod.js'
import { ADDED_BY_CONTROLLERS } from '../../kube/pod-labels.js'
import { podSetOfMember } from '../../kube/pod-set-members.js'
import { podSetsOf, templateOf } from '../../kube/pod-templates.js'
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
  /^spec\.(node(Name|Selector)|affinity|tolerations|topologySpread|schedul|priority|preemption|runtimeClass|hostNetwork|os\b|resource|overhead|volumes|workloadRef|(initC|c)ontainers(\[[^\]]*\](\.(resources|ports|restartPolicy).*)?)?$)/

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

/** The fields in which a pod set's template differs, by their paths in the template. */
function changesIn(templates: readonly PodTemplate[], lacksAdmissionFields: boolean): FieldChange[] {
  if (JSON.stringify(templates[0]) === JSON.stringify(templates[1])) return []
  const [old, fresh] = templates.map((template) => ({
    metadata: { labels: template.metadata?.labels },
    spec: withoutContent(lacksAdmissionFields ? storedSpecOf(template) : (template.spec ?? {})),
  }))
  return differences('', old, fresh)
}

/** A field of a template, spelt as in the object. One that the operator works out keeps its path in the pod. */
function speltInObject({ path: whole, fields = [] }: PodSet, object: unknown, path: string): string {
  const sources = fields.map(({ container, field, path: source }) => ({
    from: container === undefined ? spelt(field) : `spec.containers[${container}].${spelt(field)}`,
    to: spelt(source),
    isWritten: valueAt(object, source) !== undefined,
  }))
  const within = sources.filter(({ from }) => path.startsWith(from) && !/^\w/.test(path.slice(from.length)))
  const source = within.findLast(({ isWritten }) => isWritten) ?? (whole ? undefined : within.at(-1))
  if (source) return source.to + path.slice(source.from.length)
  return whole?.length ? `${spelt(whole)}.${path}` : path
}

/** The changes to the templates of the pod sets that both versions of an object have. */
function writtenFields(before: Entry, after: Entry, lacksAdmissionFields: boolean) {
  const earlier = podSetsOf(before)
  return podSetsOf(after).flatMap((podSet, position) => {
    const old = podSet.title ? earlier.find(({ title }) => title === podSet.title) : earlier[position]
    if (!old) return []
    const templates = [templateOf(before.object, old), templateOf(after.object, podSet)]
    return changesIn(templates, lacksAdmissionFields).map((field) => ({
      field: { ...field, path: speltInObject(podSet, after.object, field.path) },
      isPlacement: PLACEMENT.test(field.path),
    }))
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

/** The earlier pods of the pod set that a later pod belongs to. */
function siblingsOf(pod: Pod, { key, pods }: TopOwner, earlier: Reading): readonly Pod[] {
  const entry = earlier.entriesOf(key.kind).get(keyOf(key))
  const podSets = entry ? podSetsOf(entry) : []
  if (!entry || podSets.length < 2) return pods
  const known = new Map<PodShape, PodSet | undefined>()
  const podSetOf = ({ shape }: Pod) => getOrCreate(known, shape, () => podSetOfMember(entry.object, podSets, shape))
  return pods.filter((each) => podSetOf(each) === podSetOf(pod))
}

/** How the newest pod differs from all the old ones: through admission, a resize, or a template that is not known. */
function admittedFields(before: TopOwner, after: TopOwner, earlier: Reading): FieldChange[] {
  const newest = after.pending.at(-1) ?? after.pods.at(-1)
  if (!newest) return []
  const fresh = placementOf(newest.shape)
  let fewest: FieldChange[] | undefined
  for (const { shape } of new Map(
    siblingsOf(newest, before, earlier).map((pod) => [pod.shape.demands, pod]),
  ).values()) {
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
): { fields: FieldChange[]; isWritten: boolean; bearsOnPlacement: boolean } {
  if (!before || !after) return { fields: [], isWritten: false, bearsOnPlacement: false }
  const [old, fresh] = readings.map((reading) => reading.entriesOf(after.key.kind).get(keyOf(after.key)))
  const lacksFields = readings.some(({ cluster }) => cluster.coverage.provenance.lacksAdmissionFields)
  const written = old && fresh ? writtenFields(old, fresh, lacksFields) : []
  // Several pod sets may have a field from the same place.
  const fieldsOf = (all: typeof written) => [...new Map(all.map(({ field }) => [field.path, field])).values()]
  const placing = written.filter(({ isPlacement }) => isPlacement)
  if (placing.length > 0) return { fields: fieldsOf(placing), isWritten: true, bearsOnPlacement: true }
  const admitted = admittedFields(before, after, readings[0])
  return admitted.length > 0
    ? { fields: admitted, isWritten: false, bearsOnPlacement: true }
    : { fields: fieldsOf(written), isWritten: true, bearsOnPlacement: false }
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

  /** Like `typical`, within the pod's own pod set. A set that had no pods has no earlier shape. */
  #typicalFor(pod: Pod): PodShape | undefined {
    const { before } = this.#history
    return before?.pods.length ? siblingsOf(pod, before, this.#reading).at(-1)?.shape : this.typical
  }

  of(pod: Pod): PodShape | undefined {
    this.#byName ??= new Map(this.#history.before?.pods.map((each) => [each.name, each]))
    const { controller, podName, isDaemon, spec: own } = pod.shape
    const namesake = this.#byName.get(pod.name)
    // A pod that has stayed as it was may be of an older template still.
    if (namesake?.createdAt === pod.createdAt && pod.node && placementOf(namesake.shape) === placementOf(pod.shape))
      return undefined
    return getOrCreate(this.#shapes, pod.shape, () => {
      const old = namesake?.shape ?? this.#typicalFor(pod)
      if (!old) return undefined
      // Such a pod has claims of its own.
      const isOperated = controller !== undefined && isCustom(this.#reading.cluster.registry.find(controller))
      const volumes = (controller?.kind === 'StatefulSet' || isOperated) && !namesake ? own.volumes : old.spec.volumes
      const spec = { ...old.spec, volumes, ...(isDaemon && !pod.node && pinnedTo(targetOf(pod), old.spec)) }
      // A running pod keeps the devices that it holds.
      const generatedClaims = pod.node ? pod.shape.generatedClaims : undefined
      return new PodShape({ ...old, spec, controller, podName, generatedClaims }, old.demands)
    })
  }
}
