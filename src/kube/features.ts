import { compareKubeVersions, type KubeVersion } from './kube-version.js'

// What differs between the releases of Kubernetes. A bare number such as 33 is a minor version. docs/releases.md
// has the same in tables.

/** The releases that are followed. Those up to `newestRun` are compared with the real programs. */
export const RELEASES = { oldest: 30, newestRun: 34, newestRead: 36 }

/** The patches that were run. Each stands for its release where no patch is given. */
const PATCHES_RUN: Partial<Record<number, number>> = { 30: 3, 31: 4, 32: 3, 33: 4, 34: 3 }

/** The release that brought a feature gate, and the first that has it on by default. */
interface GateHistory {
  readonly added: number
  readonly onFrom?: number
}

/** The feature gates that decide whether a field or kind counts, by Kubernetes' names for them. */
export const GATES = {
  ContainerRestartRules: { added: 34, onFrom: 35 },
  DRADeviceTaintRules: { added: 35 },
  DRADeviceTaints: { added: 33, onFrom: 36 },
  DRAExtendedResource: { added: 34, onFrom: 36 },
  DRAPrioritizedList: { added: 33, onFrom: 34 },
  DynamicResourceAllocation: { added: 26, onFrom: 34 },
  GenericWorkload: { added: 35 },
  HostnameOverride: { added: 34, onFrom: 35 },
  HPAConfigurableTolerance: { added: 33, onFrom: 35 },
  InPlacePodVerticalScaling: { added: 27, onFrom: 33 },
  MatchLabelKeysInPodAffinity: { added: 29, onFrom: 31 },
  PodLevelResources: { added: 32, onFrom: 34 },
  ProcMountType: { added: 12, onFrom: 33 },
  RelaxedDNSSearchValidation: { added: 32, onFrom: 33 },
  TaintTolerationComparisonOperators: { added: 35 },
  VolumeAttributesClass: { added: 29, onFrom: 34 },
} satisfies Record<string, GateHistory>

export type Gate = keyof typeof GATES
export const GATE_NAMES = Object.keys(GATES) as Gate[]

/** The gates that are known to be on or off, whatever their defaults. */
export type GateSettings = Readonly<Partial<Record<Gate, boolean>>>

export function isOnByDefault(gate: Gate, minor: number): boolean {
  const { onFrom }: GateHistory = GATES[gate]
  return onFrom !== undefined && minor >= onFrom
}

/** The rules of one release. Without a version, they are those of 1.34, and every field that is known is honoured. */
export function featuresOf(version?: KubeVersion, gates: GateSettings = {}) {
  const minor = Math.max(RELEASES.oldest, version?.minor ?? RELEASES.newestRun)
  const patch = (version?.minor === minor ? version.patch : undefined) ?? PATCHES_RUN[minor]
  const from = (first: number, firstPatch = 0) =>
    compareKubeVersions({ minor, patch }, { minor: first, patch: firstPatch }) >= 0
  const hasFixesOfNovember2024 = minor === 30 ? from(30, 7) : from(31, 3)
  return {
    /** As it was given or found. Absent if the release is only assumed. */
    version,
    /** The release whose rules are followed. */
    minor,
    /** The same, but also where that is older than any that is followed. */
    serverMinor: version?.minor ?? minor,
    has: (gate: Gate): boolean => gates[gate] ?? (!version || isOnByDefault(gate, minor)),

    // kube-scheduler's words.
    taintReasonNamesTaint: !from(34, 2),
    volumeAffinityReason: from(33)
      ? "node(s) didn't match PersistentVolume's node affinity"
      : 'node(s) had volume node affinity conflict',
    readWriteOncePodReason: from(34)
      ? 'node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod'
      : 'node has pod using PersistentVolumeClaim with the same name and ReadWriteOncePod access mode',
    /** Whether a message counts the nodes that a PreFilter result leaves out. */
    countsPreFilteredNodes: from(32),

    // kube-scheduler's decisions.
    /** Whether VolumeBinding tries only the nodes whose names are the host names in a bound volume's affinity. */
    takesVolumeHostsForNodeNames: !hasFixesOfNovember2024,
    matchesVolumeAttributesClasses: from(31),
    countsVolumeAttachments: from(32),
    /** Whether a node's cost of preemption starts from its most important victim, and not from the first chosen. */
    sortsVictims: hasFixesOfNovember2024,
    /** Whether the sidecars of a node's pods count in full when NodeResourcesFit scores it. */
    scoresRunningSidecars: from(32),
    balancesPodsWithoutRequests: !from(33),
    countsSidecarHostPorts: from(34),
    /** Whether the namespace selectors of the pod being placed are also tested against a namespace without labels. */
    widensNamespaceSelectors: from(34),
    scoresDeviceAlternatives: from(35),
    /** Whether BalancedAllocation scores how much a pod improves a node's balance, and not the balance itself. */
    scoresChangeOfBalance: from(36),
    scoresImageVolumes: from(36),
    /** Whether the device allocator confuses a request's alternatives where one of them asks for `All`. */
    confusesAlternativesWithAll: !from(36),

    // kube-apiserver.
    checksNodeAffinityValues: from(33),
    checksServiceNameOfStatefulSet: from(33),
    hasAttributesClassScope: from(33),
    checksGroupOfScaleTarget: from(34),
    checksTemplatesOfStatefulSet: from(34),
    allowsOnlySidecarsARestartPolicy: !from(34),
    mergesSpreadLabelKeys: from(34),

    // kube-controller-manager.
    nodeMonitorGraceSeconds: from(32) ? 50 : 40,
  } as const
}

export type Features = ReturnType<typeof featuresOf>

export const ASSUMED_FEATURES = featuresOf()
