import { defaultPodSpec } from '../defaults.js'
import { labelKeyProblem } from '../label-syntax.js'
import type { Labels } from '../objects/meta.js'
import type { PodSpec, PodTemplate, Volume } from '../objects/pod.js'
import { checkContainers } from './containers.js'
import { checkDns, type DnsSettings } from './dns.js'
import type { Field } from './field.js'
import { checkAnnotations, checkLabels } from './metadata.js'
import { checkPlacement } from './placement.js'
import { checkOverhead, checkPodResources } from './resources.js'
import { dnsLabel, dnsSubdomain } from './syntax.js'

export const PREEMPTION_POLICIES = ['PreemptLowerPriority', 'Never']

function checkClaims({ resourceClaims }: PodSpec, field: Field): void {
  field.distinct(resourceClaims, (claim) => claim.name)
  field.each(resourceClaims, ({ name = '', resourceClaimName, resourceClaimTemplateName }, at) => {
    at.at('name').follows(name, dnsLabel)
    if ((resourceClaimName === undefined) === (resourceClaimTemplateName === undefined)) {
      at.refuse('needs exactly one of resourceClaimName and resourceClaimTemplateName')
    }
    at.at('resourceClaimName').follows(resourceClaimName, dnsSubdomain)
    at.at('resourceClaimTemplateName').follows(resourceClaimTemplateName, dnsSubdomain)
  })
}

/** A merge can leave a volume with its old source beside the new one. */
function checkVolumeSources({ name: _name, ...sources }: Volume, field: Field): void {
  const [first, second] = Object.entries(sources).flatMap(([type, source]) => (source ? [type] : []))
  if (second) field.refuse(`has both ${first} and ${second}, but may have only one source`)
}

/** Checks a pod spec. `podLabels` are given for a pod, and not for a template. */
function checkSpec(spec: PodSpec & DnsSettings, podLabels: Labels | undefined, field: Field): void {
  checkContainers(spec, field)
  checkPodResources(spec, field.at('resources'))
  checkOverhead(spec.overhead, field.at('overhead'))
  checkClaims(spec, field.at('resourceClaims'))
  field.at('volumes').each(spec.volumes, checkVolumeSources)
  checkPlacement(spec, podLabels, field)
  checkDns(spec, field)

  field.at('nodeName').follows(spec.nodeName || undefined, dnsSubdomain)
  field.at('priorityClassName').follows(spec.priorityClassName || undefined, dnsSubdomain)
  field.at('runtimeClassName').follows(spec.runtimeClassName, dnsSubdomain)
  field.at('preemptionPolicy').oneOf(spec.preemptionPolicy, PREEMPTION_POLICIES)
  field.at('restartPolicy').oneOf(spec.restartPolicy || undefined, ['Always', 'OnFailure', 'Never'])
  field.at('activeDeadlineSeconds').between(spec.activeDeadlineSeconds, 1, 2 ** 31 - 1)
  if (spec.os) field.at('os', 'name').oneOf(spec.os.name ?? '', ['linux', 'windows'])

  const gates = field.at('schedulingGates')
  gates.each(spec.schedulingGates, ({ name = '' }, at) => at.at('name').follows(name, labelKeyProblem))
  gates.distinct(spec.schedulingGates, (gate) => gate.name)
}

/**
 * The spec with a pod's defaults. They can make it invalid only with `hostNetwork` or `resources`, so others are not
 * copied.
 */
function asDefaulted(spec: PodSpec): PodSpec {
  if (!spec.hostNetwork && !spec.resources) return spec
  const copy = structuredClone(spec)
  defaultPodSpec(copy)
  return copy
}

export function checkPod({ metadata, spec = {} }: PodTemplate, field: Field): void {
  checkSpec(asDefaulted(spec), metadata?.labels ?? {}, field.at('spec'))
  if (spec.nodeName && spec.schedulingGates?.length) {
    field.at('spec', 'nodeName').refuse('cannot be set while the pod has schedulingGates')
  }
}

export function checkTemplate({ metadata, spec = {} }: PodTemplate, field: Field, checksSpec = true): void {
  checkLabels(metadata?.labels, field.at('metadata', 'labels'))
  checkAnnotations(metadata?.annotations, field.at('metadata', 'annotations'))
  checkSpec(spec, undefined, field.at('spec').checkedIf(checksSpec))
}
