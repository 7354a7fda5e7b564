import { own, sumOf } from '../../kube/collections.js'
import type { ObjectOf } from '../../kube/kinds.js'
import { allContainers } from '../../kube/objects/pod.js'
import { toMillis, toNanos } from '../../kube/quantity.js'
import { didYouMean } from '../../kube/suggest.js'
import type { Field } from '../../kube/validation/field.js'
import { checkTemplate } from '../../kube/validation/pod.js'
import { dnsLabel, dnsSubdomain } from '../../kube/validation/syntax.js'
import { describeValue } from '../../kube/wording.js'
import { mpiMasterTask, type VolcanoJobSpec, type VolcanoTask, withVolcanoDefaults } from './job/defaults.js'
import type { VolcanoJobObject } from './objects.js'
import { checkNetworkTopology } from './topology/validation.js'

// Validates Volcano's Jobs, Queues and PodGroups as its webhooks do.

const PLUGINS = ['env', 'hcclrank', 'mpi', 'pytorch', 'ray', 'ssh', 'svc', 'tensorflow']
const EVENTS = ['*', 'PodFailed', 'PodEvicted', 'PodPending', 'Unknown', 'TaskCompleted', 'TaskFailed', 'JobUpdated']
const ACTIONS = [
  ...['AbortJob', 'RestartJob', 'RestartTask', 'RestartPod', 'RestartPartition'],
  ...['TerminateJob', 'CompleteJob', 'ResumeJob'],
]
const LONGEST_POD_NAME = 63

function checkPolicies(policies: VolcanoJobSpec['policies'], field: Field): void {
  const handled = new Set<string | number>()
  field.each(policies, ({ action = '', event, events = [], exitCode }, at) => {
    const triggers = new Set(event ? [...events, event] : events)
    if (triggers.size > 0 === (exitCode !== undefined)) return at.refuse('needs either an event or an exitCode')
    at.at('event').oneOf(event || undefined, EVENTS)
    at.at('events').each(events, (name, listed) => listed.oneOf(name, EVENTS))
    if (exitCode === 0) at.at('exitCode').refuse('0 means success, and triggers no policy')
    if (exitCode === undefined) at.at('action').oneOf(action, ACTIONS)
    for (const trigger of exitCode === undefined ? triggers : [exitCode]) {
      if (handled.has(trigger)) at.refuse(`an earlier policy handles ${trigger} already`)
      handled.add(trigger)
    }
  })
  if (handled.has('*') && [...handled].some((trigger) => typeof trigger === 'string' && trigger !== '*')) {
    field.refuse('the event "*" cannot stand beside other events')
  }
}

function checkPartitions({ replicas, minAvailable, partitionPolicy }: VolcanoTask, field: Field): void {
  if (!partitionPolicy) return
  const { totalPartitions = 0, partitionSize = 0, minPartitions = 0 } = partitionPolicy
  field.at('partitionPolicy', 'totalPartitions').between(totalPartitions, 1)
  field.at('partitionPolicy', 'partitionSize').between(partitionSize, 1)
  field.at('partitionPolicy', 'minPartitions').between(minPartitions, 0)
  checkNetworkTopology(partitionPolicy.networkTopology, field.at('partitionPolicy', 'networkTopology'))
  if (replicas !== totalPartitions * partitionSize) {
    field.at('replicas').refuse(`must be totalPartitions times partitionSize, ${totalPartitions * partitionSize}`)
  }
  if (minPartitions > 0 && minAvailable !== minPartitions * partitionSize) {
    field.at('minAvailable').refuse(`must be minPartitions times partitionSize, ${minPartitions * partitionSize}`)
  }
}

/** A NUMA topology policy assigns whole cores, so each container must request a whole number of CPUs. */
function checkNumaPolicy({ topologyPolicy, template }: VolcanoTask & { topologyPolicy?: string }, field: Field): void {
  field.oneOf(topologyPolicy, ['none', 'best-effort', 'restricted', 'single-numa-node'])
  if (!topologyPolicy || topologyPolicy === 'none') return
  const millicores = allContainers(template?.spec ?? {}).map(({ resources: { requests = {}, limits } = {} }) =>
    toMillis((Object.keys(requests).length > 0 ? requests : limits)?.cpu ?? 0),
  )
  if (millicores.some((amount) => amount === 0 || amount % 1000 !== 0)) {
    field.refuse('needs every container to request a whole number of CPUs')
  }
}

function checkTask(task: VolcanoTask, field: Field): void {
  field.at('name').follows(task.name, dnsLabel)
  field.at('replicas').between(task.replicas, 0)
  if (task.replicas >= 0) field.at('minAvailable').between(task.minAvailable, 0, task.replicas)
  field.at('maxRetry').between(task.maxRetry, 0)
  checkPolicies(task.policies, field.at('policies'))
  checkPartitions(task, field)
  checkNumaPolicy(task, field.at('topologyPolicy'))
  checkTemplate(task.template ?? {}, field.at('template'))
}

