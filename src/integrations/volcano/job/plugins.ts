import { own } from '../../../kube/collections.js'
import { pluginFlag, type VolcanoTask } from './defaults.js'
import { mpi, pytorch, tensorflow } from './framework-plugins.js'
import {
  addressesOf,
  everyContainer,
  type JobPlugin,
  jobSelector,
  mount,
  type PluginContext,
  podNameOf,
  setEnv,
} from './plugin.js'
import type { JobState } from './state.js'

// Volcano's `env`, `svc` and `ssh` job plugins, and the list of all plugins that are modelled.

const env: JobPlugin = {
  onPod: (spec, _task, index) => setEnv(everyContainer(spec), { VK_TASK_INDEX: `${index}`, VC_TASK_INDEX: `${index}` }),
}

function keysFor({ name }: VolcanoTask) {
  const key = name.replaceAll('-', '_')
  return { file: `${key}.host`, hosts: `VC_${key.toUpperCase()}_HOSTS`, count: `VC_${key.toUpperCase()}_NUM` }
}

/** The data of the `svc` plugin's ConfigMap: the addresses and the size of each task. */
function hostLists(job: PluginContext): Record<string, string> {
  const entries = job.tasks.flatMap((task) => {
    const [{ file, hosts, count }, addresses] = [keysFor(task), addressesOf(job, task)]
    return Object.entries({ [hosts]: addresses.join(), [count]: `${addresses.length}`, [file]: addresses.join('\n') })
  })
  return Object.fromEntries(entries)
}

const svc: JobPlugin = {
  onTask(spec, _task, job) {
    const name = `${job.name}-svc`
    const keys = job.flag('inject-hosts-env') === 'false' ? [] : job.tasks.map(keysFor)
    const variables = keys.flatMap(({ hosts, count }) => [hosts, count])
    setEnv(everyContainer(spec), Object.fromEntries(variables.map((key) => [key, { configMapKeyRef: { name, key } }])))
    mount(spec, { name, configMap: { name } }, { mountPath: '/etc/volcano' })
  },
  onPod(spec, task, index, job) {
    spec.hostname ||= podNameOf(job, task, index)
    spec.subdomain ||= job.name
  },
  objects(job) {
    const { name, flag } = job
    const selector = jobSelector(job)
    const publishNotReadyAddresses = flag('publish-not-ready-addresses') === 'true' || undefined
    const podSelector = { matchLabels: selector }
    const policy = { podSelector, ingress: [{ from: [{ podSelector }] }], policyTypes: ['Ingress'] }
    return [
      { apiVersion: 'v1', kind: 'Service', name, spec: { selector, clusterIP: 'None', publishNotReadyAddresses } },
      { apiVersion: 'v1', kind: 'ConfigMap', name: `${name}-svc`, data: hostLists(job) },
      ...(flag('disable-network-policy') === 'true'
        ? []
        : [{ apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy', name, spec: policy }]),
    ]
  },
}

const SSH_FILES = ['id_rsa', 'id_rsa.pub', 'authorized_keys', 'config']
const ROOT_SSH = '/root/.ssh'

const ssh: JobPlugin = {
  onTask(spec, _task, job) {
    const name = `${job.name}-ssh`
    const mountPath = job.flag('ssh-key-file-path') ?? ROOT_SSH
    const items = SSH_FILES.map((key) => ({ key, path: `.ssh/${key}` }))
    const secret = { secretName: name, items, defaultMode: mountPath === ROOT_SSH ? 0o600 : 0o644 }
    mount(spec, { name, secret }, { mountPath, subPath: '.ssh' })
  },
  /** The Secret has key names only. No SSH key is generated, and none is copied from the arguments. */
  objects({ name }) {
    const data = Object.fromEntries(SSH_FILES.map((key) => [key, '']))
    return [{ apiVersion: 'v1', kind: 'Secret', name: `${name}-ssh`, type: 'Opaque', data }]
  },
}

/** The modelled plugins. Volcano's controller runs a job's plugins in a random order. */
const PLUGINS: Record<string, JobPlugin> = { env, svc, ssh, mpi, pytorch, tensorflow }

export function pluginsOf(job: JobState): { plugin: JobPlugin; context: PluginContext }[] {
  const { name, namespace, spec } = job
  return Object.entries(spec.plugins ?? {}).flatMap(([pluginName, written]) => {
    const plugin = own(PLUGINS, pluginName)
    const flag = (flagName: string) => pluginFlag(written, flagName)
    return plugin ? { plugin, context: { name, namespace, tasks: spec.tasks, flag } } : []
  })
}

export function noteUnmodelledPlugins({ spec, title, deps }: JobState): void {
  for (const name of Object.keys(spec.plugins ?? {})) {
    if (own(PLUGINS, name)) continue
    deps.cluster.notes.add(
      'job-plugin',
      `${title} uses the plugin ${name}, whose changes to its pods are not modelled.`,
    )
  }
}
