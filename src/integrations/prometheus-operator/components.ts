import type { MonitoringKind } from './objects.js'

/** How the pods of one kind differ from those of the others. */
export interface Component {
  readonly kind: MonitoringKind
  readonly plural: string
  readonly shortName: string
  readonly version?: string
  /** What the names of its StatefulSets begin with. */
  readonly prefix: string
  /** The value of `app.kubernetes.io/name`. */
  readonly app: string
  /** The labels that hold the object's name. */
  readonly nameLabels: readonly string[]
  readonly container: string
  readonly image: string
  /** What the name of its data volume ends with. */
  readonly volumeSuffix: string
  readonly gracePeriod: number
  readonly webPort: number
  readonly hasShards?: boolean
  readonly hasInitReloader?: boolean
  /** The main container's memory request, if the object has none. */
  readonly memory?: string
}

const PROMETHEUS: Component = {
  kind: 'Prometheus',
  plural: 'prometheuses',
  shortName: 'prom',
  prefix: 'prometheus',
  app: 'prometheus',
  nameLabels: ['operator.prometheus.io/name', 'prometheus'],
  container: 'prometheus',
  image: 'quay.io/prometheus/prometheus',
  volumeSuffix: 'db',
  gracePeriod: 600,
  webPort: 9090,
  hasShards: true,
  hasInitReloader: true,
}

export const COMPONENTS: readonly Component[] = [
  PROMETHEUS,
  {
    ...PROMETHEUS,
    kind: 'PrometheusAgent',
    plural: 'prometheusagents',
    shortName: 'promagent',
    version: 'v1alpha1',
    prefix: 'prom-agent',
    app: 'prometheus-agent',
    nameLabels: ['operator.prometheus.io/name'],
  },
  {
    kind: 'Alertmanager',
    plural: 'alertmanagers',
    shortName: 'am',
    prefix: 'alertmanager',
    app: 'alertmanager',
    nameLabels: ['alertmanager'],
    container: 'alertmanager',
    image: 'quay.io/prometheus/alertmanager',
    volumeSuffix: 'db',
    gracePeriod: 120,
    webPort: 9093,
    hasInitReloader: true,
    memory: '200Mi',
  },
  {
    kind: 'ThanosRuler',
    plural: 'thanosrulers',
    shortName: 'ruler',
    prefix: 'thanos-ruler',
    app: 'thanos-ruler',
    nameLabels: ['thanos-ruler'],
    container: 'thanos-ruler',
    image: 'quay.io/thanos/thanos',
    volumeSuffix: 'data',
    gracePeriod: 120,
    webPort: 10902,
    memory: '200Mi',
  },
]
