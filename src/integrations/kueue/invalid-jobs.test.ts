import { expect, test } from 'vitest'
import { EXAMPLES } from '../../../test/fixtures/custom-kinds.js'
import { jobSet, replicated } from '../../../test/fixtures/job-sets.js'
import { annotated, labelled, prefixed, queued, queuedJob, withQueue } from '../../../test/fixtures/kueue.js'
import { changing, messagesOf, named, planned, pod } from '../../../test/fixtures/objects.js'
import { withValueAt } from '../../kube/shape-check.js'

const atLeast = (least, spec = {}) => annotated(queuedJob('demo', 3, spec), prefixed({ 'job-min-parallelism': least }))
const lasting = (seconds) => labelled(queuedJob('demo', 1), { 'max-exec-time-seconds': seconds })
const ofRoles = (length) =>
  queued(
    jobSet(
      Array.from({ length }, (_, at) => replicated(`r${at}`, 1, 1)),
      {},
      'demo',
    ),
  )
const ray = (kind, field, value) =>
  changing(EXAMPLES[kind].objects({}), 'demo', (each) => withValueAt(queued(each), ['spec', field], value))
const resultOf = (applied) => named(planned(withQueue({ spot: 19 }), applied), 'demo')

test.each([
  ['a least parallelism that is all of it', atLeast('3'), /job-min-parallelism.*below 3/],
  ['a least parallelism that is all its completions', atLeast('2', { completions: 2 }), /below 2/],
  ['a least parallelism that is no number', atLeast('half'), /job-min-parallelism/],
  ['an execution time with a unit', lasting('1h'), /max-exec-time-seconds/],
  ['too many pod sets', ofRoles(19), /19 pod sets/],
  ['a pod group without a size', labelled(queued(pod('demo')), { 'pod-group-name': 'g' }), /needs both/],
  ['a RayJob that keeps its cluster', ray('a RayJob', 'shutdownAfterJobFinishes', false), /shutdownAfterJobFinishes/],
  ['a RayCluster that autoscales', ray('a RayCluster', 'enableInTreeAutoscaling', true), /elastic-job/],
])('Kueue never admits %s', (_, applied, reason) => {
  const result = resultOf(applied)
  expect(result).toMatchObject({ verdict: 'short', admitted: false, placed: 0 })
  expect(messagesOf(result)[0]).toMatch(reason)
})

test.each([
  ['a least parallelism below its own', atLeast('2')],
  ['an execution time in seconds', lasting('3600')],
  ['as many pod sets as a Workload holds', ofRoles(18)],
])('Kueue admits %s', (_, applied) => expect(resultOf(applied).admitted).toBe(true))
