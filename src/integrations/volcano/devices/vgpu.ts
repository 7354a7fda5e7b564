import { own } from '../../../kube/collections.js'
import type { Labels } from '../../../kube/objects/meta.js'
import { toUnits } from '../../../kube/quantity.js'
import type { Card, CardRequest, Sharing } from './cards.js'

const [NUMBER, MEMORY, CORES] = ['volcano.sh/vgpu-number', 'volcano.sh/vgpu-memory', 'volcano.sh/vgpu-cores']
export const VGPU_PERCENTAGE = 'volcano.sh/vgpu-memory-percentage'
export const VGPU_GROUP_POLICY = 'volcano.sh/vgpu-podgroup-policy'

const KEYS = {
  cards: 'volcano.sh/node-vgpu-register',
  shares: 'volcano.sh/vgpu-ids-new',
  mode: 'volcano.sh/vgpu-mode',
  models: 'nvidia.com/use-gputype',
  otherModels: 'nvidia.com/nouse-gputype',
  ids: 'volcano.sh/vgpu-use-gpuuuid',
  otherIds: 'volcano.sh/vgpu-nouse-gpuuuid',
}
export const VGPU_ANNOTATIONS = [...Object.values(KEYS), VGPU_GROUP_POLICY]

/** The records of an annotation, each as its fields. */
function recordsIn(text: string): string[][] {
  return text.split(/[:;]/).flatMap((record) => (record.includes(',') ? [record.split(',')] : []))
}

/** Whether a pod's annotations let it use a card. A list of models to use overrides the list of those to avoid. */
function cardFilter(annotations: Labels | undefined): (card: Card) => boolean {
  const listIn = (key: string) => own(annotations, key)?.split(',')
  const idsIn = (key: string) => (listIn(key) ?? []).map((id) => id.trim()).filter(Boolean)
  const [models, otherModels, ids, otherIds] = [
    listIn(KEYS.models),
    listIn(KEYS.otherModels),
    idsIn(KEYS.ids),
    idsIn(KEYS.otherIds),
  ]
  const isInMode = (own(annotations, KEYS.mode) ?? 'hami-core') === 'hami-core'
  return ({ id, model }) => {
    const isNamed = (part: string) => model.toUpperCase().includes(part.toUpperCase())
    const hasModel = model.includes('NVIDIA') && (models ? models.some(isNamed) : !otherModels?.some(isNamed))
    return isInMode && hasModel && (ids.length === 0 || ids.includes(id)) && !otherIds.includes(id)
  }
}

/** Volcano's vGPUs. A node lists its cards in an annotation, and each container asks for memory and cores of some. */
export const VGPU: Sharing = {
  argument: 'deviceshare.VGPUEnable',
  memoryResource: MEMORY,
  followsPolicy: true,

  requestsOf({ spec, annotations }) {
    return (spec.containers ?? []).flatMap(({ resources }): CardRequest | [] => {
      const amountOf = (resource: string) => {
        const quantity = own(resources?.limits, resource) ?? own(resources?.requests, resource)
        return quantity === undefined ? undefined : toUnits(quantity)
      }
      const memory = amountOf(MEMORY)
      const count = amountOf(NUMBER) ?? (memory === undefined ? 0 : 1)
      if (count === 0) return []
      // A container that names no amount of memory takes all of a card's.
      return {
        count,
        cores: amountOf(CORES) ?? 0,
        memoryOn: (card) => memory || card.memory,
        accepts: cardFilter(annotations),
      }
    })
  },

  cardsOf({ object }, policy) {
    const records = recordsIn(own(object.metadata.annotations, KEYS.cards) ?? '')
    if (records.length === 0 || records.some((fields) => fields.length < 6))
      return `has no list of its cards in the annotation ${KEYS.cards}`
    if (records.some((fields) => fields[5] === 'mig')) return 'splits its cards by MIG, which is not modelled'
    const cards = records.map(([id = '', slots, memory, model = '']) => ({
      id,
      model,
      slots: Number(slots) || 0,
      memory: Number(memory) || 0,
    }))
    return policy === 'binpack' || policy === 'spread' ? cards : cards.toReversed()
  },

  sharesIn(annotations) {
    const written = own(annotations, KEYS.shares)
    if (written === undefined) return undefined
    return recordsIn(written).map(([card = '', , memory, cores]) => ({
      card,
      memory: Number(memory) || 0,
      cores: Number(cores) || 0,
    }))
  },
}
