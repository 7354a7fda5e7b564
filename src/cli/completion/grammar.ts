import type { Argument, Command, Option } from 'commander'

export const PROGRAM_NAMES = ['stowage', 'kubectl-stowage']

/** The completions for a flag's value or an argument: these words, or a path. An empty list means free text. */
export type Value = readonly string[] | 'path'

/** A flag, as the completion scripts need it. */
export interface Flag {
  readonly spellings: readonly string[]
  readonly description: string
  /** The completions for the flag's value. Absent if it takes none. */
  readonly value?: Value | undefined
}

/** A command's flags, argument and subcommands, from which the completion scripts are written. */
export interface Grammar {
  readonly name: string
  readonly description: string
  readonly flags: readonly Flag[]
  readonly argument: Value
  readonly commands: readonly Grammar[]
}

function valueFor({ argChoices }: Option | Argument, placeholder: string): Value {
  return argChoices ?? (/\b(path|file|before)\b/.test(placeholder) ? 'path' : [])
}

export function flagOf(option: Option): Flag {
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

/** Quotes one word for bash, zsh or fish, which differ only in what a backslash means between single quotes. */
export function quoted(text: string): string {
  return `'${text.replace(/['\\]/g, (character) => `'\\${character}'`)}'`
}
