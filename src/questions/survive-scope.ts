import { compareText, distinct } from '../kube/collections.js'
import { isNameOf } from '../kube/kind-names.js'
import { identityOf } from '../kube/kinds.js'
import type { Requirement } from '../kube/objects/meta.js'
import { parseSelector, satisfiesAll } from '../kube/selectors.js'
import { InputError } from '../kube/source.js'
import { closest, didYouMean } from '../kube/suggest.js'
import { listSome, plural } from '../kube/wording.js'
import type { WorkloadName } from '../simulation/settings.js'
import type { Simulation } from '../simulation/simulation.js'
import { Workload } from '../simulation/workloads/workload.js'
import type { SurviveScope } from './results.js'
import type { Raised } from './verdict/verdict.js'

// Which workloads the trials of `survive` judge. The others still run, move and take room.

/** The inputs that narrow `survive`. */
export interface ScopeInputs {
  /** Judges only the workloads of this namespace, and those that are applied or scaled. */
  readonly onlyNamespace?: string | undefined
  /** Judges only the workloads whose own labels or whose pods' labels match, as in `app=web`, and those applied or scaled. */
  readonly selector?: string | undefined
  /** Workloads that are shown, but are no finding, each as `KIND/[NAMESPACE/]NAME`. `*` stands for any characters. */
  readonly ignore?: readonly string[] | undefined
  /** The namespace for those of `ignore` that name none. By default `onlyNamespace`, or else `default`. */
  readonly namespace?: string | undefined
}

interface Pattern extends WorkloadName {
  readonly written: string
}

/** Reads the selector and the workloads to ignore. It needs no cluster, so a mistake can show before one is read. */
export function parseScope({ onlyNamespace, selector, ignore = [], namespace: given }: ScopeInputs) {
  const requirements = selector === undefined ? undefined : parseSelector(selector)
  if (selector !== undefined && !requirements)
    throw new InputError(`"${selector}" is no label selector; expected one such as app=web,tier!=cache`)
  const patterns = ignore.map((written): Pattern => {
    const [, kind, namespace = given ?? onlyNamespace ?? 'default', name] =
      /^([^/]+)\/(?:([^/]+)\/)?([^/]+)$/.exec(written) ?? []
    if (kind && name) return { written, kind, namespace, name }
    throw new InputError(`cannot ignore "${written}": expected KIND/[NAMESPACE/]NAME, such as sts/shop/db`)
  })
  return { requirements, patterns }
}

/** Whether the text is the pattern, with any characters for each `*`. */
function fitsPattern(pattern: string, text: string): boolean {
  const [first = '', ...middle] = pattern.split('*')
  const last = middle.pop()
  if (last === undefined) return text === first
  let position = text.startsWith(first) ? first.length : -1
  for (const part of middle) {
    const found = position < 0 ? -1 : text.indexOf(part, position)
    position = found < 0 ? -1 : found + part.length
  }
  return position >= 0 && text.slice(position).endsWith(last)
}

function namedBy({ written, kind, namespace, name }: Pattern, all: readonly Workload[]): Workload[] {
  const named = all.filter(
    (each) =>
      fitsPattern(name, each.name) &&
      fitsPattern(namespace, each.namespace) &&
      (kind === '*' || isNameOf(each.definition, kind)),
  )
  if (named.length > 0) return named
  const similar = closest(name, distinct(all.map((each) => each.name))) ?? name
  const alike = [name, similar].flatMap((wanted) => all.filter((each) => fitsPattern(wanted, each.name)))
  const meant = alike.find((each) => each.namespace === namespace) ?? alike[0]
  const advice = meant ? `; did you mean ${meant.kind.toLowerCase()}/${meant.namespace}/${meant.name}?` : ''
  throw new InputError(`cannot ignore ${written}: there is no such workload in namespace ${namespace}${advice}`)
}

