import { CORE_SCHEMA, load, YAMLException } from 'js-yaml'
import * as z from 'zod/mini'
import type { Cluster } from '../../cluster/cluster.js'
import { distinct, isRecord, own } from '../../kube/collections.js'
import { parseDuration } from '../../kube/duration.js'
import type { Caveat } from '../../kube/notes.js'
import {
  fields,
  fieldsWith,
  flag,
  type Infer,
  integer,
  list,
  mapOf,
  quantityMap,
  text,
  texts,
} from '../../kube/objects/fields.js'
import { keyOf, labelSelector } from '../../kube/objects/meta.js'
import { checkShape, tryShape, valueAt } from '../../kube/shape-check.js'
import { type Document, InputError } from '../../kube/source.js'
import { listSome } from '../../kube/wording.js'
import { blankUnknown, keepingUnknown, unknownFields } from './unknown-fields.js'

// Kueue's Configuration: what is kept of it, and where it is found.

/** The key of the ConfigMap. Other controllers use it too, so only the value's `apiVersion` tells that it is Kueue's. */
export const CONFIG_KEY = 'controller_manager_config.yaml'
const CONFIG_MAP_NAME = /kueue-manager-config/

const duration = z.custom<string>(
  (value) => typeof value === 'string' && parseDuration(value) !== undefined,
  'a duration such as 30m',
)
const version = z.custom<string>(
  (value) => typeof value === 'string' && /^config\.kueue\.x-k8s\.io\/\w+$/.test(value),
  'config.kueue.x-k8s.io/v1beta2 or v1beta1',
)

/** The parts that have no bearing on admission. Nothing in them is kept. */
const IGNORED = `kind health metrics webhook leaderElection controller clientConnection pprofBindAddress tls multiKueue
  internalCertManagement objectRetentionPolicies visibilityServer queueVisibility admissionFairSharing`.split(/\s+/)

const transformation = fieldsWith({ input: text }, { strategy: text, multiplyBy: text, outputs: quantityMap })

const configuration = keepingUnknown(
  fieldsWith(
    { apiVersion: version },
    {
      namespace: text,
      manageJobsWithoutQueueName: flag,
      managedJobsNamespaceSelector: labelSelector,
      integrations: fields({
        frameworks: texts,
        externalFrameworks: texts,
        podOptions: fields({ namespaceSelector: labelSelector, podSelector: labelSelector }),
      }),
      waitForPodsReady: fields({
        enable: flag,
        timeout: duration,
        recoveryTimeout: duration,
        blockAdmission: flag,
        requeuingStrategy: fields({
          timestamp: text,
          backoffLimitCount: integer,
          backoffBaseSeconds: integer,
          backoffMaxSeconds: integer,
        }),
      }),
      fairSharing: keepingUnknown(fields({ enable: flag, preemptionStrategies: texts })),
      resources: keepingUnknown(
        fields({
          quotaCheckStrategy: text,
          excludeResourcePrefixes: texts,
          transformations: list(transformation),
          deviceClassMappings: list(fields({ deviceClassNames: texts })),
        }),
      ),
      featureGates: mapOf(flag),
    },
  ),
)
export type Configuration = Infer<typeof configuration>

function checked({ value, source }: Document): Configuration {
  const read = isRecord(value)
    ? Object.fromEntries(Object.entries(value).filter(([key]) => !IGNORED.includes(key)))
    : value
  const config = checkShape(configuration, { value: read, source })
  blankUnknown(configuration, config)
  return config
}

function parsed(written: unknown): Configuration | undefined {
  try {
    return checked({ value: load(String(written), { schema: CORE_SCHEMA, json: true }), source: { file: '' } })
  } catch (error) {
    if (error instanceof YAMLException || error instanceof InputError) return undefined
    throw error
  }
}

/** What the store keeps of a ConfigMap's value. It is empty if the value is not Kueue's, or cannot be read. */
export function keptConfig(written: unknown): string {
  const config = parsed(written)
  return config ? JSON.stringify(config) : ''
}

