import type { Cluster } from '../../cluster/cluster.js'
import { own } from '../../kube/collections.js'
import type { Integration } from '../../questions/integration.js'
import type { DeviceSharing } from '../../scheduler/devices/unknown-shares.js'

/** The annotation in which HAMi's device plugin lists a node's cards. */
const REGISTER_ANNOTATION = 'hami.io/node-nvidia-register'

/** Only HAMi's scheduler knows these resources. */
const SHARES = ['gpumem', 'gpumem-percentage', 'gpucores', 'priority'].map((name) => `nvidia.com/${name}`)

const MESSAGE =
  "HAMi sends pods that ask for GPUs to its own scheduler, which fits each to single cards and is not modelled. A node's " +
  'nvidia.com/gpu then counts shares, not cards. Try the pod on a test cluster.'

function isInstalled({ coverage, index }: Cluster): boolean {
  const registered = index.nodesWhere(
    'with HAMi',
    ({ object }) => own(object.metadata.annotations, REGISTER_ANNOTATION) !== undefined,
  )
  return registered.size > 0 || coverage.schedulers.has('hami-scheduler')
}

/** HAMi, which shares out GPUs by their memory and cores. stowage cannot tell whether its pods fit. */
export const HAMI: Integration & DeviceSharing = {
  annotations: [REGISTER_ANNOTATION],
  whySumsMislead: (cluster) =>
    isInstalled(cluster)
      ? "On HAMi's nodes nvidia.com/gpu counts shares of cards, and a card's memory may be used up first."
      : undefined,
  unknownShares({ demands: { requests } }, cluster) {
    const asksFor = (resource: string) => (requests.get(resource) ?? 0) > 0
    const isShared = SHARES.some(asksFor) || (asksFor('nvidia.com/gpu') && isInstalled(cluster))
    return isShared ? { message: MESSAGE, unlisted: SHARES } : undefined
  },
}
