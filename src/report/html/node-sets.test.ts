import fc from 'fast-check'
import { expect, test } from 'vitest'
import { packNodes, unpackNodes } from './node-sets.js'

test('any nodes come back from their runs, in order and once each', () => {
  const comesBack = fc.property(fc.array(fc.nat(40), { maxLength: 60 }), (indexes) => {
    expect(unpackNodes(packNodes(indexes))).toEqual([...new Set(indexes)].sort((a, b) => a - b))
  })
  fc.assert(comesBack, { seed: 1 })
})

test('neighbours share one run', () => {
  expect(packNodes([7, 3, 4, 5])).toEqual([
    [3, 3],
    [1, 1],
  ])
})
