import { gated, listOf, listWithoutNulls, mapOf, struct, versioned } from '../layout.js'

// The layouts of a pod template and its parts: every field that the API has, with its type. `check` finds misspelt
// fields with them, whereas the schemas in `kube/objects/` have only the fields that scheduling reads. A field of the
// type `object` or `array` is not looked into. `struct` takes the scalar fields by type, and then the nested ones.

export const strings = listOf('string')
export const labels = mapOf('string')
export const quantities = mapOf('quantity')

export const metadata = struct(
  {
    string: 'name generateName namespace uid resourceVersion selfLink',
    int64: 'generation deletionGracePeriodSeconds',
    time: 'creationTimestamp deletionTimestamp',
    array: 'managedFields',
  },
  {
    labels,
    annotations: labels,
    finalizers: strings,
    ownerReferences: listWithoutNulls(
      struct({ string: 'apiVersion kind name uid', boolean: 'controller blockOwnerDeletion' }),
    ),
  },
)

const requirements = listWithoutNulls(struct({ string: 'key operator' }, { values: strings }))
export const labelSelector = struct({}, { matchLabels: labels, matchExpressions: requirements })
const nodeSelectorTerm = struct({}, { matchExpressions: requirements, matchFields: requirements })
export const nodeSelector = struct({}, { nodeSelectorTerms: listOf(nodeSelectorTerm) })

export const taints = listWithoutNulls(struct({ string: 'key value effect', time: 'timeAdded' }))
export const toleration = struct({ string: 'key operator value effect', int64: 'tolerationSeconds' })

const nodeAffinity = struct(
  {},
  {
    requiredDuringSchedulingIgnoredDuringExecution: nodeSelector,
    preferredDuringSchedulingIgnoredDuringExecution: listWithoutNulls(
      struct({ int32: 'weight' }, { preference: nodeSelectorTerm }),
    ),
  },
)

const podAffinityTerm = struct(
  { string: 'topologyKey' },
  {
    labelSelector,
    namespaces: strings,
    namespaceSelector: labelSelector,
    matchLabelKeys: gated('MatchLabelKeysInPodAffinity', strings),
    mismatchLabelKeys: gated('MatchLabelKeysInPodAffinity', strings),
  },
)

const podAffinity = struct(
  {},
  {
    requiredDuringSchedulingIgnoredDuringExecution: listWithoutNulls(podAffinityTerm),
    preferredDuringSchedulingIgnoredDuringExecution: listWithoutNulls(struct({ int32: 'weight' }, { podAffinityTerm })),
  },
)

const spreadConstraint = struct(
  { string: 'topologyKey whenUnsatisfiable nodeAffinityPolicy nodeTaintsPolicy', int32: 'maxSkew minDomains' },
  { labelSelector, matchLabelKeys: strings },
)

const claimUse = struct({ string: 'name' }, { request: versioned({ added: 31 }, 'string') })
const resources = struct(
  {},
  { requests: quantities, limits: quantities, claims: gated('DynamicResourceAllocation', listWithoutNulls(claimUse)) },
)

const podClaim = struct(
  { string: 'name' },
  {
    resourceClaimName: versioned({ added: 31 }, 'string'),
    resourceClaimTemplateName: versioned({ added: 31 }, 'string'),
    source: versioned({ removed: 31 }, 'object'),
  },
)

const container = struct(
  {
    string: 'name image imagePullPolicy restartPolicy terminationMessagePath terminationMessagePolicy workingDir',
    boolean: 'stdin stdinOnce tty',
    object: 'lifecycle livenessProbe readinessProbe startupProbe securityContext',
    array: 'envFrom resizePolicy volumeDevices volumeMounts',
  },
  {
    command: strings,
    args: strings,
    env: listWithoutNulls(struct({ string: 'name value', object: 'valueFrom' })),
    ports: listWithoutNulls(struct({ string: 'name protocol hostIP', int32: 'containerPort hostPort' })),
    resources,
    restartPolicyRules: gated('ContainerRestartRules', 'array'),
  },
)

const dnsConfig = struct(
  {},
  { nameservers: strings, searches: strings, options: listWithoutNulls(struct({ string: 'name value' })) },
)

export const podSpec = struct(
  {
    string: `dnsPolicy hostname nodeName preemptionPolicy priorityClassName restartPolicy
      runtimeClassName schedulerName serviceAccount serviceAccountName subdomain`,
    boolean: `automountServiceAccountToken enableServiceLinks hostIPC hostNetwork hostPID hostUsers setHostnameAsFQDN
      shareProcessNamespace`,
    int32: 'priority',
    int64: 'activeDeadlineSeconds terminationGracePeriodSeconds',
    object: 'securityContext',
    array: 'ephemeralContainers hostAliases imagePullSecrets readinessGates volumes',
  },
  {
    containers: listWithoutNulls(container),
    initContainers: listWithoutNulls(container),
    nodeSelector: labels,
    affinity: struct({}, { nodeAffinity, podAffinity, podAntiAffinity: podAffinity }),
    tolerations: listWithoutNulls(toleration),
    topologySpreadConstraints: listWithoutNulls(spreadConstraint),
    resources: gated('PodLevelResources', resources),
    overhead: quantities,
    resourceClaims: gated('DynamicResourceAllocation', listWithoutNulls(podClaim)),
    schedulingGates: listWithoutNulls(struct({ string: 'name' })),
    os: struct({ string: 'name' }),
    dnsConfig,
    hostnameOverride: gated('HostnameOverride', 'string'),
    workloadRef: versioned({ gate: 'GenericWorkload', removed: 36 }, 'object'),
    schedulingGroup: versioned({ gate: 'GenericWorkload', added: 36 }, 'object'),
  },
)

export const podTemplate = struct({}, { metadata, spec: podSpec })

export const claimSpec = struct(
  { string: 'storageClassName volumeAttributesClassName volumeMode volumeName', object: 'dataSource dataSourceRef' },
  {
    accessModes: strings,
    selector: labelSelector,
    resources: struct({}, { requests: quantities, limits: quantities }),
  },
)
