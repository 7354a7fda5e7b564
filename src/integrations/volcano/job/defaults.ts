import { sumOf } from '../../../kube/collections.js'
import type { PodSpec, PodTemplate } from '../../../kube/objects/pod.js'
import { VOLCANO_SCHEDULER } from '../gang.js'
import type { VolcanoJobObject } from '../objects.js'

// The defaults that Volcano's webhook gives a Job, and the parsing of its plugins' arguments.

/** A Job's spec before defaulting. */
type WrittenSpec = NonNullable<VolcanoJobObject['spec']>
type WrittenTask = NonNullable<WrittenSpec['tasks']>[number]

/** A task of a Job (a pod template and its replica count), with the defaults filled in. */
export type VolcanoTask = WrittenTask & { name: string; replicas: number; minAvailable: number; maxRetry: number }

/** A Job's spec, with the defaults filled in. */
export type VolcanoJobSpec = Omit<WrittenSpec, 'tasks'> & {
  queue: string
  schedulerName: string
  maxRetry: number
  minAvailable: number
  tasks: VolcanoTask[]
}

const DEFAULT_MAX_RETRY = 3
/** Each of these plugins finds its peers through the Service that `svc` makes. */
const FRAMEWORK_PLUGINS = ['mpi', 'pytorch', 'ray', 'tensorflow']

function withHostNetworkDns(template: PodTemplate): PodTemplate {
  const written: (PodSpec & { dnsPolicy?: string }) | undefined = template.spec
  if (!written?.hostNetwork || written.dnsPolicy) return template
  const spec = { ...written, dnsPolicy: 'ClusterFirstWithHostNet' }
  return { ...template, spec }
}

export function taskNameOf({ name }: WrittenTask, position: number): string {
  return name || `default${position}`
}

/** `||` stands where Volcano takes 0 or an empty string for unset. A task may be split into partitions of equal size. */
function withTaskDefaults(task: WrittenTask, position: number): VolcanoTask {
  const { replicas = 0, partitionPolicy: { minPartitions = 0, partitionSize = 0 } = {} } = task
  return {
    ...task,
    name: taskNameOf(task, position),
    replicas,
    minAvailable: task.minAvailable ?? (minPartitions > 0 ? minPartitions * partitionSize : replicas),
    maxRetry: task.maxRetry || DEFAULT_MAX_RETRY,
    ...(task.template && { template: withHostNetworkDns(task.template) }),
  }
}

function withImpliedPlugins(plugins: Record<string, string[]>): Record<string, string[]> {
  return {
    ...(FRAMEWORK_PLUGINS.some((name) => plugins[name]) && { svc: [] }),
    ...(plugins.mpi && { ssh: [] }),
    ...plugins,
  }
}

/** A Job as Volcano's mutating webhook leaves it. */
export function withVolcanoDefaults(job: VolcanoJobObject): Omit<VolcanoJobObject, 'spec'> & { spec: VolcanoJobSpec } {
  const { spec = {} } = job
  const tasks = (spec.tasks ?? []).map(withTaskDefaults)
  return {
    ...job,
    spec: {
      ...spec,
      queue: spec.queue || 'default',
      schedulerName: spec.schedulerName || VOLCANO_SCHEDULER,
      maxRetry: spec.maxRetry || DEFAULT_MAX_RETRY,
      minAvailable: spec.minAvailable || sumOf(tasks, (task) => task.minAvailable),
      tasks,
      ...(spec.plugins && { plugins: withImpliedPlugins(spec.plugins) }),
    },
  }
}

/** The value of a plugin's argument, in Go's flag syntax. A flag without a value is `true`, and the last one wins. */
export function pluginFlag(pluginArguments: readonly string[], name: string): string | undefined {
  const position = pluginArguments.findLastIndex((each) => /^--?([^=]*)/.exec(each)?.[1] === name)
  const [written, next] = position < 0 ? [] : pluginArguments.slice(position)
  if (written?.includes('=')) return written.slice(written.indexOf('=') + 1)
  return written && (next === undefined || next.startsWith('-') ? 'true' : next)
}

/** The name of the task that the `mpi` plugin takes for the master, which its `--master` argument can change. */
export function mpiMasterTask(pluginArguments: readonly string[]): string {
  return pluginFlag(pluginArguments, 'master') ?? 'master'
}

const MODELLED_FLAGS = [
  ...['master', 'worker', 'ps', 'chief', 'evaluator', 'port'],
  ...['wait-master-enabled', 'wait-master-timeout', 'wait-master-image'],
  ...['inject-hosts-env', 'publish-not-ready-addresses', 'disable-network-policy', 'ssh-key-file-path'],
]

/** Keeps only the arguments in `MODELLED_FLAGS`. The others may hold secrets, such as the private key of `ssh`. */
export function withModelledFlags(plugins: Record<string, string[]>): Record<string, string[]> {
  const read = (written: string[]) =>
    MODELLED_FLAGS.flatMap((name) => {
      const value = pluginFlag(written, name)
      return value === undefined ? [] : `--${name}=${value}`
    })
  return Object.fromEntries(Object.entries(plugins).map(([plugin, written]) => [plugin, read(written)]))
}
