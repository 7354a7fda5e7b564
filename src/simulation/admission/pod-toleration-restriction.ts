import { list } from '../../kube/objects/fields.js'
import { type PodSpec, type Toleration, toleration } from '../../kube/objects/pod.js'
import { isBestEffort } from '../../kube/requests.js'
import { tryShape } from '../../kube/shape-check.js'
import { MEMORY_PRESSURE_TAINT } from '../../kube/well-known.js'
import { listSome } from '../../kube/wording.js'
import { coversToleration } from './tolerations.js'

// The PodTolerationRestriction admission plugin.

const TOLERATES_MEMORY_PRESSURE = {
  key: MEMORY_PRESSURE_TAINT,
  operator: 'Exists',
  effect: 'NoSchedule',
}

const tolerationList = list(toleration)

/** Parses a namespace's JSON list of tolerations. `undefined` if the text is none. */
export function parseTolerations(text: string): Toleration[] | undefined {
  try {
    return tryShape(tolerationList, JSON.parse(text) ?? [])
  } catch {
    return undefined
  }
}

/** What a pod is given: the namespace's defaults and, unless it is BestEffort, a toleration for memory pressure. */
export function tolerationsFor(spec: PodSpec, defaults: readonly Toleration[]): readonly Toleration[] {
  return isBestEffort(spec) ? defaults : [...defaults, TOLERATES_MEMORY_PRESSURE]
}

/** The whitelist also has to allow the tolerations that Kubernetes adds. */
export function whitelistViolation(
  { tolerations = [] }: PodSpec,
  whitelist: readonly Toleration[],
): string | undefined {
  if (whitelist.length === 0) return undefined
  const keys = tolerations
    .filter((each) => !whitelist.some((allowed) => coversToleration(allowed, each)))
    .map(({ key }) => key || 'every taint')
  if (keys.length === 0) return undefined
  return `its namespace's whitelist does not allow its toleration for ${listSome(keys)} (PodTolerationRestriction)`
}
