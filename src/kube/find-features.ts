import {
  type Features,
  featuresOf,
  GATE_NAMES,
  GATES,
  type Gate,
  type GateSettings,
  isOnByDefault,
  RELEASES,
} from './features.js'
import type { ApiKind, Entry, Kind, KubeObject } from './kinds.js'
import { compareKubeVersions, formatKubeVersion, type KubeVersion, parseKubeVersion } from './kube-version.js'
import type { Notes } from './notes.js'
import type { ResourceClaimSpec } from './objects/devices.js'
import { type PodSpec, podAffinityTermsOf } from './objects/pod.js'
import { type Provenance, WRITTEN_BY_HAND } from './provenance.js'
import { firstReleaseOf } from './validation/api-versions.js'

// Finds out which release a cluster runs, and which of its feature gates are not as by default.

/** What the user says of the cluster. It wins over what the input shows. */
export interface StatedFeatures {
  readonly kubeVersion?: KubeVersion | undefined
  readonly featureGates?: GateSettings | undefined
}

/** How a gate that is on shows in the input. The API server stores no field that it has no gate for. */
interface Signs {
  /** The kinds that come with it. */
  readonly kinds?: readonly Kind[]
  isIn?(entry: Entry): unknown
  /** Whether the gate counts as on although nothing shows it. */
  isAssumed?(provenance: Provenance): boolean
}

const inPod = (uses: (spec: PodSpec) => unknown) => (entry: Entry) => entry.kind === 'Pod' && uses(entry.object.spec)

function claimSpecOf(entry: Entry): ResourceClaimSpec | undefined {
  if (entry.kind === 'ResourceClaim') return entry.object.spec
  return entry.kind === 'ResourceClaimTemplate' ? entry.object.spec?.spec : undefined
}

// Asking what a device taint would evict makes sense only where they work, and a cluster mostly has no such taint.
const DEVICE_TAINTS: Signs = {
  kinds: ['DeviceTaintRule'],
  isAssumed: ({ kinds }) => kinds.DeviceTaintRule !== 'absent',
}

const SIGNS: Partial<Record<Gate, Signs>> = {
  DRADeviceTaintRules: DEVICE_TAINTS,
  DRADeviceTaints: DEVICE_TAINTS,
  DRAExtendedResource: { isIn: (entry) => entry.kind === 'DeviceClass' && entry.object.spec?.extendedResourceName },
  DRAPrioritizedList: { isIn: (entry) => claimSpecOf(entry)?.devices?.requests?.some((each) => each.firstAvailable) },
  DynamicResourceAllocation: {
    kinds: ['DeviceClass', 'ResourceSlice', 'ResourceClaim', 'ResourceClaimTemplate'],
    isIn: inPod((spec) => spec.resourceClaims?.length),
    // Many clusters turned it on early. A dump may have left its objects out, which is a doubt for each pod that claims.
    isAssumed: ({ source, kinds }) => source !== 'hand' && kinds.ResourceSlice !== 'absent',
  },
  GenericWorkload: { kinds: ['Workload', 'PodGroup'], isIn: inPod((spec) => spec.workloadRef ?? spec.schedulingGroup) },
  MatchLabelKeysInPodAffinity: {
    isIn: inPod((spec) => podAffinityTermsOf(spec).some((term) => term.matchLabelKeys ?? term.mismatchLabelKeys)),
  },
  PodLevelResources: { isIn: inPod(({ resources }) => resources?.requests ?? resources?.limits) },
  TaintTolerationComparisonOperators: {
    isIn: inPod((spec) => spec.tolerations?.some(({ operator }) => operator === 'Gt' || operator === 'Lt')),
  },
  VolumeAttributesClass: {
    isIn: (entry) => entry.kind === 'PersistentVolumeClaim' && entry.object.spec?.volumeAttributesClassName,
  },
}

/** The newest kubelet's version, unless an object is in an API version that only a later server has. */
function newestShown(entries: readonly Entry[]): KubeVersion | undefined {
  let newest: KubeVersion | undefined
  const types = new Map<ApiKind, KubeObject>()
  for (const entry of entries) {
    if (entry.kind !== 'Pod' && !entry.definition.isUnknown) types.set(entry.definition, entry.object)
    const version = entry.kind === 'Node' && parseKubeVersion(entry.object.status?.nodeInfo?.kubeletVersion)
    if (version && (!newest || compareKubeVersions(version, newest) > 0)) newest = version
  }
  const minor = Math.max(...[...types.values()].map(({ apiVersion, kind }) => firstReleaseOf(apiVersion, kind)))
  return newest && minor > newest.minor ? { minor } : newest
}

function showsGateOn({ kinds = [], isIn }: Signs, entries: readonly Entry[]): boolean {
  return entries.some((entry) => kinds.includes(entry.kind) || isIn?.(entry))
}

/** A server can serve a gate's kinds while the gate is off, but nobody has a reason to set it up so. */
function isLikelyOn({ kinds = [], isAssumed }: Signs, provenance: Provenance): boolean {
  const isServed = (kind: Kind) => provenance.kinds[kind] === 'listed' || provenance.kinds[kind] === 'forbidden'
  return kinds.some(isServed) || isAssumed?.(provenance) === true
}

function noteRelease(version: KubeVersion, source: string, notes: Notes): void {
  const { oldest, newestRun, newestRead } = RELEASES
  const { minor } = version
  const start = `The release is Kubernetes ${formatKubeVersion(version)}, ${source}.`
  const unrun = `read from its source, and not compared with the real programs as those of 1.${oldest} to 1.${newestRun} are`
  if (minor < oldest) {
    notes.add('kube-version', `${start} The rules of 1.${oldest} are followed, the oldest that stowage knows.`)
  } else if (minor > newestRead) {
    notes.add(
      'kube-version',
      `${start} The rules of 1.${newestRead} are followed, the newest known. They were ${unrun}.`,
    )
  } else if (minor > newestRun) {
    notes.add('kube-version', `${start} Its rules were ${unrun}.`)
  }
}

/** The rules to follow: those of the stated release, else the API server's, else the newest kubelet's. */
export function findFeatures(
  entries: readonly Entry[],
  { kubeVersion, featureGates = {} }: StatedFeatures,
  notes: Notes,
  provenance = WRITTEN_BY_HAND,
): Features {
  const ofServer = parseKubeVersion(provenance.serverVersion)
  const version = kubeVersion ?? ofServer ?? newestShown(entries)
  if (!version) return featuresOf(undefined, featureGates)
  noteRelease(
    version,
    kubeVersion ? 'as stated' : `by ${ofServer ? 'its API server' : 'its kubelets and objects'}`,
    notes,
  )

  const { minor } = featuresOf(version)
  const gates = { ...featureGates }
  for (const gate of GATE_NAMES) {
    const signs = SIGNS[gate]
    if (!signs || gates[gate] !== undefined || isOnByDefault(gate, minor)) continue
    // The server may be newer than its kubelets, and then has gates that they lack.
    const exists = minor >= GATES[gate].added
    if (!exists && (kubeVersion || ofServer)) continue
    const isShown = showsGateOn(signs, entries)
    gates[gate] = isShown || (exists && isLikelyOn(signs, provenance))
    if (isShown)
      notes.add(
        'feature-gate',
        `The cluster shows that the feature gate ${gate} is on, unlike by default in 1.${minor}.`,
      )
  }
  return featuresOf(version, gates)
}
