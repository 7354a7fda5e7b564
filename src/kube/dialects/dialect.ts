export const DIALECTS = ['pod', 'device', 'gke-json', 'gke-proto'] as const

/** A way to write a toleration. `gke-json` and `gke-proto` are two encodings of GKE Multi-Cloud's one message. */
export type Dialect = (typeof DIALECTS)[number]

/** The operators, effects and fields that a dialect has. */
export interface Vocabulary {
  readonly title: string
  readonly operators: readonly string[]
  readonly effects: readonly string[]
  readonly hasSeconds: boolean
}

const NODE_EFFECTS = ['NoSchedule', 'PreferNoSchedule', 'NoExecute']
const GKE = { title: 'a GKE toleration', operators: ['Equal', 'Exists'], effects: NODE_EFFECTS, hasSeconds: false }

export const VOCABULARIES: Record<Dialect, Vocabulary> = {
  pod: {
    title: 'a pod toleration',
    operators: ['Equal', 'Exists', 'Gt', 'Lt'],
    effects: NODE_EFFECTS,
    hasSeconds: true,
  },
  device: {
    title: 'a device toleration',
    operators: ['Equal', 'Exists'],
    effects: ['NoSchedule', 'NoExecute'],
    hasSeconds: true,
  },
  'gke-json': GKE,
  'gke-proto': GKE,
}
