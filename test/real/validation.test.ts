import { fileURLToPath } from 'node:url'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { ACCEPTED, MALFORMED, RECORDING, recordedCases, stemOf } from '../verdicts/cases.js'
import { collectionPath } from './api.js'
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
