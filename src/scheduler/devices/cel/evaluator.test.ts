import { describe, expect, it } from 'vitest'
import { SelectorEvaluator } from './evaluator.js'

const traits = {
  driver: 'gpu.example.com',
  allowMultipleAllocations: false,
  attributes: {
    model: { string: 'A100-SXM' },
    numa: { int: 0 },
    ecc: { bool: false },
    firmware: { version: '1.10.1' },
    'pci.example.com/root': { string: 'pci0' },
  },
  capacity: { memory: { value: '40Gi' } },
}
const evaluator = new SelectorEvaluator()
const evaluate = (expression) =>
  evaluator.evaluate(
    expression
      .replaceAll('GPU', 'device.attributes["gpu.example.com"]')
      .replaceAll('MEMORY', 'device.capacity["gpu.example.com"].memory'),
    traits,
  )

describe('a selector', () => {
  it.each([
    ['device.driver == "gpu.example.com"', true],
    ['GPU.model in ["a", \'A100-SXM\'] && !GPU.ecc', true],
    ['device.attributes["pci.example.com"].root == r"pci0"', true],
    ['(GPU.numa + 1) * 2 == 2 && -(GPU.numa - 3) == 3 && 1 - (2 - 3) == 2', true],
    ['(true || false) && false', false],
    ['GPU.numa < 0.5 && GPU.numa == 0.0', true],
    ['GPU.numa == "0"', false],
    ['GPU.numa != "0"', true],
    ['GPU.numa > 0 ? false : size(GPU.model) == 8', true],
    ['has(GPU.model) && has(GPU.ecc) && !has(GPU.mig)', true],
    ['has(device.attributes["other.example.com"].model)', false],
    ['size(device.capacity["other.example.com"]) == 0', true],
    ['"other.example.com" in device.attributes', false],
    ['"pci.example.com" in device.attributes && "ecc" in GPU && !("constructor" in GPU)', true],
    ['GPU.?mig.orValue("none") == "none" && GPU[?"numa"].hasValue()', true],
    ['cel.bind(gpu, GPU, gpu.model.startsWith("B") || gpu.numa == 0)', true],
    ['device.attributes.exists(domain, domain.endsWith(".com")) && [1, 2].all(n, n > GPU.numa)', true],
    ['{"A100-SXM": 2}[GPU.model] == 2', true],
    ['GPU.mig == "x" || true', true],
    ['GPU.model.lowerAscii().matches("^.*a100.*$")', true],
    ['GPU.model.replace("-", "$&") == "A100$&SXM" && GPU.model.charAt(1) == "1"', true],
    ['matches(GPU.model, "(?i)^a[[:digit:]]+")', true],
    ['MEMORY == quantity("40960Mi") && MEMORY != quantity("40G")', true],
    ['MEMORY.compareTo(quantity("41Gi")) >= 0', false],
    ['MEMORY.sub(quantity("39Gi")).add(1).asInteger() == 1073741825', true],
    ['quantity("500m").isInteger() || isQuantity("1 Gi") || sign(MEMORY) != 1', false],
    ['MEMORY.asApproximateFloat() > 4e10', true],
    ['GPU.firmware.isGreaterThan(semver("1.9.0")) && GPU.firmware.minor() == 10', true],
    ['GPU.firmware == semver("1.10.1+build")', true],
    ['semver("1.0.0-rc.2").isLessThan(semver("1.0.0-rc.10")) && semver("1.0.0-rc").isLessThan(semver("1.0.0"))', true],
    ['semver("1.0.0-1").isLessThan(semver("1.0.0-a")) && semver("1.0.0-a").isLessThan(semver("1.0.0-a.1"))', true],
    ['!isSemver("v1.02") && semver("v1.02", true) == semver("1.2.0")', true],
  ])('%s is %s', (expression, verdict) => {
    expect(evaluate(expression)).toBe(verdict)
  })

  it.each([
    ['GPU.mig == "x"', /^no such key: mig$/],
    ['device.attributes["other.example.com"].model == "x"', /^no such key: model$/],
    ['GPU.firmware >= "1.0.0"', /no such overload/],
    ['GPU.firmware == "1.10.1"', /no such overload/],
    ['1 / GPU.numa == 1', /division by zero/],
    ['semver(GPU.model).major() == 1', /no semantic version/],
    ['GPU.model', /not true or false/],
  ])('%s fails as it does in Kubernetes', (expression, message) => {
    expect(evaluate(expression)).toEqual({ kind: 'error', message: expect.stringMatching(message) })
  })

  const ten = '[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]'
  it.each([
    ['a function that we lack', 'url(GPU.model).getHost() == "a"'],
    ['a method that we lack', 'GPU.model.findAll("a").size() == 1'],
    ['broken syntax', 'GPU.model =='],
    ['loops without end', `${`${ten}.all(n, `.repeat(12)}true${')'.repeat(12)}`],
    ['text that keeps doubling', `cel.bind(s, "ab", ${'cel.bind(s, s + s, '.repeat(40)}s == ""${')'.repeat(41)}`],
  ])('with %s cannot be told', (_, expression) => {
    expect(evaluate(expression)).toMatchObject({ kind: 'unknown' })
  })
})
