// Sees into one cycle of kube-scheduler: an extender is shown the feasible nodes and the victims, the log has the rest.
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { json } from 'node:stream/consumers'
import type { KubeObject } from './api.js'
import { nameOf } from './objects.js'

export interface Cycle {
  feasible: string[]
  /** Empty when there is no choice to make. */
  scores: Record<string, Record<string, number>>
  message?: string
  error?: string
  preemption?: { node: string; victimUids: string[] }
  boundTo?: string
  finished: boolean
}

interface ExtenderCall {
  Pod: KubeObject
  NodeNames?: string[]
  NodeNameToMetaVictims?: Record<string, { Pods: { UID: string }[] }>
}

/** The message and the `key="value"` pairs of a line of klog. */
function parseLogLine(line: string): Record<string, string | undefined> {
  const pairs = [...line.matchAll(/ (\w+)=("(?:[^"\\]|\\.)*"|\d+)/g)]
  const fields = pairs.map(([, key, value = '']) => [key, value.replace(/^"|"$/g, '').replace(/\\(.)/g, '$1')])
  return { ...Object.fromEntries(fields), event: /\] "([^"]*)"/.exec(line)?.[1] }
}

export class Observer {
  static readonly flags = ['--vmodule=schedule_one=10,preemption=2']

  #pod: string | undefined
  #cluster: KubeObject[] = []
  #cycle: Cycle = { feasible: [], scores: {}, finished: false }
  #candidates: ExtenderCall['NodeNameToMetaVictims']
  readonly #server = createServer(async (request, response) => {
    const call = (await json(request).catch(() => undefined)) as ExtenderCall | undefined
    response.end(call && JSON.stringify(this.#answer(call)))
  })

  /** Gives the entry for `extenders` in the scheduler's configuration. */
  async listen(): Promise<object> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening')
    const { port } = this.#server.address() as AddressInfo
    const urlPrefix = `http://127.0.0.1:${port}`
    return { urlPrefix, filterVerb: 'filter', preemptVerb: 'preempt', nodeCacheCapable: true, httpTimeout: '2m' }
  }

  /** The result fills in as the scheduler gets to this pod. */
  follow(pod: KubeObject, cluster: KubeObject[]): Cycle {
    this.#cluster = cluster
    this.#pod = nameOf(pod)
    this.#cycle = { feasible: [], scores: {}, finished: false }
    return this.#cycle
  }

  /** Agrees with everything for the pod that is followed. Any other is offered no node, and so stays Pending. */
  #answer({ Pod, NodeNames, NodeNameToMetaVictims }: ExtenderCall): object {
    if (nameOf(Pod) !== this.#pod) return { NodeNames: [] }
    if (NodeNames) this.#cycle.feasible = NodeNames.toSorted()
    this.#candidates = NodeNameToMetaVictims
    return { NodeNames, NodeNameToMetaVictims }
  }

  #preemptionOn(node: string): Cycle['preemption'] {
    return { node, victimUids: this.#candidates?.[node]?.Pods.map(({ UID }) => UID) ?? [] }
  }

  #nodeOf(name: string | undefined): string {
    const pod = this.#cluster.find((each) => each.kind === 'Pod' && nameOf(each) === name)
    return (pod?.spec as { nodeName?: string } | undefined)?.nodeName ?? ''
  }

  readonly onLog = (line: string): void => {
    const { event, pod, preemptor, node = '', plugin = 'total', score, err } = parseLogLine(line)
    const cycle = this.#cycle
    if ((preemptor ?? pod) !== this.#pod || cycle.finished) return
    switch (event) {
      case 'Plugin scored node for pod':
      case "Calculated node's final score for pod":
        if (Number(score) !== 0) cycle.scores[node] = { ...cycle.scores[node], [plugin]: Number(score) }
        break
      case 'the target node for the preemption is determined':
        cycle.preemption = this.#preemptionOn(node)
        break
      // Before 1.32 the node shows only in the victim that a scheduler without the right to write fails to mark.
      case 'Could not add DisruptionTarget condition due to preemption':
        cycle.preemption ??= this.#preemptionOn(this.#nodeOf(pod))
        break
      case 'Unable to schedule pod; no fit; waiting':
        cycle.message = err
        break
      case 'Error scheduling pod; retrying':
        cycle.error = err
        break
      case 'Successfully bound pod to node':
        cycle.boundTo = node
        cycle.finished = true
        break
      // Every other cycle ends with this line, after what it had reserved was given back.
      case 'Updating pod condition':
      case 'Updating pod condition and nominated node name':
        cycle.finished = true
    }
  }

  close(): void {
    this.#server.close().closeAllConnections()
  }
}
