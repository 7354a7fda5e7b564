import { type Flag, type Grammar, PROGRAM_NAMES, quoted, type Value } from './grammar.js'

function action(value: Value): string {
  return value === 'path' ? '_files' : `(${value.join(' ')})`
}

function specs({ spellings, description, value }: Flag): string[] {
  const explanation = `[${description.replace(/[\\[\]:]/g, '\\$&')}]`
  return spellings.map((flag) =>
    value ? `*${flag}${flag.startsWith('--') ? '=' : '+'}${explanation}:value:${action(value)}` : flag + explanation,
  )
}

function callArguments(flags: readonly Flag[], rest: string): string {
  return ['_arguments', ...[...flags.flatMap(specs), rest].map(quoted)].join(' \\\n      ')
}

export function zshScript({ flags, commands }: Grammar): string {
  const branches = commands.map(
    (command) => `${command.name}) ${callArguments(command.flags, `*:argument:${action(command.argument)}`)} ;;`,
  )
  return `#compdef ${PROGRAM_NAMES.join(' ')}
_stowage() {
  local -a subcommands=(
    ${commands.map(({ name, description }) => quoted(`${name}:${description}`)).join('\n    ')}
  )
  if ((CURRENT == 2)); then
    ${callArguments(flags, '1:command:{_describe command subcommands}')}
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
    ${branches.join('\n    ')}
  esac
}
if [[ $funcstack[1] == _stowage ]]; then _stowage "$@"; else compdef _stowage ${PROGRAM_NAMES.join(' ')}; fi
`
}
