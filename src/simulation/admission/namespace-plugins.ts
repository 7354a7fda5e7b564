import type { Cluster } from '../../cluster/cluster.js'
import type { ShapeFields } from '../../cluster/pod-shape.js'
import { NAMESPACE_ANNOTATIONS } from '../../kube/annotations.js'
import { type Cache, getOrCreate, own } from '../../kube/collections.js'
import type { Notes } from '../../kube/notes.js'
import type { Labels } from '../../kube/objects/meta.js'
import type { PodSpec, Toleration } from '../../kube/objects/pod.js'
import type { AdmissionPlugin } from '../settings.js'
import { nodeSelectorConflict, parseNodeSelector } from './pod-node-selector.js'
import { parseTolerations, tolerationsFor, whitelistViolation } from './pod-toleration-restriction.js'
import { coversToleration, mergeTolerations } from './tolerations.js'

/** What a namespace's annotations ask of its pods, through the plugins that are on. */
export interface NamespaceRules {
  readonly nodeSelector: Labels
  readonly defaultTolerations: readonly Toleration[]
  /** If it is empty, every toleration is allowed. */
  readonly whitelist: readonly Toleration[]
  /** Set if an annotation cannot be parsed. Its plugin then refuses every pod. */
  readonly fault?: string | undefined
}

const GETS_NODE_SELECTOR = `New pods get a nodeSelector that their templates lack from their namespace's annotation ${NAMESPACE_ANNOTATIONS.nodeSelector} (PodNodeSelector).`

const NO_RULES: NamespaceRules = { nodeSelector: {}, defaultTolerations: [], whitelist: [] }

/** PodNodeSelector and PodTolerationRestriction: the two optional plugins that a namespace's annotations configure. */
export class NamespacePlugins {
  readonly selectsNodes: boolean
  readonly #restrictsTolerations: boolean
  readonly #cluster: Cluster
  readonly #storedAnnotations: ReadonlyMap<string, Labels | undefined>
  readonly #parsed: Cache<Labels, NamespaceRules> = new Map()

  /** Build it before anything is applied: it records the annotations that the input has. */
  constructor(cluster: Cluster, plugins: readonly AdmissionPlugin[]) {
    this.selectsNodes = plugins.includes('PodNodeSelector')
    this.#restrictsTolerations = plugins.includes('PodTolerationRestriction')
    this.#cluster = cluster
    this.#storedAnnotations = new Map(
      cluster.objects.list('Namespace').map(({ metadata }) => [metadata.name, metadata.annotations]),
    )
  }

  #parse(annotations: Labels): NamespaceRules {
    let fault: string | undefined
    function read<T>(isOn: boolean, key: string, parse: (text: string) => T | undefined): T | undefined {
      const text = isOn && own(annotations, key)
      const value = text ? parse(text) : undefined
      if (text && !value) fault ??= `the namespace's annotation ${key} cannot be parsed`
      return value
    }
    const { nodeSelector, defaultTolerations, whitelist } = NAMESPACE_ANNOTATIONS
    return {
      nodeSelector: read(this.selectsNodes, nodeSelector, parseNodeSelector) ?? {},
      defaultTolerations: read(this.#restrictsTolerations, defaultTolerations, parseTolerations) ?? [],
      whitelist: read(this.#restrictsTolerations, whitelist, parseTolerations) ?? [],
      fault,
    }
  }

  #rulesIn(annotations: Labels | undefined): NamespaceRules {
    if (!annotations || !(this.selectsNodes || this.#restrictsTolerations)) return NO_RULES
    return getOrCreate(this.#parsed, annotations, () => this.#parse(annotations))
  }

  #rulesOf(namespace: string): NamespaceRules {
    return this.#rulesIn(this.#cluster.objects.get('Namespace', namespace)?.metadata.annotations)
  }

  #tolerationsFor(spec: PodSpec, { defaultTolerations }: NamespaceRules): readonly Toleration[] {
    return this.#restrictsTolerations ? tolerationsFor(spec, defaultTolerations) : []
  }

  /** The rules as the input has them. */
  storedRulesOf(namespace: string): NamespaceRules {
    return this.#rulesIn(this.#storedAnnotations.get(namespace))
  }

  /** Adds the namespace's node selector and tolerations, in place. */
  mutate(spec: PodSpec, namespace: string, notes: Notes): void {
    const rules = this.#rulesOf(namespace)
    const { nodeSelector } = rules
    const added = this.#tolerationsFor(spec, rules)
    if (Object.keys(nodeSelector).some((key) => own(spec.nodeSelector, key) === undefined)) {
      spec.nodeSelector = { ...nodeSelector, ...spec.nodeSelector }
      notes.add('namespace-node-selector', GETS_NODE_SELECTOR)
    }
    if (added.length > 0) spec.tolerations = mergeTolerations(spec.tolerations, added)
  }

  /** Why the plugins refuse a pod. They judge it last, with all that other plugins and webhooks have added. */
  refusalOf(spec: PodSpec, namespace: string): string | undefined {
    const { fault, nodeSelector, whitelist } = this.#rulesOf(namespace)
    return fault ?? nodeSelectorConflict(spec, nodeSelector) ?? whitelistViolation(spec, whitelist)
  }

  /** Whether they would admit a new pod just like this stored one, which may be older than the annotations. */
  wouldRepeat({ spec, namespace }: ShapeFields): boolean {
    const [rules, stored] = [this.#rulesOf(namespace), this.storedRulesOf(namespace)]
    if (rules !== stored && JSON.stringify(rules) !== JSON.stringify(stored)) return false
    const isTolerated = (wanted: Toleration) => spec.tolerations?.some((each) => coversToleration(each, wanted))
    return (
      Object.keys(rules.nodeSelector).every((key) => own(spec.nodeSelector, key) !== undefined) &&
      this.#tolerationsFor(spec, rules).every(isTolerated) &&
      !this.refusalOf(spec, namespace)
    )
  }
}
