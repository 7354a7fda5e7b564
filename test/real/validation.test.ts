import { fileURLToPath } from 'node:url'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { check } from '../../src/index.js'
import { merged } from '../../src/kube/apply/merged-entry.js'
import { updateRefusals } from '../../src/kube/validation/validate.js'
import { decodeApplied, decodeStored } from '../fixtures/engine.js'
import {
  ACCEPTED,
  casesForOlderReleases,
  MALFORMED,
  objectFor,
  RECORDING,
  recordedCases,
  recordingOf,
  stemOf,
} from '../verdicts/cases.js'
import { collectionPath, ignoring, objectPath } from './api.js'
import { ApiError, type ControlPlane, isAtLeast, kubeVersion, startControlPlane } from './control-plane.js'

let plane: ControlPlane
beforeAll(async () => {
  plane = await startControlPlane()
})
afterAll(() => plane?.stop())

async function verdictOn(object) {
  const path = `${collectionPath(object, object.metadata.namespace)}?dryRun=All&fieldValidation=Strict`
  try {
    await plane.api.request('POST', path, object)
    return ACCEPTED
  } catch (error) {
    if (error instanceof ApiError && error.status === 400) return MALFORMED
    if (!(error instanceof ApiError && error.status === 422)) throw error
    const { causes } = JSON.parse(error.message.slice(error.message.indexOf('{'))).details
    return [...new Set(causes.map(({ field }) => stemOf(field)))].sort().join(' ')
  }
}

// To add a case, end its line with `=>` and run this file with --update, for each release.
test('the recorded verdicts are those of the real API server', async () => {
  const isNewest = isAtLeast(34)
  let [text, lastHeading] = ['', '']
  for (const { heading, change, object, verdict: ofNewest } of isNewest ? recordedCases() : casesForOlderReleases()) {
    const verdict = await verdictOn(object)
    if (!isNewest && verdict === ofNewest) continue
    if (heading !== lastHeading) text += `\n[${heading}]\n`
    lastHeading = heading
    text += `${change} => ${verdict}\n`
  }
  const file = isNewest ? RECORDING : recordingOf(kubeVersion().replace(/\.\d+$/, ''))
  await expect(text.trimStart()).toMatchFileSnapshot(fileURLToPath(file))
})

const POD = 'Deployment spec.template.spec'
const TERM = `${POD}.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution.0`

test.each([
  [POD, 'resources: {requests: {cpu: "1"}}'],
  [POD, 'resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]'],
  [POD, 'resourceClaims: [{name: gpu, source: {resourceClaimTemplateName: gpu}}]'],
  [POD, 'hostnameOverride: web'],
  [POD, 'workloadRef: {name: w, podGroup: g}'],
  [POD, 'tolerations: [{key: k, operator: Gt, value: "1"}]'],
  [`${POD}.containers.0`, 'restartPolicyRules: [{action: Restart, exitCodes: {operator: In, values: [1]}}]'],
  [TERM, 'matchLabelKeys: [tier], topologyKey: zone, labelSelector: {}'],
  [TERM, 'mismatchLabelKeys: [tier], topologyKey: zone, labelSelector: {}'],
  ['DeviceClass spec', 'extendedResourceName: example.com/gpu'],
])('%s {%s} is refused, dropped or kept as by the real server', async (heading, change) => {
  const object = objectFor(heading, change)
  const path = `${collectionPath(object, object.metadata.namespace)}?dryRun=All&fieldValidation=Strict`
  const stored = await plane.api.request('POST', path, object).catch(ignoring(400, 404, 422))
  const field = [...heading.split(' ')[1].split('.'), change.slice(0, change.indexOf(':'))]
  const real = !stored ? 'refused' : field.reduce((part, step) => part?.[step], stored) ? 'kept' : 'dropped-field'
  const { findings } = check({ changes: [object], kubeVersion: kubeVersion() })
  const codes = findings.map(({ code }) => code)
  expect(['refused', 'dropped-field'].find((code) => codes.includes(code)) ?? 'kept').toBe(real)
})

const claims = (size) =>
  `volumeClaimTemplates: [{metadata: {name: d}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: ${size}}}}}]`

test.each([
  ['Deployment spec', '', 'replicas: 3'],
  ['Deployment spec', '', 'selector: {matchExpressions: [{key: app, operator: Exists}]}'],
  ['DaemonSet spec', '', 'selector: {matchExpressions: [{key: app, operator: Exists}]}'],
  ['StatefulSet spec', '', 'podManagementPolicy: OrderedReady'],
  ['StatefulSet spec', '', 'podManagementPolicy: Parallel'],
  ['StatefulSet spec', '', 'serviceName: web'],
  ['StatefulSet spec', '', claims('1Gi')],
  ['StatefulSet spec', claims('1Gi'), claims('1024Mi')],
  ['StatefulSet spec', claims('1Gi'), claims('2Gi')],
  ['Job spec', '', ''],
  ['Job spec', '', 'parallelism: 2'],
  ['Job spec', '', 'completions: 2'],
  ['Job spec', 'completionMode: Indexed, completions: 2, parallelism: 2', 'completions: 3, parallelism: 3'],
  ['Job spec.template.spec', '', 'nodeSelector: {a: b}'],
  ['PriorityClass', '', 'description: other'],
  ['PriorityClass', '', 'value: 2'],
  ['PriorityClass', '', 'preemptionPolicy: Never'],
])('an update of %s from {%s} to {%s} is refused as by the real server', async (heading, before, after) => {
  const source = { file: 'case.yaml' }
  const [stored, update] = [await plane.api.create(objectFor(heading, before)), objectFor(heading, after)]
  const updated = await plane.api.request('PATCH', `${objectPath(stored)}?dryRun=All`, update).catch(ignoring(422))
  await plane.api.request('DELETE', `${objectPath(stored)}?propagationPolicy=Background`)
  const was = decodeStored({ value: stored, source })
  const refusals = updateRefusals(was, merged(decodeApplied({ value: update, source }), was).entry)
  expect(refusals.length > 0).toBe(updated === undefined)
})
