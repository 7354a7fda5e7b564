// Ordinary slips and corner cases, none of which may pass for "all is well" or get a misleading answer.
import { beforeAll, expect, test } from 'vitest'
import { bundledCli } from './bundled-cli.js'
import { apart, budget, deployment, fromServer, nodes, priorityClass, statefulSet, stored } from './fixtures/objects.js'
import { asList } from './fixtures/shop.js'

const { run, write } = bundledCli()

const web = deployment('web', 2, apart('web'))
const deleting = (kind, name) => ({ steps: [{ delete: [{ kind, name }] }] })
const FILES = {
  'nodes.json': nodes(2),
  'only-nodes.json': fromServer(nodes(2)),
  'running.json': [...nodes(2), ...stored(web, 'n1', 'n2'), ...stored(statefulSet('db', 2), 'n1', 'n2')],
  'three.json': [...nodes(3), ...stored(statefulSet('db', 2), 'n1', 'n2')],
  'full.json': [...nodes(1), ...stored(deployment('batch', 1, { cpu: 4 }), 'n1')],
  'urgent.json': [priorityClass('high', 9), deployment('api', 1, { priorityClassName: 'high' })],
  'web.json': web,
  'fewer.json': deployment('web', 1, apart('web')),
  'budget.json': budget('web', { maxUnavailable: 0 }),
  'group.json': { ...web, apiVersion: 'app/v1' },
  'kustomization.json': { apiVersion: 'kustomize.config.k8s.io/v1beta1', kind: 'Kustomization' },
  'lower-case.json': deleting('deployment', 'web'),
  'misspelt.json': deleting('Deployment', 'wbe'),
}

beforeAll(() => {
  for (const [name, value] of Object.entries(FILES)) {
    write(name, Array.isArray(value) ? asList(value) : JSON.stringify(value))
  }
})

test.each([
  ['simulate -c nodes.json -f web.json -f budget.json --drain n1', 1, 'The drain of n1 would hang.'],
  ['survive -c only-nodes.json --each node', 3, 'The dump has no pods'],
  ['check -f group.json', 1, 'use apps/v1'],
  ['plan -c nodes.json -f kustomization.json', 2, 'render it first'],
  ['plan -c full.json -f urgent.json', 1, '(tried: it keeps running)  add 1 node like n1'],
  ['plan -c running.json -f fewer.json', 0, 'scales from 2 to 1'],
  ['plan -c nodes.json -f web.json -f fewer.json', 0, 'the last one counts: Deployment default/web'],
  ['simulate -c three.json --fail n1 --fail n2', 1, 'db-0, db-1 stay Terminating on dead n1, n2'],
  ['simulate -c running.json --scenario lower-case.json', 0, 'default/web is deleted. No other workload'],
  ['simulate -c running.json --scenario misspelt.json', 2, 'there is no Deployment default/wbe to delete'],
  ['fit -c running.json --add-node n1', 0, 'No pod is Pending'],
  ['why -c running.json db-0 -n prod', 2, 'did you mean default/db-0?'],
  ['why -c running.json db-0 sts/db', 0, 'default/db-0 runs on n1.'],
  ['why -c running.json -f web.json', 1, 'so one more pod of it is judged'],
  ['convert -f web.json --to gke-json', 0, '[]'],
])('%s exits %i and says "%s"', { timeout: 60_000 }, async (args, exit, words) => {
  const { code, stdout, stderr } = await run(args)
  expect({ code, said: stdout + stderr }).toEqual({ code: exit, said: expect.stringContaining(words) })
})
