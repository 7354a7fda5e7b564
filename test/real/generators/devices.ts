import type { KubeObject } from '../api.js'
import type { Dice } from './dice.js'
import { object, ZONE, ZONES } from './fixtures.js'
import type { Extras } from './scenarios.js'

const DRA = 'resource.k8s.io/v1'
const GPU = 'gpu.example.com'
const LINK = 'link.example.com'
const TAINT_KEYS = ['example.com/unhealthy', 'example.com/reserved']
const EFFECTS = ['NoSchedule', 'NoExecute']

const gpuAttribute = `device.attributes["${GPU}"]`
const SELECTORS = [
  `${gpuAttribute}.model == "a100"`,
  `${gpuAttribute}.model in ["h100", "t4"]`,
  `${gpuAttribute}.model.matches("^[ah]1") && ${gpuAttribute}.numa < 1`,
  `has(${gpuAttribute}.ecc) && ${gpuAttribute}.ecc`,
  `${gpuAttribute}.?ecc.orValue(true)`,
  `!("speed" in device.attributes["${LINK}"])`,
  `cel.bind(gpu, ${gpuAttribute}, gpu.numa == 1 || gpu.model.startsWith("t"))`,
  `${gpuAttribute}.firmware.isGreaterThan(semver("1.9.0"))`,
  `device.capacity["${GPU}"].memory.compareTo(quantity("40Gi")) >= 0`,
  `device.capacity["${GPU}"].memory.isLessThan(quantity("50G"))`,
  `device.capacity["${GPU}"].memory.sub(quantity("16Gi")).asInteger() > 0`,
  `device.capacity["${GPU}"].memory == quantity("81920Mi")`,
  `${gpuAttribute}.firmware.major() == 1 && ${gpuAttribute}.firmware.compareTo(semver("1.2.0")) != 0`,
  `${gpuAttribute}.model.upperAscii().contains("100") ? ${gpuAttribute}.numa % 2 == 0 : true`,
  `["a", "t"].exists(letter, ${gpuAttribute}.model.indexOf(letter) == 0)`,
  `size(${gpuAttribute}) > 3`,
]

/**
 * How nodes publish their cards. Two layouts meet only some rules, since otherwise the real answer is left to chance:
 * - `split`, in two slices, which kube-scheduler tries in no fixed order. No request is for All, and no sequence has it.
 * - `partitioned`, with shared counters, of which 1.34 loses count at a taint or a constraint. There are none.
 */
type Layout = 'plain' | 'split' | 'partitioned'

const selecting = (expression: string) => [{ cel: { expression } }]
const taint = (dice: Dice) => ({
  key: dice.pick(...TAINT_KEYS),
  value: dice.pick('', 'ecc'),
  effect: dice.pick(...EFFECTS),
})

function gpu(dice: Dice, name: string, memory = dice.pick('16Gi', '40Gi', '80Gi')): object {
  return {
    name,
    attributes: {
      model: { string: dice.pick('a100', 'a100', 'h100', 't4') },
      numa: { int: dice.int(0, 1) },
      firmware: { version: dice.pick('1.2.0', '1.10.0', '2.0.0-rc.1') },
      ecc: dice.maybe(70, () => ({ bool: dice.chance(70) })),
    },
    capacity: { memory: { value: memory } },
    taints: dice.maybe(18, () => dice.list(1, 2, () => taint(dice))),
  }
}

function slice(name: string, driver: string, pool: string, generation: number, spec: object): KubeObject {
  return object(DRA, 'ResourceSlice', name, {
    spec: { driver, pool: { name: pool, generation, resourceSliceCount: 1 }, ...spec },
  })
}

/** One card that can be had whole or in parts. */
function partitions(dice: Dice): object {
  const part = (value: string, index: number) => ({
    ...gpu(dice, `gpu-${index}`, value),
    taints: undefined,
    consumesCounters: [
      {
        counterSet: 'card',
        counters: { memory: { value }, slices: dice.maybe(60, () => ({ value: dice.pick('1', '3', '4') })) },
      },
    ],
  })
  return {
    sharedCounters: [{ name: 'card', counters: { memory: { value: '80Gi' }, slices: { value: '7' } } }],
    devices: dice.some(3, 6, ['80Gi', '40Gi', '40Gi', '20Gi', '20Gi', '20Gi']).map(part),
  }
}

function nodeSlices(dice: Dice, nodeName: string, layout: Layout): KubeObject[] {
  const cards = () => ({ devices: dice.list(1, 8, (index) => gpu(dice, `gpu-${index}`)) })
  const isSplit = layout === 'split' && dice.chance(50)
  const pool = { name: nodeName, generation: 2, resourceSliceCount: isSplit || dice.chance(3) ? 2 : 1 }
  return [
    slice(nodeName, GPU, nodeName, 2, {
      nodeName,
      pool,
      ...(layout === 'partitioned' && dice.chance(70) ? partitions(dice) : cards()),
    }),
    ...(isSplit
      ? [slice(`${nodeName}-more`, GPU, nodeName, 2, { nodeName, pool, devices: [gpu(dice, 'spare')] })]
      : []),
    ...(dice.chance(20) ? [slice(`${nodeName}-stale`, GPU, nodeName, 1, { nodeName, ...cards() })] : []),
  ]
}

function linkSlice(dice: Dice, nodes: string[]): KubeObject {
  const inZones = () => ({ key: ZONE, operator: 'In', values: dice.some(1, 2, ZONES) })
  const reach = () =>
    dice.pick<object>(
      { allNodes: true },
      { nodeName: dice.pick(...nodes) },
      { nodeSelector: { nodeSelectorTerms: [{ matchExpressions: [inZones()] }] } },
    )
  const perDevice = dice.chance(30)
  const link = (index: number) => ({
    name: `link-${index}`,
    attributes: { [`${GPU}/numa`]: { int: dice.int(0, 1) } },
    ...(perDevice && reach()),
  })
  return slice('links', LINK, 'fabric', 1, {
    ...(perDevice ? { perDeviceNodeSelection: true } : reach()),
    devices: dice.list(1, 4, link),
  })
}

