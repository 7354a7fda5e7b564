import { Environment, EvaluationError } from '@marcbachmann/cel-js'
import type { DeviceTraits } from '../../../cluster/devices/slices.js'
import { getOrCreate } from '../../../kube/collections.js'
import { addKubernetesLibrary, COST_LIMIT, quantityOf, RuntimeError, semverOf, TOO_COSTLY } from './library.js'
import { rewrite } from './rewrite.js'

/** Why there is no answer: `error` if Kubernetes fails too, `unknown` if it may succeed where stowage cannot. */
export interface Undecided {
  readonly kind: 'error' | 'unknown'
  readonly message: string
}

/** Whether a device matches a selector, or why there is no answer. */
export type Verdict = boolean | Undecided

/** The library's failures that the language itself prescribes. Any other may be a gap in the library. */
const LANGUAGE_ERRORS = [
  'no_such_key',
  'no_such_overload',
  'division_by_zero',
  'modulo_by_zero',
  'numeric_overflow',
  'index_out_of_bounds',
  'invalid_logical_operand',
  'invalid_condition_type',
  'optional_value_missing',
]

/** A device's attributes or capacities, by domain and then by name. */
type Domains = Map<string, Map<string, unknown>>

/** The key under which a map from `byDomain` keeps a plain copy of itself. `in` needs that: it sees only real keys. */
const LISTED = Symbol('listed')

/** Groups values by the domain in their names. As in Kubernetes, looking up any other domain gives an empty map. */
function byDomain<V>(driver: string, values: Readonly<Record<string, V>>, toCel: (value: V) => unknown): Domains {
  const listed: Domains = new Map()
  for (const [name, value] of Object.entries(values)) {
    const slash = name.indexOf('/')
    getOrCreate(listed, slash < 0 ? driver : name.slice(0, slash), () => new Map()).set(
      name.slice(slash + 1),
      toCel(value),
    )
  }
  return Object.assign(new Map(listed), { get: (domain: string) => listed.get(domain) ?? new Map(), [LISTED]: listed })
}

function toCelDevice({ driver, attributes, capacity, allowMultipleAllocations }: DeviceTraits) {
  return {
    driver,
    allowMultipleAllocations,
    attributes: byDomain(driver, attributes, ({ int, bool, string, version }) =>
      int === undefined ? (bool ?? string ?? semverOf(version ?? '')) : BigInt(int),
    ),
    capacity: byDomain(driver, capacity, ({ value }) => quantityOf(value)),
  }
}

function sizeOf(value: unknown): number {
  if (typeof value === 'string' || Array.isArray(value) || value instanceof Uint8Array) return value.length
  return typeof value === 'object' && value ? (value instanceof Map ? value.size : Object.keys(value).length) : 1
}

function undecided(error: unknown): Undecided {
  const { message, summary = message } = error as Error & { summary?: string }
  const isReal =
    error instanceof RuntimeError || (error instanceof EvaluationError && LANGUAGE_ERRORS.includes(error.code))
  return { kind: isReal ? 'error' : 'unknown', message: summary.replace(/^No such key/, 'no such key') }
}

/** Evaluates device selectors. Each is compiled once, and runs once for all devices with the same traits. */
export class SelectorEvaluator {
  readonly #selectors = new Map<string, (traits: DeviceTraits) => Verdict>()
  #environment: Environment | undefined
  #cost = 0

  evaluate(expression: string, traits: DeviceTraits): Verdict {
    return getOrCreate(this.#selectors, expression, () => this.#compile(expression))(traits)
  }

  #createEnvironment(): Environment {
    const cel = new Environment({ enableOptionalTypes: true, homogeneousAggregateLiterals: false })
    addKubernetesLibrary(cel)
    return cel
      .registerVariable('device', 'map<string, dyn>')
      .registerFunction('listed(A): A', (value) => value?.[LISTED] ?? value)
      .registerFunction('charged(A, int): A', (value: unknown, price: bigint) => {
        this.#cost += sizeOf(value) * Number(price)
        if (this.#cost > COST_LIMIT) throw new Error(TOO_COSTLY)
        return value
      })
  }

  #compile(expression: string): (traits: DeviceTraits) => Verdict {
    this.#environment ??= this.#createEnvironment()
    try {
      const program = this.#environment.parse(rewrite(this.#environment.parse(expression).ast))
      const { error } = program.check()
      if (error) throw error
      const verdicts = new Map<DeviceTraits, Verdict>()
      return (traits) => getOrCreate(verdicts, traits, () => this.#run(program, traits))
    } catch (error) {
      const verdict = undecided(error)
      return () => verdict
    }
  }

  #run(program: (variables: object) => unknown, traits: DeviceTraits): Verdict {
    this.#cost = 0
    try {
      const result = program({ device: toCelDevice(traits) })
      return typeof result === 'boolean' ? result : { kind: 'error', message: 'the result is not true or false' }
    } catch (error) {
      return undecided(error)
    }
  }
}
