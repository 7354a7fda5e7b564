import type { Cluster } from '../../../cluster/cluster.js'
import type { Node } from '../../../cluster/node.js'
import type { Pod } from '../../../cluster/pod.js'
import type { PodShape } from '../../../cluster/pod-shape.js'
import { totalOf } from '../../../cluster/totals.js'
import { getOrCreate, own, type WeakCache } from '../../../kube/collections.js'
import {
  type DeviceSharing,
  type UnknownShares,
  unknownShareBlocker,
  unknownShareFilter,
} from '../../../scheduler/devices/unknown-shares.js'
import { type Blocker, MAX_SCORE, type Plugin } from '../../../scheduler/plugin.js'
import type { PluginOption } from '../config/config.js'
import { VOLCANO_SCHEDULER } from '../gang.js'
import { type CardRequest, type Share, type Sharing, takeShares, usesOf } from './cards.js'
import { GPU_SHARE, GPU_SHARE_ANNOTATIONS } from './gpu-share.js'
import { shortageOf } from './shortages.js'
import { VGPU, VGPU_ANNOTATIONS, VGPU_GROUP_POLICY, VGPU_PERCENTAGE } from './vgpu.js'

export const DEVICE_ANNOTATIONS = [...VGPU_ANNOTATIONS, ...GPU_SHARE_ANNOTATIONS]

const SHARINGS = [VGPU, GPU_SHARE]
const ADVICE = 'Try the pod on a test cluster.'

/** The shares that a pod would get on a node, or else what is in the way. */
interface Fit {
  readonly shares?: readonly Share[] | undefined
  readonly score?: number | undefined
  blocker?(): Blocker
}

/** The shares that pods were given in this simulation. One counts only while its pod is on a node. */
class GivenShares {
  readonly #byPod: WeakCache<Pod, readonly Share[] | undefined> = new WeakMap()
  readonly #cluster: Cluster

  constructor(cluster: Cluster) {
    this.#cluster = cluster
  }

  /** What a placed pod holds. `undefined` if it asks for shares and nothing says on which cards it has them. */
  of(pod: Pod, sharing: Sharing): readonly Share[] | undefined {
    if (sharingOf(pod.shape) !== sharing) return []
    return this.#byPod.get(pod) ?? sharing.sharesIn(pod.stored?.metadata.annotations, pod.shape)
  }

  give(pod: Pod, shares: readonly Share[] | undefined): void {
    const before = this.#byPod.get(pod)
    this.#cluster.journal.onUndo(() => this.#byPod.set(pod, before))
    this.#byPod.set(pod, shares)
  }
}

const sharings: WeakCache<PodShape['demands'], { readonly sharing: Sharing | undefined }> = new WeakMap()

function sharingOf(shape: PodShape): Sharing | undefined {
  const find = () => ({ sharing: SHARINGS.find((each) => each.requestsOf(shape).length > 0) })
  return getOrCreate(sharings, shape.demands, find).sharing
}

/** The requests for shared GPUs of which no configuration of Volcano lets stowage tell the outcome. */
function unknownShares(shape: PodShape): UnknownShares | undefined {
  if (!sharingOf(shape)) return undefined
  if (shape.schedulerName !== VOLCANO_SCHEDULER) {
    return {
      message: `Only Volcano picks the cards for its shared GPUs, so a pod of another scheduler may fail to start. Set schedulerName: ${VOLCANO_SCHEDULER}.`,
    }
  }
  if (shape.demands.requests.has(VGPU_PERCENTAGE)) {
    return {
      message: `No node lists ${VGPU_PERCENTAGE}, and it depends on Volcano's release whether that keeps a pod Pending. ${ADVICE}`,
      unlisted: [VGPU_PERCENTAGE],
    }
  }
  return own(shape.annotations, VGPU_GROUP_POLICY) === 'spread'
    ? { message: `${VGPU_GROUP_POLICY} is not modelled. ${ADVICE}` }
    : undefined
}

/** What the rest of stowage needs to know about Volcano's shared GPUs. */
export const SHARED_GPUS: DeviceSharing = {
  unknownShares,
  asksForShare: (shape) => sharingOf(shape) !== undefined,
  whySumsMislead(cluster) {
    const offered = SHARINGS.find(({ memoryResource }) => totalOf(memoryResource, cluster) > 0)
    return offered && `${offered.memoryResource} is added up over a node's cards, but each share must fit on one card.`
  },
}

/** Volcano's deviceshare plugin. Without its `option`, it says that stowage cannot tell about shared GPUs. */
export function deviceShare(option: PluginOption | undefined): Plugin {
  function fitShares(requests: readonly CardRequest[], sharing: Sharing, node: Node, cluster: Cluster): Fit {
    const policy = sharing.followsPolicy ? option?.arguments.text('deviceshare.SchedulePolicy') : undefined
    const unknown = (reason: string) => ({
      blocker: () =>
        unknownShareBlocker(`Node ${node.name} ${reason}, so stowage cannot tell whether a card has room. ${ADVICE}`),
    })
    const cards = sharing.cardsOf(node, policy)
    if (typeof cards === 'string') return unknown(cards)
    const given = cluster.part(GivenShares)
    const held = node.pods.flatMap((pod) => given.of(pod, sharing) ?? [])
    const uses = usesOf(cards, held)
    // A pod for which Volcano only keeps room has no cards yet. Any other has some, and they are unknown.
    const unrecorded = node.pods.filter((pod) => !given.of(pod, sharing))
    const pipelined = unrecorded.filter(({ stored, shape }) => !stored?.spec.nodeName && !shape.spec.nodeName)
    for (const { shape } of pipelined) takeShares(sharing.requestsOf(shape), uses, policy)
    const { unmet, shares, score } = takeShares(requests, uses, policy)
    if (unmet) return { blocker: () => shortageOf(unmet, uses, sharing.memoryResource) }
    return unrecorded.length > pipelined.length
      ? unknown('has pods whose annotations do not say which cards they hold')
      : { shares, score }
  }

  return {
    name: 'deviceshare',
    prepare(shape, cluster) {
      const sharing = sharingOf(shape)
      if (!sharing || unknownShares(shape)) return {}
      if (!option?.isEnabled('enablePredicate') || !option.arguments.flag(sharing.argument)) {
        const message = `Volcano picks the cards for shared GPUs only with the plugin deviceshare and its argument ${sharing.argument}, and the input shows no such configuration. Without that the pod may fail to start. Add Volcano's ConfigMap, or pass --volcano-config.`
        return { filters: [unknownShareFilter({ message })] }
      }
      const requests = sharing.requestsOf(shape)
      const fitOn = (node: Node) => fitShares(requests, sharing, node, cluster)
      return {
        filters: [
          {
            kind: 'node',
            passes: (node) => !fitOn(node).blocker,
            blockers: (node) => [fitOn(node).blocker?.() ?? []].flat(),
          },
        ],
        scorer: { kind: 'node', score: (node) => Math.round(MAX_SCORE * (fitOn(node).score ?? 0)) },
      }
    },
    reserve(pod, node, cluster) {
      const sharing = sharingOf(pod.shape)
      if (sharing)
        cluster.part(GivenShares).give(pod, fitShares(sharing.requestsOf(pod.shape), sharing, node, cluster).shares)
    },
  }
}
