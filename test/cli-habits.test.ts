import { chmodSync, mkdirSync } from 'node:fs'
import { dump } from 'js-yaml'
import { beforeAll, describe, expect, test } from 'vitest'
import { bundledCli } from './bundled-cli.js'

const cli = bundledCli()
const eventsOf = async (args) => (await cli.json(`simulate -c cluster.json ${args}`)).events.map(({ type }) => type)

beforeAll(() => {
  mkdirSync(cli.path('overlay'))
  cli.write('overlay/kustomization.yaml', 'resources: []')
  cli.write('bin/kubectl', `#!/bin/sh\ncat ${cli.path('small.yaml')}\n`)
  chmodSync(cli.path('bin/kubectl'), 0o755)
})

describe("kubectl's habits", { timeout: 60_000 }, () => {
  test.each(['plan -A', 'simulate -A', 'fit -A', 'why', 'survive --each node', 'check'])(
    '%s takes -k, -R, -o wide and --notes',
    async (command) => {
      const [rendered, read] = await Promise.all(
        ['-k overlay', '-R -f small.yaml'].map((files) =>
          cli.run(`${command} -c cluster.json ${files} -o wide --notes`),
        ),
      )
      expect([rendered.stderr, read.stderr, rendered.code]).toEqual(['', '', read.code])
      expect(rendered.stdout.split('\n')[0]).toBe(read.stdout.split('\n')[0])
    },
  )

  test.each(['why', 'plan -f large.yaml', 'simulate --drain a-1', 'survive --each node', 'fit -f large.yaml'])(
    '%s -o brief is one line of JSON, with the exit code of any other format',
    async (command) => {
      const { code, stdout } = await cli.run(`${command} -c cluster.json -o brief`)
      expect([code, JSON.parse(stdout).ok, stdout.split('\n').length]).toEqual([1, false, 2])
    },
  )

  test('snapshot takes -A', async () => {
    expect(await cli.run('snapshot - -A -c cluster.json')).toMatchObject({ code: 0 })
  })

  test('--cordon and --uncordon are steps, in the order given', async () => {
    const [first] = (await cli.json('fit -c cluster.json -f small.yaml')).causes[0].nodes
    const events = await eventsOf(`--cordon ${first} --uncordon ${first}`)
    expect(events.filter((type) => type !== 'Unschedulable')).toEqual(['Cordoned', 'Uncordoned'])
  })

  test.each(['deploy/web -n shop', 'deployment web -n shop', 'deployments.apps/shop/web'])('fit %s', async (args) => {
    expect(await cli.json(`fit ${args} -c cluster.json`)).toMatchObject({ workloads: ['Deployment shop/web'] })
  })

  test.each([
    [
      'fit small.yaml',
      'expected one workload as TYPE/NAME, such as deploy/web, found "small.yaml"; a file goes after -f',
    ],
    ['fit deploy/web deploy/api', 'expected one workload'],
    ['fit deploy/web', 'did you mean Deployment shop/web?'],
  ])('%s is refused', async (args, message) => {
    expect(await cli.run(`${args} -c cluster.json`)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    })
  })

  test.each([
    { scale: { kind: 'deploy', name: 'web', replicas: 0 } },
    { restart: { kind: 'deploy', name: 'web' } },
    { delete: [{ kind: 'deploy', name: 'web' }] },
  ])('the step %j takes a short name', async (step) => {
    cli.write('scenario.yaml', dump({ steps: [step] }))
    const { workloads } = await cli.json('simulate -c cluster.json -n shop --scenario scenario.yaml')
    expect(workloads).toMatchObject([{ name: 'web', change: 'delete' in step ? 'deleted' : 'changed' }])
  })

  test('a clusters file has no field for -R', async () => {
    const entry = { name: 'eu', cluster: 'cluster.json', filename: 'small.yaml', recursive: true }
    cli.write('clusters.yaml', dump({ version: 1, clusters: [entry] }))
    expect((await cli.run('plan --clusters clusters.yaml')).stderr).toContain('subfolders are always read')
  })

  test.each(['plan', 'simulate'])('the page of %s -f is headed by that command', async (command) => {
    const { stdout } = await cli.run(`${command} -c cluster.json -f small.yaml -o html`)
    expect(stdout).toContain(`"command":"${command}"`)
  })
})
