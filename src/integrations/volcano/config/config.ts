import { own } from '../../../kube/collections.js'
import type { Switch } from './plugins.js'
import { actionsIn, booleanIn, type WrittenConfig, type WrittenPart } from './written.js'

/** The arguments of an action or a plugin. As in Volcano, one of the wrong type counts as absent. */
export class Arguments {
  readonly #written: Readonly<Record<string, unknown>> | undefined

  constructor(written: Readonly<Record<string, unknown>> | undefined) {
    this.#written = written
  }

  value(key: string): unknown {
    return own(this.#written, key)
  }

  number(key: string): number | undefined {
    const value = this.value(key)
    return typeof value === 'number' ? value : undefined
  }

  integer(key: string): number | undefined {
    const value = this.number(key)
    return Number.isInteger(value) ? value : undefined
  }

  flag(key: string): boolean | undefined {
    return booleanIn(this.value(key))
  }

  text(key: string): string | undefined {
    const value = this.value(key)
    return typeof value === 'string' ? value : undefined
  }
}

/** A plugin in a tier, with its switches and arguments. */
export class PluginOption {
  readonly name: string
  readonly arguments: Arguments
  readonly #written: WrittenPart

  constructor(written: WrittenPart) {
    this.name = written.name
    this.arguments = new Arguments(written.arguments)
    this.#written = written
  }

  /** Every switch but that of hierarchy is on by default. */
  isEnabled(name: Switch): boolean {
    return booleanIn(this.#written[name]) ?? name !== 'enableHierarchy'
  }
}

/** The configuration of Volcano's scheduler. */
export class VolcanoConfig {
  readonly written: WrittenConfig
  /** In the order in which each cycle runs them. */
  readonly actions: readonly string[]
  readonly tiers: readonly (readonly PluginOption[])[]
  readonly #byName: ReadonlyMap<string, PluginOption>

  constructor(written: WrittenConfig) {
    this.written = written
    this.actions = actionsIn(written)
    this.tiers = (written.tiers ?? []).map(({ plugins = [] }) => plugins.map((each) => new PluginOption(each)))
    this.#byName = new Map(this.tiers.flat().map((each) => [each.name, each]))
  }

  get nestsQueues(): boolean {
    return this.plugin('capacity')?.isEnabled('enableHierarchy') ?? false
  }

  /** Of a plugin that is listed twice, the last one's arguments count. */
  plugin(name: string): PluginOption | undefined {
    return this.#byName.get(name)
  }

  argumentsOf(action: string): Arguments {
    return new Arguments(this.written.configurations?.find(({ name }) => name === action)?.arguments)
  }
}

/** The configuration that Volcano's installer writes. */
export const INSTALLED_CONFIG = new VolcanoConfig({
  actions: 'enqueue, allocate, backfill',
  tiers: [
    { plugins: [{ name: 'priority' }, { name: 'gang', enablePreemptable: false }, { name: 'conformance' }] },
    {
      plugins: [
        { name: 'overcommit' },
        { name: 'drf', enablePreemptable: false },
        ...['predicates', 'proportion', 'nodeorder', 'binpack'].map((name) => ({ name })),
      ],
    },
  ],
})
