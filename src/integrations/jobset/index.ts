import { own } from '../../kube/collections.js'
import { listOf, open, struct } from '../../kube/validation/layout.js'
import { withSpecAndStatus } from '../../kube/validation/layouts/objects.js'
import { podTemplate } from '../../kube/validation/layouts/pod.js'
import type { Warning } from '../../questions/check/findings.js'
import type { Integration, KindDefinition } from '../../questions/integration.js'
import type { AdmissionExtension } from '../../simulation/admission/pod-mutator.js'
import { JobSet } from './controller.js'
import { jobOf, podSetsOfJobs, withDefaults } from './jobs.js'
import {
  EXCLUSIVE_ANNOTATION,
  isManagedElsewhere,
  type JobSetObject,
  jobSet,
  NAME_LABEL,
  NODE_SELECTOR_ANNOTATION,
  replicatedJobsOf,
} from './objects.js'
import { POD_WEBHOOK } from './placement.js'
import { jobSetLike, slimJobSetSpec } from './stored.js'
import { checkJobSet, checkJobSetUpdate, immutableJobs, jobRefusals } from './validation.js'

// Releases of JobSet differ in their own fields, so only those of the pod template are checked for misspellings.
const within = (nested: Parameters<typeof struct>[1]) => open(struct({}, nested))
const replicatedJob = within({ template: within({ spec: within({ template: podTemplate }) }) })
const layout = withSpecAndStatus(within({ replicatedJobs: listOf(replicatedJob) }))

function refusedJobs(object: JobSetObject): Warning[] {
  return replicatedJobsOf(object).flatMap((each, position) =>
    jobRefusals(jobOf(object, each, 0, { restarts: 0 }), false)
      .filter(({ path }) => path[0] === 'spec')
      .map(({ path, message }) => ({
        code: 'pods-refused',
        path: ['spec', 'replicatedJobs', position, 'template', ...path],
        message: `the JobSet is accepted, but each Job made from it is refused: ${message}`,
      })),
  )
}

/** The object with its defaults. One that is stored keeps those that the apply omits. */
function admitted(object: JobSetObject, stored: JobSetObject | undefined): JobSetObject {
  const { network, replicatedJobs: before = [] } = stored?.spec ?? {}
  const startupPolicy = stored ? stored.spec?.startupPolicy : { startupPolicyOrder: 'AnyOrder' }
  const replicatedJobs = replicatedJobsOf(object).map((each, position) => ({
    groupName: before[position]?.groupName,
    ...withDefaults(each),
  }))
  return { ...object, spec: { startupPolicy, network, ...object.spec, replicatedJobs } }
}

const JOB_SET: KindDefinition<'JobSet'> = {
  id: 'JobSet',
  group: 'jobset.x-k8s.io',
  version: 'v1alpha2',
  kind: 'JobSet',
  plural: 'jobsets',
  namespaced: true,
  schema: jobSet,
  slim: ({ spec }) => slimJobSetSpec(spec),
  podSets: ({ spec }) => podSetsOfJobs(spec, ['spec']),
  addedPodLabels: /^jobset\.sigs\.k8s\.io\//,
  isBatch: true,
  keptWithoutBase: ['startupPolicy', 'network', 'managedBy'].map((field) => ['spec', field]),
  layout: () => layout,
  validate: checkJobSet,
  validateUpdate: checkJobSetUpdate,
  immutableTemplates: immutableJobs,
  mutate: admitted,
  controller: (deps, entry) => new JobSet(deps, entry),
  ownerNamedBy: (labels, kind) => (kind === 'Job' ? own(labels, NAME_LABEL) : undefined),
  inferFromDependents(owner, dependents) {
    const object = jobSetLike(owner, dependents)
    return object && { object }
  },
  caveats(object) {
    if (!isManagedElsewhere(object)) return []
    const message = `JobSet ${object.metadata.name} is left to ${object.spec?.managedBy}, which is not modelled. It is taken to make no pods here.`
    return [{ code: 'custom-resource', message }]
  },
  warnings: ({ object }) => refusedJobs(object),
  mutableFields: /^spec\.suspend/,
}

export const JOBSET: Integration & AdmissionExtension = {
  kinds: [JOB_SET],
  annotations: [EXCLUSIVE_ANNOTATION, NODE_SELECTOR_ANNOTATION],
  podMutator: () => POD_WEBHOOK,
}
