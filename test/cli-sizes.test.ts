import { describe, expect, it } from 'vitest'
import { bundledCli } from './bundled-cli.js'
import { hpa } from './fixtures/autoscalers.js'
import { deployment, nodes, stored } from './fixtures/objects.js'

const { run, write } = bundledCli()
const web = deployment('web', 2)
const items = [...nodes(2), ...stored(web, 'n1', 'n2'), hpa(web, 2, 10)]

describe('--hpa and --scale', { timeout: 60_000 }, () => {
  it.each([
    ['plan --hpa max', 1, '8/10'],
    ['plan --hpa max --scale deploy/web=8', 0, '8/8'],
    ['plan --scale deployments.apps/default/web=9', 1, '8/9'],
    ['simulate --scale deploy/web=6 --drain n1', 1, '4/6'],
    ['survive --each node --scale deploy/web=6', 1, 'default/web'],
    ['fit --hpa max --add-node n1', 0, 'Add 1 node'],
    ['plan', 2, 'nor -k, --clusters, --hpa min, --hpa max or --scale'],
    ['plan --hpa peak', 2, 'min, current, max'],
    ['plan --scale web=3', 2, 'Expected KIND/[NAMESPACE/]NAME=N'],
    ['plan --scale deploy/web=3 -n shop', 2, 'did you mean Deployment default/web?'],
  ])('%s exits %d', async (args, exitCode, text) => {
    write('autoscaled.json', JSON.stringify({ apiVersion: 'v1', kind: 'List', items }))
    const { code, stdout, stderr } = await run(`${args} -c autoscaled.json`)
    expect([code, stdout + stderr]).toEqual([exitCode, expect.stringContaining(text)])
  })
})
