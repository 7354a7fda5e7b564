// Exit codes, and files that must not be lost or cut short.
import { once } from 'node:events'
import { readdirSync, readFileSync, statSync } from 'node:fs'
import { beforeAll, describe, expect, test } from 'vitest'
import { clusterObjects } from '../bench/dump.js'
import { bundledCli } from './bundled-cli.js'
import { deployment, fromServer, nodes, object, stored } from './fixtures/objects.js'
import { asList } from './fixtures/shop.js'
import { scratchFolder } from './scratch.js'

const cli = bundledCli()

beforeAll(() => {
  cli.write('nodes.json', asList(fromServer(nodes(2))))
  cli.write('huddled.json', asList([...nodes(2), ...stored(deployment('web', 2), 'n1', 'n1')]))
  cli.write('web.json', JSON.stringify(deployment('web', 2)))
  cli.write('big.json', JSON.stringify(deployment('big', 1, { cpu: 9 })))
  const { template } = deployment('web', 1).spec
  cli.write('fleet.json', JSON.stringify(object('example.com/v1', 'Fleet', 'web', { spec: { template } })))
})

describe.each([
  ['plan -c nodes.json -f web.json', 'no-pods', ['html']],
  ['why -c nodes.json -f web.json', 'no-pods', ['html']],
  ['simulate -c nodes.json --drain n1', 'no-pods', ['html']],
  ['survive -c nodes.json --each node', 'no-pods', ['html']],
  ['fit -c nodes.json -f web.json', 'no-pods', []],
  ['check -f fleet.json', 'custom-resource', ['sarif', 'github']],
])('%s', (command, code, moreFormats) => {
  test('starts by saying that it cannot tell, and how to settle or accept that', async () => {
    const { code: exit, stdout } = await cli.run(command)
    expect([exit, stdout]).toEqual([3, expect.stringMatching(new RegExp(`^Cannot tell.*--allow ${code}`, 's'))])
  })

  test.each(['markdown', 'json', 'yaml', ...moreFormats])('exits 3 and shows the doubt as %s', async (format) => {
    const { code: exit, stdout, stderr } = await cli.run(`${command} -o ${format}`)
    expect(exit).toBe(3)
    expect((stdout + stderr).replaceAll('\\', '')).toContain(code)
  })

  test('exits 0 once the doubt is allowed, and still shows it', async () => {
    expect(await cli.run(`${command} --allow chance,${code}`)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining(code),
    })
  })
})

test.each([
  ['plan -c nodes.json -f big.json', 1, 'There is a doubt too'],
  ['plan -c nodes.json -f big.json --allow pending', 3, 'Cannot tell'],
  ['plan -c nodes.json -f big.json --allow pending --allow no-pods', 0, 'allowed'],
  ['simulate -c huddled.json --drain n1', 1, 'default/web has no pod serving'],
  ['simulate -c huddled.json --drain n1 --allow outage --fail-on degraded', 1, 'short of serving pods'],
  ['plan -c nodes.json -f web.json --allow no-pod', 2, 'did you mean "no-pods"'],
  ['plan -c nodes.json -f web.json --fail-on pending', 2, 'outage'],
])('%s exits %i and says "%s"', async (args, exit, words) => {
  const { code, stdout, stderr } = await cli.run(args)
  expect({ code, said: stdout + stderr }).toEqual({ code: exit, said: expect.stringContaining(words) })
})

describe('snapshot', () => {
  test('with a glob after -c destroys no dump', async () => {
    const before = readFileSync(cli.path('nodes.json'))
    expect(await cli.run('snapshot -c huddled.json nodes.json')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('is no snapshot'),
    })
    expect(readFileSync(cli.path('nodes.json'))).toEqual(before)
  })

  test('makes a file for its owner alone, and replaces its own', async () => {
    for (const _ of ['made', 'replaced']) expect((await cli.run('snapshot own.json.gz -c nodes.json')).code).toBe(0)
    expect(statSync(cli.path('own.json.gz')).mode & 0o777).toBe(0o600)
  })

  test('keeps the earlier snapshot, and leaves no temporary file, if the new one cannot be written whole', async () => {
    const folder = scratchFolder()
    await cli.run(`snapshot ${folder}/a.json -c nodes.json`)
    const earlier = readFileSync(`${folder}/a.json`, 'utf8')
    const { code, stderr } = await cli.exec('bash', [
      '-c',
      `ulimit -f 1; stowage snapshot ${folder}/a.json -c cluster.json`,
    ])
    expect([code, stderr]).toEqual([2, expect.stringContaining('the file would pass the limit on its size')])
    expect([readdirSync(folder), readFileSync(`${folder}/a.json`, 'utf8')]).toEqual([['a.json'], earlier])
  })

  test.each(['SIGINT', 'SIGTERM', 'SIGHUP'])('leaves no temporary file after %s', async (signal) => {
    const folder = scratchFolder()
    // The process signals itself as soon as its temporary file exists, which a test could not time from outside.
    cli.write(
      'interrupt.mjs',
      `import { watch } from 'node:fs'
      const watcher = watch(${JSON.stringify(folder)}, () => { watcher.close(); process.kill(process.pid, '${signal}') })`,
    )
    cli.write('many.json', JSON.stringify([...clusterObjects({ nodes: 20, pods: 2000 })]))
    const child = cli.start(process.execPath, [
      '--import',
      './interrupt.mjs',
      'dist/cli/stowage.js',
      'snapshot',
      `${folder}/a.json.gz`,
      '-c',
      'many.json',
    ])
    const [, endedBy] = await once(child, 'exit')
    expect([endedBy, readdirSync(folder)]).toEqual([signal, []])
  })
})

test.each(['snapshot - -c cluster.json', 'plan -c cluster.json -f small.yaml -o html'])(
  '%s exits 2 if its output is cut short',
  async (args) => {
    const { code, stderr } = await cli.exec('bash', ['-c', `trap '' XFSZ; ulimit -f 1; stowage ${args} > cut`])
    expect([code, stderr]).toEqual([2, expect.stringContaining('cannot write the result')])
  },
)
