import { afterEach, expect, test, vi } from 'vitest'
import { bad, paragraph } from '../report/document/model.js'
import { forStdout } from './terminal.js'

afterEach(() => {
  vi.unstubAllEnvs()
})

const report = { verdict: bad('No.'), blocks: [paragraph('東京東京東京 ab')] }

test('a pipe gets colour only if it is forced', async () => {
  vi.stubEnv('NO_COLOR', undefined)
  vi.stubEnv('FORCE_COLOR', undefined)
  expect(await forStdout(report)).not.toContain('\u001b')
  vi.stubEnv('FORCE_COLOR', '1')
  expect(await forStdout(report)).toContain('\u001b[31mNo.')
})

test('COLUMNS sets the width, of which a wide character takes two', async () => {
  vi.stubEnv('COLUMNS', '12')
  expect(await forStdout(report)).toContain('東京東京東京\nab\n')
})
