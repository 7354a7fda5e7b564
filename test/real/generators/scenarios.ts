import type { KubeObject } from '../api.js'
import type { Probe, Scenario } from '../scenario.js'
import { devices } from './devices.js'
import type { Dice } from './dice.js'
import { node } from './nodes.js'
import { budget, groupings, type Mix, nominated, probePod, resident } from './pods.js'
import { SCHEDULER_NAMES, schedulerConfig } from './profiles.js'
import { volumes } from './volumes.js'

/** What volumes or devices add to a scenario. */
export interface Extras {
  objects: KubeObject[]
  /** Fields for the first residents, which use them. */
  residents: { nodeName: string }[]
  probe(name: string): { claims: KubeObject[]; fields: object }
}

interface Family {
  mix: Partial<Mix>
  extras?: (dice: Dice, nodes: string[], sequence?: boolean) => Extras
  profiles?: boolean
  sequence?: boolean
}

const BACKGROUND: Mix = {
  taints: 10,
  resources: 10,
  ports: 5,
  nodeAffinity: 10,
  podAffinity: 5,
  spread: 8,
  admission: 0,
  priority: 0,
}
const EVERYTHING = { taints: 30, resources: 35, ports: 15, nodeAffinity: 30, podAffinity: 25, spread: 30 }

/** Each leans on some rules, because a pod that uses them all at once rarely fits anywhere. */
export const FAMILIES = {
  nodes: { mix: { taints: 60, nodeAffinity: 60 } },
  resources: { mix: { resources: 80, ports: 40, admission: 30 } },
  'pod affinity': { mix: { podAffinity: 65 } },
  spread: { mix: { spread: 70, taints: 30, nodeAffinity: 30 } },
  mixed: { mix: { ...EVERYTHING, admission: 10, priority: 30 } },
  preemption: { mix: { priority: 95, ports: 20, podAffinity: 20, spread: 20 } },
  'preemption among peers': { mix: { priority: 95, podAffinity: 45, spread: 70, nodeAffinity: 0 } },
  profiles: { mix: { ...EVERYTHING, priority: 15 }, profiles: true },
  volumes: { mix: { priority: 30 }, extras: volumes },
  'volume preemption': { mix: { priority: 95, taints: 0, nodeAffinity: 0 }, extras: volumes },
  devices: { mix: { priority: 20 }, extras: devices },
  'profile sequences': { mix: { podAffinity: 15, spread: 20, resources: 30 }, profiles: true, sequence: true },
  sequences: { mix: { podAffinity: 20, spread: 40, ports: 10 }, sequence: true },
  'device sequences': { mix: { taints: 0, podAffinity: 0 }, extras: devices, sequence: true },
} satisfies Record<string, Family>

/** Whether a family needs DRA, which is on by default from 1.34. */
export const needsDevices = ({ extras }: Family): boolean => extras === devices

/** Starting the scheduler is what takes time, so a cluster is asked a lot. A sequence soon fills it, though. */
export const probeCountOf = ({ sequence }: Family): number => (sequence ? 40 : 80)

export function scenario(dice: Dice, family: Family): Scenario {
  const mix = { ...BACKGROUND, ...family.mix }
  const crowded = mix.priority > 50
  const nodes = dice.list(3, crowded ? 5 : 12, (index) => `node-${index}`)
  const extras = family.extras?.(dice, nodes, family.sequence)
  const crowd = nodes.length * (crowded ? 8 : 2)
  const tenants = [
    ...(extras?.residents ?? []),
    ...dice.list(crowd / 2, crowd, () => ({ nodeName: dice.pick(...nodes) })),
  ]
  const probe = (index: number): Probe => {
    const name = `probe-${index}`
    const { claims = [], fields = {} } = extras?.probe(name) ?? {}
    const schedulerName = family.profiles ? dice.pick(...SCHEDULER_NAMES) : undefined
    return { pod: probePod(dice, mix, name, { ...fields, schedulerName }), claims }
  }
  const preempting = () => [
    ...dice.list(0, 3, (index) => budget(dice, index)),
    ...dice.list(0, 2, (index) => nominated(dice, mix, index, dice.pick(...nodes))),
  ]
  return {
    objects: [
      ...nodes.map((name) => node(dice, name, mix.taints, crowded)),
      ...groupings(dice),
      ...tenants.map((fields, index) => resident(dice, mix, index, fields.nodeName, fields)),
      ...(mix.priority > 0 ? preempting() : []),
      ...(extras?.objects ?? []),
    ],
    probes: Array.from({ length: probeCountOf(family) }, (_, index) => probe(index)),
    schedulerConfig: family.profiles ? schedulerConfig(dice) : undefined,
    sequence: family.sequence,
  }
}
