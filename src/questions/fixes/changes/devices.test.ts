import { expect, test } from 'vitest'
import { deployment, node, pod, summariesOf } from '../../../../test/fixtures/fixes.js'
import { plan, why } from '../../../index.js'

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
  ['a count', template({ r: { count: 5 } }), `ask for 2 devices instead of 5 in request r ${IN_TEMPLATE}`],
  [
    'a count past the limit',
    template({ r: { count: 40 } }),
    `ask for 2 devices instead of 40 in request r ${IN_TEMPLATE}`,
  ],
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
    'two selectors, and then a count',
    template({ r: { count: 3, selectors: selectors(BIG, 'true', NEAR) } }),
    `drop the selector ${BIG} from request r ${IN_TEMPLATE}, and drop the selector ${NEAR} from request r ${IN_TEMPLATE}, and ask for 2 devices instead of 3 in request r ${IN_TEMPLATE}`,
  ],
  [
    'a constraint',
    template({ r: {}, s: {} }, [{ matchAttribute: 'd/model' }, { matchAttribute: 'd/numa' }]),
    'drop the constraint on d/numa from ResourceClaimTemplate t',
  ],
])('a claim is loosened for %s', (_, claim, summary) => {
  expect(summariesOf(answerFor(claim))).toEqual([summary])
})

test('a request that is met asks for fewer if replicas take the devices of another through it', () => {
  const changes = [
    template({ one: { selectors: selectors('device.attributes["d"].numa in [0, 2]') }, many: { count: 2 } }),
    deployment('web', 2, USES_CLAIM),
  ]
  const [workload] = plan({ cluster: clusterWith(6), changes }).workloads
  expect(summariesOf(workload)).toContain(`ask for 1 device instead of 2 in request many ${IN_TEMPLATE}`)
})

test('no claim is loosened for a class that does not exist', () => {
  const { noFix } = answerFor(template({ r: { deviceClassName: 'tpu', count: 2, selectors: selectors(BIG) } }))
  expect(noFix).toBe('No fix: no change that stowage knows of bears on these causes.')
})
