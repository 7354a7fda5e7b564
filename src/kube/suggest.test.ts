import { expect, test } from 'vitest'
import { closest, didYouMean } from './suggest.js'

test.each([
  ['toleratoins', ['tolerations', 'volumes'], 'tolerations'],
  ['noschedule', ['NoSchedule', 'NoExecute'], 'NoSchedule'],
  ['node_selector', ['nodeSelector', 'nodeName'], 'nodeSelector'],
  ['wbe', ['web', 'db'], 'web'],
  ['zone', ['kubernetes.io/hostname', 'topology.kubernetes.io/zone'], 'topology.kubernetes.io/zone'],
  ['pool-c', ['pool-b', 'pool-a'], 'pool-a'],
  ['db', ['lb'], undefined],
  ['kubernetes.io/gpu', ['kubernetes.io/os'], undefined],
  ['web', ['web'], undefined],
  ['', ['a'], undefined],
])('for %j among %j the closest is %j', (word, candidates, meant) => {
  expect(closest(word, candidates)).toBe(meant)
})

test('a suggestion ends a message, and no suggestion leaves it as it is', () => {
  expect(didYouMean('Exist', ['Exists'])).toBe('; did you mean "Exists"?')
  expect(didYouMean('In', ['Exists'])).toBe('')
})
