import type { ClusterIndex } from '../../cluster/cluster-index.js'
import { getOrCreate } from '../../kube/collections.js'
import { allContainers } from '../../kube/objects/pod.js'
import { MAX_SCORE, type Plugin } from '../plugin.js'

const MEBIBYTE = 1024 * 1024
const SMALLEST_THAT_COUNTS = 23 * MEBIBYTE
const LARGEST_FOR_EACH_CONTAINER = 1000 * MEBIBYTE

/** A container image, and the nodes that have pulled it. */
interface CachedImage {
  readonly size: number
  readonly nodeIndexes: Set<number>
}

function cachedImages(index: ClusterIndex): Map<string, CachedImage> {
  return index.memo('images', () => {
    const images = new Map<string, CachedImage>()
    for (const node of index.nodes) {
      for (const { names = [], sizeBytes: size = 0 } of node.object.status?.images ?? []) {
        for (const name of names) {
          getOrCreate(images, name, () => ({ size, nodeIndexes: new Set() })).nodeIndexes.add(node.index)
        }
      }
    }
    return images
  })
}

function withTag(image: string): string {
  return image.lastIndexOf(':') > image.lastIndexOf('/') ? image : `${image}:latest`
}

function scoresOf(images: readonly CachedImage[], containers: number, nodeCount: number): Int32Array {
  const bytes = new Float64Array(nodeCount)
  for (const { size, nodeIndexes } of images) {
    const weighted = Math.trunc(size * (nodeIndexes.size / nodeCount))
    for (const row of nodeIndexes) bytes[row] = (bytes[row] ?? 0) + weighted
  }
  const largest = LARGEST_FOR_EACH_CONTAINER * containers
  const scores = new Int32Array(nodeCount)
  for (let row = 0; row < nodeCount; row++) {
    const counted = Math.min(largest, Math.max(SMALLEST_THAT_COUNTS, bytes[row] ?? 0)) - SMALLEST_THAT_COUNTS
    scores[row] = Math.floor((MAX_SCORE * counted) / (largest - SMALLEST_THAT_COUNTS))
  }
  return scores
}

/** Prefers nodes that have the pod's images. An image on few nodes counts less, so that they do not get every pod. */
export const imageLocality: Plugin = {
  name: 'ImageLocality',
  prepare({ spec }, { index, features }) {
    const images = allContainers(spec).map(({ image = '' }) => image)
    const mounted = features.scoresImageVolumes ? spec.volumes?.flatMap(({ image }) => image?.reference ?? []) : []
    const names = [...images, ...(mounted ?? [])].map(withTag)
    const cached = names.flatMap((name) => cachedImages(index).get(name) ?? [])
    if (cached.length === 0) return {}

    const column = index.memo(`images ${images.length} ${names}`, () =>
      scoresOf(cached, images.length, index.nodes.length),
    )
    return {
      scorer: {
        kind: 'node',
        score: (node) => column[node.index] ?? 0,
        scoreAll(rows, scores) {
          for (let each = 0; each < rows.length; each++) scores[each] = column[rows[each] ?? 0] ?? 0
        },
      },
    }
  },
}
