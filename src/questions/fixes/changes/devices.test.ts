import { expect, test } from 'vitest'
import { node, pod, summariesOf } from '../../../../test/fixtures/fixes.js'
import { why } from '../../../index.js'

const dra = (kind, name, spec) => ({ apiVersion: 'resource.k8s.io/v1', kind, metadata: { name }, spec })
const selectors = (...expressions) => expressions.map((expression) => ({ cel: { expression } }))
const BIG = 'device.attributes["d"].model == "big"'
const NEAR = 'device.attributes["d"].numa == 9'
const USES_CLAIM = { resourceClaims: [{ name: 'gpu', resourceClaimTemplateName: 't' }] }
const IN_TEMPLATE = 'of ResourceClaimTemplate t'

/** One node with small GPUs, each on a NUMA node of its own. */
function clusterWith(count) {
  const devices = Array.from({ length: count }, (_, int) => ({
    name: `gpu-${int}`,
    attributes: { model: { string: 'small' }, numa: { int } },
  }))
  const pool = { name: 'a', generation: 1, resourceSliceCount: 1 }
  return [
    node('a'),
    dra('DeviceClass', 'gpu', {}),
    dra('ResourceSlice', 'a', { driver: 'd', nodeName: 'a', pool, devices }),
  ]
}

function template(fieldsByRequest, constraints = []) {
  const requests = Object.entries(fieldsByRequest).map(([name, fields]) => ({
    name,
    exactly: { deviceClassName: 'gpu', ...fields },
  }))
  return dra('ResourceClaimTemplate', 't', { spec: { devices: { requests, constraints } } })
}

const answerFor = (claim) => why({ cluster: clusterWith(2), changes: [claim, pod('web', USES_CLAIM)] }).pods[0]

test.each([
  [
    'a selector',
    template({ r: { selectors: selectors('true', BIG) } }),
    `drop the selector ${BIG} from request r ${IN_TEMPLATE}`,
  ],
  [
    'a selector that fails',
    template({ r: { selectors: selectors('device.attributes["d"].size == 1') } }),
    `drop the selector device.attributes["d"].size == 1 from request r ${IN_TEMPLATE}`,
  ],
  [
    'two selectors',
    template({ r: { count: 2, selectors: selectors(BIG, 'true', NEAR) } }),
    `drop the selector ${BIG} from request r ${IN_TEMPLATE}, and drop the selector ${NEAR} from request r ${IN_TEMPLATE}`,
  ],
  [
    'a constraint',
    template({ r: {}, s: {} }, [{ matchAttribute: 'd/model' }, { matchAttribute: 'd/numa' }]),
    'drop the constraint on d/numa from ResourceClaimTemplate t',
  ],
])('a claim is loosened for %s', (_, claim, summary) => {
  expect(summariesOf(answerFor(claim))).toEqual([summary])
})

test.each([5, 40])('a claim for %i devices is not told to make do with fewer', (count) => {
  expect(answerFor(template({ r: { count } }))).toMatchObject({
    fixes: [],
    noFix: expect.stringContaining('It is no fix to ask for fewer devices'),
  })
})

test('no claim is loosened for a class that does not exist', () => {
  const { noFix } = answerFor(template({ r: { deviceClassName: 'tpu', count: 2, selectors: selectors(BIG) } }))
  expect(noFix).toBe('No fix: no change that stowage knows of bears on these causes.')
})
