import { describe, expect, test } from 'vitest'
import { node, running, workload } from '../../../test/fixtures/running.js'
import { fit as askFit, plan, survive, why } from '../../index.js'
import { clustersAnswer } from '../clusters.js'
import { briefClusters, briefFit, briefSimulation, briefSurvive, briefWhy } from './brief.js'

const range = (length) => Array.from({ length }, (_, index) => index)
const sizeOf = (brief) => JSON.stringify(brief).length
const general = { nodeSelector: { pool: 'general' } }
const nodesOf = (count) => range(count).map((at) => node(`n${at}`, { labels: { pool: at % 2 ? 'other' : 'general' } }))
const stuck = (count) =>
  range(count).flatMap((at) => running('Deployment', `app-${at}`, [undefined, undefined], { cpu: 5 + at, ...general }))
const tooLarge = (count) => range(count).map((at) => workload('Deployment', `new-${at}`, 2, { cpu: 5 + at }))

describe('the brief form of why', () => {
  const whole = why({ cluster: [...nodesOf(60), ...stuck(4)] })
  const brief = briefWhy(whole)

  test('has each distinct answer once, with counts in place of the table of nodes', () => {
    expect(brief).toMatchObject({ ok: false, nodes: 60, counts: { pending: 8 } })
    expect(brief.pods).toHaveLength(4)
    expect(brief.pods[0]).toMatchObject({
      verdict: 'pending',
      message: whole.pods[0].message,
      morePods: 1,
      otherPoolNodes: 30,
      causes: [{ nodes: ['n0', 'n10', 'n12'], moreNodes: 27, causes: ['too small for 5 cpu, even if empty'] }],
    })
    expect(JSON.stringify(brief)).not.toMatch(/"(scores|blockers|diff)"/)
    expect(sizeOf(brief)).toBeLessThan(10_000)
  })

  test('keeps a patch whole, whatever its fields are called, and fields that it does not know', () => {
    const patch = range(30).map((at) => ({ op: 'add', path: `/${at}`, value: { diff: 1, nodes: range(20) } }))
    const fix = {
      summary: 's',
      tried: 't',
      nodes: [],
      givesUp: ['g'],
      actions: ['a'],
      patches: [{ patch, diff: ['+'] }],
    }
    const [pod] = briefWhy({ ...whole, pods: [{ ...whole.pods[0], fixes: [fix], later: { since: 'noon' } }] }).pods
    expect(pod.fixes).toEqual([{ ...fix, patches: [{ patch }] }])
    expect(pod.later).toEqual({ since: 'noon' })
  })

  test('leaves the result as it was', () => {
    const before = structuredClone(whole)
    briefWhy(whole)
    expect(whole).toEqual(before)
  })

  test('counts the pods that it has no room for', () => {
    const { pods, leftOut } = briefWhy(why({ cluster: [...nodesOf(10), ...stuck(100)], fixes: false }))
    expect(pods.length + leftOut.pods).toBe(100)
  })
})

test('the brief form of a plan has only what is in trouble, and counts all else', () => {
  const changes = [...tooLarge(200), workload('Deployment', 'fine', 1)]
  const whole = plan({ cluster: nodesOf(100), changes, fixes: false })
  const brief = briefSimulation(whole)
  expect(sizeOf(brief)).toBeLessThan(10_000)
  expect(brief.counts).toEqual({ ok: 1, short: 200 })
  expect(brief.leftOut).toMatchObject({
    workloads: 201 - brief.workloads.length,
    events: whole.events.length,
    pods: 401,
  })
  expect(brief.workloads.map(({ problems }) => problems[0].causes.length)).toEqual(brief.workloads.map(() => 1))
})

test('no code of a finding is lost among many of another', () => {
  const whole = plan({ cluster: nodesOf(1), changes: tooLarge(1), fixes: false })
  const findings = [...range(50).map((at) => ({ code: 'outage', message: `${at}`, workloads: [] })), ...whole.findings]
  expect(briefSimulation({ ...whole, findings }).findings.map(({ code }) => code)).toContain('pending')
})

test('the brief form of survive counts the trials, and has the weakest', () => {
  const names = range(40).map((at) => `n${at}`)
  const cluster = [...nodesOf(41), ...names.flatMap((name) => running('Pod', `on-${name}`, [name]))]
  const brief = briefSurvive(survive({ cluster, each: 'node' }))
  expect(sizeOf(brief)).toBeLessThan(10_000)
  expect(brief.counts).toEqual({ trials: 41, survived: 1 })
  expect([brief.trials.length + brief.leftOut.trials, brief.weakest.length + brief.leftOut.weakest]).toEqual([41, 40])
})

test('the brief form of fit has the count and what stops the next', () => {
  expect(
    briefFit(askFit({ cluster: nodesOf(60), changes: [workload('Deployment', 'web', 1, general)] })),
  ).toMatchObject({
    fits: 120,
    causes: [{ causes: ['less than 1 cpu free'], moreNodes: 27 }],
    otherPoolNodes: 30,
    leftOut: { nodes: 30 },
  })
})

test('the brief form of several clusters has each exit code, and the results of the first that fail', () => {
  const planned = (changes) => ({ result: plan({ cluster: nodesOf(2), changes, fixes: false }) })
  const [passing, failing] = [planned([workload('Deployment', 'fine', 1)]), planned(tooLarge(5))]
  const outcomes = range(20).map((at) => ({ name: `c${at}`, plan: at === 0 ? passing : failing }))
  const brief = briefClusters(clustersAnswer(outcomes, []).result)
  expect(sizeOf(brief)).toBeLessThan(10_000)
  expect(brief.clusters.map(({ exitCode }) => exitCode)).toEqual([...Array(19).fill(1), 0])
  expect(brief.clusters[0].result.workloads[0].verdict).toBe('short')
  expect(brief.clusters.filter(({ result }) => result).length + brief.leftOut.results).toBe(20)
})