function checkDependencies(tasks: readonly VolcanoTask[], field: Field): void {
  const names = tasks.map((task) => task.name)
  const started = new Set<string>()
  const canStart = ({ name, dependsOn }: VolcanoTask) =>
    !started.has(name) && (dependsOn?.name ?? []).every((other) => started.has(other) || !names.includes(other))
  for (let next = tasks.find(canStart); next; next = tasks.find(canStart)) started.add(next.name)

  field.each(tasks, ({ name, dependsOn }, at) => {
    if (!started.has(name)) at.at('dependsOn').refuse('waits on a cycle of tasks that depend on each other')
    at.at('dependsOn', 'name').each(dependsOn?.name, (other, reference) => {
      if (!names.includes(other)) {
        reference.refuse(`no task is named ${describeValue(other)}${didYouMean(other, names)}`)
      }
    })
  })
}

function checkVolumes(volumes: VolcanoJobSpec['volumes'], field: Field): void {
  field.distinct(volumes, (volume) => volume.mountPath)
  field.each(volumes, ({ mountPath = '', volumeClaim, volumeClaimName }, at) => {
    at.at('mountPath').follows(mountPath, (path) => (/^[^:]+$/.test(path) ? undefined : 'must not hold ":"'))
    if (!volumeClaim === !volumeClaimName) at.refuse('needs exactly one of volumeClaim and volumeClaimName')
    at.at('volumeClaimName').follows(volumeClaimName || undefined, dnsSubdomain)
  })
}

function checkPlugins({ plugins = {}, tasks }: VolcanoJobSpec, field: Field): void {
  for (const name of Object.keys(plugins)) field.at(name).oneOf(name, PLUGINS)
  const master = plugins.mpi && mpiMasterTask(plugins.mpi)
  if (master !== undefined && !tasks.some((task) => task.name === master)) {
    field.at('mpi').refuse(`needs a task named ${describeValue(master)}; the argument --master=NAME picks another`)
  }
}

/** The webhook's checks of a Job that need no cluster. `queueRefusal` checks that the queue is open. */
export function checkVolcanoJob(job: VolcanoJobObject, root: Field): void {
  const { metadata, spec } = withVolcanoDefaults(job)
  const [field, tasks] = [root.at('spec'), root.at('spec', 'tasks')]
  if (spec.tasks.length === 0) tasks.refuse('needs at least one task')
  tasks.each(spec.tasks, checkTask)
  tasks.distinct(spec.tasks, (task) => task.name)
  for (const [position, { name }] of spec.tasks.entries()) {
    // The webhook builds the name from the task's position, not from its highest pod index.
    const podName = `${metadata.name}-${name}-${position}`
    if (podName.length > LONGEST_POD_NAME) {
      tasks.at(position, 'name').refuse(`makes pod names of more than ${LONGEST_POD_NAME} characters`)
    }
  }
  checkDependencies(spec.tasks, tasks)

  const replicas = sumOf(spec.tasks, (task) => task.replicas)
  if (replicas >= 0) field.at('minAvailable').between(job.spec?.minAvailable, 0, replicas)
  field.at('maxRetry').between(spec.maxRetry, 0)
  field.at('queue').follows(spec.queue, (name) => (name === 'root' ? 'takes no jobs, only queues' : dnsSubdomain(name)))
  field.at('priorityClassName').follows(spec.priorityClassName || undefined, dnsSubdomain)
  checkPolicies(spec.policies, field.at('policies'))
  checkPlugins(spec, field.at('plugins'))
  checkVolumes(spec.volumes, field.at('volumes'))
  checkNetworkTopology(spec.networkTopology, field.at('networkTopology'))
}

/** For each resource, the webhook wants guarantee <= deserved <= capability. */
export function checkQueue({ spec = {} }: ObjectOf<'Queue'>, root: Field): void {
  const { weight, guarantee, deserved = {}, capability } = spec
  const field = root.at('spec')
  field.at('weight').between(weight || undefined, 1, 65535)
  for (const [resource, guaranteed] of Object.entries(guarantee?.resource ?? {})) {
    if (toNanos(own(deserved, resource) ?? -1) < toNanos(guaranteed)) {
      field.at('deserved', resource).refuse(`must be at least the guarantee, ${guaranteed}`)
    }
  }
  for (const [resource, amount] of Object.entries(deserved)) {
    const most = own(capability, resource)
    if (most !== undefined && toNanos(amount) > toNanos(most)) {
      field.at('deserved', resource).refuse(`must be at most the capability, ${most}`)
    }
  }
}

export function checkVolcanoPodGroup({ spec }: ObjectOf<'VolcanoPodGroup'>, root: Field): void {
  root.at('spec', 'minMember').between(spec?.minMember, 0)
  checkNetworkTopology(spec?.networkTopology, root.at('spec', 'networkTopology'))
  root
    .at('spec', 'subGroupPolicy')
    .each(spec?.subGroupPolicy, ({ subGroupSize, minSubGroups, networkTopology }, at) => {
      at.at('subGroupSize').between(subGroupSize, 1)
      at.at('minSubGroups').between(minSubGroups, 0)
      checkNetworkTopology(networkTopology, at.at('networkTopology'))
    })
}