/** The Configuration that a user has given: by itself, or in its ConfigMap. */
function givenConfig(document: Document): Configuration {
  if (valueAt(document.value, ['kind']) !== 'ConfigMap') return checked(document)
  const config = parsed(valueAt(document.value, ['data', CONFIG_KEY]))
  if (!config) throw new InputError("expected a valid Configuration of Kueue's", document.source, ['data', CONFIG_KEY])
  return config
}

/** The Configuration that Kueue is taken to run with. */
export interface FoundConfig {
  /** Absent if the input does not have it. */
  readonly config?: Configuration | undefined
  /** Set if Kueue may run with another, or if it has settings that are not modelled. */
  readonly caveat?: Caveat | undefined
}

/** The feature gates that are modelled as on. Others that are listed as on are not modelled, unless they are harmless. */
const GATES_ON =
  /^(PartialAdmission|FlavorFungibility\w*|LendingLimit|HierarchicalCohorts|LocalQueueDefaulting|PrioritySortingWithinCohort|ReclaimablePods|QuotaCheckStrategy|ConfigurableResourceTransformations|FairSharingPr\w+|TopologyAwareScheduling|TASProfileMixed|TASMultiLayerTopology|TASFailedNodeReplacement\w*|TASReplaceNodeOn\w+|ManagedJobsNamespaceSelector\w*|WorkloadPriorityClassDefaulting)$/
/** The gates that change no answer, or only that for a job which is in doubt for its own use of them. */
const HARMLESS_GATES =
  /Metric|Visibility|MultiKueue|Provisioning|TLS|Patch|Cach|Observab|Retention|Elastic|DRA|DynamicResource|AdmissionFairSharing|AdmissionGatedBy|Integration$|WorkloadNames|WaitForPodsReady|Status$|Labels|Validat/

function withCaveat(config: Configuration): FoundConfig {
  const gates = Object.entries(config.featureGates ?? {})
    .filter(([name, isOn]) => (GATES_ON.test(name) ? !isOn : isOn && !HARMLESS_GATES.test(name)))
    .map(([name, isOn]) => `featureGates.${name}: ${isOn}`)
  const unknown = [...unknownFields(configuration, config).map(({ path }) => path.join('.')), ...gates]
  const message = `Kueue's Configuration has ${listSome(unknown)}, which is not modelled and may change what it admits.`
  return { config, caveat: unknown.length > 0 ? { code: 'kueue', message } : undefined }
}

/** Follows the cluster's ConfigMap, unless the user has given a Configuration. */
export function configFinder({ objects }: Cluster, given: Document | undefined): () => FoundConfig {
  if (given) {
    const found = withCaveat(givenConfig(given))
    return () => found
  }
  return objects.derived(['ConfigMap'], () => {
    const configMaps = objects
      .list('ConfigMap')
      .filter(({ metadata, data }) => own(data, CONFIG_KEY) || CONFIG_MAP_NAME.test(metadata.name))
    const [stored, other] = distinct(configMaps.map(({ data }) => own(data, CONFIG_KEY) ?? ''))
    if (stored === undefined) return {}
    const config = stored ? tryShape(configuration, JSON.parse(stored)) : undefined
    if (config && other === undefined) return withCaveat(config)
    const names = listSome(configMaps.map(({ metadata }) => keyOf(metadata)))
    const reason =
      other === undefined
        ? `Kueue's Configuration in ConfigMap ${names} is invalid, or the input has left it out.`
        : `The ConfigMaps ${names} configure Kueue in different ways.`
    return { config, caveat: { code: 'kueue', message: `${reason} Pass the one that it runs with as --kueue-config.` } }
  })
}

/** A feature's settings, if it is on. In v1beta1 that takes `enable`, and since then their presence is enough. */
export function ifEnabled<T extends { enable?: boolean }>(
  config: Configuration,
  settings: T | undefined,
): T | undefined {
  return (config.apiVersion.endsWith('/v1beta1') ? settings?.enable : settings?.enable !== false) ? settings : undefined
}
