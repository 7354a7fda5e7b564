import { expect, it } from 'vitest'
import { node } from '../../../test/fixtures/gangs.js'
import { container, deployment, doubtCodes, judged, planned, withMetadata } from '../../../test/fixtures/objects.js'
import { fit as howManyFit } from '../../index.js'

const plain = node('n1', 8, {}, { 'nvidia.com/gpu': 10 })
const shared = withMetadata(plain, { annotations: { 'hami.io/node-nvidia-register': '[]' } })
const asking = (limits) => deployment('serve', 2, container({ resources: { limits } }))

it.each([
  ['a share of a card', shared, { 'nvidia.com/gpu': 1, 'nvidia.com/gpumem': 3000 }, 'unknown'],
  ['a share of a card, with no sign of HAMi', plain, { 'nvidia.com/gpu': 1, 'nvidia.com/gpucores': 30 }, 'unknown'],
  ['a GPU of a node that counts shares', shared, { 'nvidia.com/gpu': 1 }, 'unknown'],
  ['a share and more CPU than a node has', shared, { cpu: 9, 'nvidia.com/gpu': 1, 'nvidia.com/gpumem': 3000 }, 'short'],
  ['a GPU without HAMi', plain, { 'nvidia.com/gpu': 1 }, 'ok'],
  ['no GPU', shared, { cpu: 1 }, 'ok'],
])('pods that ask for %s', (_, only, limits, verdict) => {
  const result = planned([only], asking(limits))
  expect([result.workloads[0].verdict, doubtCodes(result)]).toEqual([
    verdict,
    verdict === 'unknown' ? ['shared-gpus'] : [],
  ])
})

it('why and fit cannot tell either', () => {
  const changes = [asking({ 'nvidia.com/gpu': 1 })]
  expect(judged([shared], changes).verdict).toBe('unknown')
  expect(doubtCodes(howManyFit({ cluster: [shared], changes }))).toEqual(['shared-gpus'])
})