function matches({ cluster }: Simulation, workload: Workload, requirements: readonly Requirement[]): boolean {
  const { labels } = cluster.objects.find(workload.key)?.object.metadata ?? workload.metadata
  // Absent labels would satisfy `tier!=cache`, though every pod of the workload has that label.
  const hasOwnSay = workload.allPods.length === 0 || requirements.every(({ key }) => labels?.[key] !== undefined)
  return (
    (hasOwnSay && satisfiesAll(requirements, labels)) ||
    workload.allPods.some(({ shape }) => satisfiesAll(requirements, { ...labels, ...shape.labels }))
  )
}

const identitiesOf = (workloads: readonly Workload[]) => new Set(workloads.map(({ key }) => identityOf(key)))

/** The workloads that are judged, ignored or left out. It goes by their keys, and so holds for a replay too. */
export class Scope {
  readonly #sim: Simulation
  readonly #summary: Omit<SurviveScope, 'findingsLeftOut'> | undefined
  readonly #leftOut: ReadonlySet<string> = new Set()
  readonly #ignored: ReadonlySet<string> = new Set()

  /** `changed` are the workloads that were applied or scaled. Throws if a filter or a pattern names nothing. */
  constructor(sim: Simulation, inputs: ScopeInputs, changed: readonly Workload[] = []) {
    const { onlyNamespace: namespace, selector } = inputs
    const { requirements, patterns } = parseScope(inputs)
    this.#sim = sim
    if (namespace === undefined && !requirements && patterns.length === 0) return

    const all = sim.workloads.all().filter(({ parent, deleted }) => !parent && !deleted)
    const asked = new Set(changed)
    const inNamespace = all.filter((each) => namespace === undefined || each.namespace === namespace || asked.has(each))
    if (namespace !== undefined && inNamespace.length === 0) {
      const advice = didYouMean(namespace, distinct(all.map((each) => each.namespace)))
      throw new InputError(`namespace ${namespace} has no workload to judge${advice}`)
    }
    const matching = inNamespace.filter((each) => !requirements || matches(sim, each, requirements))
    if (requirements && matching.length === 0)
      throw new InputError(
        `no workload${namespace === undefined ? '' : ` in namespace ${namespace}`} matches ${selector}`,
      )
    const selected = new Set([...matching, ...all.filter((each) => asked.has(each))])
    const named = distinct(patterns.flatMap((pattern) => namedBy(pattern, all)))
    const ignored = named.filter((each) => selected.has(each))
    const judged = selected.size - ignored.length
    if (judged === 0) throw new InputError('every workload is ignored, so there is nothing to judge')

    this.#leftOut = identitiesOf(all.filter((each) => !selected.has(each)))
    this.#ignored = identitiesOf(named)
    this.#summary = { namespace, selector, judged, ignored: ignored.map(({ title }) => title).sort(compareText) }
  }

  /** Whether the workload is judged or ignored. */
  shows({ key }: Workload): boolean {
    return this.#leftOut.size === 0 || !this.#leftOut.has(identityOf(key))
  }

  ignores({ key }: Workload): boolean {
    return this.#ignored.size > 0 && this.#ignored.has(identityOf(key))
  }

  judges(workload: Workload): boolean {
    return this.shows(workload) && !this.ignores(workload)
  }

  /**
   * Whether a finding or a doubt counts. One that is about no workload always does. So does a drain that hangs on a
   * workload that is only left out, since the node cannot be drained whoever asks.
   */
  readonly covers = ({ code, subject }: Raised<string>): boolean =>
    !(subject instanceof Workload) || (code === 'blocked' ? !this.ignores(subject) : this.judges(subject))

  /** The scope as the result gives it. A note names the workloads that were left out and would have had a finding. */
  describe(failingLeftOut: readonly Workload[]): SurviveScope | undefined {
    const findingsLeftOut = distinct(failingLeftOut.map(({ title }) => title)).sort(compareText)
    if (findingsLeftOut.length > 0) {
      const count = plural(findingsLeftOut.length, 'workload')
      const message = `The verdict leaves out the findings of ${count} that the namespace or selector does not pick: ${listSome(findingsLeftOut)}.`
      this.#sim.cluster.notes.add('findings-left-out', message)
    }
    return this.#summary && { ...this.#summary, findingsLeftOut }
  }
}
