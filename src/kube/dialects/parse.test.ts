import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { InputError } from '../source.js'
import { parseTolerations } from './index.js'
import { detectDialect, isWire, parseValid } from './parse.js'

const bytes = (hex) => new Uint8Array(Buffer.from(hex, 'hex'))
const document = (value) => ({ value, source: { file: 'in.json' } })
const GPU = { key: 'gpu', operator: 'Exists', effect: 'NoSchedule' }
const GKE_GPU = { key: 'gpu', keyOperator: 'KEY_OPERATOR_EXISTS', effect: 'EFFECT_NO_SCHEDULE' }

describe('parsing', () => {
  it.each([
    ['a pod toleration', GPU],
    ['a list', [GPU]],
    ['a pod', { kind: 'Pod', spec: { tolerations: [GPU] } }],
    ['enum names', GKE_GPU],
    ['enum numbers under the proto spelling', { key: 'gpu', key_operator: 2, effect: 1, value: null }],
    ['a systemComponentsConfig', { tolerations: [GKE_GPU], labels: [] }],
    ['an AttachedCluster', { name: 'c', systemComponentsConfig: { tolerations: [GKE_GPU] } }],
    ['an AttachedCluster in proto spelling', { system_components_config: { tolerations: [GKE_GPU] } }],
    ['wire bytes', bytes('0a0367707518022001')],
    ['wire bytes with defaults written out', bytes('0a03677075120018022001')],
    ['wire bytes out of order, with a repeated and an unknown field', bytes('20032001180248070a03677075')],
  ])('reads %s', (_, input) => {
    expect(parseTolerations(input)).toEqual([GPU])
  })

  it("reads GKE's unspecified values as Equal and as every effect", () => {
    const written = { key: 'a', keyOperator: 'KEY_OPERATOR_UNSPECIFIED', effect: 'EFFECT_UNSPECIFIED' }
    expect(parseTolerations(written)).toEqual([{ key: 'a', operator: 'Equal' }])
  })

  it('reads an AttachedCluster without tolerations as an empty list', () => {
    expect(parseTolerations({ name: 'c', platformVersion: '1.33.0-gke.1' })).toEqual([])
  })

  it.each([
    ['gke-json', [{ effect: 4 }], /\[0\]\.effect: unknown enum value.*EFFECT_NO_EXECUTE \(3\).*number 4/],
    ['gke-json', { keyOperator: 'Exists' }, /keyOperator: unknown enum value/],
    ['gke-json', { keyOperator: 1, key_operator: 1 }, /also given as keyOperator/],
    ['gke-json', { key: 'a', tolerationSeconds: 3 }, /tolerationSeconds: unknown field/],
    ['gke-proto', bytes('1807'), /keyOperator: unknown enum value.*number 7/],
    ['gke-proto', bytes('0801'), /key: .*wire type 0/],
    ['gke-proto', bytes('0a01ff'), /key: these are not the wire bytes/],
    ['gke-proto', GKE_GPU, /wire bytes/],
    ['pod', { tolerations: [{ key: 'a', efect: 'NoSchedule' }] }, /tolerations\[0\]\.efect: unknown field/],
    ['pod', [{ key: 'a', value: true }], /\[0\]\.value: expected a string/],
    ['pod', 'gpu', /expected a toleration or a list/],
  ])('as %s refuses %j', (dialect, input, message) => {
    expect(() => parseTolerations(input, dialect)).toThrow(message)
  })

  it.each([1, 2, 3, 4, 6, 8])('says that wire bytes cut at %i are truncated', (length) => {
    expect(() => parseTolerations(bytes('0a0367707518022001').slice(0, length))).toThrow(/truncated/)
  })

  it('answers any bytes with one toleration or an InputError', () => {
    fc.assert(
      fc.property(fc.uint8Array({ max: 0x24 }), (input) => {
        try {
          return parseTolerations(input).length === 1
        } catch (error) {
          return error instanceof InputError
        }
      }),
      { seed: 3, numRuns: 500 },
    )
  })
})

describe('detection', () => {
  it('takes for a device toleration what only a device may carry', () => {
    expect(detectDialect(document({ key: 'a', tolerationSeconds: 5 }))).toBe('device')
    expect(detectDialect(document(GPU))).toBe('pod')
  })

  it('refuses a toleration that no dialect allows', () => {
    const written = document([{ key: 'a', operator: 'In' }])
    expect(() => parseValid(written, detectDialect(written))).toThrow(/in.json: \[0\]\.operator/)
  })

  it.each([
    ['\n\x03gpu\x18\x02', true],
    ['\n\tdedicated', true],
    ['\n- key: gpu\n', false],
    [' {"key": "gpu"}', false],
  ])('tells whether %j is wire bytes', (text, wire) => {
    expect(isWire(new TextEncoder().encode(text))).toBe(wire)
  })
})
