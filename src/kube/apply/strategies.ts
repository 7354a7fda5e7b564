import { own } from '../collections.js'

/** How a field is merged, where that differs from the default: a map by its keys, and a list as one value. */
export interface Strategy {
  /** The fields that identify a list's item for server-side apply. A strategic merge patch has only the first. */
  readonly keys?: readonly [string, ...string[]]
  /** Whether a strategic merge patch clears the fields that it does not name, in the map or in each item. */
  readonly retainsKeys?: boolean
  /** Whether server-side apply treats the map as one value. */
  readonly isAtomic?: boolean
}

/** As much of a kind as decides how it is merged. */
export interface GroupKind {
  readonly group: string
  readonly kind: string
}

const BY_NAME: Strategy = { keys: ['name'] }
const ATOMIC: Strategy = { isAtomic: true }

const SERVICE_PORTS: Strategy = { keys: ['port', 'protocol'] }

/** By field name. But for a Service's ports, a name means the same anywhere in Kubernetes' own kinds. */
const STRATEGIES: Record<string, Strategy> = {
  containers: BY_NAME,
  initContainers: BY_NAME,
  env: BY_NAME,
  imagePullSecrets: BY_NAME,
  schedulingGates: BY_NAME,
  webhooks: BY_NAME,
  matchConditions: BY_NAME,
  drivers: BY_NAME,
  volumes: { ...BY_NAME, retainsKeys: true },
  resourceClaims: { ...BY_NAME, retainsKeys: true },
  ports: { keys: ['containerPort', 'protocol'] },
  volumeMounts: { keys: ['mountPath'] },
  volumeDevices: { keys: ['devicePath'] },
  hostAliases: { keys: ['ip'] },
  topologySpreadConstraints: { keys: ['topologyKey', 'whenUnsatisfiable'] },
  ownerReferences: { keys: ['uid'] },
  strategy: { retainsKeys: true },
  nodeSelector: ATOMIC,
  selector: ATOMIC,
  labelSelector: ATOMIC,
  namespaceSelector: ATOMIC,
  objectSelector: ATOMIC,
  requiredDuringSchedulingIgnoredDuringExecution: ATOMIC,
  configMapKeyRef: ATOMIC,
  secretKeyRef: ATOMIC,
  fieldRef: ATOMIC,
  resourceFieldRef: ATOMIC,
}

/** Kubernetes' own groups that have a domain. Some add-ons have theirs under `k8s.io` too. */
const BUILT_IN_GROUPS =
  /^(admissionregistration|apiextensions|apiregistration|authentication|authorization|certificates|coordination|discovery|events|flowcontrol\.apiserver|networking|node|rbac\.authorization|resource|scheduling|storage)\.k8s\.io$/

/** Whether the kind comes from a CustomResourceDefinition, and not with Kubernetes. */
export function isCustom({ group }: GroupKind): boolean {
  return group.includes('.') && !BUILT_IN_GROUPS.test(group)
}

/** The strategy for a field of this kind's objects. A custom resource has none: it gets a JSON merge patch. */
export function strategyOf({ group, kind }: GroupKind, field: string | number | undefined): Strategy {
  if (field === 'ports' && kind === 'Service' && !group) return SERVICE_PORTS
  return (!isCustom({ group, kind }) && own(STRATEGIES, String(field))) || {}
}
