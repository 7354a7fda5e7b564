import { distinct } from '../../../kube/collections.js'
import type { Labels } from '../../../kube/objects/meta.js'
import type { Container, PodSpec, Volume } from '../../../kube/objects/pod.js'
import type { VolcanoTask } from './defaults.js'

// The interface of a Volcano Job plugin, and helpers for editing pod specs. `plugins.ts` lists the plugins.

/** A container with the fields that plugins write and scheduling does not read. */
type FullContainer = Container & { command?: string[]; volumeMounts?: object[] }
/** A pod spec with the fields that plugins write and scheduling does not read. */
export type FullPodSpec = Omit<PodSpec, 'containers' | 'initContainers'> & {
  containers?: FullContainer[]
  initContainers?: FullContainer[]
  hostname?: string
  subdomain?: string
}

/** What a plugin is told about its job. */
export interface PluginContext {
  readonly name: string
  readonly namespace: string
  readonly tasks: readonly VolcanoTask[]
  /** The value of one of the plugin's arguments. */
  flag(name: string): string | undefined
}

/** An entry of a Job's `spec.plugins`, such as `svc`. Its hooks edit pod specs in place. */
export interface JobPlugin {
  /** Adds what all pods of a task share. It runs before admission. */
  onTask?(spec: FullPodSpec, task: VolcanoTask, job: PluginContext): void
  /** Adds what differs from pod to pod. This must not affect scheduling. */
  onPod?(spec: FullPodSpec, task: VolcanoTask, index: number, job: PluginContext): void
  /** The objects that the plugin creates for the job. */
  objects?(job: PluginContext): { apiVersion: string; kind: string; name: string; [field: string]: unknown }[]
}

export function jobSelector({ name, namespace }: Pick<PluginContext, 'name' | 'namespace'>): Labels {
  return { 'volcano.sh/job-name': name, 'volcano.sh/job-namespace': namespace }
}

export function podNameOf(job: Pick<PluginContext, 'name'>, task: VolcanoTask, index: number): string {
  return `${job.name}-${task.name}-${index}`
}

/** The DNS name of one pod of a task. */
export function addressOf(job: PluginContext, task: VolcanoTask, index: number): string {
  const { hostname, subdomain }: FullPodSpec = task.template?.spec ?? {}
  return `${hostname || podNameOf(job, task, index)}.${subdomain || job.name}`
}

/** The distinct DNS names of a task's pods. A template that sets `hostname` gives all its pods the same one. */
export function addressesOf(job: PluginContext, task: VolcanoTask): string[] {
  return distinct(Array.from({ length: task.replicas }, (_, index) => addressOf(job, task, index)))
}

export function everyContainer({ initContainers = [], containers = [] }: FullPodSpec): FullContainer[] {
  return [...initContainers, ...containers]
}

type EnvValue = string | { configMapKeyRef: { name: string; key: string } }

export function setEnv(containers: readonly FullContainer[] = [], values: Record<string, EnvValue>): void {
  const added = Object.entries(values).map(([name, value]) =>
    typeof value === 'string' ? { name, value, valueFrom: undefined } : { name, valueFrom: value },
  )
  for (const container of containers) container.env = [...(container.env ?? []), ...added]
}

export function openPort(containers: readonly FullContainer[] = [], name: string, containerPort: number): void {
  const port = { name, containerPort }
  for (const container of containers) {
    const { ports = [] } = container
    if (!ports.some((each) => each.containerPort === containerPort)) container.ports = [...ports, port]
  }
}

export function mount(spec: FullPodSpec, volume: Volume, where: object, containers = everyContainer(spec)): void {
  spec.volumes = [...(spec.volumes ?? []), volume]
  for (const container of containers)
    container.volumeMounts = [...(container.volumeMounts ?? []), { name: volume.name, ...where }]
}
