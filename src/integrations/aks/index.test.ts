import { describe, expect, test } from 'vitest'
import { nodeOf, outcome } from '../../../test/fixtures/clouds.js'
import {
  configWithout,
  deployment,
  dumped,
  messagesOf,
  nodesOf,
  object,
  placed,
  planned,
  pod,
  simulated,
  snapshotted,
  stored,
} from '../../../test/fixtures/objects.js'

const HEADER = 'apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\n'
const holding = (rawConfig, name = 'upstream') =>
  object('aks.azure.com/v1alpha1', 'SchedulerConfiguration', name, { spec: { rawConfig } })
const packing = (schedulerName, name) =>
  holding(
    `${HEADER}profiles:
- schedulerName: ${schedulerName}
  pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}]`,
    name,
  )
const cluster = (cloud = 'AKS') => [nodeOf(cloud, 'n1'), nodeOf(cloud, 'n2'), placed(pod('busy'), 'n2')]
const web = (schedulerName) => deployment('web', 1, { schedulerName })

describe("AKS's SchedulerConfiguration", () => {
  test.each([
    ['its own profile', packing('packer'), 'packer', 'n2'],
    ['the default profile', packing('default-scheduler'), undefined, 'n2'],
    ['the defaults, beside another profile', packing('packer'), undefined, 'n1'],
    ["the profile of AKS's add-ons", packing('default-scheduler'), 'aks-system', 'n1'],
    ['the defaults, under another name than upstream', packing('default-scheduler', 'other'), undefined, 'n1'],
  ])('gives a pod %s, in a snapshot too', (_, config, schedulerName, node) => {
    for (const input of [[...cluster(), config], snapshotted([...cluster(), config])]) {
      const result = planned(input, web(schedulerName))
      expect([nodesOf(result), outcome(result)]).toEqual([[node], []])
    }
  })

  test('is not read on another cloud', () => {
    expect(outcome(planned([cluster('EKS'), packing('packer')], web('packer')))).toEqual(['unknown-scheduler'])
  })

  test('gives way to a file', () => {
    const options = { schedulerConfig: configWithout('ImageLocality') }
    expect(nodesOf(planned([cluster(), packing('default-scheduler')], web(), options))).toEqual(['n1'])
  })

  test('takes effect when it is applied, also for pods that were waiting for it', () => {
    const result = planned([cluster(), stored(web('packer'), undefined)], packing('packer'))
    expect([nodesOf(result), outcome(result)]).toEqual([['n2'], []])
  })

  test('leaves the pods of its profiles in doubt when it is deleted', () => {
    const steps = [{ delete: [packing('packer')] }, { apply: [web('packer')] }]
    expect(outcome(simulated([cluster(), packing('packer')], steps))).toEqual(['unknown-scheduler'])
  })

  const FAULTS = [
    [packing('aks-system'), 'profiles[0].schedulerName: aks-system is reserved'],
    [holding(`${HEADER}profils: []`), 'profils: unknown field'],
    [holding(`${HEADER}profiles: [`), 'invalid YAML in its line'],
    [holding(`${HEADER}profiles: &all [*all]`), 'more than 100000 values'],
  ]

  test.each(FAULTS)('is refused if it is applied with a fault (%#)', (config, words) => {
    const result = planned([cluster()], config)
    expect(outcome(result)).toEqual(['refused'])
    expect(result.workloads.flatMap(messagesOf)).toEqual([expect.stringContaining(words)])
  })

  test.each(FAULTS)('is a doubt if it is stored with a fault (%#)', (config, words) => {
    const { doubts } = planned([cluster(), config], web())
    expect(doubts).toMatchObject([{ code: 'assumed-profile', message: expect.stringContaining(words) }])
  })

  test('is asked for again if a snapshot is older than the kind', () => {
    const { notes } = planned(snapshotted(cluster(), { source: 'live' }), web())
    expect(notes.map(({ message }) => message).join()).toContain('Take the snapshot again')
  })

  test('is a doubt if it may not be listed, and a note if a dump lacks it', () => {
    const forbidden = snapshotted(cluster(), { kinds: { AksSchedulerConfiguration: 'forbidden' } })
    expect(outcome(planned(forbidden, web()))).toEqual(['forbidden-kind'])
    const { ok, notes } = planned(dumped(cluster()), web())
    expect(ok).toBe(true)
    expect(notes.map(({ message }) => message).join()).toContain('schedulerconfigurations.aks.azure.com')
  })
})
