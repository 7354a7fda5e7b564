import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import { ANY_ADDRESS, type HostPort } from '../../cluster/pod-shape.js'
import type { Blocker, Plugin } from '../plugin.js'

function clash(a: HostPort, b: HostPort): boolean {
  const sameAddress = a.address === b.address || a.address === ANY_ADDRESS || b.address === ANY_ADDRESS
  return a.port === b.port && a.protocol === b.protocol && sameAddress
}

function holderOf(port: HostPort, node: Node): Pod | undefined {
  return node.pods.find((pod) => pod.shape.demands.hostPorts.some((held) => clash(port, held)))
}

function blockersFor(port: HostPort, node: Node): Blocker[] {
  const holder = holderOf(port, node)
  if (!holder) return []
  const summary = `host port ${port.port}/${port.protocol} is taken`
  return [
    {
      reason: "node(s) didn't have free ports for the requested pod ports",
      status: 'Unschedulable',
      cause: { type: 'host-port', port },
      describe: () => ({ summary, detail: `${summary} by ${holder.key}` }),
    },
  ]
}

/** Keeps a pod off nodes where one of its host ports is taken. */
export const nodePorts: Plugin = {
  name: 'NodePorts',
  prepare({ demands: { hostPorts } }) {
    if (hostPorts.length === 0) return {}
    return {
      filters: [
        {
          kind: 'node',
          passes: (node) => hostPorts.every((port) => !holderOf(port, node)),
          blockers: (node) => hostPorts.flatMap((port) => blockersFor(port, node)),
        },
      ],
    }
  },
}
