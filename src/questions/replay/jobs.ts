// Makes the object that a user would have submitted for each job of a trace.

import { getOrCreate } from '../../kube/collections.js'
import type { Entry, KubeObject } from '../../kube/kinds.js'
import type { Named, Requirement } from '../../kube/objects/meta.js'
import type { PodSpec, Toleration } from '../../kube/objects/pod.js'
import type { JobObject } from '../../kube/objects/workloads.js'
import { formatAmount } from '../../kube/quantity.js'
import { isExtendedResource } from '../../kube/requests.js'
import type { Source } from '../../kube/source.js'
import { timestampOf } from '../../kube/time.js'
import { DURATION_ANNOTATION, REQUIRED } from '../../kube/well-known.js'
import type { Simulation } from '../../simulation/simulation.js'
import { modelLabelOf } from './gpus.js'
import { tolerationsForDevice, tolerationsForSelector } from './tolerations.js'
import type { Arrival } from './trace/trace.js'

/** The trace says that the job ran to its end, so no preemption or drain fails it, or makes it back off. */
const SURVIVES_DISRUPTIONS = {
  rules: [{ action: 'Ignore', onPodConditions: [{ type: 'DisruptionTarget', status: 'True' }] }],
}

/** Queues take jobs of equal age by name, so these names keep the order of the file. A trace's own may repeat. */
export function jobNameOf({ position }: Arrival): string {
  return `arrival-${String(position).padStart(7, '0')}`
}

/** Whether it is such a job, or a pod or other object of one. */
export function isOfTrace({ name }: Named): boolean {
  return /^arrival-\d{7}/.test(name)
}

function placementOf(selector: readonly Requirement[]): Pick<PodSpec, 'nodeSelector' | 'affinity'> {
  const isEquality = (each: Requirement) =>
    each.operator === 'In' && each.values?.length === 1 && selector.find(({ key }) => key === each.key) === each
  const labels = selector.filter(isEquality).map(({ key, values: [value] = [] }) => [key, value])
  const matchExpressions = selector.filter((each) => !isEquality(each))
  return {
    nodeSelector: labels.length > 0 ? Object.fromEntries(labels) : undefined,
    affinity:
      matchExpressions.length > 0
        ? { nodeAffinity: { [REQUIRED]: { nodeSelectorTerms: [{ matchExpressions }] } } }
        : undefined,
  }
}

export class JobMaker {
  readonly #sim: Simulation
  readonly #gpuResource: string
  readonly #namespace: string | undefined
  readonly #tolerations = new Map<string, Toleration[]>()
  readonly #modelLabels = new Map<readonly string[], string>()
  readonly #priorityClasses = new Map<number, string>()
  #hasQueues: boolean | undefined

  /** `namespace` is for the jobs that name none. */
  constructor(sim: Simulation, gpuResource: string, namespace: string | undefined) {
    this.#sim = sim
    this.#gpuResource = gpuResource
    this.#namespace = namespace
  }

  /** A number stands for a class with that value, which is made if the cluster has none. */
  #priorityClassFor(value: number): string {
    return getOrCreate(this.#priorityClasses, value, () => {
      const { cluster, api } = this.#sim
      const known = cluster.objects.list('PriorityClass').find((each) => (each.value ?? 0) === value)
      if (known) return known.metadata.name
      const name = `replay-${value < 0 ? 'minus' : ''}${value}`
      api.create({ apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', metadata: { name }, value })
      cluster.notes.add(
        'replay-priorities',
        'A priority that no PriorityClass has gets a class of its own, which may preempt.',
      )
      return name
    })
  }

  #ofModels(models: readonly string[]): Requirement[] {
    if (models.length === 0) return []
    const key = getOrCreate(this.#modelLabels, models, () => modelLabelOf(this.#sim.cluster, models))
    this.#sim.cluster.notes.add('replay-gpu-models', `GPU models are looked for in the node label ${key}.`)
    return [{ key, operator: 'In', values: [...models] }]
  }

  /** Rounded up to what a pod can ask for. */
  #requestsOf({ requests }: Arrival): [resource: string, quantity: string][] {
    const amounts = new Map<string, number>()
    for (const [field, amount] of requests) {
      const resource = field === 'gpu' ? this.#gpuResource : field
      const whole = Math.ceil(resource === 'cpu' ? Number((amount * 1000).toFixed(6)) : amount)
      amounts.set(resource, Math.max(whole, amounts.get(resource) ?? 0))
    }
    return [...amounts].map(([resource, amount]) => [resource, formatAmount(resource, amount)])
  }

  #podSpecOf(arrival: Arrival): PodSpec {
    const { priority, scheduler, selector, models } = arrival
    const requests = this.#requestsOf(arrival)
    const limits = requests.filter(([resource]) => isExtendedResource(resource) || resource.startsWith('hugepages-'))
    const forDevices = requests.flatMap(([resource]) =>
      isExtendedResource(resource)
        ? getOrCreate(this.#tolerations, resource, () => tolerationsForDevice(this.#sim.cluster, resource))
        : [],
    )
    const resources = { requests: Object.fromEntries(requests), limits: Object.fromEntries(limits) }
    return {
      restartPolicy: 'Never',
      schedulerName: scheduler,
      priorityClassName: typeof priority === 'number' ? this.#priorityClassFor(priority) : priority,
      containers: [{ name: 'job', image: 'job', resources }],
      tolerations: [...forDevices, ...tolerationsForSelector(selector)],
      ...placementOf([...selector, ...this.#ofModels(models)]),
    }
  }

  /** A Job, or what the job's queue takes in its place. `undefined` if the cluster has queues, but not this one. */
  #objectFor(arrival: Arrival): KubeObject | undefined {
    const { cluster, queues } = this.#sim
    const { count, duration, queue } = arrival
    const job: JobObject = {
      apiVersion: 'batch/v1',
      kind: 'Job',
      metadata: {
        name: jobNameOf(arrival),
        namespace: arrival.namespace ?? this.#namespace,
        creationTimestamp: timestampOf(cluster.now),
        annotations:
          duration === undefined ? undefined : { [DURATION_ANNOTATION]: String(Number(duration.toFixed(6))) },
      },
      spec: {
        parallelism: count,
        completions: count,
        podFailurePolicy: SURVIVES_DISRUPTIONS,
        template: { spec: this.#podSpecOf(arrival) },
      },
    }
    for (const system of queues.systems) {
      const queued = system.queuedJob?.(job, queue)
      if (queued) return queued
    }
    if (queue === undefined) return job
    this.#hasQueues ??= queues.systems.some((system) => system.usage().length > 0)
    if (this.#hasQueues) return undefined
    cluster.notes.add(
      'replay-queues',
      'The cluster has no queues, so a queue only groups jobs in the result, and holds none back.',
    )
    return job
  }

  /** The object as if the user applied it. It needs no decoding, since it is made here and hides nothing. */
  entryFor(arrival: Arrival, source: Source): Entry | undefined {
    const object = this.#objectFor(arrival)
    if (!object) return undefined
    const written = { ...object, metadata: { ...object.metadata, namespace: object.metadata.namespace ?? 'default' } }
    return { ...this.#sim.cluster.registry.entryOf(written), origin: { written, source } }
  }
}
