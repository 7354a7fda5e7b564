import { isRecord, own } from './collections.js'
import { guessDeclaration, podDescriptionsIn } from './guessed-declaration.js'
import type { Entry } from './kinds.js'
import { titleOf } from './kinds.js'
import type { Caveat } from './notes.js'
import { mapsIn } from './pod-spec-search.js'
import { valueAt } from './shape-check.js'

// Guesses from a custom resource's kind and fields whether its operator makes pods, since nothing states that.

/** Kinds that make pods without a sign of it in their fields. */
const POD_MAKING_KINDS = new Set([
  ...['Kibana', 'Cluster', 'ClusterPolicy', 'Workflow', 'CronWorkflow'],
  ...['PipelineRun', 'TaskRun', 'InferenceService', 'VirtualMachine'],
])
/** API groups whose objects describe pods but make none, as a policy or a PodTemplate does. */
const PODLESS_GROUPS =
  /^$|^(apiextensions|admissionregistration)\.k8s\.io$|(kyverno\.io|gatekeeper\.sh|kueue\.x-k8s\.io|karpenter\.sh)$/
const PLACEMENT_FIELDS = ['containers', 'tolerations', 'nodeSelector', 'affinity']
const COUNT_FIELDS = ['replicas', 'instances', 'numberOfInstances']

function isOperatorResource({ definition }: Entry): boolean {
  return definition.isUnknown === true && !PODLESS_GROUPS.test(definition.group)
}

/** Whether a custom resource has fields such as `tolerations` or `affinity`, which stowage does not read. */
export function hasUnreadPlacementRules(entry: Entry): boolean {
  const hasRule = (map: Record<string, unknown>) => PLACEMENT_FIELDS.some((name) => Object.hasOwn(map, name))
  return isOperatorResource(entry) && mapsIn(entry.origin?.written.spec, hasRule, []).length > 0
}

/** Whether a map is a pod's spec, or asks for what only a container needs. A claim asks for storage alone. */
function hasContainerFields({ containers, resources }: Record<string, unknown>): boolean {
  const asks = (amount: string, name: string) => valueAt(resources, [amount, name]) !== undefined
  return (
    (Array.isArray(containers) && containers.some((container) => valueAt(container, ['image']) !== undefined)) ||
    ['requests', 'limits'].some((amount) => asks(amount, 'cpu') || asks(amount, 'memory'))
  )
}

/** Whether a custom resource holds something like a pod template. */
export function describesPods(entry: Entry): boolean {
  if (!entry.origin || own(RENDER_COMMANDS, entry.kind) || !isOperatorResource(entry)) return false
  const { metadata: _metadata, status: _status, ...body } = entry.origin.written
  return podDescriptionsIn(body).length > 0 || mapsIn(body, hasContainerFields, []).length > 0
}

/** The caveat for an object of an undeclared kind. `unknown` says what is therefore not known of it. */
export function undeclaredCaveat(entry: Entry, unknown: string, otherwise: string): Caveat {
  const declaration = describesPods(entry) ? guessDeclaration(entry.object) : undefined
  const lacksCount = declaration?.kinds.some(({ podSets }) => podSets.some((set) => valueAt(set, ['count']) === 1))
  const correction = lacksCount ? ', and correct each count of 1, for which no field was found' : ''
  const advice = `Declare its kind with --kinds${declaration ? correction : `, or ${otherwise}`}.`
  return { code: 'custom-resource', message: `${unknown} ${advice}`, ...(declaration && { declaration }) }
}

/** Whether a custom resource's operator may make pods that the simulation does not. */
export function mayMakePodsUnseen(entry: Entry): boolean {
  const spec = entry.origin?.written.spec
  const isCounted = isRecord(spec) && COUNT_FIELDS.some((name) => name in spec)
  return (
    hasUnreadPlacementRules(entry) ||
    describesPods(entry) ||
    (isOperatorResource(entry) && (isCounted || POD_MAKING_KINDS.has(entry.object.kind)))
  )
}

/** By `group/Kind`: the objects that name manifests which a controller applies, with a command that renders those. */
const RENDER_COMMANDS: Record<string, string> = {
  'kustomize.toolkit.fluxcd.io/Kustomization': 'flux build kustomization NAME --path FOLDER',
  'helm.toolkit.fluxcd.io/HelmRelease': 'helm template NAME CHART --values VALUES',
  'helm.cattle.io/HelmChart': 'helm template NAME CHART --values VALUES',
  'argoproj.io/Application': 'argocd app manifests NAME --local FOLDER',
  'argoproj.io/ApplicationSet': 'argocd app manifests APPLICATION --local FOLDER',
}

/** For a Flux or Argo CD object, the caveat that the manifests which it names are not in the input. */
export function unrenderedCaveat(entry: Entry): Caveat | undefined {
  const command = own(RENDER_COMMANDS, entry.kind)?.replace('NAME', () => entry.object.metadata.name)
  if (!command) return undefined
  const message = `${titleOf(entry)} only names manifests, which were not read. Render them: ${command} | stowage plan -f -`
  return { code: 'unrendered', message }
}
