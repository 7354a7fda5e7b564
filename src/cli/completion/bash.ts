import { type Grammar, PROGRAM_NAMES, quoted, type Value } from './grammar.js'

function offer(value: Value): string {
  return value === 'path' ? 'paths=1' : `words=${quoted(value.join(' '))}`
}

/** The branches of a `case` on "command,previous word,current word". */
function branches({ flags }: Grammar, command: string, argument: Value): string[] {
  const values = flags.flatMap(({ spellings, value }) =>
    value ? `${spellings.map((flag) => `${command},${flag},*`).join(' | ')}) ${offer(value)} ;;` : [],
  )
  return [
    ...values,
    `${command},*,-*) ${offer(flags.flatMap(({ spellings }) => spellings))} ;;`,
    `${command},*) ${offer(argument)} ;;`,
  ]
}

export function bashScript(program: Grammar): string {
  const names = program.commands.map(({ name }) => name)
  const all = [
    ...branches(program, '', names),
    ...program.commands.flatMap((command) => branches(command, command.name, command.argument)),
  ]
  return `_stowage() {
  local command= previous=\${COMP_WORDS[COMP_CWORD - 1]} current=\${COMP_WORDS[COMP_CWORD]} words= paths=
  ((COMP_CWORD > 1)) && command=\${COMP_WORDS[1]}
  # bash makes three words of --flag=value.
  [[ $previous == = ]] && previous=\${COMP_WORDS[COMP_CWORD - 2]}
  [[ $current == = ]] && current=
  case $command,$previous,$current in
    ${all.join('\n    ')}
  esac
  # With no reply, the shell completes paths by itself.
  [[ $paths ]] || compopt +o default 2>/dev/null
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}
complete -o default -F _stowage ${PROGRAM_NAMES.join(' ')}
`
}
