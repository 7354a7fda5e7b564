// The admission plugins and the quota configuration that managed clusters turn on.
import { writeFileSync } from 'node:fs'
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { NAMESPACE_ANNOTATIONS } from '../../src/kube/annotations.js'
import { SYSTEM_PRIORITIES } from '../../src/kube/well-known.js'
import { setUp } from '../../src/questions/setup.js'
import { REGISTRY } from '../../src/registry.js'
import { ADMISSION_PLUGINS } from '../../src/simulation/settings.js'
import { namespace, nodeOf } from '../fixtures/clouds.js'
import { container, object, pod, quota, withMetadata } from '../fixtures/objects.js'
import { stored } from '../fixtures/running.js'
import { collectionPath } from './api.js'
import { ApiError, type ControlPlane, startControlPlane, until } from './control-plane.js'
import { type Dice, generate } from './generators/dice.js'
import { ROUND } from './round.js'

const CRITICAL = Object.keys(SYSTEM_PRIORITIES)
const LIMITED = {
  apiVersion: 'apiserver.config.k8s.io/v1',
  kind: 'ResourceQuotaConfiguration',
  limitedResources: [
    { resource: 'pods', matchScopes: [{ scopeName: 'PriorityClass', operator: 'In', values: CRITICAL }] },
  ],
}

let folder: string
let plane: ControlPlane
beforeAll(async () => {
  folder = await mkdtemp(join(tmpdir(), 'stowage-admission-'))
  const file = join(folder, 'admission.json')
  const plugins = [{ name: 'ResourceQuota', configuration: LIMITED }]
  writeFileSync(file, JSON.stringify({ apiVersion: LIMITED.apiVersion, kind: 'AdmissionConfiguration', plugins }))
  plane = await startControlPlane({
    apiServerFlags: [`--enable-admission-plugins=${ADMISSION_PLUGINS}`, `--admission-control-config-file=${file}`],
  })
})
afterAll(async () => {
  await plane?.stop()
  await rm(folder, { recursive: true, force: true })
})

function toleration(dice: Dice) {
  const key = dice.pick('a', 'a', 'b', 'example.com/gpu', 'node.kubernetes.io/not-ready', undefined)
  const operator = key ? dice.pick('Exists', 'Equal', undefined) : 'Exists'
  const effect = dice.pick('NoSchedule', 'NoExecute', undefined)
  const tolerationSeconds = effect === 'NoExecute' ? dice.pick(60, 600, undefined) : undefined
  return { key, operator, value: operator === 'Exists' ? undefined : dice.pick('x', 'y'), effect, tolerationSeconds }
}

function annotations(dice: Dice) {
  const own = ['not-ready', 'unreachable', 'memory-pressure'].map((name) => ({
    key: `node.kubernetes.io/${name}`,
    operator: 'Exists',
  }))
  const tolerations = (more: object[]) =>
    dice.chance(5)
      ? dice.pick('', 'null', '{}', '[')
      : JSON.stringify([...more, ...dice.list(0, 3, () => toleration(dice))])
  return {
    [NAMESPACE_ANNOTATIONS.nodeSelector]: dice.maybe(50, () =>
      dice.pick('', 'pool=a', 'pool=a', ' pool = b , disk=ssd', 'disk=', 'pool=a,pool=b', 'pool', 'pool!=a', 'pool=a,'),
    ),
    [NAMESPACE_ANNOTATIONS.defaultTolerations]: dice.maybe(50, () => tolerations([])),
    [NAMESPACE_ANNOTATIONS.whitelist]: dice.maybe(40, () =>
      tolerations(dice.some(2, 3, own).concat(dice.chance(70) ? own : [])),
    ),
  }
}

function scopedQuota(dice: Dice) {
  const operator = dice.pick('In', 'NotIn', 'Exists')
  const scope = {
    scopeName: 'PriorityClass',
    operator,
    values: operator === 'Exists' ? undefined : dice.some(1, 2, CRITICAL),
  }
  const matchExpressions = [scope, ...dice.list(0, 1, () => ({ scopeName: 'Terminating', operator: 'Exists' }))]
  return {
    ...quota({ pods: '9' }, { scopeSelector: { matchExpressions } }),
    status: { hard: { pods: '9' }, used: { pods: '0' } },
  }
}

function situation(dice: Dice, index: number) {
  const name = `case-${index}`
  const limits = dice.pick({}, { cpu: '1' }, { 'example.com/gpu': '1' })
  const spec = {
    ...container({ resources: { limits } }),
    nodeSelector: dice.maybe(30, () => ({ pool: dice.pick('a', 'b') })),
    tolerations: dice.list(0, 2, () => toleration(dice)),
    priorityClassName: dice.maybe(30, () => dice.pick(...CRITICAL)),
  }
  const inside = (made) => withMetadata(made, { namespace: name })
  return {
    policies: [namespace(name, annotations(dice)), ...dice.list(0, 1, () => inside(scopedQuota(dice)))],
    made: inside(pod('one', spec)),
  }
}

const rulesOf = ({ nodeSelector = {}, tolerations }) => JSON.parse(JSON.stringify({ nodeSelector, tolerations }))

async function realAnswer(made) {
  try {
    const path = `${collectionPath(made, made.metadata.namespace)}?dryRun=All`
    return rulesOf((await plane.api.request('POST', path, made)).spec)
  } catch (error) {
    if (error instanceof ApiError) return 'refused'
    throw error
  }
}

function ownAnswer(policies, { metadata, spec }) {
  const cluster = stored([nodeOf('GKE', 'n1'), ...policies])
  const { admission } = setUp({ registry: REGISTRY, cluster, settings: { admission: ADMISSION_PLUGINS } })
  const { shape } = admission.admit({ namespace: metadata.namespace, labels: {}, spec })
  return shape && !admission.refusalOf(shape) ? rulesOf(shape.spec) : 'refused'
}

/** Admission reads quotas from a cache that is filled in order, so once it has this one it has all earlier ones. */
async function awaitQuotas() {
  const hard = { pods: '0' }
  await plane.api.create(object('v1', 'Namespace', 'last'))
  await plane.api.create(withMetadata({ ...quota(hard), status: { hard, used: hard } }, { namespace: 'last' }))
  await until('quotas', async () => (await realAnswer(withMetadata(pod('one'), { namespace: 'last' }))) === 'refused')
}

test('a pod is refused, or gets the node selector and tolerations, as by the real API server', async () => {
  const situations = generate(ROUND.seed, ROUND.pods, situation)
  for (const policy of situations.flatMap(({ policies }) => policies)) await plane.api.create(policy)
  await awaitQuotas()
  let refused = 0
  for (const { policies, made } of situations) {
    const real = await realAnswer(made)
    expect(ownAnswer(policies, made), JSON.stringify({ policies, made })).toEqual(real)
    if (real === 'refused') refused++
  }
  console.info(`Optional admission: ${situations.length - refused} admitted, ${refused} refused`)
  expect(Math.min(refused, situations.length - refused)).toBeGreaterThan(situations.length / 8)
})