function taintRule(dice: Dice, index: number, nodes: string[]): KubeObject {
  const deviceSelector = dice.pick<object>(
    { driver: GPU, pool: dice.pick(...nodes) },
    { device: `gpu-${dice.int(0, 2)}` },
    { driver: LINK },
    { deviceClassName: 'large-gpu', pool: dice.pick(...nodes) },
    { driver: GPU, selectors: selecting(dice.pick(...SELECTORS)) },
  )
  return object('resource.k8s.io/v1alpha3', 'DeviceTaintRule', `rule-${index}`, {
    spec: { deviceSelector, taint: taint(dice) },
  })
}

function toleration(dice: Dice): object {
  const effect = dice.pick(undefined, ...EFFECTS)
  if (dice.chance(55)) return { key: dice.pick(undefined, ...TAINT_KEYS), operator: 'Exists', effect }
  return { key: dice.pick(...TAINT_KEYS), value: dice.pick('', 'ecc'), effect }
}

function wanted(dice: Dice, layout: Layout): object {
  const deviceClassName = dice.chance(2) ? 'absent' : dice.pick('gpu', 'gpu', 'gpu', 'gpu', 'large-gpu', 'link')
  return {
    deviceClassName,
    ...(layout !== 'split' && dice.chance(10)
      ? { allocationMode: 'All' }
      : { count: dice.pick(undefined, 1, 1, 2, 3) }),
    selectors: deviceClassName === 'link' ? undefined : dice.maybe(45, () => selecting(dice.pick(...SELECTORS))),
    tolerations: dice.maybe(40, () => dice.list(1, 2, () => toleration(dice))),
  }
}

function newClaim(dice: Dice, name: string, most: number, layout: Layout): KubeObject {
  const alternative = (index: number) => ({ name: `option-${index}`, ...wanted(dice, layout) })
  const requests = dice.list(1, most, (index) => ({
    name: `r${index}`,
    ...(dice.chance(22) ? { firstAvailable: dice.list(2, 3, alternative) } : { exactly: wanted(dice, layout) }),
  }))
  const constraint = () => ({
    matchAttribute: `${GPU}/${dice.pick('numa', 'numa', 'model', 'ecc')}`,
    requests: dice.pick(
      undefined,
      ['r0'],
      [requests.some((each) => each.name === 'r0' && 'firstAvailable' in each) ? 'r0/option-0' : 'r0'],
    ),
  })
  const devices = {
    requests,
    constraints: dice.maybe(layout === 'partitioned' ? 0 : 30, () => dice.list(1, 2, constraint)),
  }
  return object(DRA, 'ResourceClaim', `default/${name}`, { spec: { devices } })
}

function heldClaim(node: string, holder: string): KubeObject {
  const onNode = { matchFields: [{ key: 'metadata.name', operator: 'In', values: [node] }] }
  return object(DRA, 'ResourceClaim', `default/held-${node}`, {
    metadata: { finalizers: ['resource.kubernetes.io/delete-protection'] },
    spec: { devices: { requests: [{ name: 'r0', exactly: { deviceClassName: 'gpu' } }] } },
    status: {
      allocation: {
        devices: { results: [{ request: 'r0', driver: GPU, pool: node, device: 'gpu-0' }] },
        nodeSelector: { nodeSelectorTerms: [onNode] },
      },
      reservedFor: [{ resource: 'pods', name: holder, uid: holder }],
    },
  })
}

const claiming = (claims: string[]) => ({
  resourceClaims: claims.map((resourceClaimName, index) => ({ name: `c${index}`, resourceClaimName })),
})

const deviceClass = (name: string, expression: string) =>
  object(DRA, 'DeviceClass', name, { spec: { selectors: selecting(expression) } })

export function devices(dice: Dice, nodes: string[], sequence?: boolean): Extras {
  const equipped = dice.some(Math.max(2, nodes.length - 2), nodes.length, nodes)
  const layout = dice.pick<Layout>('plain', 'plain', 'partitioned', sequence ? 'plain' : 'split')
  const busy = dice.some(1, 2, equipped)
  return {
    objects: [
      deviceClass('gpu', `device.driver == "${GPU}"`),
      deviceClass(
        'large-gpu',
        `device.driver == "${GPU}" && device.capacity["${GPU}"].memory.isGreaterThan(quantity("30Gi"))`,
      ),
      deviceClass('link', `device.driver == "${LINK}"`),
      ...equipped.flatMap((node) => nodeSlices(dice, node, layout)),
      linkSlice(dice, nodes),
      ...dice.list(0, layout === 'partitioned' ? 0 : 2, (index) => taintRule(dice, index, equipped)),
      ...busy.map((node, index) => heldClaim(node, `resident-${index}`)),
    ],
    residents: busy.map((nodeName) => ({ nodeName, ...claiming([`held-${nodeName}`]) })),
    probe(name) {
      const two = dice.chance(15)
      const claims = (two ? [0, 1] : [0]).map((index) =>
        newClaim(dice, `${name}-${index}`, two || dice.chance(55) ? 1 : 2, layout),
      )
      const shared = !sequence && dice.chance(10) ? [`held-${dice.pick(...busy)}`] : []
      return { claims, fields: claiming([...shared, ...claims.map(({ metadata }) => metadata.name)]) }
    },
  }
}
