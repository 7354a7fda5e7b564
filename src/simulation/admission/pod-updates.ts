import { own } from '../../kube/collections.js'
import { defaultPodSpec } from '../../kube/defaults.js'
import type { Entry, ImmutableTemplate } from '../../kube/kinds.js'
import type { Container, PodObject, PodSpec, Toleration } from '../../kube/objects/pod.js'
import { storedSpecOf } from '../../kube/slim.js'
import { specDigest } from '../../kube/spec-digest.js'
import type { Field } from '../../kube/validation/field.js'
import { RECREATE } from '../../kube/validation/updates.js'
import { addDefaultTolerations, addExtendedResourceTolerations } from './tolerations.js'

// What the API server lets change in a Pod that exists: images, added tolerations, removed gates and little more.

const FIXED = `cannot change in a Pod that exists; ${RECREATE}`
const CHECKED_APART: readonly string[] = ['tolerations', 'schedulingGates', 'activeDeadlineSeconds']

/** A pod's spec as the API server compares it. Env entries are left to the digests, which have their values. */
function comparable(pod: PodObject): PodSpec {
  const spec = storedSpecOf(pod)
  defaultPodSpec(spec)
  // These admission plugins run for an update too.
  addDefaultTolerations(spec)
  addExtendedResourceTolerations(spec)
  const fixedPart = (containers?: Container[]) =>
    containers?.map((each) => ({ ...each, image: undefined, env: undefined }))
  return { ...spec, containers: fixedPart(spec.containers), initContainers: fixedPart(spec.initContainers) }
}

/** A gated pod may narrow its choice of nodes. */
function withoutNodeRules({ nodeSelector: _selector, affinity, ...spec }: PodSpec): PodSpec {
  return { ...spec, affinity: { ...affinity, nodeAffinity: undefined } }
}

export function checkPodUpdate(stored: PodObject, applied: PodObject, root: Field): void {
  const [was, spec] = [comparable(stored), comparable(applied)]
  const field = root.at('spec')
  const keepsSelector = Object.entries(was.nodeSelector ?? {}).every(
    ([key, value]) => own(spec.nodeSelector, key) === value,
  )
  const [before, after] = was.schedulingGates?.length && keepsSelector ? [was, spec].map(withoutNodeRules) : [was, spec]
  for (const name of Object.keys({ ...before, ...after }) as (keyof PodSpec)[]) {
    const isKept = specDigest({ [name]: before?.[name] }) === specDigest({ [name]: after?.[name] })
    if (!isKept && !CHECKED_APART.includes(name)) field.at(name).refuse(FIXED)
  }

  const withoutSeconds = (toleration: Toleration) => specDigest({ ...toleration, tolerationSeconds: undefined })
  const tolerations = spec.tolerations?.map(withoutSeconds)
  if (was.tolerations?.some((each) => !tolerations?.includes(withoutSeconds(each))))
    field.at('tolerations').refuse(`may only be added to in a Pod that exists; ${RECREATE}`)
  if (spec.schedulingGates?.some(({ name }) => !was.schedulingGates?.some((gate) => gate.name === name)))
    field.at('schedulingGates').refuse(`may only be removed from a Pod that exists; ${RECREATE}`)
  const forEver = Number.POSITIVE_INFINITY
  if ((spec.activeDeadlineSeconds ?? forEver) > (was.activeDeadlineSeconds ?? forEver))
    field.at('activeDeadlineSeconds').refuse(`may only be lowered in a Pod that exists; ${RECREATE}`)
}

/** Compares the fields that a stored pod has lost, such as commands and env values. */
export function immutablePodFields(stored: Entry<'Pod'>, applied: Entry<'Pod'>): ImmutableTemplate[] {
  const [was, now] = [stored.digests?.[0]?.spec, applied.digests?.[0]?.spec]
  const comparison = !was || !now ? 'unknown' : was === now ? 'same' : 'changed'
  return [
    {
      comparison,
      path: ['spec'],
      message: `only images, tolerations and gates can change in a Pod that exists; ${RECREATE}`,
    },
  ]
}
