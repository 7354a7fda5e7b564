import type { Cluster } from '../../../cluster/cluster.js'
import type { PodShape } from '../../../cluster/pod-shape.js'
import { isCustom } from '../../../kube/apply/strategies.js'
import { own } from '../../../kube/collections.js'
import { isInferred } from '../../../kube/inferred.js'
import type { Entry } from '../../../kube/kinds.js'
import { allContainers, type PodSpec } from '../../../kube/objects/pod.js'
import { podSetOfMember } from '../../../kube/pod-set-members.js'
import { isAssembled, podSetsOf, templateOf } from '../../../kube/pod-templates.js'
import { couldHaveMade } from '../../../kube/template.js'
import { REVISION_HASH_LABEL } from '../../../kube/well-known.js'
import type { Written } from './mutation.js'
import { notAmong } from './mutation.js'

// Whether a running pod was made from the template that the input has for it. Otherwise a difference may be an edit.

export interface TemplateEvidence {
  readonly template: Written
  /** The object that holds the template. */
  readonly holder: Entry
  /** `likely` holds unless the pod contradicts the template. */
  readonly madeThePod: 'surely' | 'likely' | 'no'
}

function ofRevisedOwner(owner: Entry, template: Written, shape: PodShape, { objects }: Cluster): TemplateEvidence {
  const { name, annotations } = owner.object.metadata
  const label = own(shape.labels, REVISION_HASH_LABEL) ?? ''
  const record = [label, `${name}-${label}`]
    .map((each) => objects.entry('ControllerRevision', each, shape.namespace))
    .find((entry) => entry?.object.data?.spec?.template)
  if (record) return { template, holder: record, madeThePod: 'surely' }
  const [newest, ofPod] =
    owner.kind === 'StatefulSet'
      ? [owner.object.status?.updateRevision, label]
      : [own(annotations, 'deprecated.daemonset.template.generation'), own(shape.labels, 'pod-template-generation')]
  if (newest && ofPod) return { template, holder: owner, madeThePod: newest === ofPod ? 'surely' : 'no' }
  return { template, holder: owner, madeThePod: owner.object.metadata.generation === 1 ? 'surely' : 'likely' }
}

/** `owners` are the pod's, from its controller up, and `template` is the one that the controller has for it. */
export function templateEvidence(
  owners: readonly [Entry, ...Entry[]],
  template: Written,
  shape: PodShape,
  cluster: Cluster,
): TemplateEvidence {
  const evidence = fromOwners(owners, template, shape, cluster)
  // No webhook takes a container away, so such a pod was adopted or written by hand.
  const lacksContainer = notAmong(allContainers(template.spec), allContainers(shape.spec)).length > 0
  return lacksContainer && evidence.madeThePod === 'surely' ? { ...evidence, madeThePod: 'likely' } : evidence
}

function fromOwners(
  owners: readonly [Entry, ...Entry[]],
  template: Written,
  shape: PodShape,
  cluster: Cluster,
): TemplateEvidence {
  const [owner, parent] = owners
  const { metadata } = owner.object
  if (isInferred(metadata)) {
    // A dump may have a Deployment and lack its ReplicaSets.
    const podSet =
      parent && !isInferred(parent.object.metadata) && podSetOfMember(parent.object, podSetsOf(parent), shape)
    // What an operator adds to its template would pass for the work of a webhook.
    if (!podSet || isAssembled(podSet)) return { template, holder: owner, madeThePod: 'no' }
    const { metadata: { labels = {} } = {}, spec = {} } = templateOf(parent.object, podSet)
    return { template: { labels, spec }, holder: parent, madeThePod: 'likely' }
  }
  if (owner.kind === 'StatefulSet' || owner.kind === 'DaemonSet') return ofRevisedOwner(owner, template, shape, cluster)
  // A Deployment never edits the template of a ReplicaSet, and a Job's cannot change under its pods.
  const isFixed = parent || metadata.generation === 1 || owner.definition.immutableTemplates
  return { template, holder: owner, madeThePod: isFixed ? 'surely' : 'likely' }
}

/**
 * Whether an operator's pod is its own template here, and has containers that its owner does not show. The operator
 * or a webhook may have added those, so the pod says nothing of what webhooks do to other workloads.
 */
export function hasUnexplainedContainers(owner: Entry, template: Written, shape: PodShape): boolean {
  if (!isCustom(owner.definition)) return false
  const podSet = !isInferred(owner.object.metadata) && podSetOfMember(owner.object, podSetsOf(owner), shape)
  const written = podSet ? templateOf(owner.object, podSet).spec : undefined
  return notAmong(allContainers(template.spec), allContainers(written ?? {})).length > 0
}

/** Whether two images differ only in their registry, or in a digest that pins the tag. Webhooks rewrite both. */
function isSameImage(written = '', running = ''): boolean {
  const [[name, tag], [runningName, runningTag]] = [partsOf(written), partsOf(running)]
  return name === runningName && (tag === runningTag || (runningTag === undefined && running.includes('@')))
}

function partsOf(image: string): (string | undefined)[] {
  return (image.split('@')[0]?.split('/').at(-1) ?? '').split(':')
}

/** Whether the pod lacks something of the template, or has it otherwise. A resize excuses its resources. */
export function contradicts(pod: PodSpec, template: PodSpec, isDaemon: boolean, isResized: boolean): boolean {
  const running = allContainers(pod)
  const hasImages = allContainers(template).every(({ name, image }) =>
    isSameImage(image, running.find((each) => each.name === name)?.image),
  )
  const [containers, initContainers] = [template.containers, template.initContainers].map((list) =>
    list?.map((each) => ({ ...each, image: undefined, resources: isResized ? undefined : each.resources })),
  )
  return !hasImages || !couldHaveMade({ spec: { ...template, containers, initContainers } }, pod, isDaemon)
}
