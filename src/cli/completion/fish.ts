import { type Flag, type Grammar, PROGRAM_NAMES, quoted, type Value } from './grammar.js'

function offer(value: Value): string {
  return value === 'path' ? '--force-files' : `--no-files -a ${quoted(value.join(' '))}`
}

function flagRule({ spellings, description, value }: Flag): string {
  const names = spellings.map((flag) => flag.replace(/^--?/, (dashes) => (dashes === '-' ? '-s ' : '-l ')))
  return [...names, ...(value ? ['-r', offer(value)] : []), `-d ${quoted(description)}`].join(' ')
}

export function fishScript({ flags, commands }: Grammar): string {
  const [program, ...aliases] = PROGRAM_NAMES
  const when = (condition: string, rules: readonly string[]) =>
    rules.map((rule) => `complete -c ${program} -n ${quoted(condition)} ${rule}\n`)
  return [
    ...when('__fish_use_subcommand', [
      ...commands.map(({ name, description }) => `${offer([name])} -d ${quoted(description)}`),
      ...flags.map(flagRule),
    ]),
    ...commands.flatMap((command) =>
      when(`__fish_seen_subcommand_from ${command.name}`, [offer(command.argument), ...command.flags.map(flagRule)]),
    ),
    ...aliases.map((alias) => `complete -c ${alias} --wraps ${program}\n`),
  ].join('')
}
