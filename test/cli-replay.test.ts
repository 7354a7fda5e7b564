import { readFileSync } from 'node:fs'
import { gzipSync } from 'node:zlib'
import { Ajv } from 'ajv'
import { expect, test } from 'vitest'
import { bundledCli } from './bundled-cli.js'

const cli = bundledCli()
const REPLAY = 'simulate -c examples/packed-gpus/cluster.yaml --arrivals'

test('a trace comes from stdin, with the columns that one flag names, and its result fits the schema', async () => {
  const input = gzipSync('when;mins;cards\n0;1;8\n0;2;16\n')
  const result = await cli.json(`${REPLAY} - --columns time=when,duration=mins:min --columns gpu=cards`, { input })
  expect(result).toMatchObject({ ok: false, seconds: 60, stuck: [{ examples: [{ name: 'arrival-0000002' }] }] })
  const ajv = new Ajv({ allowUnionTypes: true })
  ajv.validate(JSON.parse(readFileSync('schemas/replay-result.json', 'utf8')), result)
  expect(ajv.errors).toBeNull()
})

test.each(['text', 'wide', 'markdown', 'yaml', 'brief', 'html'])(
  '-o %s names a job that never starts',
  async (format) => {
    const input = 'name,time,duration,gpu\n<b>huge,0,60,16\nsmall,0,60,1\n'
    const { code, stdout } = await cli.run(`${REPLAY} - -o ${format}`, { input })
    expect([code, stdout]).toEqual([1, expect.stringMatching(/1 job never starts.*huge/s)])
    if (format === 'html') expect(stdout).not.toContain('<b>')
  },
)

test('plain text fits two screens, however many queues and causes there are', async () => {
  const rows = Array.from({ length: 60 }, (_, at) => `${at * 60},600,1,queue-${at},${at % 3 ? '' : `pool-${at}=a`},x`)
  const { stdout } = await cli.run(`${REPLAY} -`, {
    input: `time,duration,gpu,queue,selector,user\n${rows.join('\n')}`,
  })
  expect(stdout.split('\n').length).toBeLessThanOrEqual(49)
  expect(stdout).toMatch(/^20 jobs never start\.\n/)
})

test.each([
  [`${REPLAY} - --columns gpu`, 'Expected FIELD=COLUMN[:UNIT]'],
  [`${REPLAY} - --trials 3`, 'cannot be used with'],
  [`${REPLAY} absent.csv`, 'absent.csv: no such file or folder'],
  ['simulate -c - --arrivals -', 'stdin'],
  ['simulate -c cluster.json --columns gpu=cards', '--columns needs --arrivals'],
])('`%s` is a mistake', async (args, message) => {
  expect(await cli.run(args)).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(message) })
})
