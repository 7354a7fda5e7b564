import { describe, expect, it } from 'vitest'
import { formatTaint, repellingTaints, secondsTolerated, tolerates } from './tolerations.js'

const taint = { key: 'level', value: '5', effect: 'NoSchedule' }

describe('a toleration', () => {
  it.each([
    ['defaults to Equal', { key: 'level', value: '5' }, true],
    ['with Equal needs the same value', { key: 'level', value: '6' }, false],
    ['with Equal and no value needs a taint with none', { key: 'level' }, false],
    ['with Exists matches any value', { key: 'level', operator: 'Exists' }, true],
    ['needs the same key', { key: 'other', operator: 'Exists' }, false],
    ['with an empty key and Exists matches every key', { operator: 'Exists' }, true],
    ['with an empty effect matches every effect', { key: 'level', value: '5', effect: '' }, true],
    ['with another effect does not match', { operator: 'Exists', effect: 'NoExecute' }, false],
    ['with Gt matches a larger taint', { key: 'level', operator: 'Gt', value: '4' }, true],
    ['with Gt does not match an equal taint', { key: 'level', operator: 'Gt', value: '5' }, false],
    ['with Lt compares numbers, not text', { key: 'level', operator: 'Lt', value: '10' }, true],
    ['with Lt takes no leading zero', { key: 'level', operator: 'Lt', value: '010' }, false],
    ['with an unknown operator matches nothing', { key: 'level', operator: 'In', value: '5' }, false],
  ])('%s', (_, toleration, matches) => {
    expect(tolerates(toleration, taint)).toBe(matches)
  })
})

it('only NoSchedule and NoExecute repel', () => {
  const taints = ['NoSchedule', 'NoExecute', 'PreferNoSchedule', 'None', 'New'].map((effect) => ({ key: 'a', effect }))
  expect(repellingTaints(taints, []).map(formatTaint)).toEqual(['a:NoSchedule', 'a:NoExecute'])
})

describe('the time that a pod may stay on a node', () => {
  const taints = ['a', 'b'].map((key) => ({ key, effect: 'NoExecute' }))
  const lasting = (key, tolerationSeconds) => ({ key, effect: 'NoExecute', tolerationSeconds })

  it.each([
    ['is none with an untolerated taint', [lasting('a')], undefined],
    ['is for ever without seconds', [lasting('a'), lasting('b')], Number.POSITIVE_INFINITY],
    ['is the shortest over the taints', [lasting('a', 60), lasting('b', 30)], 30],
    ['follows the first matching toleration', [lasting('a', 60), lasting('a'), lasting('b')], 60],
    ['is zero for negative seconds', [lasting('a', -5), lasting('b')], 0],
  ])('%s', (_, tolerations, seconds) => {
    expect(secondsTolerated(taints, tolerations)).toBe(seconds)
  })
})
