import { describe, expect, it } from 'vitest'
import { tolerationWarnings, validateToleration } from './validate.js'

const refused = (toleration, dialect) => validateToleration(toleration, dialect).map(({ path }) => path.join('.'))

describe('validation', () => {
  it.each([
    [{ key: 'a' }, [], []],
    [{ operator: 'Exists' }, [], []],
    [{ key: 'a', operator: 'Exists', value: 'b' }, ['value'], ['value']],
    [{ key: 'a/b/c' }, ['key'], ['key']],
    [{ key: 'Example.com/b' }, ['key'], ['key']],
    [{ key: 'a'.repeat(64) }, ['key'], ['key']],
    [{ key: 'a', value: 'has space' }, ['value'], ['value']],
    [{ key: 'a', operator: 'exists' }, ['operator'], ['operator']],
    [{ key: 'a', operator: 'Gt', value: '3' }, [], ['operator']],
    [{ key: 'a', operator: 'Gt', value: '03' }, ['value'], ['operator']],
    [{ key: 'a', effect: 'PreferNoSchedule' }, [], ['effect']],
    [{ key: 'a', effect: 'None' }, ['effect'], ['effect']],
    [{ value: 'b' }, ['operator'], []],
    [{ key: 'a', effect: 'NoSchedule', tolerationSeconds: 0 }, ['effect'], []],
    [{ key: 'a', effect: 'NoExecute', tolerationSeconds: -5 }, [], []],
  ])('of %j refuses %j on a pod and %j on a device', (toleration, onPod, onDevice) => {
    expect([refused(toleration, 'pod'), refused(toleration, 'device')]).toEqual([onPod, onDevice])
  })

  it.each([
    [{ value: 'b' }, 'device', ['empty-key']],
    [{ key: 'a', tolerationSeconds: 5 }, 'device', ['idle-seconds']],
    [{ key: 'a', operator: 'Lt', value: '3' }, 'pod', ['numeric-operator']],
    [{ key: 'a', effect: 'NoExecute', tolerationSeconds: 5 }, 'device', []],
  ])('warns about %j as a %s toleration: %j', (toleration, dialect, rules) => {
    expect(tolerationWarnings(toleration, dialect).map(({ rule }) => rule)).toEqual(rules)
  })
})
