import { own } from '../../../kube/collections.js'
import { levelOf } from './choose-domains.js'
import { ANNOTATIONS, parseSlices, requestOf, type TopologyPodSet, type TopologyRequest } from './request.js'

// Kueue's webhooks refuse most of these, and its scheduler never places the rest.

const TRUE = /^(1|t|T|true|TRUE|True)$/
const MOST_SLICE_LEVELS = 3

function whyMalformed({ annotations, count }: TopologyPodSet): string | undefined {
  if (annotations === undefined) return undefined
  const { required, preferred, unconstrained, sliceLevel, sliceSize, slices: sliceList, group } = ANNOTATIONS
  const at = (key: string) => own(annotations, key)
  const has = (key: string) => at(key) !== undefined
  const { level, slices } = requestOf(annotations)
  const [mode, secondMode] = [required, preferred, unconstrained].filter(has)
  if (secondMode) return `it has both ${mode} and ${secondMode}`
  if (has(sliceLevel) !== has(sliceSize)) return `it needs both ${sliceLevel} and ${sliceSize}, or neither`
  if (has(sliceLevel) && has(sliceList)) return `it has both ${sliceLevel} and ${sliceList}`
  if (has(sliceSize) && !/^\+?0*[1-9]\d*$/.test(at(sliceSize) ?? ''))
    return `${sliceSize} must be a whole number above 0`
  const listed = parseSlices(at(sliceList) ?? '[]') ?? []
  if (
    has(sliceList) &&
    (listed.length === 0 || listed.length > MOST_SLICE_LEVELS || listed.some(({ size }) => size < 1))
  ) {
    return `${sliceList} must be a JSON list of 1 to ${MOST_SLICE_LEVELS} entries, each a topology and a size above 0`
  }
  if (slices.some(({ size }, position) => (slices[position - 1]?.size ?? size) % size !== 0)) {
    return `each size in ${sliceList} must divide the one before it`
  }
  if (slices[0] && slices[0].size > count) return `its slices of ${slices[0].size} are larger than its ${count} pods`
  if (mode === unconstrained && slices.length === 0 && !TRUE.test(at(mode) ?? '')) return `${mode} must be "true"`
  if (has(group) && (level === undefined || slices.length > 0))
    return `${group} needs a required or preferred level, and no slices`
  return undefined
}

function whyNoGroup(group: readonly TopologyPodSet[]): string | undefined {
  const [first, second] = group.map(({ annotations }) => requestOf(annotations))
  if (!first || !second) return undefined
  if (group.length > 2 || group.every(({ count }) => count > 1))
    return 'a group of pod sets must be one leader and one set of workers'
  return first.mode === second.mode && first.level === second.level
    ? undefined
    : 'its leader and workers ask for different levels'
}

function whyOutOfOrder(request: TopologyRequest, labels: readonly string[]): string | undefined {
  let [above, level] = [request.level, levelOf(request, labels) - 1]
  for (const { topology } of request.slices) {
    if (labels.indexOf(topology) <= level) return `its slices ask for ${topology}, which is not within ${above}`
    above = topology
    level = labels.indexOf(topology)
  }
  return undefined
}

/** Why Kueue never places this pod set, or this leader and its workers, in a topology that has all their levels. */
export function whyInvalid(group: readonly TopologyPodSet[], labels: readonly string[]): string | undefined {
  const ofPodSets = group.map((podSet) => whyMalformed(podSet) ?? whyOutOfOrder(requestOf(podSet.annotations), labels))
  const flaw = ofPodSets.find(Boolean) ?? whyNoGroup(group)
  return flaw && `its topology request is invalid: ${flaw}`
}
