import type { PodShape } from '../../../cluster/pod-shape.js'
import { own } from '../../../kube/collections.js'
import { toUnits } from '../../../kube/quantity.js'
import type { Sharing } from './cards.js'

const [MEMORY, NUMBER] = ['volcano.sh/gpu-memory', 'volcano.sh/gpu-number']
const [INDEX_KEY, UNHEALTHY_KEY] = ['volcano.sh/gpu-index', 'volcano.sh/gpu-unhealthy-ids']
export const GPU_SHARE_ANNOTATIONS = [INDEX_KEY, UNHEALTHY_KEY]

/** More than any node has, so that a wrong number cannot use up the memory. */
const MAX_CARDS = 1024

function memoryOf({ demands }: PodShape): number {
  return demands.requests.get(MEMORY) ?? 0
}

/** Volcano's older way to share GPUs. A node's cards are equal, and a whole pod takes its memory from one of them. */
export const GPU_SHARE: Sharing = {
  argument: 'deviceshare.GPUSharingEnable',
  memoryResource: MEMORY,
  followsPolicy: false,

  requestsOf(shape) {
    const memory = memoryOf(shape)
    return memory > 0 ? [{ count: 1, cores: 0, memoryOn: () => memory, accepts: () => true }] : []
  },

  cardsOf({ object, allocatable }) {
    const capacityOf = (resource: string) =>
      toUnits(own(object.status?.capacity, resource) ?? own(allocatable, resource) ?? 0)
    const count = capacityOf(NUMBER)
    if (count <= 0 || count > MAX_CARDS) return `does not say in ${NUMBER} how many cards it has`
    const memory = Math.floor(capacityOf(MEMORY) / count)
    const unhealthy = own(object.metadata.annotations, UNHEALTHY_KEY)?.split(',') ?? []
    return Array.from({ length: count }, (_, index) => String(index))
      .filter((id) => !unhealthy.includes(id))
      .map((id) => ({ id, model: '', memory, slots: Number.POSITIVE_INFINITY }))
  },

  sharesIn: (annotations, shape) =>
    own(annotations, INDEX_KEY)
      ?.split(',')
      .map((card) => ({ card, memory: memoryOf(shape), cores: 0 })),
}
