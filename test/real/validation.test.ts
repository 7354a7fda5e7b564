import { fileURLToPath } from 'node:url'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { merged } from '../../src/kube/apply/merged-entry.js'
import { updateRefusals } from '../../src/kube/validation/validate.js'
import { decodeApplied, decodeStored } from '../fixtures/engine.js'
import { ACCEPTED, MALFORMED, objectFor, RECORDING, recordedCases, stemOf } from '../verdicts/cases.js'
import { collectionPath, ignoring, objectPath } from './api.js'
import { ApiError, type ControlPlane, startControlPlane } from './control-plane.js'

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

// To add a case, end its line with `=>` and run this file with --update.
test('the recorded verdicts are those of the real API server', async () => {
  let [text, lastHeading] = ['', '']
  for (const { heading, change, object } of recordedCases()) {
    if (heading !== lastHeading) text += `\n[${heading}]\n`
    lastHeading = heading
    text += `${change} => ${await verdictOn(object)}\n`
  }
  await expect(text.trimStart()).toMatchFileSnapshot(fileURLToPath(RECORDING))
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
