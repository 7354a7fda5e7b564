import { gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { scratchFile } from '../../test/scratch.js'
import { TraceReader } from '../questions/replay/trace/reader.js'
import { readTrace } from './replay.js'

async function read(content, columns = {}) {
  const trace = await readTrace(scratchFile(content, 'jobs.csv'), columns)
  return Array.from({ length: trace.length }, (_, rank) => {
    const { requests, ...arrival } = trace.at(rank)
    return { ...arrival, ...Object.fromEntries(requests) }
  })
}

const PLAIN = 'name,time,duration,gpu\nä,0,60,1\nb,5,30,2\n'
const GiB = 2 ** 30

test.each([
  ['Windows line ends', PLAIN.replaceAll('\n', '\r\n')],
  ['old Mac line ends', PLAIN.replaceAll('\n', '\r')],
  ['mixed line ends', PLAIN.replace('\n', '\r\n')],
  ['no last line end', PLAIN.trim()],
  ['semicolons', PLAIN.replaceAll(',', ';')],
  ['tabs', PLAIN.replaceAll(',', '\t')],
  ['spaces around cells', PLAIN.replaceAll(',', ' , ')],
  ['quotes', PLAIN.replace(/[^,\n]+/g, '"$&"')],
  ['comments and empty rows', `# exported\n\n${PLAIN},,,\n  \n`],
  ['an empty last column', PLAIN.replaceAll('\n', ',\n')],
  ['headers in capitals', PLAIN.replace(/.*/, (headers) => headers.toUpperCase())],
  ['a byte-order mark', `\ufeff${PLAIN}`],
  ['UTF-16', Buffer.from(`\ufeff${PLAIN}`, 'utf16le')],
  ['gzip', gzipSync(PLAIN)],
])('a file with %s reads like a plain one', async (_, content) => {
  expect(await read(content)).toMatchObject([
    { name: 'ä', at: 0, duration: 60, gpu: 1, count: 1 },
    { name: 'b', at: 5, duration: 30, gpu: 2, count: 1 },
  ])
})

describe('a column', () => {
  test.each([
    ['duration', '1h30m', { duration: 5400 }],
    ['duration', '2d', { duration: 172_800 }],
    ['Elapsed', '1-02:00:30', { duration: 93_630 }],
    ['Run Time (min)', '90', { duration: 5400 }],
    ['duration_ms', '1.5E+03', { duration: 1.5 }],
    ['end_time', '1m', { duration: 50 }],
    ['cpu', '500m', { cpu: 0.5 }],
    ['cpu_milli', '700', { cpu: 0.7 }],
    ['requests.cpu', '2', { cpu: 2 }],
    ['memory', '16Gi', { memory: 16 * GiB }],
    ['mem', '16 GB', { memory: 16e9 }],
    ['memoryGiB', '16', { memory: 16 * GiB }],
    ['memory_mib', '1Gi', { memory: GiB }],
    ['num_gpus', '8.0', { gpu: 8 }],
    ['gpu_milli', '250', { gpu: 0.25 }],
    ['AMD.com/gpu', '2', { 'amd.com/gpu': 2 }],
    ['hugepages-2Mi', '1Gi', { 'hugepages-2Mi': GiB }],
    ['replicas', '4', { count: 4 }],
    ['Queue', 'Team-A', { queue: 'team-a' }],
    ['priority', '-5', { priority: -5 }],
    ['priorityClassName', 'high', { priority: 'high' }],
    ['job_id', '17', { name: '17' }],
    ['gpu_spec', 'T4|V100', { models: ['T4', 'V100'] }],
    ['gpu_spec', 'nan', { models: [] }],
    ['label:pool', 'a|b', { selector: [{ key: 'pool', operator: 'In', values: ['a', 'b'] }] }],
    ['node_selector', '"a!=x|y,!b"', { selector: [{ operator: 'NotIn', values: ['x', 'y'] }, { key: 'b' }] }],
  ])('%s with %s needs no flag', async (header, cell, arrival) => {
    expect(await read(`time,example.com/x,${header}\n10,1,${cell}`)).toMatchObject([arrival])
  })

  test('may have any name and unit, if the user says so', async () => {
    const columns = { time: 'When:min', duration: 'span:h', memory: 'RAM need:Mi', 'label:card': 'spec', gpu: '' }
    const [arrival] = await read('when,span,ram need,spec,gpu,time\n2,0.5,1024,T4,x,y', columns)
    expect(arrival).toMatchObject({ at: 120, duration: 1800, memory: GiB, selector: [{ key: 'card', values: ['T4'] }] })
    expect(arrival).not.toHaveProperty('gpu')
  })

  test('for the start leaves the old wait out of the duration', async () => {
    const arrivals = await read('submit,start,end,gpu\n0,40,100,1\n1,,100,1')
    expect(arrivals).toMatchObject([{ duration: 60 }, { duration: 99 }])
  })

  test('for a share counts only for a job with one GPU', async () => {
    const arrivals = await read('time,cpu,num_gpu,gpu_milli\n0,1,1,460\n1,1,8,1000\n2,1,0,0')
    expect(arrivals.map(({ gpu }) => gpu)).toEqual([0.46, 8, undefined])
  })
})

test.each([
  [
    ['90', '5m', '0'],
    [0, 90, 300],
  ],
  [
    ['1767225660', '1767225600.5'],
    [0, 59.5],
  ],
  [
    ['2026-01-01T00:01:00Z', '2026-01-01', '2026-01-01 05:32:00+05:30', '2025-12-31T19:03-0500'],
    [0, 60, 120, 180],
  ],
])('the times %j are %j from the start', async (cells, times) => {
  const arrivals = await read(`time,gpu\n${cells.map((cell) => `${cell},1\n`).join('')}`)
  expect(arrivals.map(({ at }) => at)).toEqual(times)
})

test.each([
  ['', 'jobs.csv: the trace has no jobs'],
  ['time,gpu\n', 'jobs.csv: the trace has no jobs'],
  ['My jobs\ntime,gpu\n0,1', 'jobs.csv:1: no column says when a job arrives'],
  ['time,duration,size\n0,1,1', 'jobs.csv:1: no column says what a job requests'],
  ['time,gpu\n0,\n1,0', 'jobs.csv: no job of the trace requests anything'],
  ['time,submitted,gpu\n0,0,1', 'jobs.csv:1: both time and submitted could be the time'],
  ['time,gpu\n0,1\n\n1,many', 'jobs.csv:4: gpu: expected an amount such as 2 or 500m, found "many"'],
  ['time,gpu\n0,-1', 'jobs.csv:2: gpu: expected an amount'],
  ['time,gpu\n0,1e999', 'jobs.csv:2: gpu: expected an amount'],
  ['time,gpu\n,1', 'jobs.csv:2: time: expected seconds'],
  ['time,gpu\n01/02/2026,1', 'jobs.csv:2: time: expected seconds'],
  ['time,gpu\n2026-02-30,1', 'jobs.csv:2: time: expected seconds'],
  ['time,gpu\n5,1\n2026-01-01,1', 'jobs.csv:3: time: this is over ten years into the trace'],
  ['time,gpu\n1767225600000,1', 'jobs.csv:2: time: 1767225600000 looks like milliseconds'],
  ['time,gpu\n46023.5,1', "jobs.csv:2: time: 46023.5 looks like a spreadsheet's number for a date"],
  ['time;duration;gpu\n0;3.600;1', 'jobs.csv:2: duration: 3.600 may mean 3.6 or 3600'],
  ['time,end,gpu\n9,5,1', 'jobs.csv:2: end: the job ends before it starts'],
  ['time,memory\n0,16', 'jobs.csv:2: memory: expected a size of 1Mi or more'],
  ['time,gpu,count\n0,1,0', 'jobs.csv:2: count: expected a whole number from 1'],
  ['time,gpu,priority\n0,1,1.5', 'jobs.csv:2: priority: expected the name of a PriorityClass, or a whole number'],
  ['time,gpu,selector\n0,1,a=b c', 'jobs.csv:2: selector: expected a node selector'],
  ['time;cpu\n0;1,5', 'jobs.csv:2: expected 2 cells, as in the first row, found 3'],
  ['time,gpu,queue\n0,1', 'jobs.csv:2: expected 3 cells, as in the first row, found 2'],
  ['name,time,gpu\na,0,1\nTotal,0,1', 'jobs.csv:3: a row of totals is no job'],
  ['time,gpu\n0,"1', 'jobs.csv:2: this is no valid CSV: quote not closed'],
])('%j is refused: %s', async (content, message) => {
  await expect(read(content)).rejects.toThrow(message)
})

test.each([
  [{ tme: 'time' }, 'there is no field "tme"; did you mean "time"?'],
  [{ cpu: 'absent' }, 'there is no column "absent" for cpu; the columns are time, gpu'],
  [{ time: 'time:Gi' }, '"Gi" is no unit of time; its units are s, ms'],
])('the columns %j are refused', async (columns, message) => {
  await expect(read('time,gpu\n0,1', columns)).rejects.toThrow(message)
})

test('a point is decimal if another number, or the user, shows that', async () => {
  expect(await read('time,duration,gpu\n0.5,3.600,1')).toMatchObject([{ duration: 3.6 }])
  expect(await read('time,duration,gpu\n0,3.600,1', { duration: 'duration:s' })).toMatchObject([{ duration: 3.6 }])
})

test('a trace may have a million rows, and no more', () => {
  const reader = new TraceReader({}, (line) => ({ file: 'jobs.csv', line }))
  const cells = ['0', '']
  reader.add(['time', 'gpu'], 1)
  for (let line = 2; line <= 1_000_001; line++) reader.add(cells, line)
  expect(() => reader.add(cells, 1_000_002)).toThrow('jobs.csv:1000002: the trace is past the limit of 1000000 rows')
})
