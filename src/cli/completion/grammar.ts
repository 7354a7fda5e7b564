import type { Argument, Command, Option } from 'commander'

export const PROGRAM_NAMES = ['stowage', 'kubectl-stowage']

/** What may stand in a place: one of these words, or a path. No words means text that cannot be completed. */
export type Value = readonly string[] | 'path'

export interface Flag {
  readonly spellings: readonly string[]
  readonly description: string
  /** Absent for a switch. */
  readonly value?: Value | undefined
}

/** What the shells need to know of a command. */
export interface Grammar {
  readonly name: string
  readonly description: string
  readonly flags: readonly Flag[]
  readonly argument: Value
  readonly commands: readonly Grammar[]
}

function valueFor({ argChoices }: Option | Argument, placeholder: string): Value {
  return argChoices ?? (/\b(path|file)\b/.test(placeholder) ? 'path' : [])
}

function flagOf(option: Option): Flag {
  const placeholder = /[<[].*/.exec(option.flags)?.[0]
  return {
    spellings: [option.short, option.long].filter((spelling) => spelling !== undefined),
    description: option.description,
    value: placeholder === undefined ? undefined : valueFor(option, placeholder),
  }
}

export function grammarOf(command: Command): Grammar {
  const [argument] = command.registeredArguments
  return {
    name: command.name(),
    description: command.description(),
    flags: command.createHelp().visibleOptions(command).map(flagOf),
    argument: argument ? valueFor(argument, argument.name()) : [],
    commands: command.commands.map(grammarOf),
  }
}

/** One word for bash, zsh or fish, which differ only in what a backslash means between single quotes. */
export function quoted(text: string): string {
  return `'${text.replace(/['\\]/g, (character) => `'\\${character}'`)}'`
}
