import { execFile } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { specDigest } from '../../src/kube/spec-digest.js'
import { Template } from '../../src/kube/template.js'
import { LAST_APPLIED_ANNOTATION } from '../../src/kube/well-known.js'
import { appliedTo } from '../fixtures/applying.js'
import { KEY, snapshotted } from '../fixtures/objects.js'
import { objectPath } from './api.js'
import { type ControlPlane, findProgram, startControlPlane } from './control-plane.js'
import { changedByOthers, twoApplies } from './generators/applies.js'
import { generate } from './generators/dice.js'
import { ROUND, saveDifference } from './round.js'

let plane: ControlPlane
beforeAll(async () => {
  plane = await startControlPlane()
})
afterAll(() => plane?.stop())

const COUNT = ROUND.workloads * 6

/** kubectl goes on after a refusal, which then shows in the stored object. */
function kubectlApply(namespace: string, items: object[], flags: string[]): Promise<unknown> {
  const file = join(plane.folder, `${namespace}.json`)
  writeFileSync(file, JSON.stringify({ apiVersion: 'v1', kind: 'List', items }))
  const access = [`--kubeconfig=${plane.kubeconfig}`, `--cache-dir=${join(plane.folder, 'kubectl')}`]
  const args = ['apply', `--namespace=${namespace}`, `--filename=${file}`, ...flags, ...access]
  return new Promise((resolve) => execFile(findProgram('kubectl'), args, resolve))
}

const read = (object) => plane.api.request('GET', objectPath(object))

/** What controllers read of a workload, but for defaults. Where others' items land in a list is left open. */
function summaryOf({ spec: { replicas = 1, paused = false, strategy, updateStrategy, template } }) {
  const { type = 'RollingUpdate', rollingUpdate: { maxSurge = '25%', partition = 0 } = {} } =
    strategy ?? updateStrategy ?? {}
  const byName = (items) => items?.toSorted((a, b) => a.name.localeCompare(b.name))
  const containers = byName(template.spec.containers).map((each) => ({ ...each, env: byName(each.env) }))
  const { annotations = {} } = template.metadata
  const spec = specDigest({ ...template.spec, containers })
  return { replicas, paused, type, maxSurge: maxSurge || '25%', partition, annotations, spec }
}

function withoutRecords(stored) {
  const { [LAST_APPLIED_ANNOTATION]: _record, ...annotations } = stored.metadata.annotations
  return { ...stored, metadata: { ...stored.metadata, annotations, managedFields: undefined } }
}

const SERVER = ['--server-side']

test.concurrent.each([
  ['client-side', [], [], {}],
  ['previous-render', [], [], { previous: true }],
  ['server-side', SERVER, SERVER, { serverSide: {} }],
  ['forced', SERVER, [...SERVER, '--force-conflicts'], { serverSide: { forceConflicts: true } }],
  ['client-then-server', [], SERVER, { serverSide: {} }],
])(`${COUNT} workloads end as after real kubectl: %s`, async (namespace, firstFlags, secondFlags, how) => {
  const inNamespace = (object) => ({ ...object, metadata: { ...object.metadata, namespace } })
  const cases = generate(ROUND.seed, COUNT, twoApplies).map((each) => ({
    ...each,
    first: inNamespace(each.first),
    second: inNamespace(each.second),
  }))
  await plane.api.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } })
  const applyAll = (round, flags) =>
    kubectlApply(
      namespace,
      cases.map((each) => each[round]),
      flags,
    )
  await applyAll('first', firstFlags)
  for (const { first, changes } of cases)
    await plane.api.request(
      'PUT',
      `${objectPath(first)}?fieldManager=other`,
      changedByOthers(await read(first), changes),
    )
  const before = await Promise.all(cases.map(({ first }) => read(first)))
  await applyAll('second', secondFlags)
  const after = await Promise.all(cases.map(({ first }) => read(first)))

  const differences = []
  const seen = new Set()
  for (const [position, { first, second }] of cases.entries()) {
    const [was, now] = [before[position], after[position]]
    const rollout = isDeepStrictEqual(was.spec.template, now.spec.template) ? 'same' : 'changed'
    const real = now.metadata.labels.round === 'second' ? { rollout, ...summaryOf(now) } : { rollout: 'refused' }
    seen.add(real.rollout)
    const stored = how.previous ? withoutRecords(was) : was
    const options = { serverSide: how.serverSide, previous: how.previous && first }
    const outcomeOn = (cluster, snapshotKey?) => {
      const { before, after, refusals, doubts } = appliedTo(cluster, second, { ...options, snapshotKey })
      const rollout = refusals.length > 0 ? 'refused' : Template.of(before).compare(Template.of(after))
      return { rollout, after, isUnsure: rollout === 'unknown' || doubts.length > 0 }
    }
    const whole = outcomeOn([stored])
    const ours = { rollout: whole.rollout, ...(whole.rollout !== 'refused' && summaryOf(whole.after.document())) }
    // A snapshot may be unsure, but never wrong.
    const ofSnapshots = [outcomeOn(snapshotted([stored])), outcomeOn(snapshotted([stored], { key: KEY }), KEY)]
    const wrong = ofSnapshots.map(({ rollout, isUnsure }) => !isUnsure && rollout !== real.rollout && rollout)
    if (!isDeepStrictEqual(ours, real) || wrong.some(Boolean))
      differences.push({ ours, real, wrong, first, was, second, now })
  }
  const file = differences.length > 0 && saveDifference(`apply ${namespace} ${ROUND.seed}`, differences)
  expect(differences.length, `the cases are in ${file}`).toBe(0)
  expect([...seen].sort()).toEqual(['changed', 'refused', 'same'])
})
